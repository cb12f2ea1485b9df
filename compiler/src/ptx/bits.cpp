// Logic, shifts and bit fields. They are made of masks and shifts, through which the checks follow each unwritten bit.

#include "common/intrinsics.hpp"
#include "ptx/instructions.hpp"

namespace heddle::compiler::ptx {
namespace {

using Shift = llvm::Instruction::BinaryOps;

/// A count past the width shifts everything out, which in PTX is no defect.
Value* shifted(Emitter& e, Shift direction, Value* value, Value* count) {
  auto& builder = e.builder;
  const unsigned width = value->getType()->getIntegerBitWidth();
  Value* fits = builder.CreateICmpULT(count, llvm::ConstantInt::get(count->getType(), width));
  Value* masked = builder.CreateAnd(builder.CreateZExtOrTrunc(count, value->getType()), width - 1);
  Value* beyond = direction == Shift::AShr ? builder.CreateAShr(value, width - 1) : builder.getIntN(width, 0);
  Value* within = builder.CreateBinOp(direction, value, masked);
  return fits == builder.getTrue() ? within : builder.CreateSelect(fits, within, beyond);
}

Value* lowOnes(Emitter& e, Type type, Value* count) {
  return e.builder.CreateNot(shifted(e, Shift::Shl, e.builder.CreateNot(e.number(type, 0)), count));
}

/// A count of up to 32 for `.clamp`, and its low five bits for `.wrap`.
Value* boundedCount(Emitter& e, unsigned index, bool clamps) {
  Value* count = e.read(index, b32);
  return clamps ? e.builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, count, e.builder.getInt32(32))
                : e.builder.CreateAnd(count, 31);
}

void combineBits(Emitter& e) {
  const Type type = e.takeType();
  Value* a = e.read(1, type);
  const auto opcode = e.name() == "and" ? Shift::And : (e.name() == "or" ? Shift::Or : Shift::Xor);
  e.write(0, e.builder.CreateBinOp(opcode, a, e.read(2, type)));
}

void invert(Emitter& e) {
  Value* a = e.read(1, e.takeType());
  e.write(0,
          e.name() == "not" ? e.builder.CreateNot(a) : e.builder.CreateZExt(e.builder.CreateIsNull(a), a->getType()));
}

/// The function whose truth table this is, by Shannon's expansion. An input that it does not depend on is not used.
Value* fromTruthTable(Emitter& e, unsigned table, llvm::ArrayRef<Value*> inputs) {
  auto& builder = e.builder;
  if (inputs.empty()) return builder.getInt32(table != 0 ? ~0U : 0);
  const unsigned half = 1U << (inputs.size() - 1);
  const unsigned ifClear = table & ((1U << half) - 1);
  const unsigned ifSet = table >> half;
  Value* clear = fromTruthTable(e, ifClear, inputs.drop_front());
  if (ifSet == ifClear) return clear;
  Value* set = builder.CreateAnd(inputs.front(), fromTruthTable(e, ifSet, inputs.drop_front()));
  return builder.CreateOr(set, builder.CreateAnd(builder.CreateNot(inputs.front()), clear));
}

void lookUpLogic(Emitter& e) {
  e.takeType();
  Value* result = fromTruthTable(e, e.constant(4) & 0xFF, {e.read(1, b32), e.read(2, b32), e.read(3, b32)});
  const llvm::StringRef connective = e.takeAny({"and", "or"});
  if (connective.empty()) return e.write(0, result);
  Value* other = e.predicate(5);
  e.writePair(result, e.builder.CreateBinOp(connective == "and" ? Shift::And : Shift::Or,
                                            e.builder.CreateIsNotNull(result), other));
}

void shift(Emitter& e) {
  const Type type = e.takeType();
  const Shift direction = e.name() == "shl" ? Shift::Shl : (type.isSigned() ? Shift::AShr : Shift::LShr);
  Value* a = e.read(1, type);
  e.write(0, shifted(e, direction, a, e.read(2, b32)));
}

void funnelShift(Emitter& e) {
  e.takeType();
  const bool isLeft = e.choose({"r", "l"}) == 1;
  Value* both = e.join({e.read(1, b32), e.read(2, b32)});
  Value* count = boundedCount(e, 3, e.choose({"wrap", "clamp"}) == 1);
  e.write(0, e.field(shifted(e, isLeft ? Shift::Shl : Shift::LShr, both, count), isLeft ? 32 : 0, 32));
}

Value* leadingZeros(Emitter& e, Value* value) {
  return e.field(e.builder.CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, value, e.builder.getFalse()), 0, 32);
}

void countBits(Emitter& e) {
  Value* a = e.read(1, e.takeType());
  e.write(0, e.name() == "clz" ? leadingZeros(e, a)
                               : e.field(e.builder.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, a), 0, 32));
}

void reverseBits(Emitter& e) {
  e.write(0, e.builder.CreateUnaryIntrinsic(llvm::Intrinsic::bitreverse, e.read(1, e.takeType())));
}

void findTopBit(Emitter& e) {
  auto& builder = e.builder;
  const Type type = e.takeType();
  Value* a = e.read(1, type);
  if (type.isSigned()) a = builder.CreateXor(a, builder.CreateAShr(a, type.bits - 1));
  Value* found = leadingZeros(e, a);
  if (!e.take("shiftamt")) found = builder.CreateSub(builder.getInt32(type.bits - 1), found);
  e.write(0, builder.CreateSelect(builder.CreateIsNull(a), builder.getInt32(~0U), found));
}

