#pragma once

// The one place where a launch is judged, so that every device refuses it in the same words.

#include <algorithm>
#include "heddle/launch.hpp"
#include "heddle/signature.hpp"

namespace heddle {

/// The range with a local size, or a `LaunchError`.
Range resolveRange(const KernelInfo& kernel, const Range& range);

/// Each throws `LaunchError` unless that part of the launch fits the kernel and the device.
void validateArguments(const KernelInfo& kernel, const Launch& launch, const backend::Device& device);
void validateWindow(const KernelInfo& kernel, const Range& range, const std::optional<GroupWindow>& window);
void validateClusters(const KernelInfo& kernel, const Range& range, const Launch& launch);
void validateLocalMemory(const KernelInfo& kernel, const Launch& launch, std::uint64_t computedBytes);

inline bool hasReduce(const KernelInfo& kernel) {
  return std::ranges::count(kernel.parameters, ParameterKind::Reduce, &Parameter::kind) > 0;
}

/// A copy of the launch with the checks that HEDDLE_CHECK adds to it; empty if it adds none.
std::optional<Launch> checkedByEnvironment(const Launch& launch, const backend::Device& device);

}  // namespace heddle
