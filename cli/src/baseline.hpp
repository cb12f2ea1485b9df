#pragma once

#include "commands.hpp"
#include "report.hpp"

namespace heddle::cli {

/// What tells one launch from another: its kernel, its range, its buffers' sizes and its values. The source, its macros
/// and the emulator's settings are no part of it, since those are what a baseline is kept to judge.
Json identityOf(Workload& workload);

/// The results of a run that --json saved.
class Baseline {
 public:
  /// Throws `Error` if the file holds none. With no path it is empty.
  Baseline(std::string path, std::optional<double> maxSlowdown);

  /// The row needs only what ran, and no times. This throws no `Error`, which a sweep would take for a refusal.
  void requireSameLaunch(const Json& row) const;

  /// Whether a timed row is slower than --max-slowdown allows, beyond the noise of both.
  [[nodiscard]] bool regresses(const Json& row) const;

  /// Whether --max-slowdown demands a time of what this record is of, since the baseline has one.
  [[nodiscard]] bool demands(const Json& record) const;

  /// Adds the baseline's time to each row. Returns whether any is slower than --max-slowdown allows.
  bool judge(Json& results) const;

 private:
  [[nodiscard]] const Json* find(const Json& row) const;

  std::string path_;
  std::optional<double> maxSlowdown_;
  Json rows_ = Json::array();
};

}  // namespace heddle::cli
