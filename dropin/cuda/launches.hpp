#pragma once

#include "cuda/properties.hpp"

namespace heddle::dropin {

/// What the parameter takes of a launch's arguments.
std::size_t bytesOf(const Parameter& parameter);

std::optional<Extent> requiredClusterOf(const Programs::Function& function);
std::uint64_t largestClusterOf(const Programs::Function& function);
std::uint64_t dynamicBytesAllowed(const Context& context, const Programs::Function& function);

/// How many such blocks one multiprocessor holds.
int residentBlocks(Context& context, const void* kernel, int threads, std::size_t sharedBytes);

void submitKernel(Context& context, cudaStream_t stream, KernelWork work);

}  // namespace heddle::dropin
