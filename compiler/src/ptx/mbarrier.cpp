// `mbarrier`: a word in shared memory that counts a phase's arrivals, and the bytes that it still waits for.

#include "ptx/mbarrier.hpp"

#include "async_abi.hpp"
#include "common/intrinsics.hpp"

namespace heddle::compiler::ptx {
namespace {

namespace fields = abi::mbarrier;

constexpr Ordering relaxedInGroup{llvm::AtomicOrdering::Monotonic, __HEDDLE_SCOPE_GROUP};

void initializeBarrier(Emitter& e) { MemoryBarrier::at(e, 0).initialize(e.read(1, b32)); }
void invalidateBarrier(Emitter& e) { MemoryBarrier::at(e, 0).load(); }

void arriveAtBarrier(Emitter& e) {
  MemoryBarrier barrier = MemoryBarrier::at(e, 1);
  e.take("noComplete");
  const bool expectsBytes = e.take("expect_tx");
  Value* zero = e.builder.getInt32(0);
  Value* arrivals = !expectsBytes && e.operandCount() > 2 ? e.read(2, b32) : e.builder.getInt32(1);
  e.write(0, barrier.update(arrivals, e.name().ends_with("drop") ? arrivals : zero,
                            expectsBytes ? e.read(2, b32) : zero, __HEDDLE_ARRIVE));
}

void countBytes(Emitter& e) {
  MemoryBarrier barrier = MemoryBarrier::at(e, 0);
  Value* zero = e.builder.getInt32(0);
  Value* bytes = e.read(1, b32);
  barrier.update(zero, zero, e.name().ends_with("expect_tx") ? bytes : e.builder.CreateNeg(bytes), std::nullopt);
}

void testBarrier(Emitter& e) {
  MemoryBarrier barrier = MemoryBarrier::at(e, 1);
  if (e.name().ends_with("try_wait") && e.operandCount() == 4) e.operand(3);  // How long a GPU may sleep.
  e.write(0, barrier.hasCompleted(e.take("parity") ? e.builder.CreateIsNotNull(e.builder.CreateAnd(e.read(2, b32), 1))
                                                   : e.builder.CreateIsNeg(e.read(2, b64))));
}

void pendingCount(Emitter& e) { e.write(0, MemoryBarrier::pendingOf(e, e.read(1, e.takeType()))); }

/// Without `.noinc` the barrier first expects one more arrival, so the counts stay.
void arriveAfterCopies(Emitter& e) {
  Value* zero = e.builder.getInt32(0);
  MemoryBarrier::at(e, 0).update(e.builder.getInt32(e.take("noinc") ? 1 : 0), zero, zero, __HEDDLE_ATTACH_COPIES);
}

}  // namespace

/// The cast tells the engines that no other worker can reach the word, so its accesses need no ordering token.
MemoryBarrier::MemoryBarrier(Emitter& e, Value* pointer, bool isRelaxed)
    : e_(e),
      builder_(e.builder),
      isRelaxed_(isRelaxed),
      pointer_(builder_.CreateAddrSpaceCast(pointer, builder_.getPtrTy(AddressSpace::Local))) {}

MemoryBarrier MemoryBarrier::at(Emitter& e, unsigned addressIndex) {
  e.takeType();
  const bool isRelaxed = takeOrdering(e).order == llvm::AtomicOrdering::Monotonic;
  return {e, e.address(addressIndex, e.takeSpace()), isRelaxed};
}

Value* MemoryBarrier::pendingOf(Emitter& e, Value* word) {
  return e.builder.CreateAnd(e.field(word, fields::pendingShift, 32), fields::countMask);
}

void MemoryBarrier::initialize(Value* count) {
  builder_.CreateStore(pack(count, count, builder_.getInt32(0), builder_.getFalse()), pointer_);
}

Value* MemoryBarrier::load() { return loadAtomically(e_, pointer_, 64, relaxedInGroup); }

Value* MemoryBarrier::update(Value* arrivals, Value* dropped, Value* bytes, std::optional<unsigned> step) {
  Value* old = load();
  Value* phase = builder_.CreateIsNeg(old);
  Value* expected = builder_.CreateSub(builder_.CreateAnd(e_.field(old, 0, 32), fields::countMask), dropped);
  Value* pending = builder_.CreateSub(pendingOf(e_, old), arrivals);
  Value* awaited =
      builder_.CreateAnd(builder_.CreateAdd(e_.field(old, fields::bytesShift, 32), bytes), fields::bytesMask);
  Value* isComplete = builder_.CreateIsNull(builder_.CreateOr(pending, awaited));
  pending = builder_.CreateSelect(isComplete, expected, pending);
  storeAtomically(e_, pointer_, pack(expected, pending, awaited, builder_.CreateXor(phase, isComplete)),
                  relaxedInGroup);
  // The hint comes last, so that the arrival itself happens before a departure.
  if (step) hint(e_, isRelaxed_ && *step == __HEDDLE_ARRIVE ? +__HEDDLE_ARRIVE_RELAXED : *step, keyOf(phase));
  return old;
}

void MemoryBarrier::completeOperation(Value* bytes) {
  Value* zero = builder_.getInt32(0);
  update(zero, zero, builder_.CreateNeg(bytes), __HEDDLE_COMPLETE_ON);
  hint(e_, __HEDDLE_END_ASYNC, builder_.getInt64(0));
}

Value* MemoryBarrier::hasCompleted(Value* parity) {
  Value* isOver = builder_.CreateICmpNE(builder_.CreateIsNeg(load()), parity);
  // A relaxed test acquires only with a fence after it. The checks take that fence for granted.
  e_.when(isOver, [&] { hint(e_, __HEDDLE_DEPART, keyOf(parity)); });
  e_.when(builder_.CreateNot(isOver), [&] { hint(e_, __HEDDLE_POLL, keyOf(parity)); });
  return isOver;
}

Value* MemoryBarrier::pack(Value* expected, Value* pending, Value* bytes, Value* phase) {
  Value* word = builder_.getInt64(0);
  for (const auto& [value, mask, shift] : {std::tuple{expected, fields::countMask, 0U},
                                           {bytes, fields::bytesMask, fields::bytesShift},
                                           {pending, fields::countMask, fields::pendingShift},
                                           {phase, 1U, 63U}}) {
    word = builder_.CreateOr(
        builder_.CreateShl(builder_.CreateAnd(builder_.CreateZExt(value, word->getType()), mask), shift), word);
  }
  return word;
}

/// Each parity has a key of its own, so that a waiter is not ordered after those who arrive for the next phase.
Value* MemoryBarrier::keyOf(Value* parity) {
  Value* address = builder_.CreatePtrToInt(pointer_, builder_.getInt64Ty());
  return builder_.CreateOr(address, builder_.CreateZExt(parity, address->getType()));
}

llvm::ArrayRef<Row> mbarrierRows() {
  static constexpr auto rows = std::to_array<Row>({
      {"cp.async.mbarrier.arrive", "b64", arriveAfterCopies},
      {"mbarrier.init", "b64", initializeBarrier},
      {"mbarrier.inval", "b64", invalidateBarrier},
      {"mbarrier.arrive", "b64", arriveAtBarrier},
      {"mbarrier.arrive_drop", "b64", arriveAtBarrier},
      {"mbarrier.expect_tx", "b64", countBytes},
      {"mbarrier.complete_tx", "b64", countBytes},
      {"mbarrier.test_wait", "b64", testBarrier},
      {"mbarrier.try_wait", "b64", testBarrier},
      {"mbarrier.pending_count", "b64", pendingCount},
  });
  return rows;
}

}  // namespace heddle::compiler::ptx
