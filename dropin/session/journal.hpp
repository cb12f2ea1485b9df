#pragma once

#include <array>
#include <chrono>
#include <memory>
#include <mutex>

#include "exchange/settings.hpp"
#include "session/test_runners.hpp"

namespace heddle::dropin {

/// What one process has found. Under `heddle exec` it goes to that command's folder, early enough to outlive a crash.
/// Otherwise each new finding is printed at once.
class Journal {
 public:
  Journal(const Settings& settings, std::filesystem::path folder) : settings_(settings), folder_(std::move(folder)) {}

  /// For what the emulator found, which has passed the checks' options already.
  void add(const Finding& finding);

  /// For what a drop-in found itself, which the checks' options have yet to filter.
  void addIfWanted(Finding finding);

  /// A launch goes through these in order. It is given its findings again, by `add`, once it has ended.
  void noteKernel(const std::string& kernel);
  void beginLaunch(const std::string& kernel);
  void addSoFar(const std::string& kernel, const Finding& finding);
  void endLaunch(const std::string& kernel, const Outcome& outcome, bool isCaptured);

  /// A routine of a vendor's library counts as one launch.
  void countRoutine();
  void fail(const std::string& cause);

  /// The call's work was not done, and a program that ignores its status would seem to have passed.
  void failForLackOfMemory(const char* call);
  void flush();
  [[nodiscard]] bool hasError();

  /// With --break, stops in the debugger, if this is the first error.
  void breakAt(const Finding& finding);

 private:
  const Settings& settings_;
  std::filesystem::path folder_;
  std::recursive_mutex mutex_;
  Tally tally_;
  TestRunners runners_;
  std::chrono::steady_clock::time_point flushed_;
  bool hasStopped_ = false;

  // Freed when memory runs out, so that the failure can still be written down.
  using Reserve = std::array<std::byte, 1 << 20>;
  std::unique_ptr<Reserve> reserve_ = std::make_unique_for_overwrite<Reserve>();
};

}  // namespace heddle::dropin
