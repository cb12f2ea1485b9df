// Recognises the usual compare-and-swap loop: read a word, compute its new value, swap, and retry if it had changed. No
// other work-item runs between the read and the swap, so the first try succeeds, and the loop needs no spin detection.

#include <llvm/IR/Dominators.h>
#include <llvm/IR/PatternMatch.h>

#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "lowering/exit_slice.hpp"

namespace heddle::compiler {
namespace {

bool mayLetMemoryChange(const llvm::Instruction& instruction) {
  if (const std::optional<Intrinsic> intrinsic = intrinsicOf(instruction)) return *intrinsic != Intrinsic::Query;
  return !llvm::isa<llvm::LoadInst>(instruction) && instruction.mayWriteToMemory();
}

/// Whether the word stays as `read` found it until the loop is entered.
bool isFreshAtEntry(const llvm::LoadInst& read, const llvm::Loop& loop) {
  // A chain of single predecessors that can be reached has no cycle.
  for (const llvm::BasicBlock* block = loop.getLoopPredecessor(); block != nullptr;
       block = block->getSinglePredecessor()) {
    for (const llvm::Instruction& instruction : llvm::reverse(*block)) {
      if (&instruction == &read) return true;
      if (mayLetMemoryChange(instruction)) return false;
    }
  }
  return false;
}

/// Whether the first try expects what the word holds, and a later one would too.
bool expectsTheWord(const llvm::AtomicCmpXchgInst& swap, const llvm::Loop& loop) {
  const llvm::Value* expected = swap.getCompareOperand();
  if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(expected); phi && phi->getParent() == loop.getHeader()) {
    const auto* found = llvm::dyn_cast<llvm::ExtractValueInst>(phi->getIncomingValueForBlock(loop.getLoopLatch()));
    if (found == nullptr || found->getAggregateOperand() != &swap) return false;
    expected = phi->getIncomingValueForBlock(loop.getLoopPredecessor());
  }
  if (const auto* bits = llvm::dyn_cast<llvm::BitCastInst>(expected)) expected = bits->getOperand(0);
  const auto* read = llvm::dyn_cast<llvm::LoadInst>(expected);
  return read != nullptr && read->getPointerOperand() == swap.getPointerOperand() &&
         (loop.contains(read) || isFreshAtEntry(*read, loop));
}

/// The successor that the branch takes if the swap failed. Null if it tests something else.
const llvm::BasicBlock* wayAfterFailure(const llvm::BranchInst& branch, const llvm::AtomicCmpXchgInst& swap) {
  using namespace llvm::PatternMatch;
  if (!branch.isConditional()) return nullptr;
  llvm::ICmpInst::Predicate test{};
  if (match(branch.getCondition(), m_ExtractValue<1>(m_Specific(&swap)))) return branch.getSuccessor(1);
  if (!match(branch.getCondition(),
             m_c_ICmp(test, m_ExtractValue<0>(m_Specific(&swap)), m_Specific(swap.getCompareOperand()))) ||
      !llvm::ICmpInst::isEquality(test))
    return nullptr;
  return branch.getSuccessor(test == llvm::ICmpInst::ICMP_EQ ? 1 : 0);
}

}  // namespace

bool succeedsAtFirstTry(const llvm::Loop& loop, const llvm::DominatorTree& dominators) {
  const llvm::BasicBlock* latch = loop.getLoopLatch();
  if (latch == nullptr || loop.getLoopPredecessor() == nullptr || !loop.isInnermost()) return false;
  llvm::SmallVector<const llvm::Instruction*> changes;
  for (const llvm::BasicBlock* block : loop.blocks()) {
    for (const llvm::Instruction& instruction : *block) {
      if (mayLetMemoryChange(instruction)) changes.push_back(&instruction);
    }
  }
  const auto* swap = changes.size() == 1 ? llvm::dyn_cast<llvm::AtomicCmpXchgInst>(changes.front()) : nullptr;
  if (swap == nullptr || swap->getSyncScopeID() == llvm::SyncScope::System || !expectsTheWord(*swap, loop))
    return false;
  return llvm::any_of(loop.blocks(), [&](const llvm::BasicBlock* block) {
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
    const llvm::BasicBlock* retry = branch != nullptr ? wayAfterFailure(*branch, *swap) : nullptr;
    if (retry == nullptr) return false;
    return retry == loop.getHeader() ? block == latch && loop.isLoopExiting(block)
                                     : dominators.dominates(llvm::BasicBlockEdge(block, retry), latch);
  });
}

}  // namespace heddle::compiler
