#pragma once

#include "report.hpp"

namespace heddle::cli {

/// Runs the launch under `options.explore` schedules, with sub-groups of 32 and of 64, and adds to the report what
/// depends on either.
void explore(const LaunchOptions& options, const Workload& workload, Report& report);

}  // namespace heddle::cli
