#pragma once

#include <heddle/finding.hpp>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "expectations.hpp"
#include "terminal.hpp"

namespace heddle::cli {

using Json = nlohmann::ordered_json;

Json toJson(const FindingSite& site);
Json toJson(const Finding& finding);

/// The reverse, without the text of the source's lines.
Finding findingOf(const Json& object);

/// Whether no known finding is of the same defect and at least as severe.
bool isNew(const Finding& finding, const std::vector<Finding>& known);

/// A line for each error and each unmet expectation in a report's JSON.
std::string problemsOnTheEmulator(const Json& answer);

/// Bytes that are not UTF-8 become U+FFFD.
void printJson(const Json& object);

/// The source that the device's compiler gets, on standard output.
void printKernel(const Workload& workload);

/// Adds "checker" and "checker_reason", as far as they are not empty.
void addChecker(Json& object, const std::string& checker, const std::string& reason);

/// What the options ask to be told about a launch, as text or as one JSON object.
class Report {
 public:
  /// Checks every name in the options, so that a mistake costs no run.
  Report(const LaunchOptions& options, Workload& workload);

  /// Runs the launch, and then shows, saves and compares its buffers.
  Outcome runAndInspect();

  /// Adds the new findings of another run, with the flags that replay that run.
  void addFurtherFindings(const std::vector<Finding>& findings, const std::string& flags);
  void addForSarif(const std::vector<Finding>& findings) {
    findings_.insert(findings_.end(), findings.begin(), findings.end());
  }

  /// Counts an error or a warning that is no finding.
  void count(Severity severity) {
    others_.push_back(severity);
    failed_ = failed_ || severity == Severity::Error;
  }

  /// Prints how many errors and warnings a checked run has.
  void sumUp() const;

  /// Writes the SARIF log, and sums up.
  void conclude() const;

  [[nodiscard]] bool failed() const { return failed_; }
  [[nodiscard]] const std::vector<Finding>& findings() const { return findings_; }
  [[nodiscard]] Json& json() { return json_; }

 private:
  Outcome run();
  void warnOfUnwrittenResults();
  void add(const Finding& finding);
  void dump(const NamedBuffer& buffer);
  void dump(const std::string& name, const Elements& elements);
  void compare(const Expectation& expectation);

  const LaunchOptions& options_;
  Workload& workload_;
  std::vector<NamedBuffer> dumps_;
  std::vector<std::pair<NamedBuffer, std::string>> saves_;
  std::vector<Expectation> expectations_;
  std::vector<Finding> findings_;
  std::vector<Severity> others_;
  Json json_;
  bool failed_ = false;
};

}  // namespace heddle::cli
