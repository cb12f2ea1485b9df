// The calls that launch a kernel, or ask about one.

#include <cstring>

#include "cuda/launches.hpp"

namespace heddle::dropin {
namespace {

struct Configuration {
  dim3 blocks;
  dim3 threads;
  std::size_t sharedBytes;
  void* stream;
};

// A stack, since evaluating a launch's arguments may make further launches.
thread_local std::vector<Configuration> configurations;

// Its address is the stream of a kernel that was called like a function. Clang's stub ignores a failure to pop.
char unconfigured;

}  // namespace
}  // namespace heddle::dropin

using namespace heddle::dropin;

// NOLINTBEGIN(readability-identifier-naming)
unsigned __cudaPushCallConfiguration(dim3 blocks, dim3 threads, size_t sharedBytes, void* stream) {
  configurations.push_back({blocks, threads, sharedBytes, stream});
  return 0;
}

extern "C" unsigned __cudaPushCallConfiguration_ptsz(dim3 blocks, dim3 threads, size_t sharedBytes, void* stream) {
  return __cudaPushCallConfiguration(blocks, threads, sharedBytes, stream != nullptr ? stream : cudaStreamPerThread);
}

extern "C" int __cudaPopCallConfiguration(dim3* blocks, dim3* threads, size_t* sharedBytes, void** stream) {
  if (configurations.empty()) configurations.push_back({.stream = &unconfigured});
  const Configuration& last = configurations.back();
  std::tie(*blocks, *threads, *sharedBytes, *stream) =
      std::tie(last.blocks, last.threads, last.sharedBytes, last.stream);
  configurations.pop_back();
  return 0;
}
// NOLINTEND(readability-identifier-naming)

cudaError_t cudaLaunchKernel(const void* kernel, dim3 blocks, dim3 threads, void** arguments, size_t sharedBytes,
                             cudaStream_t stream) {
  return guardCall([&](Context& context) {
    require(static_cast<void*>(stream) != &unconfigured, cudaErrorMissingConfiguration,
            "a kernel is called with no <<<...>>>");
    submitKernel(context, stream, kernelWork(context, kernel, blocks, threads, arguments, sharedBytes));
  });
}

cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 blocks, dim3 threads, void** arguments,
                                        size_t sharedBytes, cudaStream_t stream) {
  return guardCall([&](Context& context) {
    submitKernel(context, stream, kernelWork(context, kernel, blocks, threads, arguments, sharedBytes, true));
  });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* launch, const void* kernel, void** arguments) {
  return guardCall(
      [=](Context& context) {
        KernelWork work =
            kernelWork(context, kernel, given(launch).gridDim, launch->blockDim, arguments, launch->dynamicSmemBytes);
        const std::span attributes(launch->attrs, launch->numAttrs);
        for (const cudaLaunchAttribute& attribute : attributes) applyAttribute(work, attribute.id, attribute.val);
        submitKernel(context, launch->stream, std::move(work));
        for (const cudaLaunchAttribute& attribute : attributes) {
          if (attribute.id == cudaLaunchAttributeProgrammaticEvent)
            cudaEventRecord(attribute.val.programmaticEvent.event, launch->stream);
          if (attribute.id == cudaLaunchAttributeLaunchCompletionEvent)
            cudaEventRecord(attribute.val.launchCompletionEvent.event, launch->stream);
        }
      },
      "cudaLaunchKernelEx");
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return guardCall([=](Context& context) {
    const cudaFuncAttributes all = attributesOf(context, kernel);
    // The first release's struct is shorter.
    std::memcpy(&result(attributes), &all, offsetof(cudaFuncAttributes, reserved));
  });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  return guardCall([=](Context& context) {
    Programs::Function& function = context.programs.function(kernel, Context::currentDevice());
    require(attribute >= cudaFuncAttributeMaxDynamicSharedMemorySize && attribute < cudaFuncAttributeMax,
            cudaErrorInvalidValue, "that is no attribute");
    if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
      require(value >= cudaSharedmemCarveoutDefault && value <= cudaSharedmemCarveoutMaxShared, cudaErrorInvalidValue,
              "a carve-out is a percentage, or -1");
      function.carveout = value;
    } else if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
      const std::size_t most = propertiesOf(context, Context::currentDevice()).sharedMemPerBlockOptin;
      require(value >= 0 && value + function.kernel->info().staticLocalMemory <= most, cudaErrorInvalidValue,
              "a block has at most {} bytes of shared memory, static and dynamic together", most);
      function.mostDynamicBytes = value;
    } else if (attribute >= cudaFuncAttributeRequiredClusterWidth &&
               attribute <= cudaFuncAttributeRequiredClusterDepth) {
      require(value >= 0, cudaErrorInvalidValue, "a cluster's size cannot be negative");
      function.cluster.at(attribute - cudaFuncAttributeRequiredClusterWidth) = value;
    } else if (attribute == cudaFuncAttributeNonPortableClusterSizeAllowed) {
      function.allowsLargeClusters = value != 0;
    }
  });
}

