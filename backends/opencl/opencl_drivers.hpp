#pragma once

#include <string>
#include <vector>

namespace heddle::gpu {

/// A message for each driver that is listed for the ICD loader and cannot be loaded. The loader passes over such a one
/// in silence.
std::vector<std::string> unloadableOpenClDrivers();

}  // namespace heddle::gpu
