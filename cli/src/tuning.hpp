#pragma once

#include "bench_session.hpp"

namespace heddle::cli {

/// Times every configuration of the sweeps, or those that a search finds within the --budget, and leaves their records
/// in the session. Returns the number of configurations that there are.
std::size_t tune(const LaunchOptions& options, const BenchOptions& bench, const std::vector<Device>& devices,
                 BenchSession& session);

}  // namespace heddle::cli
