// Integer arithmetic, with and without the carry flag.

#include "ptx/instructions.hpp"

namespace heddle::compiler::ptx {
namespace {

/// Applies an operation to each lane of operands 1 and 2.
void onIntegerLanes(Emitter& e, Type type, llvm::function_ref<Value*(Value*, Value*)> operation) {
  Value* first = e.read(1, type);
  Value* second = e.read(2, type);
  llvm::SmallVector<Value*, 2> lanes;
  for (unsigned low = 0; low < type.size(); low += type.bits) {
    Value* a = e.field(first, low, type.bits);
    lanes.push_back(operation(a, e.field(second, low, type.bits)));
  }
  e.write(0, e.join(lanes));
}

bool usesCarry(const Emitter& e) { return e.name().ends_with("c") || llvm::StringRef(e.opcode()).contains(".cc"); }

/// a + b, plus the carry flag for the instructions whose names end in c. `.cc` sets the flag. `usualCarry` is what
/// the other instructions add in the flag's place.
Value* addWithCarry(Emitter& e, Value* a, Value* b, bool usualCarry) {
  auto& builder = e.builder;
  const bool setsFlag = e.take("cc");
  Value* carry = builder.getInt1(usualCarry);
  if (e.name().ends_with("c")) carry = builder.CreateLoad(builder.getInt1Ty(), e.scopes.carryFlag().storage);
  Value* partial = builder.CreateAdd(a, b);
  Value* sum = builder.CreateAdd(partial, builder.CreateZExt(carry, a->getType()));
  if (setsFlag) {
    Value* overflows = builder.CreateICmpULT(partial, a);
    builder.CreateStore(builder.CreateOr(overflows, builder.CreateICmpULT(sum, partial)), e.scopes.carryFlag().storage);
  }
  return sum;
}

/// As on the hardware, a subtraction adds the complement, so its flag is set when it does not borrow.
void addOrSubtract(Emitter& e) {
  const Type type = e.takeType();
  const bool subtracts = e.name().starts_with("sub");
  const bool saturates = type.isSigned() && e.take("sat");
  onIntegerLanes(e, type, [&](Value* a, Value* b) -> Value* {
    if (saturates)
      return e.builder.CreateBinaryIntrinsic(subtracts ? llvm::Intrinsic::ssub_sat : llvm::Intrinsic::sadd_sat, a, b);
    if (!usesCarry(e)) return subtracts ? e.builder.CreateSub(a, b) : e.builder.CreateAdd(a, b);
    return addWithCarry(e, a, subtracts ? e.builder.CreateNot(b) : b, subtracts);
  });
}

void multiplyIntegers(Emitter& e) {
  const Type type = e.takeType();
  const bool isShort = e.name().ends_with("24");
  enum { Low, High, Wide };
  const unsigned part = e.choose({"lo", "hi", "wide"});
  const auto factor = [&](unsigned index) {
    Value* value = e.read(index, type);
    if (isShort) {
      value = e.builder.CreateShl(value, 8);
      value = type.isSigned() ? e.builder.CreateAShr(value, 8) : e.builder.CreateLShr(value, 8);
    }
    return e.extend(value, type, part == Low ? type.bits : 2 * type.bits);
  };
  Value* first = factor(1);
  Value* result = e.builder.CreateMul(first, factor(2));
  if (part == High) result = e.field(result, isShort ? 16 : type.bits, type.bits);
  if (e.name().starts_with("mad")) {
    Value* addend = e.read(3, {type.kind, result->getType()->getIntegerBitWidth()});
    result = part == High && type.isSigned() && e.take("sat")
                 ? e.builder.CreateBinaryIntrinsic(llvm::Intrinsic::sadd_sat, result, addend)
                 : (usesCarry(e) ? addWithCarry(e, result, addend, false) : e.builder.CreateAdd(result, addend));
  }
  e.write(0, result);
}

void sumOfDifference(Emitter& e) {
  const Type type = e.takeType();
  auto& builder = e.builder;
  onIntegerLanes(e, type, [&](Value* a, Value* b) {
    Value* isLess = builder.CreateICmp(type.isSigned() ? llvm::CmpInst::ICMP_SLT : llvm::CmpInst::ICMP_ULT, a, b);
    Value* difference = builder.CreateSub(a, b);
    Value* distance = builder.CreateSelect(isLess, builder.CreateNeg(difference), difference);
    return builder.CreateAdd(distance, e.read(3, type));
  });
}

void divideIntegers(Emitter& e) {
  const Type type = e.takeType();
  using Op = llvm::Instruction;
  const auto opcode =
      e.name() == "div" ? (type.isSigned() ? Op::SDiv : Op::UDiv) : (type.isSigned() ? Op::SRem : Op::URem);
  // The builder would fold a constant division by zero into poison.
  onIntegerLanes(e, type,
                 [&](Value* a, Value* b) { return e.builder.Insert(llvm::BinaryOperator::Create(opcode, a, b)); });
}

void changeIntegerSign(Emitter& e) {
  Value* a = e.read(1, e.takeType());
  e.write(0, e.name() == "neg" ? e.builder.CreateNeg(a)
                               : e.builder.CreateBinaryIntrinsic(llvm::Intrinsic::abs, a, e.builder.getFalse()));
}

void chooseInteger(Emitter& e) {
  namespace id = llvm::Intrinsic;
  const Type type = e.takeType();
  const bool isRectified = type.isSigned() && e.take("relu");
  const id::ID choice =
      e.name() == "min" ? (type.isSigned() ? id::smin : id::umin) : (type.isSigned() ? id::smax : id::umax);
  onIntegerLanes(e, type, [&](Value* a, Value* b) {
    Value* chosen = e.builder.CreateBinaryIntrinsic(choice, a, b);
    return isRectified ? e.builder.CreateBinaryIntrinsic(id::smax, chosen, e.builder.getIntN(type.bits, 0)) : chosen;
  });
}

void dotProduct(Emitter& e) {
  const Type firstType = e.takeType();
  const Type secondType = e.takeType();
  const unsigned terms = e.name() == "dp4a" ? 4 : 2;
  const unsigned firstByte = terms == 2 ? 2 * e.choose({"lo", "hi"}) : 0;
  Value* a = e.read(1, b32);
  Value* b = e.read(2, b32);
  Value* sum = e.read(3, b32);
  for (unsigned i = 0; i < terms; ++i) {
    Value* first = e.extend(e.field(a, i * 32 / terms, 32 / terms), firstType, 32);
    Value* second = e.extend(e.field(b, 8 * (firstByte + i), 8), secondType, 32);
    sum = e.builder.CreateAdd(sum, e.builder.CreateMul(first, second));
  }
  e.write(0, sum);
}

}  // namespace

llvm::ArrayRef<Row> integerRows() {
  constexpr llvm::StringLiteral all = "u16 u32 u64 s16 s32 s64";
  constexpr llvm::StringLiteral withPairs = "u16 u32 u64 s16 s32 s64 u16x2 s16x2";
  constexpr llvm::StringLiteral wide = "u32 u64 s32 s64";
  static constexpr auto rows = std::to_array<Row>({
      {"add", withPairs, addOrSubtract},
      {"sub", all, addOrSubtract},
      {"addc", wide, addOrSubtract},
      {"subc", wide, addOrSubtract},
      {"mul", all, multiplyIntegers},
      {"mad", all, multiplyIntegers},
      {"madc", wide, multiplyIntegers},
      {"mul24", "u32 s32", multiplyIntegers},
      {"mad24", "u32 s32", multiplyIntegers},
      {"sad", all, sumOfDifference},
      {"div", all, divideIntegers},
      {"rem", all, divideIntegers},
      {"abs", "s16 s32 s64", changeIntegerSign},
      {"neg", "s16 s32 s64", changeIntegerSign},
      {"min", withPairs, chooseInteger},
      {"max", withPairs, chooseInteger},
      {"dp4a", "u32 s32", dotProduct},
      {"dp2a", "u32 s32", dotProduct},
  });
  return rows;
}

}  // namespace heddle::compiler::ptx
