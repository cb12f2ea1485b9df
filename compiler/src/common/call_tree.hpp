#pragma once

// Template libraries such as CuTe make a kernel of tens of thousands of tiny functions, which mostly do nothing at run
// time. Inlined from the top they are millions of instructions, so such a kernel is inlined and tidied from the leaves.

#include <llvm/ADT/SmallVector.h>
#include <llvm/IR/Function.h>

namespace heddle::compiler {

/// The root and the defined functions that it calls directly, each after those that it calls, recursion apart.
llvm::SmallVector<llvm::Function*> calleesFirst(llvm::Function& root);

/// Whether inlining from the top would make too many calls' copies for the later passes.
bool hasHugeCallTree(llvm::Function& root);

/// Deletes what only tells a debugger the values of variables that are in registers.
void dropValueRecords(llvm::Function& function);

}  // namespace heddle::compiler
