#pragma once

#include <cstdint>
#include <string>

#include "launch_options.hpp"

namespace heddle::test {

/// A race-free kernel in OpenCL C that always ends, and a launch of it. A seed gives the same one everywhere.
struct RandomKernel {
  explicit RandomKernel(std::uint64_t seed);

  std::string source;
  cli::LaunchOptions launch;

  /// It has no collective, and its results do not depend on the order of atomics.
  bool isPortable = false;
};

}  // namespace heddle::test
