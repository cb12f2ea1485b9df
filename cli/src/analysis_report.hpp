#pragma once

#include <heddle/analysis.hpp>

#include "commands.hpp"
#include "report.hpp"

namespace heddle::cli {

/// What `analyze` and `exec --analyze` tell, and the limits that they hold the counts to.
class AnalysisReport {
 public:
  /// Reads the baseline and the limits now, so that a mistake costs no run.
  AnalysisReport(AnalyzeOptions options, const LaunchOptions& launch);

  /// Prints the tables and the advice, writes the files, and adds to the answer. Returns whether the run fails.
  bool conclude(const std::vector<Analysis>& analyses, const std::vector<Finding>& findings, Json& answer) const;

 private:
  void compare(const Json& row, std::vector<Advice>& excesses, const Analysis& analysis) const;

  AnalyzeOptions options_;
  const LaunchOptions& launch_;
  std::vector<std::pair<std::string, std::uint64_t>> limits_;
  Json baseline_ = Json::array();
};

}  // namespace heddle::cli
