#pragma once

#include <llvm/IR/Instruction.h>

#include "compiler_protocol.hpp"

namespace heddle::compiler {

/// Adds the arithmetic that one lane of a GPU would do for the instruction.
void addOperations(const llvm::Instruction& instruction, protocol::Operations& operations);

}  // namespace heddle::compiler
