// The calls that launch a module's function, or ask about one.

#include <cstring>

#include "cuda/launches.hpp"
#include "driver/modules.hpp"

namespace heddle::dropin {
namespace {

cudaLaunchConfig_t runtimeConfiguration(const CUlaunchConfig& launch) {
  static_assert(sizeof(CUlaunchAttribute) == sizeof(cudaLaunchAttribute));
  return {{launch.gridDimX, launch.gridDimY, launch.gridDimZ},
          {launch.blockDimX, launch.blockDimY, launch.blockDimZ},
          launch.sharedMemBytes,
          launch.hStream,
          reinterpret_cast<cudaLaunchAttribute*>(launch.attrs),
          launch.numAttrs};
}

CUresult withConfiguration(const CUlaunchConfig* launch, const std::function<cudaError_t(cudaLaunchConfig_t*)>& call,
                           const char* name = __builtin_FUNCTION()) {
  cudaLaunchConfig_t converted = launch != nullptr ? runtimeConfiguration(*launch) : cudaLaunchConfig_t{};
  return asDriver([&] { return call(launch != nullptr ? &converted : nullptr); }, Needs::Context, name);
}

void launchFunction(Context& context, CUfunction function, dim3 blocks, dim3 threads, unsigned sharedBytes,
                    CUstream stream, void** arguments, void** extra, bool isCooperative = false) {
  std::vector<void*> unpacked = unpackArguments(context, function, arguments, extra);
  submitKernel(context, stream,
               kernelWork(context, function, blocks, threads, arguments != nullptr ? arguments : unpacked.data(),
                          sharedBytes, isCooperative));
}

cudaError_t getAttribute(int* value, int attribute, const void* function) {
  return guardCall([=](Context& context) {
    const cudaFuncAttributes all = attributesOf(context, function);
    // In the order of `CUfunction_attribute`.
    const std::array values{all.maxThreadsPerBlock,
                            static_cast<int>(all.sharedSizeBytes),
                            static_cast<int>(all.constSizeBytes),
                            static_cast<int>(all.localSizeBytes),
                            all.numRegs,
                            all.ptxVersion,
                            all.binaryVersion,
                            all.cacheModeCA,
                            all.maxDynamicSharedSizeBytes,
                            all.preferredShmemCarveout,
                            all.clusterDimMustBeSet,
                            all.requiredClusterWidth,
                            all.requiredClusterHeight,
                            all.requiredClusterDepth,
                            all.nonPortableClusterSizeAllowed,
                            all.clusterSchedulingPolicyPreference};
    require(attribute >= 0 && std::cmp_less(attribute, values.size()), cudaErrorInvalidValue, "that is no attribute");
    result(value) = values.at(attribute);
  });
}

CUresult setArgument(CUfunction function, int offset, const void* value, std::size_t bytes,
                     const char* name = __builtin_FUNCTION()) {
  return guardDriver(
      [=](Context&) {
        constexpr std::size_t mostBytes = 32 << 10;
        std::vector<std::byte>& arguments = CUfunc_st::of(function).arguments;
        require(offset >= 0 && offset + bytes <= mostBytes, cudaErrorInvalidValue, "no argument lies at byte {}",
                offset);
        arguments.resize(std::max(arguments.size(), offset + bytes));
        std::copy_n(&given(static_cast<const std::byte*>(value)), bytes, arguments.begin() + offset);
      },
      Needs::Context, name);
}

}  // namespace
}  // namespace heddle::dropin

using namespace heddle::dropin;

