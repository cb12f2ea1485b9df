#pragma once

#include "commands.hpp"
#include "report.hpp"

namespace heddle::cli {

/// Times a launch that has run once, and its transfers. `restore` puts its inputs back. Gives the members of a result
/// that docs/bench.md lists; the rates only if there is `work`.
Json measure(Workload& workload, const std::function<void()>& restore, const BenchOptions& options,
             const std::optional<Work>& work);

}  // namespace heddle::cli
