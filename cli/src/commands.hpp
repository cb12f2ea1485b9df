#pragma once

// The verbs. Each returns the exit status, or throws if it could not run.

#include <span>
#include <string_view>

#include "launch_options.hpp"

namespace heddle::cli {

constexpr int allIsWell = 0;
constexpr int foundError = 1;
constexpr int couldNotRun = 2;

int devicesCommand(bool json);
int runCommand(const LaunchOptions& options);
int benchCommand(const LaunchOptions& options, unsigned runs);

/// Becomes gdb, set to run these words under `heddle run --debug`.
int debugCommand(std::span<char*> words);

/// Says why the command could not run.
int refuse(std::string_view cause, bool json);

}  // namespace heddle::cli