CUresult cuLaunchKernel(CUfunction function, unsigned blocksX, unsigned blocksY, unsigned blocksZ, unsigned x,
                        unsigned y, unsigned z, unsigned sharedBytes, CUstream stream, void** arguments, void** extra) {
  return guardDriver([=](Context& context) {
    launchFunction(context, function, {blocksX, blocksY, blocksZ}, {x, y, z}, sharedBytes, stream, arguments, extra);
  });
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned blocksX, unsigned blocksY, unsigned blocksZ,
                                   unsigned x, unsigned y, unsigned z, unsigned sharedBytes, CUstream stream,
                                   void** arguments) {
  return guardDriver([=](Context& context) {
    launchFunction(context, function, {blocksX, blocksY, blocksZ}, {x, y, z}, sharedBytes, stream, arguments, nullptr,
                   true);
  });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* launch, CUfunction function, void** arguments, void** extra) {
  return withConfiguration(launch, [=](cudaLaunchConfig_t* converted) {
    std::vector<void*> unpacked;
    const cudaError_t code =
        guardCall([&](Context& context) { unpacked = unpackArguments(context, function, arguments, extra); });
    if (code != cudaSuccess) return code;
    return cudaLaunchKernelExC(converted, function, arguments != nullptr ? arguments : unpacked.data());
  });
}

CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              const CUDA_KERNEL_NODE_PARAMS* launch) {
  return asDriver([=] {
    if (launch == nullptr) return cudaGraphAddKernelNode(node, graph, after, count, nullptr);
    const cudaKernelNodeParams converted{launch->func != nullptr ? static_cast<void*>(launch->func) : launch->kern,
                                         {launch->gridDimX, launch->gridDimY, launch->gridDimZ},
                                         {launch->blockDimX, launch->blockDimY, launch->blockDimZ},
                                         launch->sharedMemBytes,
                                         launch->kernelParams,
                                         launch->extra};
    return cudaGraphAddKernelNode(node, graph, after, count, &converted);
  });
}

CUresult cuFuncSetBlockShape(CUfunction function, int x, int y, int z) {
  return guardDriver([=](Context&) { CUfunc_st::of(function).threads = dim3(x, y, z); });
}

CUresult cuFuncSetSharedSize(CUfunction function, unsigned bytes) {
  return guardDriver([=](Context&) { CUfunc_st::of(function).sharedBytes = bytes; });
}

CUresult cuParamSetSize(CUfunction function, unsigned bytes) {
  return guardDriver([=](Context&) { CUfunc_st::of(function).argumentBytes = bytes; });
}

CUresult cuParamSeti(CUfunction function, int offset, unsigned value) {
  return setArgument(function, offset, &value, sizeof value);
}
CUresult cuParamSetf(CUfunction function, int offset, float value) {
  return setArgument(function, offset, &value, sizeof value);
}
CUresult cuParamSetv(CUfunction function, int offset, void* value, unsigned bytes) {
  return setArgument(function, offset, value, bytes);
}

CUresult cuLaunchGridAsync(CUfunction function, int blocksX, int blocksY, CUstream stream) {
  return guardDriver([=](Context& context) {
    CUfunc_st& set = CUfunc_st::of(function);
    std::size_t bytes = std::min(set.argumentBytes, set.arguments.size());
    std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, set.arguments.data(), CU_LAUNCH_PARAM_BUFFER_SIZE,
                               &bytes};
    launchFunction(context, function, dim3(blocksX, blocksY), set.threads, set.sharedBytes, stream, nullptr,
                   extra.data());
  });
}

CUresult cuLaunchGrid(CUfunction function, int blocksX, int blocksY) {
  return cuLaunchGridAsync(function, blocksX, blocksY, nullptr);
}
CUresult cuLaunch(CUfunction function) { return cuLaunchGrid(function, 1, 1); }

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return asDriver([=] { return getAttribute(value, attribute, function); });
}

CUresult cuKernelGetAttribute(int* value, CUfunction_attribute attribute, CUkernel kernel, CUdevice /*device*/) {
  return asDriver([=] { return getAttribute(value, attribute, kernel); }, Needs::Initialization);
}

CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel, CUdevice device) {
  return asDriver(
      [=] {
        const int before = Context::currentDevice();
        cudaError_t code = cudaSetDevice(device);
        if (code == cudaSuccess) code = cudaFuncSetAttribute(kernel, static_cast<cudaFuncAttribute>(attribute), value);
        Context::currentDevice() = before;
        return code;
      },
      Needs::Initialization);
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return guardDriver([=](Context&) { result(function) = &CUfunc_st::of(reinterpret_cast<CUfunction>(kernel)); });
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return guardDriver([=](Context&) { result(module) = CUfunc_st::of(function).module; }, Needs::Initialization);
}

