#pragma once

// What a value needs if the function is cut between its definition and a use.

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/IRBuilder.h>

namespace heddle::compiler {

/// The blocks at whose start the value is still needed.
llvm::SmallPtrSet<const llvm::BasicBlock*, 16> liveBlocksOf(const llvm::Instruction& value);

/// Whether a few cheap steps make the value from the function's parameters.
bool canRecompute(const llvm::Value* value);

/// Repeats those steps in the builder's function, which has the same parameters. `done` has the copies made so far.
llvm::Value* recompute(llvm::IRBuilder<>& builder, llvm::Value* value,
                       llvm::DenseMap<llvm::Value*, llvm::Value*>& done);

/// An i1 is stored as a word, so that the lanes can load it with one contiguous access.
llvm::Type* storedTypeOf(const llvm::Value& value);
void saveValue(llvm::IRBuilder<>& builder, llvm::Value& value, llvm::Value* address);
llvm::Value* restoreValue(llvm::IRBuilder<>& builder, const llvm::Value& value, llvm::Value* address);

/// Restores SSA form for a value that is computed in the function, and also handed in at the end of these blocks.
void mergeHandedValues(llvm::Instruction& computed, llvm::ArrayRef<std::pair<llvm::BasicBlock*, llvm::Value*>> handed);

/// Recomputes such values where they are used after their loops. Lanes leave a loop at different times, so whatever it
/// hands on would count as varying.
void recomputeAfterLoops(llvm::Function& function);

}  // namespace heddle::compiler
