#pragma once

#include "launch_options.hpp"

namespace heddle::cli {

/// One point of a sweep.
struct Configuration {
  std::string label;  ///< Such as "TILE=8 local=8x8". Empty if nothing is swept.
  LaunchOptions options;
};

/// Every combination of the values that the --sweep options give. Throws `Error` for one that is malformed.
std::vector<Configuration> configurationsOf(const LaunchOptions& options, const std::vector<std::string>& sweeps);

}  // namespace heddle::cli
