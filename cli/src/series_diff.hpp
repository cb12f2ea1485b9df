#pragma once

#include <heddle/differential.hpp>

#include "series.hpp"

namespace heddle::cli {

/// Compares captured launches, one after another.
class SeriesDiff {
 public:
  SeriesDiff(const LaunchOptions& options, const std::vector<Device>& devices)
      : replays_(options), series_(devices, {}, true) {}

  void add(dropin::SentLaunch launch);

  /// Prints the report, adds `comparisons` and the causes' findings, writes any page, and returns the exit status.
  int conclude(Json& answer, std::vector<Finding>& findings, const std::string& title, const std::string& html) const;

 private:
  Replays replays_;
  SeriesComparison series_;
  bool isEmpty_ = true;
};

}  // namespace heddle::cli
