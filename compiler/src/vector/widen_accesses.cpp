// Widens loads, stores and atomics. A gather or a scatter costs many times what a contiguous access does, so it is the
// last resort: first comes whatever the address's `VectorShape` allows, and then a run-time test for contiguity.

#include <llvm/Analysis/VectorUtils.h>
#include "common/ir_tools.hpp"
#include "common/marks.hpp"
#include "lowering/passes.hpp"
#include "vector/addresses.hpp"
#include "vector/masked_moves.hpp"

namespace heddle::compiler {
namespace {

/// From this length on, a load of each lane's vector beats a gather of each part.
constexpr unsigned fewestTransposed = 4;

/// Each is an instruction for every lane, so in a region with more the rest become gathers, which compile faster.
constexpr unsigned mostInSteps = 24;

/// Up to this length, visiting each element of a private array in all lanes beats visiting each lane.
constexpr std::uint64_t longestSweptArray = 12;

struct PrivateArray {
  llvm::Value* first;
  std::uint64_t count;
};

std::optional<PrivateArray> interleavedArrayOf(llvm::Value* address) {
  while (auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(address)) {
    if (const llvm::MDNode* mark = step->getMetadata(elementCountMark))
      return {{step, llvm::mdconst::extract<llvm::ConstantInt>(mark->getOperand(0))->getZExtValue()}};
    if (!step->getSourceElementType()->isIntegerTy(8)) break;
    address = step->getPointerOperand();
  }
  return std::nullopt;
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
        split_(SplitAddress::of(to, address_)) {}

  llvm::Value* emit() {
    const VectorShape shape = to_.uniformity.of(address_);
    const std::int64_t pitch = shape.stride / partBytes_;
    const bool isPlaced = shape.isKnown() || (!shape.isVarying && !to_.wideOffsets);
    if (isPlaced && shape.stride % partBytes_ == 0) {
      if (pitch >= parts_ && pitch <= std::max<std::int64_t>(parts_, widestPitch))
        return contiguous(firstAddress(), pitch);
      if (pitch == -1 && !type_->isVectorTy()) return inReverse();
    }
    if (shape.isVarying && isLoadedByRows()) return byRows();
    if (const auto array = interleavedArrayOf(address_); array && isSwept(*array)) return sweep(*array);
    if (!split_) return scattered(to_.wide(address_));
    if (isPlaced && to_.mask == nullptr && llvm::isInt<16>(shape.stride) && !isTransposed() &&
        to_.accessesInSteps++ < mostInSteps)
      return inSteps(shape.stride);
    if (const auto butterfly = type_->isVectorTy() ? std::nullopt : split_->asButterfly(partBytes_))
      return crosswise(*butterfly);
    SplitAddress::Indexed lanes = split_->indexed();
    lanes.indices = builder_.CreateFreeze(lanes.indices);
    const auto anywhere = [&]() -> llvm::Value* {
      if (value_ == nullptr || !storesBetterOneByOne(to_, type_)) return scattered(lanes.at(builder_, lanes.indices));
      const auto indexOf = to_.spill(lanes.indices);
      storeEach(to_, type_, value_, [&](llvm::Value* lane) { return lanes.at(builder_, indexOf(lane)); });
      return nullptr;
    };
    const std::uint64_t bytes = parts_ * partBytes_;
    if (!shape.isVarying || bytes % lanes.scale != 0 || split_->leastDistance() > bytes) return anywhere();
    const auto step = static_cast<std::int64_t>(bytes / lanes.scale);
    llvm::Value* first = builder_.CreateExtractElement(lanes.indices, std::uint64_t{0});
    llvm::Value* ifContiguous = builder_.CreateAdd(to_.splat(first), to_.steps(first->getType(), step));
    llvm::Value* isScattered = to_.any(to_.within(to_.mask, builder_.CreateICmpNE(lanes.indices, ifContiguous)));
    if (first->getType()->isIntegerTy(32)) {
      llvm::Value* wraps = builder_.CreateICmpSGT(first, builder_.getInt32(llvm::maxIntN(32) - step * to_.width));
      isScattered = builder_.CreateOr(isScattered, wraps);
    }
    return to_.choose(isScattered, anywhere, [&] { return contiguous(lanes.at(builder_, first), parts_); });
  }

 private:
  [[nodiscard]] bool isTransposed() const {
    return value_ == nullptr && parts_ >= fewestTransposed && parts_ <= to_.width && llvm::isPowerOf2_32(parts_);
  }

  llvm::Value* firstAddress() { return startOfLanes(to_, address_); }

  llvm::Value* move(llvm::Value* start, unsigned count, llvm::Value* value, llvm::Value* mask) {
    return moveContiguous(to_, llvm::FixedVectorType::get(type_->getScalarType(), count), start, value, mask);
  }

  /// Prefetches what later work-items will access. They run so much later, and among so many other streams, that the
  /// CPU's own prefetcher misses the pattern.
  void prefetchAfter(llvm::Value* start, std::int64_t bytes) {
    constexpr std::int64_t line = 64;
    const std::int64_t distance = std::max<std::int64_t>(8 * line, 2 * bytes);

    for (std::int64_t at = 0; at < bytes; at += line) {
      llvm::Value* ahead = builder_.CreatePtrAdd(start, builder_.getInt64(distance + at));
      builder_.CreateIntrinsic(llvm::Intrinsic::prefetch, ahead->getType(),
                               {ahead, builder_.getInt32(0), builder_.getInt32(2), builder_.getInt32(1)});
    }
  }

  llvm::Value* contiguous(llvm::Value* start, unsigned pitch) {
    llvm::Value* mask = to_.mask;
    if (pitch > 1 && (mask != nullptr || pitch > parts_)) {
      llvm::SmallVector<int> owners;
      for (unsigned i = 0; i < to_.width * pitch; ++i) owners.push_back(i % pitch < parts_ ? i / pitch : to_.width);
      mask = builder_.CreateShuffleVector(to_.orAll(mask), to_.splat(builder_.getFalse()), owners);
    }
    if (split_ && split_->isInBuffer()) prefetchAfter(start, to_.width * pitch * partBytes_);
    llvm::Value* flat = move(start, to_.width * pitch, value_ ? to_.interleave(value_, pitch) : nullptr, mask);
    return flat != nullptr ? to_.deinterleave(flat, type_, pitch) : nullptr;
  }

  /// Whether each row of the group reads one element, or neighbouring ones.
  [[nodiscard]] bool isLoadedByRows() const {
    if (to_.withinRow == nullptr || value_ != nullptr || to_.mask != nullptr || type_->isVectorTy()) return false;
    const VectorShape shape = to_.withinRow->of(address_);
    return shape.isKnown() && (shape.stride == 0 || shape.stride == partBytes_);
  }

  llvm::Value* byRows() {
    const bool isShared = to_.withinRow->of(address_).isUniform();
    llvm::Type* loaded = isShared ? type_ : llvm::FixedVectorType::get(type_, to_.rowLength);
    llvm::SmallVector<llvm::Value*> rows;
    for (unsigned first = 0; first < to_.width; first += to_.rowLength) {
      llvm::Value* row =
          builder_.CreateAlignedLoad(loaded, computeInLane(to_, address_, builder_.getInt64(first)), llvm::Align(1));
      rows.push_back(isShared ? builder_.CreateVectorSplat(to_.rowLength, row) : row);
    }
    return llvm::concatenateVectors(builder_, rows);
  }

  [[nodiscard]] bool isSwept(const PrivateArray& array) const {
    const VectorShape shape = to_.uniformity.of(array.first);
    return array.count <= longestSweptArray && !type_->isVectorTy() && shape.isKnown() && shape.stride == partBytes_;
  }

  /// Each element is one vector across the lanes, and those lanes take it whose index is its own.
  llvm::Value* sweep(const PrivateArray& array) {
    llvm::Type* row = to_.widen(type_);
    llvm::Type* offsets = to_.widen(builder_.getInt32Ty());
    llvm::Value* offset = llvm::Constant::getNullValue(offsets);
    for (llvm::Value* step = address_; step != array.first; step = llvm::cast<llvm::User>(step)->getOperand(0)) {
      llvm::Value* bytes = llvm::cast<llvm::User>(step)->getOperand(1);
      offset = builder_.CreateAdd(offset, builder_.CreateSExtOrTrunc(to_.wide(bytes), offsets));
    }
    offset = builder_.CreateFreeze(offset);
    llvm::Value* result = llvm::Constant::getNullValue(row);
    for (std::uint64_t i = 0; i < array.count; ++i) {
      const std::uint64_t at = i * partBytes_ * to_.width;
      llvm::Value* place = builder_.CreatePtrAdd(to_.first(array.first), builder_.getInt64(at));
      llvm::Value* isChosen = builder_.CreateICmpEQ(offset, llvm::ConstantInt::get(offsets, at));
      llvm::Value* held = builder_.CreateAlignedLoad(row, place, llvm::Align(1));
      if (value_ != nullptr) {
        builder_.CreateAlignedStore(to_.blend(to_.within(to_.mask, isChosen), value_, held), place, llvm::Align(1));
      } else {
        result = to_.blend(isChosen, held, result);
      }
    }
    return value_ != nullptr ? nullptr : result;
  }

  llvm::Value* inReverse() {
    const auto reversed = [&](llvm::Value* wide) { return wide ? builder_.CreateVectorReverse(wide) : nullptr; };
    llvm::Value* last = builder_.CreatePtrAdd(firstAddress(), builder_.getInt64(-partBytes_ * (to_.width - 1)));
    return reversed(move(last, to_.width, reversed(value_), reversed(to_.mask)));
  }

  /// With addresses that are constants apart, single accesses beat a gather.
  llvm::Value* inSteps(std::int64_t stride) {
    llvm::Value* result = llvm::PoisonValue::get(to_.widen(type_));
    llvm::Value* first = firstAddress();
    for (unsigned i = 0; i < to_.width; ++i) {
      llvm::Value* place = builder_.CreatePtrAdd(first, builder_.getInt64(stride * i));
      if (value_ != nullptr) {
        builder_.CreateAlignedStore(to_.extract(value_, type_, builder_.getInt32(i)), place, llvm::Align(1));
      } else {
        result = to_.insert(result, builder_.CreateAlignedLoad(type_, place, llvm::Align(1)), builder_.getInt32(i));
      }
    }
    return value_ != nullptr ? nullptr : result;
  }

  /// A butterfly's permutation is its own inverse, so the same flip serves loads and stores.
  llvm::Value* crosswise(const SplitAddress::Butterfly& butterfly) {
    const auto flipped = [&](llvm::Value* wide) { return wide ? to_.flip(wide, butterfly.flips) : nullptr; };
    return flipped(move(butterfly.start, to_.width, flipped(value_), flipped(to_.mask)));
  }

  llvm::Value* scattered(llvm::Value* addresses) {
    if (isTransposed()) return to_.transpose(loadEach(to_, type_, addresses, to_.mask));
    llvm::Value* result = llvm::PoisonValue::get(to_.widen(type_));
    for (unsigned i = 0; i < parts_; ++i) {
      llvm::Value* places = i == 0 ? addresses : builder_.CreatePtrAdd(addresses, builder_.getInt64(i * partBytes_));
      llvm::Value* part = value_ != nullptr && type_->isVectorTy() ? builder_.CreateExtractValue(value_, i) : value_;
      part = moveScattered(to_, to_.widen(type_->getScalarType()), places, part, to_.mask);
      if (part != nullptr) result = type_->isVectorTy() ? builder_.CreateInsertValue(result, part, i) : part;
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
  std::optional<SplitAddress> split_;
};

/// A store to a uniform address. The last active lane's value wins, as if the lanes had stored in order.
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
      store != nullptr && to.uniformity.of(store->getPointerOperand()).isUniform()) {
    return storeOnce(to, *store);
  }
  if (!llvm::is_contained({8, 16, 32, 64}, bits)) return to.laneByLane(loadOrStore);
  return WideAccess(to, loadOrStore).emit();
}

}  // namespace heddle::compiler
