#include "vector/liveness.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

#include "common/ir_tools.hpp"
#include "vector/passes.hpp"

namespace heddle::compiler {
namespace {

constexpr std::size_t mostRecomputed = 32;

bool canRecomputeWithin(const llvm::Value* value, llvm::SmallPtrSetImpl<const llvm::Value*>& steps) {
  const auto* step = llvm::dyn_cast<llvm::Instruction>(value);
  if (step == nullptr || !steps.insert(step).second) return true;
  const bool isCheap = isFixedLoad(*step) || (!step->mayReadOrWriteMemory() && !step->getType()->isFPOrFPVectorTy() &&
                                              !llvm::isa<llvm::PHINode, llvm::CallInst, llvm::FreezeInst>(step));
  return isCheap && steps.size() <= mostRecomputed &&
         llvm::all_of(step->operand_values(),
                      [&](const llvm::Value* operand) { return canRecomputeWithin(operand, steps); });
}

}  // namespace

llvm::SmallPtrSet<const llvm::BasicBlock*, 16> liveBlocksOf(const llvm::Instruction& value) {
  llvm::SmallPtrSet<const llvm::BasicBlock*, 16> live;
  llvm::SmallVector<const llvm::BasicBlock*> pending;
  for (const llvm::Use& use : value.uses()) {
    const auto* phi = llvm::dyn_cast<llvm::PHINode>(use.getUser());
    pending.push_back(phi != nullptr ? phi->getIncomingBlock(use)
                                     : llvm::cast<llvm::Instruction>(use.getUser())->getParent());
  }
  while (!pending.empty()) {
    const llvm::BasicBlock* block = pending.pop_back_val();
    if (block != value.getParent() && live.insert(block).second) llvm::append_range(pending, llvm::predecessors(block));
  }
  return live;
}

bool canRecompute(const llvm::Value* value) {
  llvm::SmallPtrSet<const llvm::Value*, 8> steps;
  return canRecomputeWithin(value, steps);
}

llvm::Value* recompute(llvm::IRBuilder<>& builder, llvm::Value* value,
                       llvm::DenseMap<llvm::Value*, llvm::Value*>& done) {
  if (const auto* parameter = llvm::dyn_cast<llvm::Argument>(value))
    return builder.GetInsertBlock()->getParent()->getArg(parameter->getArgNo());
  if (!llvm::isa<llvm::Instruction>(value)) return value;
  if (llvm::Value* known = done.lookup(value)) return known;
  llvm::Instruction* copy = llvm::cast<llvm::Instruction>(value)->clone();
  for (llvm::Use& operand : copy->operands()) operand.set(recompute(builder, operand, done));
  return done[value] = builder.Insert(copy);
}

void recomputeAfterLoops(llvm::Function& function) {
  for (llvm::PHINode* phi : instructionsOf<llvm::PHINode>(function)) {
    if (phi->getNumIncomingValues() == 1 && canRecompute(phi->getIncomingValue(0)))
      replaceAndErase(*phi, phi->getIncomingValue(0));
  }
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  for (llvm::Instruction* value : instructionsOf(function)) {
    const llvm::Loop* loop = loops.getLoopFor(value->getParent());
    if (loop == nullptr) continue;
    for (llvm::Use& use : llvm::make_early_inc_range(value->uses())) {
      auto* user = llvm::cast<llvm::Instruction>(use.getUser());
      if (loop->contains(user) || llvm::isa<llvm::PHINode>(user) || !canRecompute(value)) continue;
      llvm::IRBuilder<> builder(user);
      llvm::DenseMap<llvm::Value*, llvm::Value*> done;
      use.set(recompute(builder, value, done));
    }
  }
}

llvm::Type* storedTypeOf(const llvm::Value& value) {
  return value.getType()->isIntegerTy(1) ? llvm::Type::getInt32Ty(value.getContext()) : value.getType();
}

void saveValue(llvm::IRBuilder<>& builder, llvm::Value& value, llvm::Value* address) {
  builder.CreateAlignedStore(builder.CreateZExt(&value, storedTypeOf(value)), address, llvm::Align(1));
}

llvm::Value* restoreValue(llvm::IRBuilder<>& builder, const llvm::Value& value, llvm::Value* address) {
  return builder.CreateTrunc(builder.CreateAlignedLoad(storedTypeOf(value), address, llvm::Align(1)), value.getType());
}

void mergeHandedValues(llvm::Instruction& computed, llvm::ArrayRef<std::pair<llvm::BasicBlock*, llvm::Value*>> handed) {
  llvm::SSAUpdater updater;
  updater.Initialize(computed.getType(), "");
  for (const auto& [block, value] : handed) updater.AddAvailableValue(block, value);
  updater.AddAvailableValue(computed.getParent(), &computed);
  for (llvm::Use* use : llvm::to_vector(llvm::make_pointer_range(computed.uses()))) {
    const auto* user = llvm::cast<llvm::Instruction>(use->getUser());
    if (user->getParent() != computed.getParent() || llvm::isa<llvm::PHINode>(user)) updater.RewriteUse(*use);
  }
}

}  // namespace heddle::compiler
