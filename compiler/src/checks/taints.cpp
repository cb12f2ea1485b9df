// Shadow propagation in the style of MemorySanitizer: each value that may hold unwritten bits has a mask of them and an
// origin beside it. Moves and bitwise operations keep the mask exact, so that padding, bit-fields and spare lanes raise
// no false alarm. Most other operations taint every lane that they compute from an unwritten bit.

#include "checks/taints.hpp"

#include "checks/check_calls.hpp"
#include "checks/passes.hpp"
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"

namespace heddle::compiler {
namespace {

using llvm::Value;

llvm::Type* mapLeaves(llvm::Type* type, llvm::function_ref<llvm::Type*(llvm::Type*)> leaf) {
  if (type->isArrayTy())
    return llvm::ArrayType::get(mapLeaves(type->getArrayElementType(), leaf), type->getArrayNumElements());
  if (!type->isStructTy()) return leaf(type);
  llvm::SmallVector<llvm::Type*> members;
  for (llvm::Type* member : type->subtypes()) members.push_back(mapLeaves(member, leaf));
  return llvm::StructType::get(type->getContext(), members);
}

/// A value of the type whose every scalar or vector is what `leaf` gives.
Value* fillLeaves(llvm::IRBuilder<>& builder, llvm::Type* type, llvm::function_ref<Value*(llvm::Type*)> leaf) {
  if (!type->isAggregateType()) return leaf(type);
  Value* whole = llvm::Constant::getNullValue(type);
  for (unsigned i = 0; i < partCount(type); ++i)
    whole =
        builder.CreateInsertValue(whole, fillLeaves(builder, llvm::ExtractValueInst::getIndexedType(type, i), leaf), i);
  return whole;
}

/// All ones if the condition holds.
Value* spread(llvm::IRBuilder<>& builder, Value* condition, llvm::Type* maskType) {
  return fillLeaves(builder, maskType, [&](llvm::Type* leaf) {
    return builder.CreateSelect(condition, llvm::Constant::getAllOnesValue(leaf), llvm::Constant::getNullValue(leaf));
  });
}

}  // namespace

llvm::Type* maskTypeOf(llvm::Type* type) {
  return mapLeaves(type, [](llvm::Type* leaf) {
    return leaf->getWithNewType(
        llvm::Type::getIntNTy(leaf->getContext(), leaf->isPtrOrPtrVectorTy() ? 64 : leaf->getScalarSizeInBits()));
  });
}

llvm::Type* originTypeOf(llvm::Type* type) {
  return mapLeaves(type, [](llvm::Type* leaf) -> llvm::Type* { return llvm::Type::getInt64Ty(leaf->getContext()); });
}

Value* anyOf(llvm::IRBuilder<>& builder, Value* mask) {
  if (const auto* constant = llvm::dyn_cast<llvm::Constant>(mask)) return builder.getInt1(!constant->isNullValue());
  return builder.CreateIsNotNull(mask->getType()->isVectorTy() ? builder.CreateOrReduce(mask) : mask);
}

Taints::Taints(CheckTableBuilder& table, llvm::ArrayRef<Value*> sources, const Conditions& conditions)
    : table_(table), conditions_(conditions) {
  llvm::DenseMap<Value*, llvm::SmallVector<Value*, 1>> picked;
  for (const auto& [result, condition] : conditions) picked[condition].push_back(result);
  llvm::SetVector<Value*> reached(sources.begin(), sources.end());
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (Value* result : picked.lookup(reached[next])) reached.insert(result);
    for (llvm::User* user : reached[next]->users()) {
      // A load does not inherit its address's taint: it is either a source itself, or reads the compiler's own memory.
      if (!user->getType()->isVoidTy() && !llvm::isa<llvm::LoadInst>(user)) reached.insert(user);
    }
  }
  suspects_.insert(reached.begin(), reached.end());
}

Taint Taints::of(Value* value) const {
  const auto known = taints_.find(value);
  if (known != taints_.end()) return known->second;
  return {llvm::Constant::getNullValue(maskTypeOf(value->getType())),
          llvm::Constant::getNullValue(originTypeOf(value->getType()))};
}

Value* Taints::originIfAny(llvm::IRBuilder<>& builder, Value* value) const {
  return builder.CreateSelect(anyOf(builder, of(value).mask), of(value).origin, builder.getInt64(0));
}

