// Wide loads, stores and atomics. A gather or a scatter costs many times what one vector's worth of memory does, so
// they come last: after what the address's shape allows, and after a look at where the lanes point.

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/VectorUtils.h>

#include "ir_tools.hpp"
#include "native/passes.hpp"
#include "vector/widening.hpp"

namespace heddle::compiler {
namespace {

/// Beyond this many elements from one lane to the next, most of what is moved would be gaps.
constexpr std::int64_t widestPitch = 4;

/// The pointer that the address was computed from, if all lanes have the same and lie within 2 GiB of it.
llvm::Value* rootOf(const Widening& to, llvm::Value* address) {
  while (llvm::isa<llvm::GetElementPtrInst, llvm::AddrSpaceCastInst>(address))
    address = llvm::cast<llvm::Instruction>(address)->getOperand(0);
  const bool isObject = llvm::Operator::getOpcode(address) != llvm::Instruction::IntToPtr;
  return isObject && !to.wideOffsets && to.shapes.of(address).isUniform() ? address : nullptr;
}

/// Each lane's distance from the root, in 32 bits.
llvm::Value* offsetsOf(Widening& to, llvm::Value* address, const llvm::Value* root) {
  llvm::IRBuilder<>& builder = to.builder;
  llvm::MapVector<llvm::Value*, llvm::APInt> terms;
  llvm::APInt fixed(64, 0);
  for (; address != root; address = llvm::cast<llvm::Instruction>(address)->getOperand(0)) {
    if (const auto* step = llvm::dyn_cast<llvm::GEPOperator>(address))
      step->collectOffset(to.function.getDataLayout(), 64, terms, fixed);
  }
  llvm::Value* shared = builder.getInt(fixed.trunc(32));
  llvm::Value* own = to.splat(builder.getInt32(0));
  for (const auto& [index, scale] : terms) {
    const bool isShared = to.shapes.of(index).isUniform();
    llvm::Value*& sum = isShared ? shared : own;
    llvm::Value* count = builder.CreateSExtOrTrunc(isShared ? to.first(index) : to.wide(index), sum->getType());
    sum = builder.CreateAdd(sum, builder.CreateMul(count, llvm::ConstantInt::get(sum->getType(), scale.trunc(32))));
  }
  return builder.CreateAdd(own, to.splat(shared));
}

class WideAccess {
 public:
  WideAccess(Widening& to, llvm::Instruction& access)
      : to_(to),
        builder_(to.builder),
        address_(llvm::getLoadStorePointerOperand(&access)),
        type_(access.getAccessType()),
        parts_(laneCount(type_)),
        partBytes_(static_cast<std::int64_t>(access.getDataLayout().getTypeStoreSize(type_->getScalarType()))),
        value_(llvm::isa<llvm::StoreInst>(access) ? to.wide(access.getOperand(0)) : nullptr),
        root_(rootOf(to, address_)) {}

  llvm::Value* emit() {
    const Shape shape = to_.shapes.of(address_);
    const std::int64_t pitch = shape.stride / partBytes_;
    const bool isPlaced = shape.isKnown() || (!shape.isVarying && root_ != nullptr);
    if (isPlaced && shape.stride % partBytes_ == 0) {
      if (pitch >= parts_ && pitch <= std::max<std::int64_t>(parts_, widestPitch)) return inRow(firstAddress(), pitch);
      if (pitch == -1 && !type_->isVectorTy()) return inReverse();
    }
    if (root_ == nullptr) return scattered(to_.wide(address_));
    llvm::Value* root = to_.first(root_);
    llvm::Value* offsets = builder_.CreateFreeze(offsetsOf(to_, address_, root_));
    const auto anywhere = [&] { return scattered(builder_.CreatePtrAdd(root, offsets)); };
    if (!shape.isVarying) return anywhere();
    llvm::Value* first = builder_.CreateExtractElement(offsets, std::uint64_t{0});
    llvm::Value* row = builder_.CreateAdd(to_.splat(first), to_.steps(first->getType(), parts_ * partBytes_));
    return to_.choose(to_.any(to_.within(to_.mask, builder_.CreateICmpNE(offsets, row))), anywhere,
                      [&] { return inRow(builder_.CreatePtrAdd(root, first), parts_); });
  }

 private:
  /// An inactive first lane may have wrapped where the active ones have not.
  llvm::Value* firstAddress() {
    llvm::Value* first = to_.first(address_);
    if (to_.shapes.of(address_).isExact || to_.mask == nullptr) return first;
    llvm::Value* root = to_.first(root_);
    const auto low = [&](llvm::Value* pointer) { return builder_.CreatePtrToInt(pointer, builder_.getInt32Ty()); };
    return builder_.CreatePtrAdd(root, builder_.CreateSub(low(first), low(root)));
  }

  /// Stores `value`, or loads if that is null.
  llvm::Value* move(llvm::Value* start, unsigned count, llvm::Value* value, llvm::Value* mask) {
    llvm::Type* type = llvm::FixedVectorType::get(type_->getScalarType(), count);
    const llvm::Align any(1);
    if (value == nullptr) {
      if (mask == nullptr) return builder_.CreateAlignedLoad(type, start, any);
      return builder_.CreateMaskedLoad(type, start, any, mask);
    }
    if (mask == nullptr) {
      builder_.CreateAlignedStore(value, start, any);
    } else {
      builder_.CreateMaskedStore(value, start, any, mask);
    }
    return nullptr;
  }

