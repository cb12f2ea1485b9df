// The arithmetic of shapes: what an operation makes of values that grow evenly from lane to lane.

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>

#include "vector/shapes.hpp"

namespace heddle::compiler {
namespace {

using llvm::Instruction;

class Strides {
 public:
  Strides(const Instruction& instruction, const Shapes& shapes, unsigned lanes)
      : instruction_(instruction), shapes_(shapes), laneBits_(llvm::Log2_32(lanes)) {}

  [[nodiscard]] Shape derive() const {
    switch (instruction_.getOpcode()) {
      case Instruction::Add: return sum(operand(0), operand(1));
      case Instruction::Sub: return sum(operand(0), scaled(operand(1), -1));
      case Instruction::Mul: return constant() ? scaled(operand(0), *constant()) : Shape::varying();
      case Instruction::Shl: return constant() ? scaled(operand(0), 1ULL << *constant() % 64) : Shape::varying();
      case Instruction::LShr:
      case Instruction::AShr: return shiftedRight();
      case Instruction::UDiv: return isMultipleOfLanes() ? Shape() : Shape::varying();
      case Instruction::URem: return isMultipleOfLanes() ? Shape{1, laneBits_} : Shape::varying();
      case Instruction::And: return masked();
      case Instruction::Or:
      case Instruction::Xor: return flipped();
      case Instruction::ICmp: return compared();
      case Instruction::ZExt:
      case Instruction::SExt: return extended();
      case Instruction::Trunc:
      case Instruction::PtrToInt:
      case Instruction::AddrSpaceCast:
      case Instruction::Freeze: return operand(0);
      case Instruction::Select: return operand(0).isUniform() ? either(operand(1), operand(2)) : Shape::varying();
      case Instruction::GetElementPtr: return address();
      default: return Shape::varying();
    }
  }

 private:
  [[nodiscard]] Shape shapeOf(const llvm::Value* value) const {
    Shape shape = shapes_.of(value);
    if (shape.isUniform() && value->getType()->isIntegerTy())
      shape.zeroBits = llvm::computeKnownBits(value, instruction_.getDataLayout()).countMinTrailingZeros();
    return shape;
  }

  [[nodiscard]] Shape operand(unsigned index) const { return shapeOf(instruction_.getOperand(index)); }

  /// The second operand, where a constant stands once the code is canonical.
  [[nodiscard]] std::optional<std::uint64_t> constant() const {
    const auto* number = llvm::dyn_cast<llvm::ConstantInt>(instruction_.getOperand(1));
    return number != nullptr ? number->getValue().trySExtValue() : std::nullopt;
  }

  [[nodiscard]] bool isAligned(const Shape& shape) const { return shape.isAligned(1U << laneBits_); }
  [[nodiscard]] bool hasNoLaneBits(const Shape& shape) const {
    return shape.isUniform() && shape.zeroBits >= laneBits_;
  }
  [[nodiscard]] bool isMultipleOfLanes() const { return isAligned(operand(0)) && hasNoLaneBits(operand(1)); }

  static Shape sum(const Shape& left, const Shape& right) {
    return {static_cast<std::int64_t>(static_cast<std::uint64_t>(left.stride) + right.stride),
            std::min(left.zeroBits, right.zeroBits), left.isExact && right.isExact};
  }

  static Shape scaled(const Shape& shape, std::uint64_t factor) {
    return {static_cast<std::int64_t>(shape.stride * factor), std::min(64U, shape.zeroBits + llvm::countr_zero(factor)),
            shape.isExact};
  }

  [[nodiscard]] Shape shiftedRight() const {
    const Shape value = operand(0);
    if (!constant() || !value.isExact) return Shape::varying();
    if (isAligned(value) && *constant() >= laneBits_) return {};
    // This is how the optimiser spells the sign extension of a truncated value.
    if (instruction_.getType()->isIntegerTy(64) && *constant() <= 32 && value.stride % (1LL << *constant()) == 0)
      return {.stride = value.stride >> *constant(), .isExact = false};
    return Shape::varying();
  }

