// Splits a varying address into a uniform base and offsets for the lanes, which allows contiguous accesses and gathers
// with 32-bit indices. A pointer may be biased by any amount, so the arithmetic keeps all 64 bits unless fewer are
// known to be enough.

#include "vector/addresses.hpp"
#include "vector/passes.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>

namespace heddle::compiler {

namespace {

/// How many low bits of the integer are surely the same in all lanes.
unsigned sharedLowBitsOf(const llvm::Value* value, const Widening& to, unsigned depth = 6) {
  using llvm::Instruction;
  if (to.uniformity.of(value).isUniform()) return 64;
  const auto* step = llvm::dyn_cast<Instruction>(value);
  if (step == nullptr || depth == 0) return 0;
  const auto of = [&](unsigned operand) { return sharedLowBitsOf(step->getOperand(operand), to, depth - 1); };
  switch (step->getOpcode()) {
    case Instruction::Add:
    case Instruction::Sub:
    case Instruction::Or: return std::min(of(0), of(1));
    case Instruction::ZExt:
    case Instruction::SExt: return of(0);
    case Instruction::Shl: {
      const auto* count = llvm::dyn_cast<llvm::ConstantInt>(step->getOperand(1));
      return count != nullptr ? of(0) + count->getLimitedValue(64) : 0;
    }
    default: return llvm::computeKnownBits(value, step->getDataLayout()).countMinTrailingZeros();
  }
}

}  // namespace

std::optional<SplitAddress> SplitAddress::of(Widening& to, llvm::Value* address) {
  SplitAddress split(to);
  for (; llvm::isa<llvm::GetElementPtrInst, llvm::AddrSpaceCastInst>(address);
       address = llvm::cast<llvm::Instruction>(address)->getOperand(0)) {
    if (const auto* step = llvm::dyn_cast<llvm::GEPOperator>(address))
      step->collectOffset(to.function.getDataLayout(), 64, split.terms_, split.fixed_);
  }
  if (!to.uniformity.of(address).isUniform()) return std::nullopt;
  split.root_ = address;
  return split;
}

bool SplitAddress::isInBuffer() const {
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(root_);
  return load != nullptr && !isSharedHelper(load->getFunction()) &&
         llvm::getUnderlyingObject(load->getPointerOperand()) == load->getFunction()->getArg(ItemArguments);
}

llvm::Value* SplitAddress::sumOf(bool uniformTerms, llvm::Type* type) const {
  llvm::IRBuilder<>& builder = to_.builder;
  llvm::Value* sum = llvm::ConstantInt::get(type, uniformTerms ? fixed_.getZExtValue() : 0);
  for (const auto& [index, scale] : terms_) {
    if (to_.uniformity.of(index).isUniform() != uniformTerms) continue;
    llvm::Value* count = builder.CreateSExtOrTrunc(uniformTerms ? to_.first(index) : to_.wide(index), type);
    sum = builder.CreateAdd(sum, builder.CreateMul(count, llvm::ConstantInt::get(type, scale.getZExtValue())));
  }
  return sum;
}

llvm::SmallVector<SplitAddress::Term> SplitAddress::ownTerms() const {
  return llvm::to_vector_of<Term>(
      llvm::make_filter_range(terms_, [&](const auto& term) { return !to_.uniformity.of(term.first).isUniform(); }));
}

/// Whether the root is the start of memory that the runtime laid out, such as local memory. A valid address is then
/// less than 2 GiB from it, so the low 32 bits of its offset are enough.
bool SplitAddress::isNearRoot() const {
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(root_);
  return !to_.wideOffsets && load != nullptr && load->hasMetadata(llvm::LLVMContext::MD_invariant_load) &&
         !isInBuffer();
}

std::uint64_t SplitAddress::leastDistance() const {
  unsigned zeros = 63;
  for (const auto& [index, scale] : ownTerms())
    zeros = std::min(zeros, scale.countr_zero() + sharedLowBitsOf(index, to_));
  return 1ULL << zeros;
}

llvm::Value* SplitAddress::sharedPart() const {
  return to_.builder.CreatePtrAdd(to_.first(root_), sumOf(true, to_.builder.getInt64Ty()));
}

SplitAddress::Indexed SplitAddress::indexed() const {
  llvm::IRBuilder<>& builder = to_.builder;
  const llvm::DataLayout& layout = to_.function.getDataLayout();
  llvm::Type* narrow = builder.getInt32Ty();
  const auto own = ownTerms();
  unsigned bits = 0;
  for (const auto& [index, scale] : own)
    bits = std::max(bits, llvm::ComputeMaxSignificantBits(index, layout) + scale.abs().ceilLogBase2() +
                              (scale.isNegative() ? 1 : 0));
  bits += llvm::Log2_64_Ceil(std::max<std::size_t>(own.size(), 1));

  // A wild index keeps its 64 bits, so that it faults instead of wrapping.
  constexpr unsigned wildBits = 56;
  if (isNearRoot() && bits < wildBits) {
    llvm::Value* shared = to_.splat(sumOf(true, narrow));
    return {to_.first(root_), builder.CreateAdd(sumOf(false, to_.widen(narrow)), shared)};
  }
  if (bits <= 32) return {sharedPart(), sumOf(false, to_.widen(narrow))};
  if (own.size() == 1 && own[0].second.isPowerOf2() && own[0].second.ule(8)) {
    const auto& [index, scale] = own[0];
    const bool isSigned = llvm::ComputeMaxSignificantBits(index, layout) <= 32;
    if (isSigned || llvm::computeKnownBits(index, layout).countMaxActiveBits() <= 32) {
      // Flipping the top bit of an unsigned index subtracts 2^31, which the base makes up for.
      const std::uint64_t bias = isSigned ? 0 : 1ULL << 31;
      llvm::Value* base = builder.CreatePtrAdd(sharedPart(), builder.getInt64(bias * scale.getZExtValue()));
      return {base, builder.CreateXor(builder.CreateSExtOrTrunc(to_.wide(index), to_.widen(narrow)), bias),
              scale.getZExtValue()};
    }
  }
  return {sharedPart(), sumOf(false, to_.widen(builder.getInt64Ty()))};
}

std::optional<SplitAddress::Butterfly> SplitAddress::asButterfly(std::uint64_t elementBytes) const {
  namespace match = llvm::PatternMatch;
  const auto own = ownTerms();
  llvm::Value* counting = nullptr;
  llvm::Value* flips = nullptr;
  const auto flipped = match::m_Xor(match::m_Value(counting), match::m_Value(flips));
  if (own.size() != 1 || !match::match(own[0].first, match::m_ZExtOrSExtOrSelf(flipped))) return std::nullopt;
  if (own[0].second != elementBytes) {
    // An optimiser that saw the address in bytes has scaled both sides: (x << 2) ^ 4.
    const unsigned shift = llvm::Log2_64(elementBytes);
    const auto* bytes = llvm::dyn_cast<llvm::ConstantInt>(flips);
    if (own[0].second != 1 || bytes == nullptr || bytes->isNegative() || bytes->getValue().countr_zero() < shift ||
        !match::match(counting, match::m_NSWShl(match::m_Value(counting), match::m_SpecificInt(shift))))
      return std::nullopt;
    flips = llvm::ConstantInt::get(bytes->getType(), bytes->getValue().lshr(shift));
  }
  if (to_.uniformity.of(counting).isUniform()) std::swap(counting, flips);
  if (!to_.uniformity.of(flips).isUniform() || !to_.uniformity.of(counting).isAligned(to_.width) ||
      flips->getType()->getIntegerBitWidth() < 32) {
    return std::nullopt;
  }
  llvm::IRBuilder<>& builder = to_.builder;
  flips = to_.first(flips);
  llvm::Value* firstIndex = builder.CreateAnd(builder.CreateXor(to_.first(counting), flips),
                                              llvm::ConstantInt::getSigned(flips->getType(), -std::int64_t{to_.width}));
  firstIndex = builder.CreateIntCast(firstIndex, builder.getInt64Ty(), !llvm::isa<llvm::ZExtInst>(own[0].first));
  llvm::Value* start =
      builder.CreatePtrAdd(sharedPart(), builder.CreateMul(firstIndex, builder.getInt64(elementBytes)));
  return {{start, builder.CreateAnd(builder.CreateTrunc(flips, builder.getInt32Ty()), to_.width - 1)}};
}

namespace {

llvm::Value* stepped(llvm::IRBuilder<>& builder, llvm::Value* value, llvm::Value* lanes, std::int64_t stride) {
  llvm::Value* distance = builder.CreateMul(lanes, builder.getInt64(stride));
  if (value->getType()->isPointerTy()) return builder.CreatePtrAdd(value, distance);
  return builder.CreateAdd(value, builder.CreateTrunc(distance, value->getType()));
}

}  // namespace

llvm::Value* computeInLane(Widening& to, llvm::Value* value, llvm::Value* lane, unsigned depth) {
  constexpr unsigned deepest = 6;
  const VectorShape shape = to.uniformity.of(value);
  if (shape.isUniform()) return to.first(value);
  if (shape.isKnown()) return stepped(to.builder, to.first(value), lane, shape.stride);
  const bool isArithmetic = llvm::isa<llvm::BinaryOperator, llvm::CastInst, llvm::GetElementPtrInst>(value);
  if (llvm::isa<llvm::PHINode>(value) || (shape.isVarying && !isArithmetic) || depth == deepest)
    return to.inLane(value, lane);
  llvm::Instruction* copy = llvm::cast<llvm::Instruction>(value)->clone();
  for (llvm::Use& operand : copy->operands()) operand.set(computeInLane(to, operand, lane, depth + 1));
  return to.builder.Insert(copy);
}

llvm::Value* startOfLanes(Widening& to, llvm::Value* address) {
  const VectorShape shape = to.uniformity.of(address);
  if (shape.isExact || to.mask == nullptr) return to.first(address);
  // An inactive lane's 32-bit index may have wrapped where the others have not, so count back from an active lane.
  llvm::IRBuilder<>& builder = to.builder;
  llvm::Value* lane = builder.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, to.bitsOf(to.mask), builder.getFalse());
  lane = builder.CreateAnd(builder.CreateZExt(lane, builder.getInt64Ty()), to.width - 1);
  return stepped(builder, computeInLane(to, address, lane), lane, -shape.stride);
}

}  // namespace heddle::compiler
