#pragma once

// When a checked launch goes to the fast checker first, and what the two checkers must agree on.

#include <string>
#include <vector>

#include "heddle/emulator.hpp"

namespace heddle::emulation {

inline bool allowsVectors(const EmulatorOptions& options) {
  return options.engine != Engine::Fibers && !options.debug && options.schedule == Schedule::InOrder;
}

/// For `Outcome::checkerReason`. Empty if the settings and the launch's size allow the fast checker.
std::string reasonToSkipFastChecker(const EmulatorOptions& options, const Range& range, const Launch& launch);

/// Exponential back-off for a kernel that the fast checker keeps bailing out of. One bail-out skips no launch, and each
/// further one in a row about doubles the number that are skipped.
class BackOff {
 public:
  /// Whether the next launch is to skip the fast checker. Each call stands for one launch.
  bool skipsNext();
  void note(bool bailedOut);

 private:
  unsigned toSkip_ = 0;
  unsigned nextPause_ = 0;
};

/// For a launch that both checkers have judged. Throws `CheckerDisagreement` if their findings differ.
void requireAgreement(const std::string& kernel, const std::vector<Finding>& ofFastChecker,
                      const std::vector<Finding>& ofFullChecker);

bool hasTimedOut(const std::vector<Finding>& findings);

}  // namespace heddle::emulation
