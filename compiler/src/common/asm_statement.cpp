#include "common/asm_statement.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>

namespace heddle::compiler {

std::vector<AsmOperand> operandsOfAsm(const llvm::CallInst& call) {
  std::vector<AsmOperand> operands;
  unsigned arguments = 0;
  unsigned results = 0;
  for (const auto& constraint : llvm::cast<llvm::InlineAsm>(call.getCalledOperand())->ParseConstraints()) {
    if (constraint.Type == llvm::InlineAsm::isClobber) continue;
    if (constraint.isIndirect || constraint.Codes.empty())
      throw BadAsm("the emulator does not support an asm statement's operands in memory");
    AsmOperand& operand = operands.emplace_back();
    operand.constraint = constraint.Codes.front();
    if (constraint.Type == llvm::InlineAsm::isOutput) {
      operand.type = call.getType()->isStructTy() ? call.getType()->getStructElementType(results) : call.getType();
      operand.result = results++;
      continue;
    }
    const llvm::StringRef code = constraint.Codes.front();
    const llvm::Value* value = call.getArgOperand(arguments);
    operand.type = value->getType();
    operand.argument = arguments++;
    if (code == "n" || code == "i") operand.immediate = llvm::dyn_cast<llvm::ConstantInt>(value);
    if (unsigned tied = 0; !code.getAsInteger(10, tied)) operands.at(tied).argument = operand.argument;
  }
  return operands;
}

std::string textOfAsm(const llvm::CallInst& call, const std::vector<AsmOperand>& operands, bool isForSource) {
  std::string text;
  llvm::StringRef rest = llvm::cast<llvm::InlineAsm>(call.getCalledOperand())->getAsmString();
  while (!rest.empty()) {
    if (!rest.consume_front("$") || rest.starts_with("$")) {
      text.append(isForSource && rest.front() == '%' ? 2 : 1, rest.front());
      rest = rest.drop_front();
    } else if (rest.consume_front("{:uid}")) {
      text += isForSource ? "%=" : "0";  // Each statement has labels of its own.
    } else {
      const bool isBraced = rest.consume_front("{");
      unsigned number = 0;
      if (rest.consumeInteger(10, number) || number >= operands.size()) throw BadAsm("the PTX has a stray '$'");
      if (isBraced) {
        // Clang takes a register such as `%r1` for operand 1 with the modifier r.
        const auto [modifier, after] = rest.split('}');
        text += ((isForSource ? "%%" : "%") + modifier.ltrim(':') + llvm::Twine(number)).str();
        rest = after;
      } else if (const llvm::ConstantInt* immediate = operands[number].immediate) {
        text += llvm::toString(immediate->getValue(), 10, immediate->getBitWidth() >= 32);
      } else {
        text += "%" + std::to_string(number);
      }
    }
  }
  return text;
}

}  // namespace heddle::compiler
