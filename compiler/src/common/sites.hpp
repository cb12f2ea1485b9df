#pragma once

// Identifies a sync point at run time: by its site in the source, and by the iteration counts of the loops around it.

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>

namespace heddle::compiler {

/// The module's one C string with this text.
llvm::Constant* internText(llvm::Module& module, llvm::StringRef text);

/// A new `abi::Site` for the instruction's place in the source.
llvm::Constant* makeSite(llvm::Instruction& instruction);

/// A value that holds the label of the source's `return` that was taken. Clang merges all returns into one block.
llvm::Value* labelReturn(llvm::ReturnInst& leave, llvm::function_ref<llvm::Constant*(llvm::Instruction&)> label);

/// Records which read a spin wait polls with, for `abi::Site::read`.
void noteRead(llvm::Instruction& spin, const llvm::DebugLoc& read);

/// Folds a 64-bit word into a hash. Words that differ give hashes that differ.
llvm::Value* mixHash(llvm::IRBuilder<>& builder, llvm::Value* hash, llvm::Value* word);

/// Emits iteration counters for a function's loops. Use it before the control flow is changed.
class IterationCounts {
 public:
  explicit IterationCounts(llvm::Function& function);

  /// A hash of the counts of the loops around the instruction.
  llvm::Value* hashAt(llvm::Instruction& instruction);

  /// An `abi::Position`: from the outside in, each loop's rank and count, and then the instruction's own rank.
  llvm::Value* positionAt(llvm::Instruction& instruction);

  /// The two steps of `positionAt`. The second may come after the control flow has changed.
  llvm::SmallVector<llvm::Value*> positionWordsAt(llvm::Instruction& instruction);
  llvm::Value* storePosition(llvm::IRBuilder<>& builder, llvm::ArrayRef<llvm::Value*> words);

 private:
  llvm::SmallVector<const llvm::Loop*> loopsAround(const llvm::Instruction& instruction) const;
  bool isInBodyOf(const llvm::Loop& loop, const llvm::BasicBlock* block) const;
  llvm::Value* countOf(const llvm::Loop& loop);

  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  llvm::DenseMap<const llvm::BasicBlock*, std::size_t> layout_;
  llvm::DenseMap<const llvm::Value*, std::uint64_t> ranks_;  // Of blocks and instructions, in reverse post-order.
  llvm::DenseMap<const llvm::Loop*, llvm::Value*> counts_;
  llvm::Value* positionWords_ = nullptr;
};

}  // namespace heddle::compiler