cudaError_t cudaFuncSetCacheConfig(const void* kernel, cudaFuncCache /*preference*/) {
  return guardCall([=](Context& context) { context.programs.function(kernel, Context::currentDevice()); });
}

cudaError_t cudaFuncSetSharedMemConfig(const void* kernel, cudaSharedMemConfig /*banks*/) {
  return guardCall([=](Context& context) { context.programs.function(kernel, Context::currentDevice()); });
}

cudaError_t cudaFuncGetName(const char** name, const void* kernel) {
  return guardCall([=](Context& context) {
    result(name) = context.programs.function(kernel, Context::currentDevice()).name.c_str();
  });
}

cudaError_t cudaFuncGetParamInfo(const void* kernel, size_t index, size_t* offset, size_t* bytes) {
  return guardCall([=](Context& context) {
    const auto [start, size] =
        placeOfParameter(context.programs.function(kernel, Context::currentDevice()).kernel->info(), index);
    result(offset) = start;
    giveIfWanted(bytes, size);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int threads,
                                                          size_t sharedBytes) {
  return guardCall([=](Context& context) { result(blocks) = residentBlocks(context, kernel, threads, sharedBytes); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel, int threads,
                                                                   size_t sharedBytes, unsigned /*flags*/) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, sharedBytes);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, const void* kernel, int blocks, int threads) {
  return guardCall([=](Context& context) {
    require(blocks > 0 && blocks <= residentBlocks(context, kernel, threads, 0), cudaErrorInvalidValue,
            "a multiprocessor cannot hold {} such blocks", blocks);
    const Programs::Function& function = context.programs.function(kernel, Context::currentDevice());
    const std::size_t share = propertiesOf(context, Context::currentDevice()).sharedMemPerMultiprocessor / blocks;
    result(bytes) = std::min(share - function.kernel->info().staticLocalMemory, dynamicBytesAllowed(context, function));
  });
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* size, const void* kernel, const cudaLaunchConfig_t* /*launch*/) {
  return guardCall([=](Context& context) {
    const std::uint64_t largest = largestClusterOf(context.programs.function(kernel, Context::currentDevice()));
    result(size) = static_cast<int>(std::min<std::uint64_t>(largest, context.profile().computeUnits));
  });
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* kernel, const cudaLaunchConfig_t* launch) {
  return guardCall([=](Context& context) {
    KernelWork work{.cluster = requiredClusterOf(context.programs.function(kernel, Context::currentDevice()))};
    for (const cudaLaunchAttribute& attribute : std::span(given(launch).attrs, launch->numAttrs))
      applyAttribute(work, attribute.id, attribute.val);
    const auto [x, y, z] = work.cluster.value_or(heddle::Extent{});
    require(x * y * z > 0, cudaErrorInvalidClusterSize, "neither the launch nor the kernel gives a cluster's size");
    const dim3 threads = launch->blockDim;
    const int each =
        residentBlocks(context, kernel, static_cast<int>(threads.x * threads.y * threads.z), launch->dynamicSmemBytes);
    result(clusters) = static_cast<int>(std::uint64_t{context.profile().computeUnits} * each / (x * y * z));
  });
}
