#include "vector/shapes.hpp"

#include <llvm/Analysis/ValueTracking.h>

#include "intrinsics.hpp"
#include "vector/passes.hpp"

namespace heddle::compiler {
namespace {

/// Whether all that follows is to return, or to fail.
bool onlyLeaves(const llvm::BasicBlock* block) {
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

Shape either(const Shape& left, const Shape& right) {
  if (left.isVarying || right.isVarying || left.stride != right.stride) return Shape::varying();
  return {left.stride, std::min(left.zeroBits, right.zeroBits), left.isExact && right.isExact};
}

Shapes::Shapes(const Flow& flow, Company company) : flow_(flow), company_(company) {
  const llvm::Function& function = *flow.blocks().front()->getParent();
  if (company.lanes > 0) {
    shapes_[function.getArg(ItemX)] = {.stride = 1, .zeroBits = llvm::Log2_32(company.lanes)};
  } else {
    for (const unsigned id : {ItemX, ItemY, ItemZ}) shapes_[function.getArg(id)] = Shape::varying();
  }
  for (bool hasChanged = true; hasChanged;) {
    hasChanged = false;
    for (llvm::BasicBlock* block : flow.blocks()) {
      for (llvm::Instruction& instruction : *block) hasChanged |= update(instruction);
    }
  }
}

Shape Shapes::of(const llvm::Value* value) const { return shapes_.lookup(value); }

bool Shapes::isConverged(const llvm::BasicBlock* block) const {
  const Flow::Place place = flow_.placeOf(block);
  unsigned number = place.number;
  for (const Level* level = place.level; level != nullptr; number = level->numberInOuter, level = level->outer) {
    if (isMasked(level->nodes[number]) || isDivergent(*level)) return false;
  }
  return true;
}

bool Shapes::update(llvm::Instruction& instruction) {
  if (const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&instruction)) {
    if (branch->isUnconditional() || of(branch->getCondition()).isUniform()) return false;
    if (company_.ignoresLeavers && llvm::any_of(branch->successors(), onlyLeaves)) return false;
    if (!divergent_.insert(branch).second) return false;
    part(*branch->getParent());
    return true;
  }
  if (instruction.getType()->isVoidTy() || of(&instruction).isVarying) return false;
  Shape shape = derive(instruction);
  if (shape.stride == 0) shape = shape.isKnown() ? Shape() : Shape::varying();
  const auto [known, isNew] = shapes_.try_emplace(&instruction, shape);
  const Shape before = std::exchange(known->second, either(known->second, shape));
  return isNew || known->second != before;
}

/// Follows the two ways from a divergent branch until they meet. Each node is labelled with the way that leads to it.
void Shapes::part(const llvm::BasicBlock& block) {
  const auto [level, from] = flow_.placeOf(&block);
  const Level::Node& branch = level->nodes[from];
  llvm::DenseMap<unsigned, unsigned> labels;
  const auto reach = [&, &nodes = level->nodes](unsigned number, unsigned label) {
    const auto [known, isNew] = labels.try_emplace(number, label);
    if (isNew || known->second == label) return;
    known->second = number;
    joins_.insert(nodes[number].block);
  };
  reach(branch.successors[0], level->end() + 1);
  reach(branch.successors[1], level->end() + 2);
  for (unsigned number = from + 1; number < branch.meetsAt; ++number) {
    if (!labels.contains(number)) continue;
    masked_.insert(&level->nodes[number]);
    for (const unsigned next : level->nodes[number].successors) reach(next, labels[number]);
  }
  if (isDivergent(*level)) joins_.insert(level->loop->getUniqueExitBlock());
}

Shape Shapes::ofPhi(const llvm::PHINode& phi) const {
  if (isJoin(phi.getParent())) return Shape::varying();
  std::optional<Shape> shape;
  for (const llvm::Value* way : phi.incoming_values()) {
    const bool isYetToCome = llvm::isa<llvm::Instruction>(way) && !shapes_.contains(way);
    if (!isYetToCome && !llvm::isa<llvm::UndefValue>(way)) shape = either(shape.value_or(of(way)), of(way));
  }
  return shape.value_or(Shape());
}

Shape Shapes::ofLaneOperation(const llvm::CallInst& call) const {
  const unsigned kind = constantArgument(call, LaneOperation) & 0xFF;
  const bool isShared = kind == __HEDDLE_SHUFFLE ? of(call.getArgOperand(LaneSource)).isUniform()
                                                 : kind == __HEDDLE_BALLOT || kind == __HEDDLE_REDUCE;
  return company_.lanes > 0 && isShared ? Shape() : Shape::varying();
}

Shape Shapes::derive(const llvm::Instruction& instruction) const {
  if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) return ofPhi(*phi);
  if (intrinsicOf(instruction) == Intrinsic::Lanes) return ofLaneOperation(llvm::cast<llvm::CallInst>(instruction));
  if (instruction.mayWriteToMemory() || instruction.isAtomic() || llvm::isa<llvm::AllocaInst>(instruction) ||
      (instruction.mayReadFromMemory() && !company_.loadsAgree && !isFixedLoad(instruction))) {
    return Shape::varying();
  }
  const auto operands = llvm::map_range(instruction.operand_values(), [&](const llvm::Value* one) { return of(one); });
  if (llvm::any_of(operands, [](const Shape& operand) { return operand.isVarying; })) return Shape::varying();
  if (llvm::all_of(operands, [](const Shape& operand) { return operand.isUniform(); })) return {};
  return strideOf(instruction, *this, company_.lanes);
}

}  // namespace heddle::compiler
