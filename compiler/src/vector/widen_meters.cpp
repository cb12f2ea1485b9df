// Widens the meters of an analysed launch. The vector is one sub-group, so its active lanes are one request.

#include "analysis_abi.hpp"
#include "common/abi_access.hpp"
#include "common/ir_tools.hpp"
#include "vector/passes.hpp"
#include "vector/widening.hpp"

namespace heddle::compiler {
namespace {

class WideMeter {
 public:
  WideMeter(Widening& to, llvm::CallInst& call)
      : to_(to),
        builder_(to.builder),
        abi_(builder_, to.function.getArg(ItemHost)),
        number_(call.getArgOperand(MeterNumber)),
        value_(call.getArgOperand(MeterValue)),
        meter_(builder_.CreatePtrAdd(abi_.loadPointer(abi_.group(), offsetof(abi::Group, meters)),
                                     builder_.getInt64(constantArgument(call, MeterNumber) * sizeof(abi::Meter)))),
        mask_(wordOf(to.mask)) {}

  void countBlock() {
    add(offsetof(abi::Meter, requests), builder_.CreateZExt(builder_.CreateIsNotNull(mask_), mask_->getType()));
    add(offsetof(abi::Meter, lanes), builder_.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, mask_));
    if (to_.uniformity.of(value_).isUniform()) return;
    llvm::Value* ways = wordOf(to_.within(to_.mask, builder_.CreateIsNotNull(to_.wide(value_))));
    when(builder_.CreateAnd(builder_.CreateIsNotNull(ways), builder_.CreateICmpNE(ways, mask_)),
         [&] { call(offsetof(abi::Services, meterDivergence), {number_, mask_, ways}); });
  }

  void countAccess() {
    const VectorShape shape = to_.uniformity.of(value_);
    when(builder_.CreateIsNotNull(mask_), [&] {
      if (shape.isVarying) return countLanes();
      call(offsetof(abi::Services, meterStride), {number_, mask_, firstActive(), builder_.getInt64(shape.stride)});
    });
  }

  /// Bank conflicts do not change if all addresses move by whole words, so most requests repeat the last.
  void countLocalAccess() {
    when(builder_.CreateIsNotNull(mask_), [&] {
      llvm::Type* word = builder_.getInt32Ty();
      llvm::Value* first = builder_.CreateTrunc(firstActive(), word);
      const VectorShape shape = to_.uniformity.of(value_);
      llvm::Value* offsets =
          shape.isVarying || to_.mask != nullptr
              ? builder_.CreateSub(builder_.CreateTrunc(to_.wide(value_), to_.widen(word)), to_.splat(first))
              : to_.steps(word, shape.stride);
      offsets = builder_.CreateAdd(offsets, to_.splat(builder_.CreateAnd(first, 3)));
      offsets = builder_.CreateFreeze(to_.blend(to_.mask, offsets, llvm::Constant::getNullValue(offsets->getType())));
      llvm::Value* last =
          builder_.CreateAlignedLoad(offsets->getType(), member(offsetof(abi::Meter, lastOffsets)), llvm::Align(64));
      llvm::Value* lastMask = builder_.CreateLoad(mask_->getType(), member(offsetof(abi::Meter, lastMask)));
      llvm::Value* differs =
          builder_.CreateOr(to_.any(builder_.CreateICmpNE(offsets, last)), builder_.CreateICmpNE(mask_, lastMask));
      when(differs, [&] {
        llvm::Value* copy = frameFor(offsets);
        call(offsetof(abi::Services, meterLocalPattern), {number_, mask_, copy});
      });
      add(offsetof(abi::Meter, repeats), builder_.getInt64(1));
    });
  }

 private:
  llvm::Value* wordOf(llvm::Value* mask) { return builder_.CreateZExt(to_.bitsOf(mask), builder_.getInt64Ty()); }
  llvm::Value* member(std::size_t offset) { return builder_.CreatePtrAdd(meter_, builder_.getInt64(offset)); }

  void add(std::size_t offset, llvm::Value* amount) {
    builder_.CreateStore(builder_.CreateAdd(builder_.CreateLoad(amount->getType(), member(offset)), amount),
                         member(offset));
  }

  void call(std::size_t service, llvm::ArrayRef<llvm::Value*> arguments) {
    abi_.callService(service, builder_.getVoidTy(), arguments);
  }

  void when(llvm::Value* condition, llvm::function_ref<void()> body) {
    if (condition == builder_.getTrue()) return body();
    to_.choose(condition, [&]() -> llvm::Value* { return body(), nullptr; }, [] { return nullptr; });
  }

  llvm::Value* firstActive() {
    if (to_.mask == nullptr) return to_.inLane(value_, builder_.getInt32(0));
    llvm::Value* lane = builder_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, mask_, builder_.getTrue());
    return to_.inLane(value_, builder_.CreateTrunc(lane, builder_.getInt32Ty()));
  }

  /// Stores the lanes' values in a variable that all meters of the function share.
  llvm::Value* frameFor(llvm::Value* wide) {
    llvm::Value*& frame = to_.meterFrame;
    if (frame == nullptr) frame = addVariable(to_.function, to_.widen(builder_.getInt64Ty()));
    builder_.CreateStore(builder_.CreateFreeze(wide), frame);
    return frame;
  }

  void countLanes() { call(offsetof(abi::Services, meterLanes), {number_, mask_, frameFor(to_.wide(value_))}); }

  Widening& to_;
  llvm::IRBuilder<>& builder_;
  AbiAccess abi_;
  llvm::Value* number_;
  llvm::Value* value_;
  llvm::Value* meter_;
  llvm::Value* mask_;
};

}  // namespace

void widenMeter(Widening& to, llvm::CallInst& call) {
  WideMeter meter(to, call);
  switch (static_cast<abi::MeterKind>(constantArgument(call, MeterKindArgument))) {
    case abi::MeterKind::Block: return meter.countBlock();
    case abi::MeterKind::Local: return meter.countLocalAccess();
    case abi::MeterKind::Global:
    case abi::MeterKind::Generic: return meter.countAccess();
  }
}

void meterLoneLanes(const Regions& regions) {
  llvm::SmallVector<llvm::Function*> scalar;
  llvm::SmallVector<llvm::Function*> all;
  for (const auto& [code, region] : regions.byCode) {
    (region.width == 1 ? scalar : all).push_back(region.function);
    if (region.tail != nullptr) scalar.push_back(region.tail);
  }
  llvm::DenseSet<std::uint64_t> meters;
  for (llvm::Function* function : scalar) {
    for (const llvm::CallInst* call : callsIn(*function, Intrinsic::Meter))
      meters.insert(constantArgument(*call, MeterNumber));
  }
  all.append(scalar);
  for (llvm::Function* function : all) {
    for (llvm::CallInst* call : callsIn(*function, Intrinsic::Meter)) {
      if (meters.contains(constantArgument(*call, MeterNumber))) meterLaneByLane(*call, function->getArg(ItemHost));
    }
  }
}

}  // namespace heddle::compiler
