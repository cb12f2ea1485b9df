#include "session/journal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <csignal>
#include <heddle/error.hpp>
#include <utility>
#include "os/ending.hpp"
#include "os/process.hpp"

namespace heddle::dropin {
namespace {

void print(const Finding& finding) { std::fputs(toString(finding, standardErrorTakesColor()).c_str(), stderr); }

}  // namespace

void Journal::add(const Finding& finding) {
  const std::scoped_lock lock(mutex_);
  if (!folder_.empty() && settings_.checks && finding.severity == Severity::Error) {
    const std::string test = runners_.fail(finding);
    if (!test.empty() && tally_.failedTests.insert(test).second) flush();
  }
  if (!tally_.add(finding)) return;
  if (folder_.empty()) print(finding);
  if (folder_.empty() && settings_.checks && finding.severity == Severity::Error) os::failAtExit();
  flush();
  breakAt(finding);
}

void Journal::addIfWanted(Finding finding) {
  if (!settings_.checks.value_or(CheckOptions{}).reports(finding)) return;
  if (settings_.checks && settings_.checks->warningsAsErrors) finding.severity = Severity::Error;
  add(finding);
}

void Journal::noteKernel(const std::string& kernel) {
  const std::scoped_lock lock(mutex_);
  if (tally_.kernels.insert(kernel).second && tally_.checked == 0) flush();
}

void Journal::beginLaunch(const std::string& kernel) {
  const std::scoped_lock lock(mutex_);
  // A run's progress is read from the tally.
  if (tally_.launches > 0 && std::chrono::steady_clock::now() - flushed_ < std::chrono::seconds(1)) return;
  tally_.running = kernel;
  flush();
}

void Journal::addSoFar(const std::string& kernel, const Finding& finding) {
  const std::scoped_lock lock(mutex_);
  // Writing the tally costs more than a small launch does, so repeats of a known defect are left out.
  const auto isKnown = [&](const Finding& known) { return isSameDefect(known, finding); };
  if (std::ranges::any_of(tally_.findings, isKnown)) return;
  tally_.running = kernel;
  tally_.findingsSoFar.push_back(finding);
  if (settings_.checks->warningsAsErrors) tally_.findingsSoFar.back().severity = Severity::Error;
  flush();
}

void Journal::countRoutine() {
  const std::scoped_lock lock(mutex_);
  tally_.checked += settings_.checks ? 1 : 0;
  if (std::has_single_bit(++tally_.launches)) flush();
}

void Journal::endLaunch(const std::string& kernel, const Outcome& outcome, bool isCaptured) {
  const std::scoped_lock lock(mutex_);
  tally_.checked += outcome.checker.empty() ? 0 : 1;
  tally_.checkedFast += outcome.checker == "fast" ? 1 : 0;
  if (tally_.fullCheckerReason.empty() && !outcome.checkerReason.empty())
    tally_.fullCheckerReason = fmt::format("{}, in kernel '{}'", outcome.checkerReason, kernel);
  if (outcome.analysis != nullptr) addAnalysis(tally_.analyses, *outcome.analysis);
  ++tally_.launchesByKernel[kernel];
  tally_.captured += isCaptured ? 1 : 0;
  tally_.cutShort += outcome.isCutShort ? 1 : 0;
  tally_.findingsSoFar.clear();
  const bool wasNamed = !std::exchange(tally_.running, {}).empty();
  const bool isFirstChecked = !outcome.checker.empty() && tally_.checked == 1;
  if (std::has_single_bit(++tally_.launches) || isCaptured || wasNamed || isFirstChecked || outcome.isCutShort ||
      outcome.analysis != nullptr)
    flush();
}

void Journal::fail(const std::string& cause) {
  const std::scoped_lock lock(mutex_);
  if (!tally_.failure.empty()) return;
  tally_.failure = cause;
  if (folder_.empty()) std::fprintf(stderr, "heddle: error: %s\n", cause.c_str());
  if (settings_.checks && (folder_.empty() || !os::environmentVariable(ctestVariable).empty())) os::failAtExit();
  flush();
}

void Journal::failForLackOfMemory(const char* call) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(reserve_, nullptr) != nullptr)
    fail(fmt::format("the emulator ran out of memory in {}; `ulimit -a` shows the caps on this process", call));
}

void Journal::flush() {
  const std::scoped_lock lock(mutex_);
  flushed_ = std::chrono::steady_clock::now();
  if (folder_.empty()) return;
  try {
    writeTally(folder_, fmt::format("{:010}-{}", getpid(), fmt::ptr(this)), tally_);
  } catch (const Error& problem) {
    // `heddle exec` has ended before this process, or the disk is full.
    std::fprintf(stderr, "heddle: %s\n", problem.what());
    std::ranges::for_each(tally_.findings, print);
    folder_.clear();
  }
}

bool Journal::hasError() {
  const std::scoped_lock lock(mutex_);
  return heddle::hasError(tally_.findings);
}

void Journal::breakAt(const Finding& finding) {
  const std::scoped_lock lock(mutex_);
  if (!settings_.breaks || finding.severity != Severity::Error || std::exchange(hasStopped_, true)) return;
  print(finding);
  std::raise(SIGTRAP);
}

}  // namespace heddle::dropin
