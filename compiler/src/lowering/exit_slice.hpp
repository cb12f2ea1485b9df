#pragma once

#include <llvm/Analysis/LoopInfo.h>

#include <optional>

namespace heddle::compiler {

/// The values that decide whether a loop ends. If they repeat, the loop spins until another work-item changes memory.
struct ExitSlice {
  llvm::SmallVector<llvm::PHINode*> state;             ///< What one iteration hands to the next.
  llvm::SmallVector<llvm::Instruction*> observations;  ///< What comes from memory or from other work-items.

  /// Counters of which only a remainder matters, each with its divisor.
  llvm::SmallVector<std::pair<llvm::PHINode*, llvm::Constant*>> remainders;
};

/// Whether the loop reads an atomic or volatile location that another work-item could write.
bool polls(const llvm::Loop& loop);

/// Empty if the loop cannot be a spin wait, or if the analysis cannot tell.
std::optional<ExitSlice> sliceIfItMayWait(const llvm::Loop& loop);

/// The atomic and volatile reads that the loop's exit may depend on, and the calls that may hide one.
llvm::SmallVector<const llvm::Instruction*> pollsDecidingExit(const llvm::Loop& loop);

/// Whether the loop sleeps, has such a read or keeps reading one place, whatever else it changes.
bool mustYield(const llvm::Loop& loop);

/// Whether it is a compare-and-swap loop that cannot repeat, since it has just read the word.
bool succeedsAtFirstTry(const llvm::Loop& loop, const llvm::DominatorTree& dominators);

}  // namespace heddle::compiler
