#include "run/group_dispatcher.hpp"

#include <algorithm>
#include <cassert>
#include <utility>

namespace heddle::emulation {
namespace {

// Enough to even out uneven groups, and few enough that a worker walks long stretches of memory.
constexpr std::uint64_t spansPerWorker = 32;

// The token usually arrives sooner than a sleeping thread could be woken.
constexpr int spinsBeforeSleep = 20000;

// About what it costs to pass the token on. A group that works for less before it needs the token gains nothing from
// running beside another.
constexpr std::chrono::microseconds handOverTime{1};
constexpr std::uint64_t longestOrderedSpan = 4096;

}  // namespace

GroupDispatcher::GroupDispatcher(std::uint64_t groups, unsigned workers, bool ordered)
    : end_(groups),
      spanSize_(ordered && workers > 1 ? 1 : std::max<std::uint64_t>(1, groups / (workers * spansPerWorker))),
      slots_(ordered ? workers : 0) {}

std::optional<GroupSpan> GroupDispatcher::claim(unsigned worker) {
  std::unique_lock lock(mutex_, std::defer_lock);
  if (!slots_.empty()) lock.lock();
  const std::uint64_t size = slots_.size() > 1 ? slots_[worker].spanSize : spanSize_;
  const std::uint64_t begin = next_.fetch_add(size);
  const std::uint64_t end = std::min(begin + size, end_.load());
  if (slots_.size() > 1) {
    slots_[worker].claimed = slots_[worker].asked = Clock::now();
    slots_[worker].served = {};
    slots_[worker].isTimed = false;
  }
  if (!slots_.empty()) moveTo(worker, begin < end ? begin : nowhere);
  if (begin >= end) return std::nullopt;
  return GroupSpan{begin, end};
}

void GroupDispatcher::leave(unsigned worker) {
  if (slots_.empty()) return;
  const std::scoped_lock lock(mutex_);
  moveTo(worker, nowhere);
}

void GroupDispatcher::moveTo(unsigned worker, std::uint64_t ordinal) {
  slots_[worker].ordinal = ordinal;
  slots_[worker].hasToken.store(0, std::memory_order_relaxed);
  WorkerSlot& earliest = *std::ranges::min_element(slots_, {}, &WorkerSlot::ordinal);
  if (earliest.hasToken.load(std::memory_order_relaxed) != 0) return;
  earliest.hasToken.store(1);
  earliest.hasToken.notify_one();
}

void GroupDispatcher::await(unsigned worker) {
  assert(worker < slots_.size() && "the kernel was compiled as needing no token");
  WorkerSlot& slot = slots_[worker];
  if (!slot.isTimed) slot.asked = Clock::now();
  for (int spin = 0; spin < spinsBeforeSleep && slot.hasToken.load() == 0;) ++spin;
  slot.hasToken.wait(0);
  if (!slot.isTimed) slot.served = Clock::now();
}

void GroupDispatcher::adaptSpan(unsigned worker) {
  if (slots_.empty() || std::exchange(slots_[worker].isTimed, true)) return;
  WorkerSlot& slot = slots_[worker];
  const bool isSerial =
      slot.served != Clock::time_point() &&
      slot.asked - slot.claimed < std::max<Clock::duration>(handOverTime, (Clock::now() - slot.served) / 2);
  slot.spanSize =
      isSerial ? std::min(4 * slot.spanSize, longestOrderedSpan) : std::max<std::uint64_t>(slot.spanSize / 4, 1);
}

void GroupDispatcher::cancelAfter(std::uint64_t ordinal) {
  const std::scoped_lock lock(mutex_);
  end_ = std::min(end_.load(), ordinal + 1);
}

}  // namespace heddle::emulation
