#pragma once

// OpenCL leaves the size of a sub-group to the driver, and each vendor tells it in another way.

#include "opencl/opencl_device.hpp"

namespace heddle::gpu {

struct OpenClSubGroups {
  unsigned size = 0;      ///< 0 if the device has none, or none of 8, 16, 32 or 64 lanes.
  bool isChosen = false;  ///< The device has several sizes, and a kernel must ask for this one.
};

OpenClSubGroups subGroupsOf(OpenClContext& context);

/// The build option for the version of OpenCL C that has the sub-group functions. It may be empty.
std::string subGroupLanguageOf(const OpenClContext& context);

/// The size that the driver gives this kernel in groups of so many work-items, or 0 if it does not say.
std::size_t subGroupSizeOf(cl_kernel kernel, cl_device_id device, std::size_t groupSize);

}  // namespace heddle::gpu
