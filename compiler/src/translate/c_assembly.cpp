// Writes an `asm` statement that was kept for an NVIDIA GPU back as CUDA's.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include "common/asm_statement.hpp"
#include "translate/c_values.hpp"

namespace heddle::compiler {

void writeAssembly(CValues& values, const llvm::CallInst& call) {
  const std::vector<AsmOperand> operands = operandsOfAsm(call);
  const Scalars results = call.getType()->isVoidTy() ? Scalars() : values.declare(call);
  Scalars outputs;
  Scalars inputs;
  for (const AsmOperand& operand : operands) {
    const std::string given = operand.argument ? values.of(call.getArgOperand(*operand.argument)).front() : "";
    if (operand.result) {
      if (operand.argument) values.add(fmt::format("{} = {};", results[*operand.result], given));
      outputs.push_back(
          fmt::format("\"{}{}\"({})", operand.argument ? '+' : '=', operand.constraint, results[*operand.result]));
    } else if (operand.immediate != nullptr || llvm::isDigit(operand.constraint.front())) {
      inputs.emplace_back("\"n\"(0)");  // The text does not name it, but the later operands keep their numbers.
    } else {
      const char* type = llvm::StringSwitch<const char*>(operand.constraint)
                             .Case("h", "(u16)")
                             .Case("r", "(u32)")
                             .Case("l", "(u64)")
                             .Default("");
      inputs.push_back(fmt::format("\"{}\"({}({}))", operand.constraint, type, given));
    }
  }
  values.add(fmt::format("asm volatile({} : {} : {} : \"memory\");", literalOf(textOfAsm(call, operands, true)),
                         fmt::join(outputs, ", "), fmt::join(inputs, ", ")));
  if (!results.empty()) values.bind(call, results);
}

}  // namespace heddle::compiler
