// Arithmetic on 16-bit floats is emulated: the operands are widened, and the result is rounded again. That pattern
// counts as the one operation that it stands for.

#include "analysis/operations.hpp"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "lowering/passes.hpp"

namespace heddle::compiler {
namespace {

bool isCallOf(const llvm::Value* value, llvm::StringRef name) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(value);
  return call != nullptr && call->getCalledOperand()->getName() == name;
}

bool isWidenedHalf(const llvm::Value* value) {
  using namespace llvm::PatternMatch;
  if (const auto* wider = llvm::dyn_cast<llvm::FPExtInst>(value)) return isWidenedHalf(wider->getOperand(0));
  return llvm::isa<llvm::Constant>(value) || isCallOf(value, "__heddle_f32_from_half") ||
         match(value, m_BitCast(m_Shl(m_Value(), m_SpecificInt(16))));
}

bool roundsToHalf(const llvm::User* user) {
  if (llvm::isa<llvm::FPExtInst, llvm::SelectInst>(user)) return llvm::any_of(user->users(), roundsToHalf);
  return isCallOf(user, "__heddle_half_from_f64") || isCallOf(user, "__heddle_bfloat_from_f64");
}

bool isHalfArithmetic(const llvm::Instruction& instruction) {
  return llvm::any_of(instruction.users(), roundsToHalf) &&
         llvm::all_of(instruction.operand_values(), [](const llvm::Value* operand) {
           return !operand->getType()->isFloatingPointTy() || isWidenedHalf(operand);
         });
}

}  // namespace

void addOperations(const llvm::Instruction& instruction, protocol::Operations& operations) {
  if (isWidenedHalf(&instruction)) return;
  const llvm::Type* type = instruction.getType()->getScalarType();
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  const std::uint64_t count = floatOperationsOf(instruction);
  if (intrinsicOf(instruction) == Intrinsic::Matrix) {
    operations.matrix += count;
  } else if (call != nullptr && count == laneCount(call->getType()) && !llvm::isa<llvm::IntrinsicInst>(call)) {
    operations.functions += count;
  } else if (count > 0) {
    (isHalfArithmetic(instruction) ? operations.halves
                                   : (type->isDoubleTy() ? operations.doubles : operations.floats)) += count;
  } else if (llvm::isa<llvm::BinaryOperator>(instruction) && !type->isIntegerTy(1)) {
    operations.integers += laneCount(instruction.getType());
  }
}

}  // namespace heddle::compiler
