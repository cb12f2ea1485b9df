#pragma once

// A command line's launch as an experiment of the differential test.

#include <heddle/differential.hpp>

#include "report.hpp"

namespace heddle::cli {

/// What a launch with this outcome left in every buffer and variable that it may write.
Observation observe(const LaunchOptions& options, Workload& workload, Outcome outcome);

/// Compares one device with what the emulator gave.
DeviceComparison compareWithEmulator(const LaunchOptions& options, const Observation& reference, const Device& device);

Json toJson(const DeviceComparison& comparison);

}  // namespace heddle::cli
