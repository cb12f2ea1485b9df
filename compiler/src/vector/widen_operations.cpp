// Widens the operations that are not control flow. Every lane gets the bits that the scalar operation gives.

#include <llvm/Analysis/VectorUtils.h>

#include <cmath>

#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "vector/passes.hpp"
#include "vector/widening.hpp"

namespace heddle::compiler {
namespace {

using llvm::Instruction;

bool isScalar(const llvm::Value* value) {
  return !value->getType()->isVectorTy() && !value->getType()->isAggregateType();
}

/// CPUs lack vector integer division. A double holds the quotient of 32-bit numbers closely enough to truncate
/// correctly.
llvm::Value* divideAsDoubles(Widening& to, const Instruction& division, llvm::Value* dividend, llvm::Value* divisor) {
  llvm::IRBuilder<>& builder = to.builder;
  const unsigned opcode = division.getOpcode();
  const bool isSigned = opcode == Instruction::SDiv || opcode == Instruction::SRem;
  const auto real = [&](llvm::Value* value) {
    return builder.CreateCast(isSigned ? Instruction::SIToFP : Instruction::UIToFP, value,
                              to.widen(builder.getDoubleTy()));
  };
  llvm::Value* quotient = builder.CreateCast(isSigned ? Instruction::FPToSI : Instruction::FPToUI,
                                             builder.CreateFDiv(real(dividend), real(divisor)), dividend->getType());
  if (opcode == Instruction::SDiv || opcode == Instruction::UDiv) return quotient;
  return builder.CreateSub(dividend, builder.CreateMul(quotient, divisor));
}

/// Sizes and indices of 64 bits mostly fit in 31.
llvm::Value* widenDivision(Widening& to, Instruction& division) {
  llvm::IRBuilder<>& builder = to.builder;
  llvm::Value* dividend = to.wide(division.getOperand(0));
  llvm::Value* divisor = to.wide(division.getOperand(1));
  if (division.getType()->getIntegerBitWidth() <= 32) return divideAsDoubles(to, division, dividend, divisor);
  llvm::Value* isLong = builder.CreateIsNotNull(builder.CreateLShr(builder.CreateOr(dividend, divisor), 31));
  return to.choose(
      to.any(to.within(to.mask, isLong)), [&] { return to.laneByLane(division); },
      [&] {
        const auto narrow = [&](llvm::Value* wide) {
          return builder.CreateTrunc(wide, to.widen(builder.getInt32Ty()));
        };
        return builder.CreateZExt(divideAsDoubles(to, division, narrow(dividend), narrow(divisor)),
                                  dividend->getType());
      });
}

/// Expands a saturating conversion into selects, since the code generator would scalarise the intrinsic.
llvm::Value* widenSaturation(Widening& to, llvm::IntrinsicInst& conversion) {
  llvm::IRBuilder<>& builder = to.builder;
  const bool isSigned = conversion.getIntrinsicID() == llvm::Intrinsic::fptosi_sat;
  const unsigned bits = conversion.getType()->getIntegerBitWidth();
  llvm::Value* value = to.wide(conversion.getArgOperand(0));
  if (value->getType()->getScalarSizeInBits() < 32) value = builder.CreateFPExt(value, to.widen(builder.getFloatTy()));
  llvm::Type* type = to.widen(conversion.getType());
  const double beyond = std::ldexp(1.0, static_cast<int>(isSigned ? bits - 1 : bits));
  const auto real = [&](double number) { return llvm::ConstantFP::get(value->getType(), number); };

  llvm::Value* least = real(isSigned ? -beyond : 0);
  llvm::Value* raised = builder.CreateSelect(builder.CreateFCmpOGT(value, least), value, least);
  llvm::Value* result = builder.CreateCast(isSigned ? Instruction::FPToSI : Instruction::FPToUI, raised, type);
  const llvm::APInt most = isSigned ? llvm::APInt::getSignedMaxValue(bits) : llvm::APInt::getMaxValue(bits);
  result = builder.CreateSelect(builder.CreateFCmpOGE(value, real(beyond)), llvm::ConstantInt::get(type, most), result);
  if (!isSigned) return result;
  return builder.CreateSelect(builder.CreateFCmpUNO(value, value), llvm::Constant::getNullValue(type), result);
}

llvm::Value* widenIntrinsic(Widening& to, llvm::IntrinsicInst& call) {
  const llvm::Intrinsic::ID id = call.getIntrinsicID();
  if (call.isAssumeLikeIntrinsic() && call.getType()->isVoidTy()) return nullptr;
  const bool isElementwise = llvm::isTriviallyVectorizable(id) || llvm::isa<llvm::WithOverflowInst>(call);
  if (!isElementwise || !llvm::all_of(call.args(), [](const llvm::Use& argument) { return isScalar(argument); }))
    return to.laneByLane(call);
  if (id == llvm::Intrinsic::fptosi_sat || id == llvm::Intrinsic::fptoui_sat) return widenSaturation(to, call);
  llvm::SmallVector<llvm::Value*> arguments;
  for (const llvm::Use& argument : call.args()) {
    const bool staysScalar = llvm::isVectorIntrinsicWithScalarOpAtArg(id, argument.getOperandNo());
    if (staysScalar && !to.uniformity.of(argument).isUniform()) return to.laneByLane(call);
    arguments.push_back(staysScalar ? to.first(argument) : to.wide(argument));
  }
  return to.builder.CreateIntrinsic(to.widen(call.getType()), id, arguments);
}

llvm::Value* callHelper(Widening& to, llvm::CallInst& call) {
  llvm::SmallVector<llvm::Value*> arguments;
  for (llvm::Value* argument : call.args()) arguments.push_back(to.builder.CreateFreeze(to.wide(argument)));
  arguments.push_back(to.bitsOf(to.mask));
  llvm::CallInst* wide = to.builder.CreateCall(&widenHelper(*call.getCalledFunction(), to), arguments);
  wide->setCallingConv(llvm::CallingConv::Fast);
  return wide;
}

llvm::Value* widenRegrouping(Widening& to, llvm::BitCastInst& cast) {
  llvm::Type* type = cast.getType();
  llvm::Value* flat = to.interleave(to.wide(cast.getOperand(0)), laneCount(cast.getSrcTy()));
  llvm::Type* regrouped = llvm::FixedVectorType::get(type->getScalarType(), to.width * laneCount(type));
  return to.deinterleave(to.builder.CreateBitCast(flat, regrouped), type, laneCount(type));
}

/// Null if the instruction does more than take apart or put together a vector or an aggregate.
llvm::Value* widenMove(Widening& to, Instruction& instruction) {
  llvm::IRBuilder<>& builder = to.builder;
  const auto operand = [&](unsigned index) { return to.wide(instruction.getOperand(index)); };
  if (const auto* part = llvm::dyn_cast<llvm::ExtractValueInst>(&instruction))
    return builder.CreateExtractValue(operand(0), part->getIndices());
  if (const auto* part = llvm::dyn_cast<llvm::InsertValueInst>(&instruction))
    return builder.CreateInsertValue(operand(0), operand(1), part->getIndices());
  if (llvm::isa<llvm::FreezeInst>(instruction)) return builder.CreateFreeze(operand(0));
  if (!llvm::isa<llvm::ExtractElementInst, llvm::InsertElementInst>(instruction)) return nullptr;
  const auto* index = llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(instruction.getNumOperands() - 1));
  if (index == nullptr || index->uge(laneCount(instruction.getOperand(0)->getType()))) return nullptr;
  const unsigned part = index->getZExtValue();
  return llvm::isa<llvm::ExtractElementInst>(instruction) ? builder.CreateExtractValue(operand(0), part)
                                                          : builder.CreateInsertValue(operand(0), operand(1), part);
}

llvm::Value* widenElementwise(Widening& to, Instruction& instruction) {
  Instruction* copy = instruction.clone();
  copy->mutateType(to.widen(instruction.getType()));
  for (llvm::Use& operand : copy->operands()) {
    const bool staysScalar = llvm::isa<llvm::GetElementPtrInst>(copy) && to.uniformity.of(operand).isUniform();
    operand.set(staysScalar ? to.first(operand) : to.wide(operand));
  }
  return to.builder.Insert(copy);
}

}  // namespace

