#pragma once

#include <unistd.h>

#include <future>

#include "bench_session.hpp"
#include "os/ending.hpp"
#include "series_diff.hpp"

namespace heddle::cli {

/// What `exec --diff` and `exec --bench` do with a program's launches, on a thread of their own.
class DeviceRuns {
 public:
  /// Finds the devices, so it must come before the environment hides their drivers. The options must outlive it.
  DeviceRuns(const ExecOptions& options, const std::filesystem::path& folder);
  DeviceRuns(const DeviceRuns&) = delete;
  DeviceRuns& operator=(const DeviceRuns&) = delete;
  ~DeviceRuns() { receiver_.stop(); }

  void start();

  /// After an interruption. A kernel that hangs on a device can be stopped only by ending the process.
  void exitIfBusy(int status);

  /// Once the program has ended: reports, adds to `answer` and to the findings for SARIF, and returns the exit status.
  int conclude(const dropin::Tally& tally, Json& answer, std::vector<Finding>& findings);

  [[nodiscard]] bool gotAny() const { return gotAny_; }

 private:
  void take(dropin::SentLaunch launch);

  const ExecOptions& options_;
  std::optional<SeriesDiff> diff_;
  std::vector<Device> timed_;
  std::optional<BenchSession> bench_;
  std::set<std::string> timedKernels_;
  bool gotAny_ = false;
  std::exception_ptr failure_;
  dropin::LaunchReceiver receiver_;
  os::LastWords lastWords_{STDERR_FILENO};
  std::future<void> served_;
};

}  // namespace heddle::cli
