#pragma once

#include "commands.hpp"
#include "report.hpp"

namespace heddle::cli {

/// In GB/s: the best of a kernel's and the driver's copies of a large buffer, counting both its read and its write.
double peakBandwidthOf(const Device& device);

/// Times a launch that has run once, and its transfers. `restore` puts its inputs back. Gives the members of a result
/// that docs/bench.md lists; the rates only if there is `work`.
Json measure(Workload& workload, const std::function<void()>& restore, const BenchOptions& options,
             const std::optional<Work>& work);

}  // namespace heddle::cli
