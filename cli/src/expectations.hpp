#pragma once

#include <heddle/comparison.hpp>
#include <map>
#include <string>
#include <vector>

#include <heddle/workload/workload.hpp>

#include "launch_options.hpp"

namespace heddle::cli {

/// The rule for each buffer, from --tolerance, --ignore, --unordered and --exact.
class Rules {
 public:
  /// Throws `Error` for a name that the workload lacks.
  Rules(const LaunchOptions& options, const Workload& workload);

  [[nodiscard]] Rule of(const std::string& name) const;

 private:
  Rule general_;
  std::map<std::string, Rule> named_;
};

/// Lets the options' rules serve many kernels. Throws `Error` for a tolerance that is malformed.
void beginSeries(LaunchOptions& options);

/// After a series, throws `Error` for a rule that named a buffer of none of its kernels.
void requireRulesMatched(const LaunchOptions& options);

/// One --expect.
struct Expectation {
  NamedBuffer buffer;
  ArrayData contents;
  Rule rule;
};

/// Throws `Error`, before anything has run, for one that could not be compared.
std::vector<Expectation> expectationsOf(const LaunchOptions& options, const Workload& workload);

}  // namespace heddle::cli
