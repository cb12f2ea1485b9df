#include "run/turns.hpp"

#include <algorithm>

namespace heddle::emulation {
namespace {

// Enough to even out uneven groups, and few enough that a worker walks long stretches of memory.
constexpr std::uint64_t sharesPerWorker = 32;

// A turn usually comes sooner than a sleeping thread could be woken.
constexpr int spinsBeforeSleep = 20000;

}  // namespace

Turns::Turns(std::uint64_t groups, unsigned workers, bool ordered)
    : end_(groups),
      shareSize_(ordered ? 1 : std::max<std::uint64_t>(1, groups / (workers * sharesPerWorker))),
      seats_(ordered ? workers : 0) {}

std::optional<Share> Turns::claim(unsigned worker) {
  std::unique_lock lock(mutex_, std::defer_lock);
  if (!seats_.empty()) lock.lock();
  const std::uint64_t begin = next_.fetch_add(shareSize_);
  const std::uint64_t end = std::min(begin + shareSize_, end_.load());
  if (!seats_.empty()) moveTo(worker, begin < end ? begin : nowhere);
  if (begin >= end) return std::nullopt;
  return Share{begin, end};
}

void Turns::leave(unsigned worker) {
  if (seats_.empty()) return;
  const std::scoped_lock lock(mutex_);
  moveTo(worker, nowhere);
}

void Turns::moveTo(unsigned worker, std::uint64_t place) {
  seats_[worker].place = place;
  seats_[worker].hasTurn.store(0, std::memory_order_relaxed);
  Seat& earliest = *std::ranges::min_element(seats_, {}, &Seat::place);
  if (earliest.hasTurn.load(std::memory_order_relaxed) != 0) return;
  earliest.hasTurn.store(1);
  earliest.hasTurn.notify_one();
}

void Turns::await(unsigned worker) {
  const std::atomic<int>& hasTurn = seats_[worker].hasTurn;
  for (int spin = 0; spin < spinsBeforeSleep; ++spin) {
    if (hasTurn.load() != 0) return;
  }
  hasTurn.wait(0);
}

void Turns::cancelAfter(std::uint64_t place) {
  const std::scoped_lock lock(mutex_);
  end_ = std::min(end_.load(), place + 1);
}

}  // namespace heddle::emulation
