#pragma once

#include "cuda/properties.hpp"

namespace heddle::dropin {

/// What the parameter takes of a launch's arguments.
std::size_t bytesOf(const Parameter& parameter);

/// Where a parameter lies among a kernel's packed arguments, with its size.
std::pair<std::size_t, std::size_t> placeOfParameter(const KernelInfo& kernel, std::size_t index);

/// The place of each argument, if `extra` has them all in one buffer. CUDA's keys are HIP's, but for the last.
std::vector<void*> unpackArguments(Context& context, const void* kernel, void** arguments, void** extra);

cudaFuncAttributes attributesOf(Context& context, const void* kernel);
std::optional<Extent> requiredClusterOf(const Programs::Function& function);
std::uint64_t largestClusterOf(const Programs::Function& function);
std::uint64_t dynamicBytesAllowed(const Context& context, const Programs::Function& function);

/// How many such blocks one multiprocessor holds.
int residentBlocks(Context& context, const void* kernel, int threads, std::size_t sharedBytes);

void submitKernel(Context& context, cudaStream_t stream, KernelWork work);

}  // namespace heddle::dropin
