#pragma once

#include "experiment.hpp"
#include "sweep.hpp"

namespace heddle::cli {

/// What the emulator says of the configurations that `bench` times.
class Verifier {
 public:
  /// Its results, with the work counted. Only the latest configuration's are kept.
  const Observation& referenceFor(const Configuration& configuration);

  /// The checks' errors, which it prints the first time. Unless it `insists`, it passes over a large launch, and then
  /// the result is null.
  const std::vector<Finding>* errorsOf(const Configuration& configuration, bool insists);

  /// Each size of a sweep has one configuration whose results the others must give.
  [[nodiscard]] bool hasStandard(const std::string& problem) const { return standards_.contains(problem); }
  void setStandard(const Configuration& configuration, Observation results);

  /// Says so if they are not the standard's.
  bool givesSameResults(const Configuration& configuration, const Observation& results);

 private:
  std::optional<std::pair<std::string, Observation>> reference_;
  std::map<std::string, std::vector<Finding>> errors_;
  std::map<std::string, std::pair<std::string, Observation>> standards_;
  std::set<std::string> told_;
};

}  // namespace heddle::cli
