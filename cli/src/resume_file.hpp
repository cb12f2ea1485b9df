#pragma once

#include <deque>

#include "commands.hpp"

namespace heddle::cli {

/// A sweep's records, with all that they depend on. With no --resume they are only kept in memory.
class ResumeFile {
 public:
  ResumeFile(const LaunchOptions& options, const BenchOptions& bench) : options_(options), bench_(bench) {}

  /// Gives each saved record to `take`. Throws `Error` if the file is damaged, or is of another kernel or launch.
  void open(const std::function<void(Json&)>& take);

  /// The reference stays valid.
  Json& add(Json record) { return records_.emplace_back(std::move(record)); }

  /// The records depend on this configuration's source, headers and data files too.
  void noteFilesOf(const LaunchOptions& options, const DeviceInfo& device);

  void save() const;

 private:
  const LaunchOptions& options_;
  const BenchOptions& bench_;
  Json subject_;  // As at the start: a source that is edited later is not that of the earlier records.
  std::map<std::string, std::string> digests_;  // By path.
  std::deque<Json> records_;                    // Also those of configurations that this run leaves out.
};

}  // namespace heddle::cli
