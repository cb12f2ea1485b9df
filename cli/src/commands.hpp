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

/// `words` are the command line, for --break to give to gdb.
int runCommand(LaunchOptions options, const std::vector<std::string>& words);
int benchCommand(const LaunchOptions& options, unsigned runs);

/// Says why the command could not run.
int refuse(std::string_view cause, bool json);

}  // namespace heddle::cli
