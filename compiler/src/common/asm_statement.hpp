#pragma once

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace heddle::compiler {

/// Why an `asm` statement cannot be read, as a whole sentence.
struct BadAsm : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct AsmOperand {
  llvm::Type* type = nullptr;
  std::string constraint;            ///< Such as "r", or the number of the output that an input is tied to.
  std::optional<unsigned> argument;  ///< What it starts as.
  std::optional<unsigned> result;
  const llvm::ConstantInt* immediate = nullptr;
};

/// By their numbers in the text.
std::vector<AsmOperand> operandsOfAsm(const llvm::CallInst& call);

/// Undoes Clang's escapes, and writes the immediates into the text, as nvcc does. Operand N is `%N`. In the form for a
/// source file any other `%` is doubled.
std::string textOfAsm(const llvm::CallInst& call, const std::vector<AsmOperand>& operands, bool isForSource = false);

}  // namespace heddle::compiler
