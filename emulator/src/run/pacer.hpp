#pragma once

#include <chrono>
#include <cstdint>

namespace heddle::emulation {

/// Decides by trial whether a launch runs faster on one worker than on all. It does if its groups mostly pass the
/// ordering token or contended cache lines around. The launch runs in stints: one on all workers, a short one on one, a
/// long one in the faster way, and so on again, since later groups may differ. The timing changes no result.
class Pacer {
 public:
  using Clock = std::chrono::steady_clock;

  struct Stint {
    bool isSerial;
    Clock::duration length;  ///< After it, no worker claims more groups.
  };

  explicit Pacer(std::uint64_t groups) : left_(groups) {}

  [[nodiscard]] Stint stint() const { return stint_; }

  /// Takes what the present stint achieved, and chooses the next.
  void advance(std::uint64_t groups, Clock::duration time);

 private:
  enum class Phase : std::uint8_t { TryingAll, TryingOne, Settled };

  static constexpr std::chrono::microseconds shortestTrial{250};

  std::uint64_t left_;
  Phase phase_ = Phase::TryingAll;
  Stint stint_{false, shortestTrial};
  Clock::duration elapsed_{};
  double parallelRate_ = 0;
};

}  // namespace heddle::emulation
