#include "vector/lanes.hpp"

#include <llvm/Analysis/VectorUtils.h>

#include "common/ir_tools.hpp"

namespace heddle::compiler {
namespace {

bool hasParts(const llvm::Type* type) { return type->isVectorTy() || type->isAggregateType(); }

}  // namespace

llvm::Type* Lanes::widen(llvm::Type* type) const {
  if (type->isVectorTy()) return llvm::ArrayType::get(widen(type->getScalarType()), laneCount(type));
  if (type->isArrayTy()) return llvm::ArrayType::get(widen(type->getArrayElementType()), partCount(type));
  if (!type->isStructTy()) return llvm::FixedVectorType::get(type, width);
  llvm::SmallVector<llvm::Type*> members;
  for (llvm::Type* member : type->subtypes()) members.push_back(widen(member));
  return llvm::StructType::get(type->getContext(), members);
}

llvm::Value* Lanes::partOf(llvm::Value* value, unsigned index) {
  return value->getType()->isVectorTy() ? builder.CreateExtractElement(value, index)
                                        : builder.CreateExtractValue(value, index);
}

llvm::Value* Lanes::assemble(llvm::Type* type, llvm::function_ref<llvm::Value*(unsigned)> part) {
  if (type->isVectorTy()) return buildLanes(builder, type, part);
  llvm::Value* whole = llvm::PoisonValue::get(type);
  for (unsigned i = 0; i < partCount(type); ++i) whole = builder.CreateInsertValue(whole, part(i), i);
  return whole;
}

llvm::Value* Lanes::splat(llvm::Value* value) {
  if (!hasParts(value->getType())) return builder.CreateVectorSplat(width, value);
  return assemble(widen(value->getType()), [&](unsigned i) { return splat(partOf(value, i)); });
}

llvm::Constant* Lanes::steps(llvm::Type* integer, std::int64_t stride) const {
  llvm::SmallVector<llvm::Constant*> values;
  for (std::uint64_t lane = 0; lane < width; ++lane) values.push_back(llvm::ConstantInt::get(integer, lane * stride));
  return llvm::ConstantVector::get(values);
}

llvm::Value* Lanes::blend(llvm::Value* mask, llvm::Value* chosen, llvm::Value* other) {
  if (mask == nullptr) return chosen;
  if (chosen->getType()->isVectorTy()) return builder.CreateSelect(mask, chosen, other);
  return assemble(chosen->getType(), [&](unsigned i) { return blend(mask, partOf(chosen, i), partOf(other, i)); });
}

llvm::Value* Lanes::extract(llvm::Value* wide, llvm::Type* type, llvm::Value* lane) {
  if (!hasParts(type)) return builder.CreateExtractElement(wide, lane);
  return assemble(type, [&](unsigned i) {
    return extract(partOf(wide, i), llvm::GetElementPtrInst::getTypeAtIndex(type, i), lane);
  });
}

llvm::Value* Lanes::insert(llvm::Value* wide, llvm::Value* value, llvm::Value* lane) {
  if (!hasParts(value->getType())) return builder.CreateInsertElement(wide, value, lane);
  return assemble(wide->getType(), [&](unsigned i) { return insert(partOf(wide, i), partOf(value, i), lane); });
}

/// One exchange for each bit, since a fixed shuffle is quick on any CPU and for any width.
llvm::Value* Lanes::flip(llvm::Value* wide, llvm::Value* bits) {
  if (wide->getType()->isIntOrIntVectorTy(1))
    return builder.CreateIsNotNull(flip(builder.CreateSExt(wide, widen(builder.getInt32Ty())), bits));
  for (unsigned bit = 1; bit < width; bit *= 2) {
    llvm::SmallVector<int> partners;
    for (unsigned lane = 0; lane < width; ++lane) partners.push_back(lane ^ bit);
    llvm::Value* exchanged = builder.CreateShuffleVector(wide, partners);
    wide = builder.CreateSelect(builder.CreateIsNull(builder.CreateAnd(bits, bit)), wide, exchanged);
  }
  return wide;
}

bool Lanes::canSpill(const llvm::Type* type) {
  return !hasParts(type) &&
         (type->isPointerTy() || llvm::is_contained({8U, 16U, 32U, 64U}, type->getScalarSizeInBits()));
}

std::function<llvm::Value*(llvm::Value*)> Lanes::spill(llvm::Value* wide) {
  llvm::Value* array = addVariable(*builder.GetInsertBlock()->getParent(), wide->getType());
  builder.CreateStore(wide, array);
  return [this, array, type = wide->getType()->getScalarType()](llvm::Value* lane) {
    return builder.CreateLoad(type, builder.CreateGEP(type, array, builder.CreateZExt(lane, builder.getInt64Ty())));
  };
}

llvm::Value* Lanes::interleave(llvm::Value* wide, unsigned pitch) {
  llvm::SmallVector<llvm::Value*> parts;
  if (wide->getType()->isVectorTy()) {
    parts.push_back(wide);
  } else {
    for (unsigned i = 0; i < partCount(wide->getType()); ++i) parts.push_back(partOf(wide, i));
  }
  if (pitch == 1) return parts.front();
  parts.resize(pitch, llvm::Constant::getNullValue(parts.front()->getType()));
  return builder.CreateShuffleVector(llvm::concatenateVectors(builder, parts),
                                     llvm::createInterleaveMask(width, pitch));
}

llvm::Value* Lanes::deinterleave(llvm::Value* flat, llvm::Type* type, unsigned pitch) {
  const auto part = [&](unsigned i) {
    return pitch == 1 ? flat : builder.CreateShuffleVector(flat, llvm::createStrideMask(i, pitch, width));
  };
  return type->isVectorTy() ? assemble(widen(type), part) : part(0);
}

/// Each round separates the even elements from the odd, which any CPU does quickly. LLVM lowers one big shuffle poorly.
llvm::Value* Lanes::transpose(llvm::ArrayRef<llvm::Value*> vectors) {
  llvm::Type* type = vectors.front()->getType();
  const unsigned length = laneCount(type);
  llvm::SmallVector<llvm::Value*> parts;
  for (unsigned lane = 0; lane < width; lane += width / length)
    parts.push_back(length == width ? vectors[lane]
                                    : llvm::concatenateVectors(builder, vectors.slice(lane, width / length)));
  for (unsigned done = 1; done < length; done *= 2) {
    llvm::SmallVector<llvm::Value*> separated;
    for (const unsigned odd : {0, 1}) {
      for (unsigned i = 0; i < length; i += 2)
        separated.push_back(builder.CreateShuffleVector(parts[i], parts[i + 1], llvm::createStrideMask(odd, 2, width)));
    }
    parts = separated;
  }
  return assemble(widen(type), [&](unsigned i) { return parts[i]; });
}

llvm::Value* Lanes::orAll(llvm::Value* mask) { return mask != nullptr ? mask : splat(builder.getTrue()); }

llvm::Value* Lanes::bitsOf(llvm::Value* mask) { return builder.CreateBitCast(orAll(mask), builder.getIntNTy(width)); }

llvm::Value* Lanes::any(llvm::Value* mask) { return builder.CreateIsNotNull(bitsOf(mask)); }

llvm::Value* Lanes::within(llvm::Value* mask, llvm::Value* condition) {
  return mask != nullptr ? builder.CreateLogicalAnd(mask, condition) : condition;
}

llvm::BasicBlock* Lanes::newBlock() {
  return llvm::BasicBlock::Create(builder.getContext(), "", builder.GetInsertBlock()->getParent());
}

llvm::Value* Lanes::choose(llvm::Value* condition, llvm::function_ref<llvm::Value*()> then,
                           llvm::function_ref<llvm::Value*()> otherwise) {
  const llvm::BranchInst* branch = builder.CreateCondBr(condition, newBlock(), newBlock());
  llvm::BasicBlock* after = newBlock();
  llvm::PHINode* result = nullptr;
  for (const unsigned arm : {0, 1}) {
    builder.SetInsertPoint(branch->getSuccessor(arm));
    llvm::Value* value = arm == 0 ? then() : otherwise();
    builder.CreateBr(after);
    if (value == nullptr) continue;
    if (result == nullptr) result = llvm::PHINode::Create(value->getType(), 2, "", after);
    result->addIncoming(value, builder.GetInsertBlock());
  }
  builder.SetInsertPoint(after);
  return result;
}

llvm::Value* Lanes::forEachLane(llvm::Value* mask, llvm::Type* result,
                                llvm::function_ref<llvm::Value*(llvm::Value*)> body) {
  // LLVM 19 may schedule for ever if a call lies between an extraction and an insertion at a variable lane.
  if (canSpill(result)) {
    llvm::Value* results = addVariable(*builder.GetInsertBlock()->getParent(), widen(result));
    forEachLane(mask, builder.getVoidTy(), [&](llvm::Value* lane) {
      llvm::Value* value = body(lane);
      return builder.CreateStore(value,
                                 builder.CreateGEP(result, results, builder.CreateZExt(lane, builder.getInt64Ty())));
    });
    return builder.CreateLoad(widen(result), results);
  }
  llvm::Value* all = bitsOf(mask);
  llvm::BasicBlock* before = builder.GetInsertBlock();
  llvm::BasicBlock* loop = builder.CreateBr(newBlock())->getSuccessor(0);
  builder.SetInsertPoint(loop);
  llvm::PHINode* left = builder.CreatePHI(all->getType(), 2);
  llvm::PHINode* gathered = result->isVoidTy() ? nullptr : builder.CreatePHI(widen(result), 2);

  llvm::Value* lane = builder.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, left, builder.getTrue());
  llvm::Value* value = body(lane);
  llvm::Value* results = gathered != nullptr ? insert(gathered, value, lane) : nullptr;
  llvm::Value* rest = builder.CreateAnd(left, builder.CreateSub(left, builder.getIntN(width, 1)));
  left->addIncoming(all, before);
  left->addIncoming(rest, builder.GetInsertBlock());
  if (gathered != nullptr) {
    gathered->addIncoming(llvm::PoisonValue::get(gathered->getType()), before);
    gathered->addIncoming(results, builder.GetInsertBlock());
  }
  builder.SetInsertPoint(builder.CreateCondBr(builder.CreateIsNotNull(rest), loop, newBlock())->getSuccessor(1));
  return results;
}

}  // namespace heddle::compiler
