#pragma once

// A command line's launch as an experiment of the differential test.

#include <heddle/differential.hpp>

#include "report.hpp"

namespace heddle::cli {

/// What a launch with this outcome left in every buffer and variable that it may write.
Observation observe(const LaunchOptions& options, Workload& workload, Outcome outcome);

/// Runs the launch anew on any device, and prints nothing. The options and the store must outlive it.
Experiment experimentOf(const LaunchOptions& options, BuildStore* store = nullptr);

Json toJson(const DeviceComparison& comparison);

}  // namespace heddle::cli
