// Widens sub-group operations. The lanes are one sub-group, and the active lanes are the ones that take part.

#include "common/abi_access.hpp"
#include "common/collective_call.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/matrix_call.hpp"
#include "vector/passes.hpp"
#include "vector/widening.hpp"

namespace heddle::compiler {
namespace {

namespace intrinsic = llvm::Intrinsic;

/// Operands come as 64-bit words, and most have only 32 bits to move.
llvm::Value* narrowed(Widening& to, llvm::Value* word) {
  llvm::Value* wide = to.wide(word);
  const auto* extension = llvm::dyn_cast<llvm::ZExtInst>(word);
  if (extension == nullptr || extension->getSrcTy()->getIntegerBitWidth() > 32) return wide;
  return to.builder.CreateTrunc(wide, to.widen(to.builder.getInt32Ty()));
}

llvm::Value* shuffle(Widening& to, const CollectiveCall& call) {
  llvm::IRBuilder<>& builder = to.builder;
  llvm::Value* values = narrowed(to, call.value());
  llvm::Value* source = call.source();
  const bool isBroadcast = to.uniformity.of(source).isUniform();
  llvm::Value* from = builder.CreateFreeze(isBroadcast ? to.first(source) : to.wide(source));
  llvm::Type* words = from->getType();
  llvm::Value* lane = builder.CreateTrunc(builder.CreateAnd(from, to.width - 1), words->getWithNewBitWidth(32));
  llvm::Value* takesPart = builder.CreateICmpULT(from, llvm::ConstantInt::get(words, to.width));
  if (to.mask != nullptr) {
    llvm::Value* active = builder.CreateZExt(to.bitsOf(to.mask), builder.getIntNTy(std::max(to.width, 32U)));
    if (!isBroadcast) active = to.splat(active);
    llvm::Value* shifted = builder.CreateLShr(active, builder.CreateZExt(lane, active->getType()));
    takesPart = builder.CreateAnd(takesPart, builder.CreateTrunc(shifted, takesPart->getType()));
  }
  return builder.CreateSelect(takesPart, builder.CreateZExt(permuteLanes(to, values, lane), words),
                              llvm::Constant::getAllOnesValue(words));
}

std::optional<intrinsic::ID> integerReduction(abi::Operator op, bool isSigned) {
  switch (op) {
    case __HEDDLE_ADD: return intrinsic::vector_reduce_add;
    case __HEDDLE_AND: return intrinsic::vector_reduce_and;
    case __HEDDLE_OR: return intrinsic::vector_reduce_or;
    case __HEDDLE_XOR: return intrinsic::vector_reduce_xor;
    case __HEDDLE_MIN: return isSigned ? intrinsic::vector_reduce_smin : intrinsic::vector_reduce_umin;
    case __HEDDLE_MAX: return isSigned ? intrinsic::vector_reduce_smax : intrinsic::vector_reduce_umax;
    default: return std::nullopt;
  }
}

/// Null if the reduction has no vector form here, and must go to the emulator.
llvm::Value* reduce(Widening& to, const CollectiveCall& call, abi::Operator op, abi::OperandType type) {
  llvm::IRBuilder<>& builder = to.builder;
  const bool isLong = type == __HEDDLE_I64 || type == __HEDDLE_U64 || type == __HEDDLE_F64;
  llvm::Type* bits = builder.getIntNTy(isLong ? 64 : 32);
  llvm::Value* values = builder.CreateTrunc(to.wide(call.value()), to.widen(bits));
  llvm::Value* total = nullptr;
  if (type == __HEDDLE_F32 || type == __HEDDLE_F64) {
    if (op != __HEDDLE_ADD) return nullptr;
    llvm::Constant* nothing = llvm::ConstantFP::getNegativeZero(isLong ? builder.getDoubleTy() : builder.getFloatTy());
    values = to.blend(to.mask, builder.CreateBitCast(values, to.widen(nothing->getType())), to.splat(nothing));
    total = builder.CreateBitCast(builder.CreateFAddReduce(nothing, values), bits);
  } else if (const auto reduction = integerReduction(op, type == __HEDDLE_I32 || type == __HEDDLE_I64)) {
    total = reduceLanes(to, *reduction, values);
  }
  return total != nullptr ? builder.CreateZExt(total, builder.getInt64Ty()) : nullptr;
}

/// Any operation without code of its own runs the reference semantics of collectives.cpp.
llvm::Value* askEmulator(Widening& to, const CollectiveCall& call) {
  llvm::IRBuilder<>& builder = to.builder;
  llvm::Type* words = to.widen(builder.getInt64Ty());
  llvm::Value* values = addVariable(to.function, words);
  llvm::Value* members = builder.CreateZExt(to.bitsOf(to.mask), builder.getInt64Ty());
  builder.CreateStore(builder.CreateFreeze(to.wide(call.value())), values);
  llvm::Value* sources = addVariable(to.function, words);
  builder.CreateStore(builder.CreateFreeze(to.wide(call.source())), sources);
  AbiAccess(builder, to.function.getArg(ItemHost))
      .callService(offsetof(abi::Services, combineLanes), builder.getVoidTy(), {call.word(), values, sources, members});
  llvm::Value* results = builder.CreateLoad(words, values);
  if (!to.uniformity.of(&call.call()).isUniform()) return results;
  return builder.CreateExtractElement(results,
                                      builder.CreateBinaryIntrinsic(intrinsic::cttz, members, builder.getTrue()));
}

}  // namespace

llvm::Value* reduceLanes(Widening& to, intrinsic::ID reduction, llvm::Value* wide) {
  llvm::APInt neutral(wide->getType()->getScalarSizeInBits(), 0);
  if (llvm::is_contained({intrinsic::vector_reduce_and, intrinsic::vector_reduce_umin, intrinsic::vector_reduce_smin},
                         reduction)) {
    neutral.setAllBits();
  }
  if (reduction == intrinsic::vector_reduce_smin || reduction == intrinsic::vector_reduce_smax)
    neutral.flipBit(neutral.getBitWidth() - 1);
  return to.builder.CreateUnaryIntrinsic(reduction,
                                         to.blend(to.mask, wide, llvm::ConstantInt::get(wide->getType(), neutral)));
}

llvm::Value* widenMatrixOperation(Widening& to, llvm::CallInst& call) {
  llvm::IRBuilder<>& builder = to.builder;
  const MatrixCall matrix(call);
  AbiAccess abi(builder, to.function.getArg(ItemHost));
  if (to.mask != nullptr) {
    llvm::Value* active = builder.CreateZExt(to.bitsOf(to.mask), builder.getInt64Ty());
    const auto report = [&]() -> llvm::Value* {
      llvm::Value* id = to.inLane(call.getArgOperand(2), builder.getInt32(0));
      abi.callService(offsetof(abi::Services, missLanes), builder.getVoidTy(),
                      {to.first(call.getArgOperand(1)), id, active});
      return nullptr;
    };
    to.choose(builder.CreateICmpNE(active, builder.getInt64(~0ULL >> (64 - to.width))), report, [] { return nullptr; });
  }
  llvm::Value* results = llvm::Constant::getNullValue(to.widen(call.getType()));
  if (matrix.resultWords() == 0) return results;

  llvm::Type* words = to.widen(builder.getInt32Ty());
  llvm::Value* frame = matrix.frameIn(to.function, words);
  for (const auto& [index, operand] : llvm::enumerate(matrix.words()))
    builder.CreateStore(builder.CreateFreeze(to.wide(operand)), builder.CreateConstGEP1_64(words, frame, index));
  abi.callService(offsetof(abi::Services, matrixInVector), builder.getVoidTy(), {call.getArgOperand(0), frame})
      ->setOnlyAccessesInaccessibleMemOrArgMem();
  for (unsigned i = 0; i < matrix.resultWords(); ++i)
    results =
        builder.CreateInsertValue(results, builder.CreateLoad(words, builder.CreateConstGEP1_64(words, frame, i)), i);
  return results;
}

llvm::Value* widenLaneOperation(Widening& to, llvm::CallInst& call) {
  llvm::IRBuilder<>& builder = to.builder;
  const CollectiveCall collective(call);
  const abi::Collective operation = collective.operationFor(Consumer::Vectorizer);
  if (operation.isBarrier()) return to.splat(builder.getInt64(0));
  if (operation.kind == __HEDDLE_SHUFFLE) return shuffle(to, collective);
  if (operation.kind == __HEDDLE_BALLOT) {
    if (to.uniformity.of(collective.value()).isUniform()) {
      return builder.CreateSelect(builder.CreateIsNotNull(to.first(collective.value())),
                                  builder.CreateZExt(to.bitsOf(to.mask), builder.getInt64Ty()), builder.getInt64(0));
    }
    llvm::Value* votes = to.within(to.mask, builder.CreateIsNotNull(to.wide(collective.value())));
    return builder.CreateZExt(to.bitsOf(votes), builder.getInt64Ty());
  }
  llvm::Value* total =
      operation.kind == __HEDDLE_REDUCE ? reduce(to, collective, operation.op, operation.type) : nullptr;
  return total != nullptr ? total : askEmulator(to, collective);
}

}  // namespace heddle::compiler
