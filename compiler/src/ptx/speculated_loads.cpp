// An optimiser may load a variable before it knows whether the value is wanted, since that cannot fault. The checks
// would report such a load as a race that the source does not have. This puts it back under the conditions of its uses.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/marks.hpp"
#include "ptx/passes.hpp"

namespace heddle::compiler {
namespace {

using llvm::Value;

/// The instructions that are looked at for one load.
constexpr unsigned demandBudget = 200;

bool isPlainArithmetic(const llvm::Instruction& step) {
  return intrinsicOf(step) == Intrinsic::Query ||
         (!step.mayReadFromMemory() && llvm::isSafeToSpeculativelyExecute(&step));
}

/// Only an address that is known to be valid can be read early: a constant place in a variable.
bool mayBeSpeculated(const llvm::LoadInst& load) {
  const Value* base = load.getPointerOperand();
  while (const auto* step = llvm::dyn_cast<llvm::Operator>(base)) {
    const auto* offset = llvm::dyn_cast<llvm::GEPOperator>(step);
    if (offset != nullptr ? !offset->hasAllConstantIndices() : !llvm::isa<llvm::AddrSpaceCastOperator>(step)) break;
    base = step->getOperand(0);
  }
  const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(base);
  return load.isSimple() && variable != nullptr && !variable->isConstant() &&
         variable->getAddressSpace() != AddressSpace::Constant;
}

/// Computes, just before a load, a condition that holds whenever its value matters. Null stands for "always".
class Demand {
 public:
  Demand(llvm::LoadInst& load, const llvm::DominatorTree& dominators)
      : load_(load), dominators_(dominators), builder_(&load) {}

  Value* of(llvm::Instruction& value) {
    Value* any = nullptr;
    for (llvm::Use& use : value.uses()) {
      Value* one = spend() ? ofUse(use) : nullptr;
      if (one == nullptr) return nullptr;
      any = any == nullptr ? one : builder_.CreateOr(any, one);
    }
    return any;
  }

 private:
  bool spend() { return ++spent_ <= demandBudget; }

  Value* both(Value* first, Value* second) {
    return first == nullptr ? second : (second == nullptr ? first : builder_.CreateAnd(first, second));
  }

  Value* holds(Value* condition, bool wanted) {
    Value* early = hoisted(condition);
    return early == nullptr || wanted ? early : builder_.CreateNot(early);
  }

  Value* ofUse(llvm::Use& use) {
    auto& user = *llvm::cast<llvm::Instruction>(use.getUser());
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(&user)) {
      // In a later iteration the conditions have other values.
      Value* later = dominators_.dominates(phi->getParent(), load_.getParent()) ? nullptr : of(user);
      return both(ofReaching(phi->getIncomingBlock(use)), later);
    }
    if (llvm::isa<llvm::SelectInst>(user) && use.getOperandNo() > 0) {
      if (Value* isChosen = holds(user.getOperand(0), use.getOperandNo() == 1)) return isChosen;
    }
    Value* isReached = ofReaching(user.getParent());
    return isReached == nullptr && isPlainArithmetic(user) ? of(user) : isReached;
  }

  /// From the branches between the load and the block.
  Value* ofReaching(llvm::BasicBlock* block) {
    Value* all = nullptr;
    for (; dominators_.properlyDominates(load_.getParent(), block) && spend();
         block = dominators_.getNode(block)->getIDom()->getBlock()) {
      const llvm::BasicBlock* before = block->getSinglePredecessor();
      const auto* branch = before != nullptr ? llvm::dyn_cast<llvm::BranchInst>(before->getTerminator()) : nullptr;
      if (branch != nullptr && branch->isConditional())
        all = both(all, holds(branch->getCondition(), branch->getSuccessor(0) == block));
    }
    return all;
  }

  /// A copy of the value that is there before the load, or null.
  Value* hoisted(Value* value) {
    auto* step = llvm::dyn_cast<llvm::Instruction>(value);
    if (step == nullptr || dominators_.dominates(step, &load_)) return value;
    if (!isPlainArithmetic(*step) || !spend()) return nullptr;
    llvm::SmallVector<Value*> operands;
    for (Value* operand : step->operand_values()) {
      if (operands.emplace_back(hoisted(operand)) == nullptr) return nullptr;
    }
    llvm::Instruction* copy = step->clone();
    for (llvm::Use& operand : copy->operands()) operand.set(operands[operand.getOperandNo()]);
    return builder_.Insert(copy);
  }

  llvm::LoadInst& load_;
  const llvm::DominatorTree& dominators_;
  llvm::IRBuilder<> builder_;
  unsigned spent_ = 0;
};

void guard(llvm::LoadInst& load, Value* isWanted) {
  llvm::BasicBlock* before = load.getParent();
  llvm::Instruction* end = llvm::SplitBlockAndInsertIfThen(isWanted, &load, false);
  addMark(*before->getTerminator(), predicateMark);
  llvm::PHINode* value = llvm::IRBuilder<>(&load).CreatePHI(load.getType(), 2);
  load.replaceAllUsesWith(value);
  load.moveBefore(end);
  value->addIncoming(&load, load.getParent());
  value->addIncoming(llvm::Constant::getNullValue(load.getType()), before);
}

}  // namespace

void guardSpeculatedLoads(llvm::Module& module) {
  for (llvm::Function& function : llvm::make_filter_range(module, isFromPtx)) {
    const llvm::DominatorTree dominators(function);
    llvm::SmallVector<std::pair<llvm::LoadInst*, llvm::WeakTrackingVH>> guarded;
    for (llvm::LoadInst* load : instructionsOf<llvm::LoadInst>(function)) {
      if (!mayBeSpeculated(*load)) continue;
      Value* isWanted = Demand(*load, dominators).of(*load);
      if (isWanted != nullptr) guarded.emplace_back(load, isWanted);
    }
    for (const auto& [load, isWanted] : guarded) guard(*load, isWanted);
    runPasses(function, "adce");
  }
}

}  // namespace heddle::compiler
