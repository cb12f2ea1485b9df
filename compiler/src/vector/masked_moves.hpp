#pragma once

// Moves between a vector and memory under a mask, which may be null. Each stores `value`, or loads `type` if that is
// null. Where the CPU has no instruction for one, LLVM would emit a branch for each lane, and take minutes over them.

#include "vector/widening.hpp"

namespace heddle::compiler {

llvm::Value* moveContiguous(Widening& to, llvm::Type* type, llvm::Value* start, llvm::Value* value, llvm::Value* mask);
llvm::Value* moveScattered(Widening& to, llvm::Type* type, llvm::Value* addresses, llvm::Value* value,
                           llvm::Value* mask);

/// One load of `type` for each lane.
llvm::SmallVector<llvm::Value*> loadEach(Widening& to, llvm::Type* type, llvm::Value* addresses, llvm::Value* mask);

/// Whether `storeEach` beats a scatter of each part of the type.
bool storesBetterOneByOne(const Widening& to, llvm::Type* type);

/// Stores the active lanes of a wide value in order, each at the address that `addressOf` gives for its lane.
void storeEach(Widening& to, llvm::Type* type, llvm::Value* value,
               llvm::function_ref<llvm::Value*(llvm::Value*)> addressOf);

}  // namespace heddle::compiler
