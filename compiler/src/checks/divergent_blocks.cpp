// Finds the code that only some work-items of a group may reach, where a barrier cannot go. It serves only to word a
// finding's help, so it may err towards divergence.

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/PostDominators.h>

#include "checks/passes.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"

namespace heddle::compiler {
namespace {

bool differsInGroup(const llvm::Instruction& instruction) {
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction))
    return load->isAtomic() ||
           llvm::any_of(underlyingObjectsOf(load->getPointerOperand()), llvm::IsaPred<llvm::AllocaInst>);
  if (intrinsicOf(instruction) != Intrinsic::Query)
    return instruction.isAtomic() || intrinsicOf(instruction) == Intrinsic::SubGroupCollective ||
           intrinsicOf(instruction) == Intrinsic::Matrix;
  const std::uint64_t what = constantArgument(llvm::cast<llvm::CallInst>(instruction), 0);
  return what == __HEDDLE_LOCAL_ID || what == __HEDDLE_GLOBAL_ID || what == __HEDDLE_LOCAL_LINEAR_ID ||
         what == __HEDDLE_FLAT_ID;
}

}  // namespace

llvm::DenseMap<const llvm::BasicBlock*, unsigned> findDivergentBlocks(llvm::Function& function) {
  llvm::SetVector<const llvm::Value*> varying;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    if (differsInGroup(instruction)) varying.insert(&instruction);
  }
  const llvm::PostDominatorTree postDominators(function);
  for (std::size_t next = 0; next < varying.size(); ++next) {
    // The values that a divergent branch picks between differ too.
    if (const auto* branch = llvm::dyn_cast<llvm::Instruction>(varying[next]);
        branch != nullptr && branch->isTerminator()) {
      if (const llvm::BasicBlock* join = postDominators.getNode(branch->getParent())->getIDom()->getBlock())
        llvm::for_each(join->phis(), [&](const llvm::PHINode& phi) { varying.insert(&phi); });
    }
    for (const llvm::User* user : varying[next]->users()) {
      if (intrinsicOf(*user) != Intrinsic::GroupCollective) varying.insert(user);
    }
  }

  llvm::DenseMap<const llvm::BasicBlock*, unsigned> lines;
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&function)) {
    const llvm::Instruction* branch = block->getTerminator();
    const auto stops = [](const llvm::BasicBlock* next) {
      return llvm::isa<llvm::UnreachableInst>(next->getTerminator());
    };
    if (lines.contains(block) || branch->getNumSuccessors() < 2 || !varying.contains(branch) ||
        !branch->getDebugLoc() || llvm::any_of(llvm::successors(block), stops))
      continue;
    const llvm::BasicBlock* join = postDominators.getNode(block)->getIDom()->getBlock();
    for (llvm::SmallVector<llvm::BasicBlock*> pending(llvm::successors(block)); !pending.empty();) {
      llvm::BasicBlock* inside = pending.pop_back_val();
      if (inside != join && lines.try_emplace(inside, branch->getDebugLoc().getLine()).second)
        llvm::append_range(pending, llvm::successors(inside));
    }
  }
  return lines;
}

}  // namespace heddle::compiler
