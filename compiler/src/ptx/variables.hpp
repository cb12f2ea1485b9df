#pragma once

// A module's variables and parameters as LLVM has them.

#include <llvm/IR/Module.h>

#include "ptx/module_parser.hpp"
#include "ptx/types.hpp"

namespace heddle::compiler::ptx {

/// These throw `Invalid`.
Type scalarOf(const Variable& variable);
llvm::Align alignmentOf(const Variable& variable);

/// An integer, or an array of them. A parameter's are as wide as its alignment allows.
llvm::Type* typeOf(const Variable& variable, llvm::LLVMContext& context);

llvm::GlobalValue::LinkageTypes toLlvm(Linkage linkage);

/// Adds a variable of global, constant or shared memory, as yet without its first values.
llvm::GlobalVariable& declareVariable(llvm::Module& module, const Variable& variable, Linkage linkage);

/// The values may name any of the module's variables and functions. Returns what replaces `declared`.
llvm::GlobalVariable& initialize(llvm::GlobalVariable& declared, const Variable& variable);

}  // namespace heddle::compiler::ptx