void findNthBit(Emitter& e) {
  e.takeType();
  e.write(0, callLibrary(e.builder, "nth_set_bit", e.builder.getInt32Ty(),
                         {e.read(1, b32), e.read(2, b32), e.read(3, b32)}));
}

/// The place or the length of a bit field. The ISA takes the low byte; GPUs do so only for 32-bit types.
Value* fieldBound(Emitter& e, Type type, unsigned index) {
  return e.builder.CreateAnd(e.read(index, b32), type.bits == 32 ? 0xFFU : ~0U);
}

/// The low bits of a value, with the highest of them repeated above if the type is signed.
Value* extendLowBits(Emitter& e, Type type, Value* value, Value* count) {
  auto& builder = e.builder;
  Value* width = builder.getInt32(type.bits);
  Value* spare = builder.CreateSub(width, builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, count, width));
  return shifted(e, type.isSigned() ? Shift::AShr : Shift::LShr, shifted(e, Shift::Shl, value, spare), spare);
}

void extractField(Emitter& e) {
  const Type type = e.takeType();
  Value* a = e.read(1, type);
  Value* lowered = shifted(e, type.isSigned() ? Shift::AShr : Shift::LShr, a, fieldBound(e, type, 2));
  e.write(0, extendLowBits(e, type, lowered, fieldBound(e, type, 3)));
}

void insertField(Emitter& e) {
  auto& builder = e.builder;
  const Type type = e.takeType();
  Value* place = fieldBound(e, type, 3);
  Value* mask = shifted(e, Shift::Shl, lowOnes(e, type, fieldBound(e, type, 4)), place);
  Value* inserted = builder.CreateAnd(shifted(e, Shift::Shl, e.read(1, type), place), mask);
  Value* old = e.read(2, type);
  e.write(0, builder.CreateOr(inserted, builder.CreateAnd(old, builder.CreateNot(mask))));
}

void extendField(Emitter& e) {
  const Type type = e.takeType();
  Value* a = e.read(1, type);
  e.write(0, extendLowBits(e, type, a, boundedCount(e, 2, e.choose({"wrap", "clamp"}) == 1)));
}

void makeMask(Emitter& e) {
  e.takeType();
  const bool clamps = e.choose({"wrap", "clamp"}) == 1;
  Value* ones = lowOnes(e, b32, boundedCount(e, 2, clamps));
  e.write(0, shifted(e, Shift::Shl, ones, boundedCount(e, 1, clamps)));
}

void permuteBytes(Emitter& e) {
  auto& builder = e.builder;
  e.takeType();
  Value* bytes = e.join({e.read(1, b32), e.read(2, b32)});
  Value* selector = builder.CreateZExt(e.read(3, b32), builder.getInt64Ty());
  // In a mode, the selector's low two bits pick one of four plain selectors.
  for (const auto& [mode, selectors] : {std::pair{"f4e", 0x6543'5432'4321'3210},
                                        {"b4e", 0x0123'7012'6701'5670},
                                        {"rc8", 0x3333'2222'1111'0000},
                                        {"ecl", 0x3333'3222'3211'3210},
                                        {"ecr", 0x3210'2210'1110'0000},
                                        {"rc16", 0x3232'1010'3232'1010}}) {
    if (e.take(mode))
      selector = builder.CreateLShr(builder.getInt64(selectors), builder.CreateShl(builder.CreateAnd(selector, 3), 4));
  }
  llvm::SmallVector<Value*, 4> picked;
  for (unsigned i = 0; i < 4; ++i) {
    Value* digit = builder.CreateLShr(selector, 4 * i);
    Value* byte = e.field(builder.CreateLShr(bytes, builder.CreateShl(builder.CreateAnd(digit, 7), 3)), 0, 8);
    Value* wantsSign = e.field(digit, 3, 1);
    picked.push_back(builder.CreateSelect(wantsSign, builder.CreateAShr(byte, 7), byte));
  }
  e.write(0, e.join(picked));
}

}  // namespace

llvm::ArrayRef<Row> bitRows() {
  constexpr llvm::StringLiteral logical = "pred b16 b32 b64";
  static constexpr auto rows = std::to_array<Row>({
      {"and", logical, combineBits},
      {"or", logical, combineBits},
      {"xor", logical, combineBits},
      {"not", logical, invert},
      {"cnot", "b16 b32 b64", invert},
      {"lop3", "b32", lookUpLogic},
      {"shl", "b16 b32 b64", shift},
      {"shr", "b16 b32 b64 u16 u32 u64 s16 s32 s64", shift},
      {"shf", "b32", funnelShift},
      {"popc", "b32 b64", countBits},
      {"clz", "b32 b64", countBits},
      {"brev", "b32 b64", reverseBits},
      {"bfind", "u32 u64 s32 s64", findTopBit},
      {"fns", "b32", findNthBit},
      {"bfe", "u32 u64 s32 s64", extractField},
      {"bfi", "b32 b64", insertField},
      {"szext", "u32 s32", extendField},
      {"bmsk", "b32", makeMask},
      {"prmt", "b32", permuteBytes},
  });
  return rows;
}

}  // namespace heddle::compiler::ptx
