#include "check/checker_choice.hpp"

#include <algorithm>

#include "heddle/error.hpp"

namespace heddle::emulation {

std::string reasonToSkipFastChecker(const EmulatorOptions& options, const Range& range, const Launch& launch) {
  // Below this, compiling a second variant of the kernel takes longer than the full checker does.
  constexpr std::uint64_t fewestItems = 256;
  const CheckOptions& checks = launch.checks.value();
  if (checks.checker == Checker::Full) return "the full checker was asked for";
  if (checks.nonFinite) return "only the full checker finds values that are not finite";
  if (launch.tracedAddress != 0) return "only the full checker traces who wrote an address";
  if (range.isUneven()) return "its groups are uneven";
  if (!allowsVectors(options))
    return "the fast checker needs the vector engine, which the engine, the schedule or debugging rules out";
  const bool isSmall = range.global[0] * range.global[1] * range.global[2] < fewestItems;
  if (isSmall && checks.checker == Checker::Auto && options.engine != Engine::Vector)
    return "the launch has fewer than " + std::to_string(fewestItems) +
           " work-items, too few to pay for the fast checker";
  return "";
}

bool BackOff::skipsNext() {
  if (toSkip_ == 0) return false;
  --toSkip_;
  return true;
}

void BackOff::note(bool bailedOut) {
  constexpr unsigned longestPause = 255;
  toSkip_ = bailedOut ? nextPause_ : 0;
  nextPause_ = bailedOut ? std::min(2 * nextPause_ + 1, longestPause) : 0;
}

void requireAgreement(const std::string& kernel, const std::vector<Finding>& ofFastChecker,
                      const std::vector<Finding>& ofFullChecker) {
  const auto reportOf = [](const std::vector<Finding>& findings) {
    std::string report;
    for (const Finding& finding : findings) report += finding.kind != FindingKind::Timeout ? toString(finding) : "";
    return report;
  };
  const std::string fast = reportOf(ofFastChecker);
  const std::string full = reportOf(ofFullChecker);
  // A timeout is no disagreement, since the full checker is the slower.
  if (fast == full || (!fast.empty() && hasTimedOut(ofFullChecker))) return;
  throw CheckerDisagreement(
      "the checkers disagree, which is a defect of Heddle's: use --checker full for this launch of '" + kernel +
      "'. The full one reports:\n" + full + (fast.empty() ? "" : "and the fast one:\n" + fast));
}

bool hasTimedOut(const std::vector<Finding>& findings) {
  return std::ranges::any_of(findings, [](const Finding& one) { return one.kind == FindingKind::Timeout; });
}

}  // namespace heddle::emulation