void Taints::propagate(llvm::Instruction& instruction) {
  if (!mayBeTainted(&instruction)) return;
  llvm::IRBuilder<> builder(&instruction);
  const auto operand = [&](unsigned index) { return of(instruction.getOperand(index)); };
  Taint taint{};
  if (auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) {
    taint = {builder.CreatePHI(maskTypeOf(phi->getType()), 2), builder.CreatePHI(originTypeOf(phi->getType()), 2)};
    phis_.emplace_back(phi, taint);
    builder.SetInsertPoint(phi->getParent(), phi->getParent()->getFirstInsertionPt());
    if (Value* condition = conditions_.lookup(phi)) taint = withCondition(builder, taint, condition);
  } else if (llvm::isa<llvm::FreezeInst>(instruction)) {
    taint = ofMark(builder, instruction);
  } else if (auto* choice = llvm::dyn_cast<llvm::SelectInst>(&instruction)) {
    taint = ofSelect(builder, *choice);
  } else if (const auto* take = llvm::dyn_cast<llvm::ExtractValueInst>(&instruction)) {
    taint = {builder.CreateExtractValue(operand(0).mask, take->getIndices()),
             builder.CreateExtractValue(operand(0).origin, take->getIndices())};
  } else if (const auto* put = llvm::dyn_cast<llvm::InsertValueInst>(&instruction)) {
    taint = {builder.CreateInsertValue(operand(0).mask, operand(1).mask, put->getIndices()),
             builder.CreateInsertValue(operand(0).origin, operand(1).origin, put->getIndices())};
  } else {
    taint = ofOperation(builder, instruction);
  }
  set(&instruction, taint);
}

Taint Taints::ofMark(llvm::IRBuilder<>& builder, llvm::Instruction& mark) {
  if (const llvm::MDNode* name = mark.getMetadata(unwrittenMark)) {
    if (mark.use_empty()) return of(&mark);
    const std::uint64_t probe = table_.addProbe(mark, llvm::cast<llvm::MDString>(name->getOperand(0))->getString());
    return {llvm::Constant::getAllOnesValue(maskTypeOf(mark.getType())),
            builder.getInt64(abi::inCodeBit | abi::unreadBit | probe << abi::declarationShift)};
  }
  const Taint before = of(mark.getOperand(0));
  if (!mark.hasMetadata(takenMark)) return before;
  const std::uint64_t probe = table_.addProbe(mark);
  return {before.mask,
          builder.CreateSelect(builder.CreateIsNull(builder.CreateAnd(before.origin, abi::unreadBit)), before.origin,
                               builder.CreateXor(before.origin, abi::unreadBit | probe << abi::readShift))};
}

Taint Taints::ofSelect(llvm::IRBuilder<>& builder, llvm::SelectInst& choice) const {
  Value* condition = choice.getCondition();
  const Taint first = of(choice.getTrueValue());
  const Taint second = of(choice.getFalseValue());
  Value* takesFirst = condition;
  if (condition->getType()->isVectorTy()) {
    takesFirst = anyOf(
        builder, builder.CreateSelect(condition, first.mask, llvm::Constant::getNullValue(first.mask->getType())));
  }
  const Taint chosen{builder.CreateSelect(condition, first.mask, second.mask),
                     builder.CreateSelect(takesFirst, first.origin, second.origin)};
  return withCondition(builder, chosen, condition);
}

Taint Taints::withCondition(llvm::IRBuilder<>& builder, Taint chosen, Value* condition) const {
  if (!mayBeTainted(condition)) return chosen;
  const Taint ofCondition = of(condition);
  Value* computed = builder.CreateOr(ofCondition.origin, abi::computedBit);
  return {
      builder.CreateSelect(ofCondition.mask, spread(builder, builder.getTrue(), chosen.mask->getType()), chosen.mask),
      builder.CreateSelect(anyOf(builder, ofCondition.mask),
                           fillLeaves(builder, chosen.origin->getType(), [&](llvm::Type*) { return computed; }),
                           chosen.origin)};
}

Taint Taints::ofOperation(llvm::IRBuilder<>& builder, llvm::Instruction& operation) const {
  llvm::SmallVector<Value*> suspects;
  llvm::copy_if(operation.operand_values(), std::back_inserter(suspects),
                [&](Value* operand) { return mayBeTainted(operand) && !operand->getType()->isAggregateType(); });
  if (suspects.empty()) return of(&operation);
  // Prefer the origin of the inserted lanes to that of the old lanes, which are less likely to matter.
  if (llvm::isa<llvm::InsertElementInst, llvm::ShuffleVectorInst>(operation)) std::ranges::reverse(suspects);

  Value* origin = of(suspects.back()).origin;
  for (Value* suspect : llvm::reverse(llvm::drop_end(suspects)))
    origin = builder.CreateSelect(anyOf(builder, of(suspect).mask), of(suspect).origin, origin);
  if (operation.hasMetadata(computesMark)) origin = builder.CreateOr(origin, abi::computedBit);
  Value* mask = exactMask(builder, operation);
  return {mask != nullptr ? mask : smearedMask(builder, operation.getType(), suspects),
          fillLeaves(builder, originTypeOf(operation.getType()), [&](llvm::Type*) { return origin; })};
}

