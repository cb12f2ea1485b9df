// Uniformity (divergence) analysis, iterated to a fixed point. A value varies through its operands, or through a phi at
// which the paths from a divergent branch join.

#include "vector/uniformity.hpp"

#include <llvm/Analysis/ValueTracking.h>

#include "common/collective_call.hpp"
#include "common/intrinsics.hpp"
#include "vector/passes.hpp"

namespace heddle::compiler {
namespace {

/// Whether the work-item does nothing from this block on but return or stop.
bool onlyReturns(const llvm::BasicBlock* block) {
  for (int steps = 0; block != nullptr && steps < 8; block = block->getUniqueSuccessor(), ++steps) {
    for (const llvm::Instruction& instruction : *block) {
      if (intrinsicOf(instruction) == Intrinsic::Leave || hasRole(instruction, Role::Stops)) return true;
      if (llvm::isa<llvm::ReturnInst>(instruction)) return true;
      if (instruction.mayHaveSideEffects()) return false;
    }
  }
  return false;
}

}  // namespace

VectorShape either(const VectorShape& left, const VectorShape& right) {
  if (left.isVarying || right.isVarying || left.stride != right.stride) return VectorShape::varying();
  return {left.stride, std::min(left.zeroBits, right.zeroBits), left.isExact && right.isExact};
}

Uniformity::Uniformity(const Flow& flow, UniformityScope scope) : flow_(flow), scope_(scope) {
  const llvm::Function& function = *flow.blocks().front()->getParent();
  if (scope.isHelper) {
    for (const llvm::Argument& parameter : function.args()) shapes_[&parameter] = VectorShape::varying();
  } else if (scope.lanes > 0) {
    shapes_[function.getArg(ItemX)] = {.stride = 1, .zeroBits = llvm::Log2_32(scope.lanes)};
  } else {
    for (const unsigned id : {ItemX, ItemY, ItemZ}) shapes_[function.getArg(id)] = VectorShape::varying();
  }
  for (bool hasChanged = true; hasChanged;) {
    hasChanged = false;
    for (llvm::BasicBlock* block : flow.blocks()) {
      for (llvm::Instruction& instruction : *block) hasChanged |= update(instruction);
    }
  }
}

VectorShape Uniformity::of(const llvm::Value* value) const { return shapes_.lookup(value); }

bool Uniformity::isConverged(const llvm::BasicBlock* block) const {
  const Flow::Position place = flow_.placeOf(block);
  unsigned number = place.number;
  for (const Level* level = place.level; level != nullptr; number = level->numberInOuter, level = level->outer) {
    if (isMasked(level->nodes[number]) || isDivergent(*level)) return false;
  }
  return true;
}

bool Uniformity::update(llvm::Instruction& instruction) {
  if (const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&instruction)) {
    if (branch->isUnconditional() || of(branch->getCondition()).isUniform()) return false;
    if (scope_.ignoresReturning && llvm::any_of(branch->successors(), onlyReturns)) return false;
    if (!divergent_.insert(branch).second) return false;
    propagateDivergence(*branch->getParent());
    return true;
  }
  if (instruction.getType()->isVoidTy() || of(&instruction).isVarying) return false;
  VectorShape shape = derive(instruction);
  if (shape.stride == 0) shape = shape.isKnown() ? VectorShape() : VectorShape::varying();
  const auto [known, isNew] = shapes_.try_emplace(&instruction, shape);
  const VectorShape before = std::exchange(known->second, either(known->second, shape));
  return isNew || known->second != before;
}

/// Follows both paths from a divergent branch until they reconverge. Each node is labelled with the path that leads to
/// it, and a node that gets two labels is a join.
void Uniformity::propagateDivergence(const llvm::BasicBlock& block) {
  const auto [level, from] = flow_.placeOf(&block);
  const Level::Node& branch = level->nodes[from];
  assert(branch.successors.size() == 2 && branch.reconvergesAt > from);
  llvm::DenseMap<unsigned, unsigned> labels;
  const auto reach = [&, &nodes = level->nodes](unsigned number, unsigned label) {
    const auto [known, isNew] = labels.try_emplace(number, label);
    if (isNew || known->second == label) return;
    known->second = number;
    joins_.insert(nodes[number].block);
  };
  reach(branch.successors[0], level->end() + 1);
  reach(branch.successors[1], level->end() + 2);
  for (unsigned number = from + 1; number < branch.reconvergesAt; ++number) {
    if (!labels.contains(number)) continue;
    masked_.insert(&level->nodes[number]);
    for (const unsigned next : level->nodes[number].successors) reach(next, labels[number]);
  }
  if (isDivergent(*level)) joins_.insert(level->loop->getUniqueExitBlock());
}

VectorShape Uniformity::ofPhi(const llvm::PHINode& phi) const {
  if (isJoin(phi.getParent())) return VectorShape::varying();
  std::optional<VectorShape> shape;
  for (const llvm::Value* way : phi.incoming_values()) {
    const bool isYetToCome = llvm::isa<llvm::Instruction>(way) && !shapes_.contains(way);
    if (!isYetToCome && !llvm::isa<llvm::UndefValue>(way)) shape = either(shape.value_or(of(way)), of(way));
  }
  return shape.value_or(VectorShape());
}

VectorShape Uniformity::ofLaneOperation(const llvm::CallInst& call) const {
  const CollectiveCall collective(call);
  const abi::CollectiveInfo& info = collective.operationFor(Consumer::Vectorizer).info();
  const bool isShared =
      info.isUniform || (info.dependence == abi::Dependence::SourceLane && of(collective.source()).isUniform());
  return scope_.lanes > 0 && isShared ? VectorShape() : VectorShape::varying();
}

VectorShape Uniformity::derive(const llvm::Instruction& instruction) const {
  if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) return ofPhi(*phi);
  if (intrinsicOf(instruction) == Intrinsic::Lanes) return ofLaneOperation(llvm::cast<llvm::CallInst>(instruction));
  if (instruction.mayWriteToMemory() || instruction.isAtomic() || llvm::isa<llvm::AllocaInst>(instruction) ||
      (instruction.mayReadFromMemory() && !scope_.loadsAgree && !isFixedLoad(instruction))) {
    return VectorShape::varying();
  }
  const auto operands = llvm::map_range(instruction.operand_values(), [&](const llvm::Value* one) { return of(one); });
  if (llvm::any_of(operands, [](const VectorShape& operand) { return operand.isVarying; }))
    return VectorShape::varying();
  if (llvm::all_of(operands, [](const VectorShape& operand) { return operand.isUniform(); })) return {};
  return strideOf(instruction, *this, scope_.lanes);
}

}  // namespace heddle::compiler