llvm::Value* widenOperation(Widening& to, Instruction& instruction) {
  if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction)) return widenAccess(to, instruction);
  if (llvm::isa<llvm::FenceInst>(instruction)) return to.builder.Insert(instruction.clone());
  if (intrinsicOf(instruction) == Intrinsic::BailOutIf) {
    llvm::Value* fails = instruction.getOperand(0);
    llvm::Value* doubt = instruction.getOperand(1);
    bailOutIf(to.builder,
              to.uniformity.of(fails).isUniform() ? to.first(fails) : to.any(to.within(to.mask, to.wide(fails))),
              to.uniformity.of(doubt).isUniform() ? to.first(doubt) : nullptr);
    return nullptr;
  }
  if (intrinsicOf(instruction) == Intrinsic::MatrixLanes)
    return widenMatrixOperation(to, llvm::cast<llvm::CallInst>(instruction));
  if (intrinsicOf(instruction) == Intrinsic::Meter) {
    widenMeter(to, llvm::cast<llvm::CallInst>(instruction));
    return nullptr;
  }
  if (hasRole(instruction, Role::ServesAllLanes)) {
    Instruction* copy = instruction.clone();
    for (llvm::Use& operand : copy->operands()) operand.set(to.first(operand));
    return to.builder.Insert(copy);
  }
  if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) return widenAtomic(to, *update);
  if (auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction)) return widenIntrinsic(to, *call);
  if (auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      call != nullptr && isSharedHelper(call->getCalledFunction()))
    return callHelper(to, *call);
  if (auto* cast = llvm::dyn_cast<llvm::BitCastInst>(&instruction)) return widenRegrouping(to, *cast);
  if (auto* choice = llvm::dyn_cast<llvm::SelectInst>(&instruction); choice && isScalar(choice->getCondition())) {
    llvm::Value* condition = choice->getCondition();
    return to.blend(to.uniformity.of(condition).isUniform() ? to.first(condition) : to.wide(condition),
                    to.wide(choice->getTrueValue()), to.wide(choice->getFalseValue()));
  }
  if (llvm::Value* moved = widenMove(to, instruction)) return moved;
  const bool isElementwise =
      llvm::isa<llvm::BinaryOperator, llvm::UnaryOperator, llvm::CmpInst, llvm::CastInst, llvm::GetElementPtrInst>(
          instruction);
  if (!isElementwise || !isScalar(&instruction)) return to.laneByLane(instruction);
  if (instruction.isIntDivRem() && !llvm::isa<llvm::ConstantInt>(instruction.getOperand(1)))
    return widenDivision(to, instruction);
  return widenElementwise(to, instruction);
}

}  // namespace heddle::compiler
