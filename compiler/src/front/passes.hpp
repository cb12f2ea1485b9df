#pragma once

// The steps from Clang's output to the normal form.

#include <llvm/IR/Module.h>

#include <string>

#include "compiler_protocol.hpp"

namespace heddle::compiler {

/// Makes `p[i].x = 1` store one lane. Clang loads and stores the whole vector, which would undo what another group has
/// just stored to `p[i].y`.
void narrowVectorAccesses(llvm::Module& module);

/// Gives a body to each OpenCL built-in that the module calls. An unknown one stays a declaration.
void defineOpenClBuiltins(llvm::Module& module, const llvm::Module& library);

/// Turns the C library's maths, printf and assert, and the atomics of Heddle's CUDA headers, into the normal form's.
void lowerCLibrary(llvm::Module& module, const llvm::Module& library);

/// What the kernel reaches that the emulator cannot run, as a compiler's diagnostic; empty if there is nothing.
std::string findRefusal(llvm::Function& kernel, const llvm::Module& library, const std::string& errorsSetAside);

/// Reads a kernel's parameters, or a variable's type, from the debug information.
std::vector<protocol::Variable> describeParameters(const llvm::Function& kernel);
protocol::Variable describeSymbol(const llvm::GlobalVariable& variable);

}  // namespace heddle::compiler