CUresult cuKernelGetLibrary(CUlibrary* library, CUkernel kernel) {
  return cuFuncGetModule(reinterpret_cast<CUmodule*>(library), reinterpret_cast<CUfunction>(kernel));
}

CUresult cuFuncLoad(CUfunction function) {
  return guardDriver([=](Context& context) { context.programs.function(function, Context::currentDevice()); });
}

CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int* blocks, int* threads, CUfunction function,
                                                   CUoccupancyB2DSize bytesFor, size_t sharedBytes, int mostThreads,
                                                   unsigned flags) {
  return asDriver([=] {
    const auto needed = [=](int size) { return bytesFor != nullptr ? bytesFor(size) : sharedBytes; };
    return blocks == nullptr || threads == nullptr ? cudaErrorInvalidValue
                                                   : cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(
                                                         blocks, threads, function, needed, mostThreads, flags);
  });
}

CUresult cuOccupancyMaxPotentialBlockSize(int* blocks, int* threads, CUfunction function, CUoccupancyB2DSize bytesFor,
                                          size_t sharedBytes, int mostThreads) {
  return cuOccupancyMaxPotentialBlockSizeWithFlags(blocks, threads, function, bytesFor, sharedBytes, mostThreads, 0);
}

CUresult cuOccupancyMaxActiveClusters(int* clusters, CUfunction function, const CUlaunchConfig* launch) {
  return withConfiguration(launch, [=](cudaLaunchConfig_t* converted) {
    return cudaOccupancyMaxActiveClusters(clusters, static_cast<const void*>(function), converted);
  });
}

CUresult cuOccupancyMaxPotentialClusterSize(int* size, CUfunction function, const CUlaunchConfig* launch) {
  return withConfiguration(launch, [=](cudaLaunchConfig_t* converted) {
    return cudaOccupancyMaxPotentialClusterSize(size, static_cast<const void*>(function), converted);
  });
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned blocksX, unsigned blocksY, unsigned blocksZ,
                                 unsigned x, unsigned y, unsigned z, unsigned sharedBytes, hipStream_t stream,
                                 void** arguments, void** extra) {
  return guardHip([=](Context& context) {
    launchFunction(context, function, {blocksX, blocksY, blocksZ}, {x, y, z}, sharedBytes, stream, arguments, extra);
  });
}

hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t function, unsigned blocksX, unsigned blocksY,
                                            unsigned blocksZ, unsigned x, unsigned y, unsigned z, unsigned sharedBytes,
                                            hipStream_t stream, void** arguments) {
  return guardHip([=](Context& context) {
    launchFunction(context, function, {blocksX, blocksY, blocksZ}, {x, y, z}, sharedBytes, stream, arguments, nullptr,
                   true);
  });
}

hipError_t hipFuncGetAttribute(int* value, hipFunction_attribute attribute, hipFunction_t function) {
  return static_cast<hipError_t>(getAttribute(value, attribute, function));
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, hipFunction_t function, int threads,
                                                              size_t sharedBytes) {
  return guardHip([=](Context& context) { result(blocks) = residentBlocks(context, function, threads, sharedBytes); });
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, hipFunction_t function, int threads,
                                                                       size_t sharedBytes, unsigned /*flags*/) {
  return hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, sharedBytes);
}

hipError_t hipModuleOccupancyMaxPotentialBlockSizeWithFlags(int* blocks, int* threads, hipFunction_t function,
                                                            size_t sharedBytes, int mostThreads, unsigned flags) {
  return hipOccupancyMaxPotentialBlockSizeWithFlags(blocks, threads, function, sharedBytes, mostThreads, flags);
}

hipError_t hipModuleOccupancyMaxPotentialBlockSize(int* blocks, int* threads, hipFunction_t function,
                                                   size_t sharedBytes, int mostThreads) {
  return hipModuleOccupancyMaxPotentialBlockSizeWithFlags(blocks, threads, function, sharedBytes, mostThreads, 0);
}