  [[nodiscard]] Shape masked() const {
    const bool isFirstLinear = !operand(0).isUniform();
    const Shape value = operand(isFirstLinear ? 0 : 1);
    if (isAligned(value) && hasNoLaneBits(operand(isFirstLinear ? 1 : 0))) return {};
    const unsigned keptBits = llvm::countr_one(constant().value_or(0));
    if (isAligned(value) && keptBits >= laneBits_) return value;
    return keptBits >= 32 ? Shape{value.stride, value.zeroBits, false} : Shape::varying();
  }

  [[nodiscard]] Shape flipped() const {
    const auto* disjoint = llvm::dyn_cast<llvm::PossiblyDisjointInst>(&instruction_);
    if (disjoint != nullptr && disjoint->isDisjoint()) return sum(operand(0), operand(1));
    if (disjoint == nullptr && constant() == ~0ULL) return {scaled(operand(0), -1).stride, 0, operand(0).isExact};
    for (const unsigned side : {0, 1}) {
      if (isAligned(operand(side)) && hasNoLaneBits(operand(1 - side))) return {1, laneBits_};
    }
    return Shape::varying();
  }

  /// All lanes lie on one side of a bound that is a multiple of their number.
  [[nodiscard]] Shape compared() const {
    const auto& comparison = llvm::cast<llvm::ICmpInst>(instruction_);
    const unsigned side = operand(0).isUniform() ? 1 : 0;
    const auto predicate = side == 0 ? comparison.getPredicate() : comparison.getSwappedPredicate();
    if (!isAligned(operand(side)) || comparison.isEquality()) return Shape::varying();
    const bool splitsBelow = llvm::ICmpInst::isLT(predicate) || llvm::ICmpInst::isGE(predicate);
    const bool splitsLanes = splitsBelow ? !hasNoLaneBits(operand(1 - side))
                                         : static_cast<unsigned>(llvm::countr_one(constant().value_or(0))) < laneBits_;
    return splitsLanes ? Shape::varying() : Shape();
  }

  [[nodiscard]] Shape extended() const {
    Shape value = operand(0);
    if (isAligned(value)) return value;
    value.isExact = false;
    return instruction_.getOperand(0)->getType()->isIntegerTy(32) ? value : Shape::varying();
  }

  [[nodiscard]] Shape address() const {
    llvm::MapVector<llvm::Value*, llvm::APInt> terms;
    llvm::APInt fixed(64, 0);
    if (!llvm::cast<llvm::GEPOperator>(instruction_).collectOffset(instruction_.getDataLayout(), 64, terms, fixed))
      return Shape::varying();
    Shape shape = operand(0);
    for (const auto& [index, scale] : terms) {
      if (!index->getType()->isIntegerTy(64) && !shapes_.of(index).isUniform()) return Shape::varying();
      shape = sum(shape, scaled(shapes_.of(index), scale.getZExtValue()));
    }
    shape.zeroBits = 0;
    return shape;
  }

  const Instruction& instruction_;
  const Shapes& shapes_;
  unsigned laneBits_;
};

}  // namespace

Shape strideOf(const Instruction& instruction, const Shapes& shapes, unsigned lanes) {
  llvm::Type* type = instruction.getType();
  const unsigned bits = type->isIntegerTy() ? type->getIntegerBitWidth() : 64;
  if (!type->isIntOrPtrTy() || bits > 64) return Shape::varying();
  Shape shape = Strides(instruction, shapes, lanes).derive();
  if (shape.isVarying || (bits < 8 && shape.stride != 0)) return Shape::varying();
  shape.stride = llvm::SignExtend64(shape.stride, bits);
  shape.isExact = shape.isExact || bits <= 32;
  return shape;
}

}  // namespace heddle::compiler
