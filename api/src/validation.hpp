#pragma once

// The one place where a launch is judged, so that every device refuses it in the same words.

#include "heddle/launch.hpp"
#include "heddle/signature.hpp"

namespace heddle {

/// The range with a local size, or a `LaunchError`.
Range resolveRange(const KernelInfo& kernel, const Range& range);

/// Throws `LaunchError` unless the arguments fit the signature, and their local memory the device.
void validateArguments(const KernelInfo& kernel, const Launch& launch, const backend::Device& device);

}  // namespace heddle
