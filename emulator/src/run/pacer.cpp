#include "run/pacer.hpp"

#include <algorithm>

namespace heddle::emulation {

void Pacer::advance(std::uint64_t groups, Clock::duration time) {
  // A wrong choice costs a multiple of the time so far, and the trials a fraction of it.
  constexpr int growth = 8;
  const double rate = static_cast<double>(groups) / static_cast<double>(std::max<Clock::rep>(time.count(), 1));
  left_ -= std::min(left_, groups);
  elapsed_ += time;
  switch (phase_) {
    case Phase::TryingAll:
      parallelRate_ = rate;
      if (left_ < 2 * groups) return;
      phase_ = Phase::TryingOne;
      stint_ = {true, stint_.length / 4};
      return;
    case Phase::TryingOne:
      phase_ = Phase::Settled;
      stint_ = {rate > parallelRate_, growth * elapsed_};
      return;
    case Phase::Settled:
      phase_ = Phase::TryingAll;
      stint_ = {false, std::max<Clock::duration>(shortestTrial, elapsed_ / (growth * growth))};
      return;
  }
}

}  // namespace heddle::emulation
