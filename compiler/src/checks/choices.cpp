// Finds the branches that only pick values, such as Clang emits for `a > b ? a : b` or for `if (a || b) x = y`. They
// are treated like a select: an unwritten condition taints the values picked. That lets the checker pass over a
// condition that was shuffled from an absent lane, as long as the values go unused.

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/PostDominators.h>

#include "checks/function_checks.hpp"
#include "common/intrinsics.hpp"

namespace heddle::compiler {
namespace {

using Blocks = llvm::SmallVector<llvm::BasicBlock*>;

bool onlyComputes(const llvm::Instruction& step) {
  if (step.isTerminator()) return llvm::isa<llvm::BranchInst>(step);
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&step);
  if (call == nullptr || call->getCalledFunction() == nullptr || !isHeddles(*call->getCalledFunction()))
    return !step.mayHaveSideEffects();
  const std::optional<Intrinsic> intrinsic = intrinsicOf(step);
  if (intrinsic) return llvm::is_contained({Intrinsic::Query, Intrinsic::Bound, Intrinsic::Subscript}, *intrinsic);
  return llvm::none_of(call->args(), [](const llvm::Value* argument) { return argument->getType()->isPointerTy(); });
}

/// The blocks from `entry` to `join` in topological order. Empty unless they have no loop, no other way in, and no side
/// effect after the first branch.
Blocks choiceBetween(llvm::BasicBlock* entry, llvm::BasicBlock* join) {
  constexpr std::size_t mostBlocks = 32;
  Blocks blocks{entry};
  const auto isListed = [&](const llvm::BasicBlock* block) { return llvm::is_contained(blocks, block); };
  for (std::size_t next = 0; next < blocks.size() && blocks[next] != join; ++next) {
    if (blocks.size() > mostBlocks || (next > 0 && !llvm::all_of(*blocks[next], onlyComputes))) return {};
    for (llvm::BasicBlock* after : llvm::successors(blocks[next])) {
      const auto isDone = [&](const llvm::BasicBlock* from) {
        return llvm::is_contained(llvm::ArrayRef(blocks).take_front(next + 1), from);
      };
      if (after == entry) return {};
      if (!isListed(after) && llvm::all_of(llvm::predecessors(after), isDone)) blocks.push_back(after);
    }
  }
  const bool isClosed = blocks.back() == join && llvm::all_of(llvm::drop_end(blocks), [&](llvm::BasicBlock* block) {
                          return llvm::all_of(llvm::successors(block), isListed);
                        });
  return isClosed ? blocks : Blocks();
}

/// Gives each block a value that combines the conditions on the way to it. Nothing uses it but for its taint.
void addChoice(llvm::ArrayRef<llvm::BasicBlock*> blocks, Choices& choices) {
  llvm::DenseMap<llvm::BasicBlock*, llvm::Value*> paths;
  for (llvm::BasicBlock* block : blocks) {
    llvm::Value* path = nullptr;
    if (block != blocks.front()) {
      llvm::PHINode* way =
          llvm::IRBuilder<>(block, block->begin()).CreatePHI(llvm::Type::getInt1Ty(block->getContext()), 2);
      for (llvm::BasicBlock* from : llvm::predecessors(block)) way->addIncoming(paths.at(from), from);
      for (llvm::PHINode& result : llvm::drop_begin(block->phis())) choices.conditions[&result] = way;
      path = way;
    }
    if (block == blocks.back()) return;
    auto* branch = llvm::cast<llvm::BranchInst>(block->getTerminator());
    if (branch->isConditional()) {
      choices.branches.insert(branch);
      path =
          path != nullptr ? llvm::IRBuilder<>(branch).CreateXor(path, branch->getCondition()) : branch->getCondition();
    }
    paths[block] = path;
  }
}

}  // namespace

Choices findChoices(llvm::Function& function) {
  Choices choices;
  const llvm::PostDominatorTree postDominators(function);
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&function)) {
    auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
    if (branch == nullptr || !branch->isConditional() || choices.branches.contains(branch)) continue;
    addChoice(choiceBetween(block, postDominators.getNode(block)->getIDom()->getBlock()), choices);
  }
  return choices;
}

}  // namespace heddle::compiler
