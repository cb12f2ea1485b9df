#include "run/group_dispatcher.hpp"

#include <algorithm>
#include <cassert>

namespace heddle::emulation {
namespace {

// Enough to even out uneven groups, and few enough that a worker walks long stretches of memory.
constexpr std::uint64_t spansPerWorker = 32;

// The token usually arrives sooner than a sleeping thread could be woken.
constexpr int spinsBeforeSleep = 20000;

}  // namespace

GroupDispatcher::GroupDispatcher(std::uint64_t groups, unsigned workers, bool ordered, unsigned unit)
    : end_(groups),
      unit_(unit),
      longSpan_(unit * std::max<std::uint64_t>(1, groups / unit / (workers * spansPerWorker))),
      spanSize_(unit),
      slots_(ordered ? workers : 0) {}

void GroupDispatcher::shareAmong(unsigned workers) { spanSize_ = !slots_.empty() && workers > 1 ? unit_ : longSpan_; }

std::optional<GroupSpan> GroupDispatcher::claim(unsigned worker) {
  std::unique_lock lock(mutex_, std::defer_lock);
  if (!slots_.empty()) lock.lock();
  const std::uint64_t begin = next_.fetch_add(spanSize_);
  const std::uint64_t end = std::min(begin + spanSize_, end_.load());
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
  const std::atomic<int>& hasToken = slots_[worker].hasToken;
  for (int spin = 0; spin < spinsBeforeSleep; ++spin) {
    if (hasToken.load() != 0) return;
  }
  hasToken.wait(0);
}

void GroupDispatcher::cancelAfter(std::uint64_t ordinal) {
  const std::scoped_lock lock(mutex_);
  end_ = std::min(end_.load(), ordinal + 1);
}

}  // namespace heddle::emulation