  llvm::Value* inRow(llvm::Value* start, unsigned pitch) {
    llvm::Value* mask = to_.mask;
    if (pitch > 1 && (mask != nullptr || pitch > parts_)) {
      llvm::SmallVector<int> owners;
      for (unsigned i = 0; i < to_.width * pitch; ++i) owners.push_back(i % pitch < parts_ ? i / pitch : to_.width);
      mask = builder_.CreateShuffleVector(to_.orAll(mask), to_.splat(builder_.getFalse()), owners);
    }
    llvm::Value* flat = move(start, to_.width * pitch, value_ ? to_.interleave(value_, pitch) : nullptr, mask);
    return flat != nullptr ? to_.deinterleave(flat, type_, pitch) : nullptr;
  }

  llvm::Value* inReverse() {
    const auto reversed = [&](llvm::Value* wide) { return wide ? builder_.CreateVectorReverse(wide) : nullptr; };
    llvm::Value* last = builder_.CreatePtrAdd(firstAddress(), builder_.getInt64(-partBytes_ * (to_.width - 1)));
    return reversed(move(last, to_.width, reversed(value_), reversed(to_.mask)));
  }

  llvm::Value* scattered(llvm::Value* addresses) {
    llvm::Value* result = llvm::PoisonValue::get(to_.widen(type_));
    for (unsigned i = 0; i < parts_; ++i) {
      llvm::Value* places = i == 0 ? addresses : builder_.CreatePtrAdd(addresses, builder_.getInt64(i * partBytes_));
      if (value_ != nullptr) {
        llvm::Value* part = type_->isVectorTy() ? builder_.CreateExtractValue(value_, i) : value_;
        builder_.CreateMaskedScatter(part, places, llvm::Align(1), to_.mask);
        continue;
      }
      llvm::Value* part =
          builder_.CreateMaskedGather(to_.widen(type_->getScalarType()), places, llvm::Align(1), to_.mask);
      result = type_->isVectorTy() ? builder_.CreateInsertValue(result, part, i) : part;
    }
    return value_ != nullptr ? nullptr : result;
  }

  Widening& to_;
  llvm::IRBuilder<>& builder_;
  llvm::Value* address_;
  llvm::Type* type_;
  unsigned parts_;
  std::int64_t partBytes_;
  llvm::Value* value_;
  llvm::Value* root_;
};

/// The last lane's value stays, as if they had stored in turn.
llvm::Value* storeOnce(Widening& to, llvm::StoreInst& store) {
  llvm::IRBuilder<>& builder = to.builder;
  llvm::Value* after = builder.CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, to.bitsOf(to.mask), builder.getTrue());
  llvm::Value* last = builder.CreateSub(builder.getIntN(to.width, to.width - 1), after);
  builder.CreateAlignedStore(to.inLane(store.getValueOperand(), last), to.first(store.getPointerOperand()),
                             store.getAlign());
  return nullptr;
}

}  // namespace

llvm::Value* widenAccess(Widening& to, llvm::Instruction& loadOrStore) {
  llvm::Type* part = loadOrStore.getAccessType()->getScalarType();
  const unsigned bits = part->isPointerTy() ? 64 : part->getPrimitiveSizeInBits();
  if (loadOrStore.isAtomic() || loadOrStore.isVolatile()) return to.laneByLane(loadOrStore);
  if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&loadOrStore);
      store != nullptr && to.shapes.of(store->getPointerOperand()).isUniform()) {
    return storeOnce(to, *store);
  }
  if (!llvm::is_contained({8, 16, 32, 64}, bits)) return to.laneByLane(loadOrStore);
  return WideAccess(to, loadOrStore).emit();
}

llvm::Value* widenAtomic(Widening& to, llvm::AtomicRMWInst& update) {
  llvm::IRBuilder<>& builder = to.builder;
  llvm::Value* address = update.getPointerOperand();
  const auto emit = [&](llvm::Value* place, llvm::Value* operand) {
    return builder.CreateAtomicRMW(update.getOperation(), place, operand, update.getAlign(), update.getOrdering(),
                                   update.getSyncScopeID());
  };
  const std::optional<unsigned> combiner = combinerOf(update);
  if (to.shapes.of(address).isUniform() && update.use_empty() && combiner) {
    emit(to.first(address), reduceLanes(to, *combiner, to.wide(update.getValOperand())));
    return nullptr;
  }
  llvm::Value* root = rootOf(to, address);
  if (root == nullptr || to.shapes.of(address).isUniform()) return to.laneByLane(update);
  llvm::Value* offsets = offsetsOf(to, address, root);
  return to.forEachLane(to.mask, update.use_empty() ? builder.getVoidTy() : update.getType(), [&](llvm::Value* lane) {
    return emit(builder.CreatePtrAdd(to.first(root), builder.CreateExtractElement(offsets, lane)),
                to.inLane(update.getValOperand(), lane));
  });
}

}  // namespace heddle::compiler
