// Lanes run in step, where fibers run one after another. This finds whether a region could tell.

#include "intrinsics.hpp"
#include "ir_tools.hpp"
#include "vector/passes.hpp"
#include "vector/shapes.hpp"

namespace heddle::compiler {
namespace {

/// The lanes of a vector that come to an operation together must be those that would meet in it on fibers.
void requireSameMeetings(const Flow& flow, llvm::ArrayRef<llvm::CallInst*> operations, unsigned lanes) {
  const Shapes shapes(flow, {.lanes = lanes});
  const Shapes stayers(flow, {.lanes = lanes, .ignoresLeavers = true});
  for (const llvm::CallInst* call : operations) {
    if (!shapes.of(call->getArgOperand(LaneIteration)).isUniform())
      throw NeedsFibers{"a sub-group operation that lanes reach in different iterations of a loop"};
    if ((constantArgument(*call, LaneOperation) & __HEDDLE_MASKED) == 0) continue;
    const auto* mask = llvm::dyn_cast<llvm::ConstantInt>(call->getArgOperand(LaneMask));
    if (mask == nullptr || mask->getValue().countr_one() < lanes)
      throw NeedsFibers{"a sub-group operation whose mask may leave out some lanes"};
    if (!stayers.isConverged(call->getParent()))
      throw NeedsFibers{"a sub-group operation that waits for lanes which may be elsewhere"};
  }
}

/// On fibers, a work-item that has been through more sub-group operations comes later.
bool isReachedInLinearOrder(const Flow& flow, const llvm::Instruction& effect,
                            llvm::ArrayRef<llvm::CallInst*> operations) {
  if (flow.isInLoop(effect)) return false;
  if (operations.empty()) return true;
  const Shapes group(flow, {.loadsAgree = false});
  return llvm::all_of(operations, [&](const llvm::CallInst* call) {
    return group.isConverged(call->getParent()) ||
           (!flow.isInLoop(*call) && flow.dominators().dominates(call, &effect));
  });
}

}  // namespace

unsigned admissibleWidth(llvm::Function& region, const Geometry& geometry, const protocol::NativeRequest& request) {
  const Flow flow(region);
  const auto operations = callsIn(region, Intrinsic::Lanes);
  if (!operations.empty()) requireSameMeetings(flow, operations, request.subGroupSize);

  llvm::SmallVector<llvm::Instruction*> effects = instructionsOf(region);
  llvm::erase_if(effects,
                 [](const llvm::Instruction* one) { return !showsOrder(*one) && !hasRole(*one, Role::Prints); });
  const bool hasFence = llvm::any_of(llvm::instructions(region), ordersMemory);
  if (commute(effects) || (effects.size() == 1 && !hasFence && isReachedInLinearOrder(flow, *effects[0], operations)))
    return geometry.width;
  if (!operations.empty()) throw NeedsFibers{"sub-group operations beside atomics or prints whose order can be seen"};
  return 1;
}

}  // namespace heddle::compiler
