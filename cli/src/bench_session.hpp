#pragma once

#include "baseline.hpp"
#include "series.hpp"
#include "verification.hpp"

namespace heddle::cli {

/// Verifies and times launches, and sums them up. Each attempt gives a record, which is JSON so that a file can keep
/// it: its `device` and `configuration`, whether it `failed`, and any `result`, `comparison`, `refusal` and `findings`.
class BenchSession {
 public:
  BenchSession(const LaunchOptions& options, const BenchOptions& bench)
      : options_(options), bench_(bench), baseline_(bench.baseline, bench.maxSlowdown) {}

  /// A kernel that differs from the emulator is not timed. Throws `Error` if the device refuses the launch.
  Json attempt(const Configuration& configuration, const Device& device, const Json& further = Json::object());

  /// One launch of a series, on each device. What a device refuses is noted.
  void add(dropin::SentLaunch launch, const std::vector<Device>& devices);

  /// Runs the checks on a configuration that has been timed. Returns whether it is clean.
  bool passesChecks(const Configuration& configuration, Json& record, bool insists);

  [[nodiscard]] Verifier& verifier() { return verifier_; }

  /// Prints and saves the results, adds them to `answer`, and returns the exit status.
  int conclude(Json& answer, const std::string& title);

  /// Writes the findings of all attempts, if the options ask for that.
  void saveSarif();

  Json records = Json::array();

  /// What `heddle run` would say of the first launch that failed, or else of the last.
  Json lastReport{{"findings", Json::array()}};

 private:
  std::optional<Observation> runOnce(const Configuration& configuration, Workload& workload, Json& record);
  void keepForSarif(const std::vector<Finding>& findings);
  void addPeakShare(const Device& device, Json& row);

  const LaunchOptions& options_;
  const BenchOptions& bench_;
  Baseline baseline_;
  Verifier verifier_;
  std::vector<Finding> findings_;
  bool hasFailedReport_ = false;
  std::map<std::string, double> peaks_;
};

}  // namespace heddle::cli
