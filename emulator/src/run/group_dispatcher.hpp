#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

namespace heddle::emulation {

/// Ordinals in the schedule, from `begin` up to `end`.
struct GroupSpan {
  std::uint64_t begin;
  std::uint64_t end;
};

/// Hands out a launch's groups in the schedule's order. They run in parallel until one does something whose order can
/// be seen, such as a global atomic or a `printf`. That group first waits for the ordering token, so the results do not
/// depend on the number of threads.
///
/// Invariant, in an `ordered` launch: of the workers that have a group, only the one with the lowest ordinal holds the
/// token, so every earlier group has finished or parked. Groups are claimed one at a time, in rising order and under
/// the mutex, so no lower ordinal can appear later: the holder keeps the token until it claims again or leaves. The
/// earliest group never waits for the token, so the token cannot cause a deadlock.
class GroupDispatcher {
 public:
  /// A span has a multiple of `unit` groups.
  GroupDispatcher(std::uint64_t groups, unsigned workers, bool ordered, unsigned unit = 1);

  /// Says how many workers will claim from now on. None may have a claim.
  void shareAmong(unsigned workers);

  [[nodiscard]] std::uint64_t claimed() const { return std::min(next_.load(), end_.load()); }
  [[nodiscard]] bool isDrained() const { return next_.load() >= end_.load(); }

  /// Ends the worker's last claim, which passes the token on, and takes the next groups. Empty if none is left.
  std::optional<GroupSpan> claim(unsigned worker);

  /// Ends the worker's last claim, and takes no more.
  void leave(unsigned worker);

  /// Blocks until the worker holds the ordering token.
  void await(unsigned worker);

  /// No group with a higher ordinal is to start.
  void cancelAfter(std::uint64_t ordinal);

  [[nodiscard]] bool isCancelled(std::uint64_t ordinal) const { return ordinal >= end_.load(); }

 private:
  static constexpr std::uint64_t nowhere = ~0ULL;

  struct alignas(64) WorkerSlot {
    std::uint64_t ordinal = nowhere;
    std::atomic<int> hasToken{0};
  };

  void moveTo(unsigned worker, std::uint64_t ordinal);

  std::atomic<std::uint64_t> next_{0};
  std::atomic<std::uint64_t> end_;
  std::uint64_t unit_;
  std::uint64_t longSpan_;
  std::uint64_t spanSize_;
  std::mutex mutex_;
  std::vector<WorkerSlot> slots_;  // Empty unless the launch is ordered.
};

}  // namespace heddle::emulation