/// The result's mask, bit by bit. Null for an operation that has no such rule.
Value* Taints::exactMask(llvm::IRBuilder<>& builder, llvm::Instruction& operation) const {
  using llvm::Instruction;
  llvm::Type* type = maskTypeOf(operation.getType());
  const auto value = [&](unsigned index) { return operation.getOperand(index); };
  const auto mask = [&](unsigned index) { return of(value(index)).mask; };
  const auto withTaintOf = [&](unsigned index, Value* exact) {
    return mayBeTainted(value(index)) ? builder.CreateOr(exact, smearedMask(builder, type, value(index))) : exact;
  };
  switch (operation.getOpcode()) {
    case Instruction::And:
    case Instruction::Or: {
      // A written bit that decides the result makes it written.
      const auto lets = [&](unsigned index) {
        return builder.CreateOr(
            operation.getOpcode() == Instruction::And ? value(index) : builder.CreateNot(value(index)), mask(index));
      };
      Value* either = builder.CreateOr(mask(0), mask(1));
      Value* first = lets(0);
      return builder.CreateAnd({either, first, lets(1)});
    }
    case Instruction::Xor: return builder.CreateOr(mask(0), mask(1));
    case Instruction::Add:
    case Instruction::Sub:
    case Instruction::Mul: {
      // Carries go only upwards.
      Value* either = builder.CreateOr(mask(0), mask(1));
      Value* carried = builder.CreateOr(either, builder.CreateNeg(either));
      if (operation.getOpcode() != Instruction::Mul) return carried;
      // A factor that is a written zero decides the product.
      const auto isZero = [&](unsigned index) {
        return builder.CreateIsNull(builder.CreateOr(value(index), mask(index)));
      };
      Value* isFirstZero = isZero(0);
      return builder.CreateSelect(builder.CreateOr(isFirstZero, isZero(1)), llvm::Constant::getNullValue(type),
                                  carried);
    }
    case Instruction::Call:
      switch (const llvm::Intrinsic::ID id = llvm::cast<llvm::CallInst>(operation).getIntrinsicID()) {
        case llvm::Intrinsic::bswap:
        case llvm::Intrinsic::bitreverse: return builder.CreateUnaryIntrinsic(id, mask(0));
        case llvm::Intrinsic::fshl:
        case llvm::Intrinsic::fshr:
          return withTaintOf(2, builder.CreateIntrinsic(id, type, {mask(0), mask(1), value(2)}));
        default: return nullptr;
      }
    case Instruction::Shl:
    case Instruction::LShr:
    case Instruction::AShr:
      return withTaintOf(
          1, builder.CreateBinOp(static_cast<Instruction::BinaryOps>(operation.getOpcode()), mask(0), value(1)));
    case Instruction::SExt: return builder.CreateSExt(mask(0), type);
    case Instruction::ZExt:
    case Instruction::Trunc:
    case Instruction::PtrToInt:
    case Instruction::IntToPtr:
    case Instruction::AddrSpaceCast: return builder.CreateZExtOrTrunc(mask(0), type);
    case Instruction::BitCast: return builder.CreateBitCast(mask(0), type);
    case Instruction::ExtractElement: return withTaintOf(1, builder.CreateExtractElement(mask(0), value(1)));
    case Instruction::InsertElement: return withTaintOf(2, builder.CreateInsertElement(mask(0), mask(1), value(2)));
    case Instruction::ShuffleVector: {
      // An undefined lane comes from the second operand, as in defined_results.cpp.
      llvm::SmallVector<int> lanes(llvm::cast<llvm::ShuffleVectorInst>(operation).getShuffleMask());
      std::ranges::replace(lanes, llvm::PoisonMaskElem, static_cast<int>(laneCount(value(0)->getType())));
      return builder.CreateShuffleVector(mask(0), mask(1), lanes);
    }
    default: return nullptr;
  }
}

/// An operand with as many lanes as the result taints it lane by lane. Any other operand taints the whole result.
Value* Taints::smearedMask(llvm::IRBuilder<>& builder, llvm::Type* type, llvm::ArrayRef<Value*> operands) const {
  llvm::Type* maskType = maskTypeOf(type);
  Value* whole = builder.getFalse();
  Value* lanes = nullptr;
  for (Value* operand : operands) {
    Value* mask = of(operand).mask;
    if (type->isVectorTy() && operand->getType()->isVectorTy() && laneCount(operand->getType()) == laneCount(type)) {
      Value* own = builder.CreateSExt(builder.CreateIsNotNull(mask), maskType);
      lanes = lanes != nullptr ? builder.CreateOr(lanes, own) : own;
    } else {
      whole = builder.CreateOr(anyOf(builder, mask), whole);
    }
  }
  Value* all = spread(builder, whole, maskType);
  return lanes != nullptr ? builder.CreateOr(lanes, all) : all;
}

void Taints::markReportedIf(llvm::IRBuilder<>& builder, Value* condition, Value* value) {
  const Taint before = of(value);
  set(value, {builder.CreateOr(spread(builder, condition, before.mask->getType()), before.mask),
              builder.CreateSelect(condition, builder.getInt64(abi::alreadyReported), before.origin)});
}

void Taints::completePhis() {
  for (const auto& [phi, taint] : phis_) {
    for (llvm::Use& way : phi->incoming_values()) {
      llvm::cast<llvm::PHINode>(taint.mask)->addIncoming(of(way).mask, phi->getIncomingBlock(way));
      llvm::cast<llvm::PHINode>(taint.origin)->addIncoming(of(way).origin, phi->getIncomingBlock(way));
    }
  }
}

}  // namespace heddle::compiler
