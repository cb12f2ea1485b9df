// Integers of 128 bits, which neither language has. Each is two scalars: its low word, and its high one.

#include <fmt/format.h>
#include <llvm/IR/IntrinsicInst.h>

#include "translate/c_values.hpp"

namespace heddle::compiler {
namespace {

using llvm::Instruction;

/// In a pattern, {0} and {1} are the first operand's words, and {2} and {3} the second's.
std::string filled(llvm::StringRef pattern, const Scalars& a, const Scalars& b) {
  return fmt::format(fmt::runtime(std::string_view(pattern)), a.front(), a.back(), b.front(), b.back());
}

std::string wideComparison(llvm::CmpInst::Predicate predicate, const Scalars& a, const Scalars& b) {
  if (llvm::ICmpInst::isEquality(predicate))
    return filled(predicate == llvm::CmpInst::ICMP_EQ ? "{0} == {2} && {1} == {3}" : "{0} != {2} || {1} != {3}", a, b);
  if (llvm::ICmpInst::isGT(predicate) || llvm::ICmpInst::isGE(predicate))
    return wideComparison(llvm::CmpInst::getSwappedPredicate(predicate), b, a);
  const std::string low = llvm::ICmpInst::isLT(predicate) ? "{0} < {2}" : "{0} <= {2}";
  const char* high = llvm::CmpInst::isSigned(predicate) ? "(s64){1} < (s64){3}" : "{1} < {3}";
  return filled("({1} == {3} ? " + low + " : " + high + ")", a, b);
}

std::optional<std::array<const char*, 2>> widePatterns(unsigned opcode) {
  switch (opcode) {
    case Instruction::Add: return {{"{0} + {2}", "{1} + {3} + ({0} + {2} < {0})"}};
    case Instruction::Sub: return {{"{0} - {2}", "{1} - {3} - ({0} < {2})"}};
    case Instruction::Mul: return {{"{0} * {2}", "hd_high_product({0}, {2}) + {0} * {3} + {1} * {2}"}};
    case Instruction::And: return {{"{0} & {2}", "{1} & {3}"}};
    case Instruction::Or: return {{"{0} | {2}", "{1} | {3}"}};
    case Instruction::Xor: return {{"{0} ^ {2}", "{1} ^ {3}"}};
    case Instruction::Shl:
      return {{"{2} < 64 ? {0} << {2} % 64 : 0",
               "{2} < 64 ? {1} << {2} % 64 | {0} >> 1 >> (63 - {2} % 64) : {0} << {2} % 64"}};
    case Instruction::LShr:
      return {{"{2} < 64 ? {0} >> {2} % 64 | {1} << 1 << (63 - {2} % 64) : {1} >> {2} % 64",
               "{2} < 64 ? {1} >> {2} % 64 : 0"}};
    case Instruction::AShr:
      return {{"{2} < 64 ? {0} >> {2} % 64 | {1} << 1 << (63 - {2} % 64) : (u64)((s64){1} >> {2} % 64)",
               "(s64){1} >> ({2} < 64 ? {2} % 64 : 63)"}};
    default: return std::nullopt;
  }
}

std::optional<Scalars> wideResult(CValues& values, const Instruction& instruction) {
  const Scalars a = values.of(instruction.getOperand(0));
  llvm::Type* from = instruction.getOperand(0)->getType();
  if (llvm::isa<llvm::ZExtInst>(instruction)) return Scalars{a.front(), "0"};
  if (llvm::isa<llvm::SExtInst>(instruction))
    return Scalars{values.asSigned(a.front(), from), "(s64)" + values.asSigned(a.front(), from) + " >> 63"};
  if (llvm::isa<llvm::TruncInst>(instruction)) return Scalars{values.narrowed(a.front(), instruction.getType())};
  if (!llvm::isa<llvm::BinaryOperator, llvm::ICmpInst, llvm::MinMaxIntrinsic>(instruction)) return std::nullopt;

  const Scalars b = values.of(instruction.getOperand(1));
  if (const auto* test = llvm::dyn_cast<llvm::ICmpInst>(&instruction))
    return Scalars{wideComparison(test->getPredicate(), a, b)};
  if (const auto* extreme = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&instruction)) {
    const std::string takesFirst = wideComparison(extreme->getPredicate(), a, b);
    return Scalars{takesFirst + filled(" ? {0} : {2}", a, b), takesFirst + filled(" ? {1} : {3}", a, b)};
  }
  const auto patterns = widePatterns(instruction.getOpcode());
  if (!patterns) return std::nullopt;
  return Scalars{filled(patterns->front(), a, b), filled(patterns->back(), a, b)};
}

}  // namespace

llvm::Type* splitIfWide(llvm::Type* type) {
  return type->isIntegerTy(128) ? llvm::FixedVectorType::get(llvm::Type::getInt64Ty(type->getContext()), 2) : type;
}

bool writeWideComputation(CValues& values, const Instruction& instruction) {
  const bool computes =
      llvm::isa<llvm::BinaryOperator, llvm::CmpInst, llvm::CastInst, llvm::IntrinsicInst>(instruction) &&
      !llvm::isa<llvm::BitCastInst>(instruction);
  if (!computes || !(instruction.getType()->isIntegerTy(128) || instruction.getOperand(0)->getType()->isIntegerTy(128)))
    return false;
  const std::optional<Scalars> result = wideResult(values, instruction);
  if (!result)
    refuseOnDevice(instruction, llvm::Twine("'") + instruction.getOpcodeName() + "' on integers of 128 bits");
  values.define(instruction, *result);
  return true;
}

}  // namespace heddle::compiler
