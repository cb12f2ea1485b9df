// Fills `HipApi` from the CUDA driver and NVRTC. The names and numbers are those of cuda.h and nvrtc.h, which the build
// does not need.

#include <fmt/format.h>

#include <mutex>

#include <cstring>
#include "gpu/shared_library.hpp"
#include "heddle/error.hpp"
#include "heddle_tensor_map.h"
#include "hip/hip_api.hpp"

namespace heddle::gpu {
namespace {

/// Each attribute for x is followed by those for y and z.
enum CudaAttribute {
  MaxGroupSize = 1,
  MaxSizeX = 2,
  MaxGroupsX = 5,
  WarpSize = 10,
  Multiprocessors = 16,
  Major = 75,
  Minor = 76,
  MaxSharedBytes = 97
};
constexpr int maxDynamicSharedBytesOfFunction = 8;

void bindDriver(const SharedLibrary& driver, HipApi& api) {
  driver.bind(api.allocate, "cuMemAlloc_v2");
  driver.bind(api.free, "cuMemFree_v2");
  driver.bind(api.allocatePinned, "cuMemHostAlloc");
  driver.bind(api.freePinned, "cuMemFreeHost");
  driver.bind(api.fill, "cuMemsetD8Async");
  driver.bind(api.write, "cuMemcpyHtoDAsync_v2");
  driver.bind(api.read, "cuMemcpyDtoHAsync_v2");
  driver.bind(api.copy, "cuMemcpyDtoDAsync_v2");
  driver.bind(api.createStream, "cuStreamCreate");
  driver.bind(api.destroyStream, "cuStreamDestroy_v2");
  driver.bind(api.awaitStream, "cuStreamSynchronize");
  driver.bind(api.awaitDevice, "cuCtxSynchronize");
  driver.bind(api.createEvent, "cuEventCreate");
  driver.bind(api.destroyEvent, "cuEventDestroy_v2");
  driver.bind(api.recordEvent, "cuEventRecord");
  driver.bind(api.awaitEvent, "cuEventSynchronize");
  driver.bind(api.measure, "cuEventElapsedTime");
  driver.bind(api.loadModule, "cuModuleLoadData");
  driver.bind(api.unloadModule, "cuModuleUnload");
  driver.bind(api.findFunction, "cuModuleGetFunction");
  driver.bind(api.findVariable, "cuModuleGetGlobal_v2");
  driver.bind(api.launch, "cuLaunchKernel");
  int (*nameOf)(int, const char**) = nullptr;
  int (*setAttribute)(HipApi::Handle, int, int) = nullptr;
  driver.bind(nameOf, "cuGetErrorName");
  driver.bind(setAttribute, "cuFuncSetAttribute");
  api.describeStatus = [nameOf](int status) {
    const char* name = nullptr;
    return nameOf(status, &name) == 0 ? std::string(name) : fmt::format("CUDA error {}", status);
  };
  api.allowSharedBytes = [setAttribute](HipApi::Handle function, int bytes) {
    return setAttribute(function, maxDynamicSharedBytesOfFunction, bytes);
  };
}

void bindClusterLaunch(const SharedLibrary& driver, HipApi& api) {
  constexpr int clusterDimension = 4;
  constexpr int allowsLargeClusters = 14;
  constexpr std::uint64_t largestPortableCluster = 8;
  using Sizes = std::array<unsigned, 3>;
  struct Attribute {
    int id;
    alignas(8) Sizes cluster;
    std::array<char, 52> restOfValue;
  };
  struct Configuration {
    Sizes groups;
    Sizes size;
    unsigned sharedBytes;
    HipApi::Handle stream;
    const Attribute* attributes;
    unsigned attributeCount;
  };
  int (*launch)(const Configuration*, HipApi::Handle, void**, void**) = nullptr;
  int (*setAttribute)(HipApi::Handle, int, int) = nullptr;
  driver.bind(launch, "cuLaunchKernelEx");
  driver.bind(setAttribute, "cuFuncSetAttribute");
  api.launchClusters = [=](HipApi::Handle function, const Extent& groups, const Extent& size, const Extent& cluster,
                           unsigned sharedBytes, HipApi::Handle stream, void** arguments) {
    const auto narrow = [](const Extent& sizes) {
      Sizes narrowed{};
      std::ranges::copy(sizes, narrowed.begin());
      return narrowed;
    };
    if (cluster[0] * cluster[1] * cluster[2] > largestPortableCluster) setAttribute(function, allowsLargeClusters, 1);
    const Attribute attribute{clusterDimension, narrow(cluster), {}};
    const Configuration configuration{narrow(groups), narrow(size), sharedBytes, stream, &attribute, 1};
    return launch(&configuration, function, arguments, nullptr);
  };
}

void bindTensorMaps(const SharedLibrary& driver, HipApi& api) {
  int (*encode)(void*, int type, unsigned rank, HipApi::Address, const std::uint64_t* sizes,
                const std::uint64_t* strides, const unsigned* box, const unsigned* steps, int interleave, int swizzle,
                int promotion, int fill) = nullptr;
  driver.bind(encode, "cuTensorMapEncodeTiled");
  api.encodeTensorMap = [encode](std::byte* bytes) {
    abi::TensorMap map{};
    std::memcpy(&map, bytes, sizeof map);
    std::array<std::uint64_t, abi::TensorMap::mostAxes> sizes{};
    std::ranges::transform(map.sizes, sizes.begin(), [](std::uint32_t size) { return std::uint64_t{size - 1} + 1; });
    alignas(sizeof map) std::array<std::byte, sizeof map> encoded{};
    const int status = encode(encoded.data(), static_cast<int>(map.type), map.lastAxis + 1, map.address, sizes.data(),
                              map.strides, map.box, map.steps, 0, map.swizzle, map.cachePromotion, map.fillsWithNan);
    std::ranges::copy(encoded, bytes);
    return status;
  };
}

/// Each release of NVRTC drops old GPUs, and makes code that only a driver of its own major release or later loads.
void requireFitting(const SharedLibrary& compiler, const SharedLibrary& driver, HipApi& api) {
  int (*version)(int*, int*) = nullptr;
  int (*count)(int*) = nullptr;
  int (*list)(int*) = nullptr;
  compiler.bind(version, "nvrtcVersion");
  compiler.bind(count, "nvrtcGetNumSupportedArchs");
  compiler.bind(list, "nvrtcGetSupportedArchs");
  int major = 0;
  int minor = 0;
  int number = 0;
  if (version(&major, &minor) != 0 || count(&number) != 0) throw Error("NVRTC does not tell its version");
  api.compilerVersion = fmt::format("NVRTC {}.{}", major, minor);
  std::vector<int> capabilities(number);
  list(capabilities.data());
  for (const HipApi::Card& card : api.cards) {
    if (std::ranges::count(capabilities, std::stoi(card.architecture.substr(3))) == 0)
      throw Error(
          fmt::format("{} cannot compile for {}, which is {}", api.compilerVersion, card.info.name, card.architecture));
  }
  if (!driver.has("cuDriverGetVersion")) return;
  int (*driverVersion)(int*) = nullptr;
  driver.bind(driverVersion, "cuDriverGetVersion");
  if (driverVersion(&number) == 0 && number / 1000 < major)
    throw Error(fmt::format("{} is too new for the driver, which is of CUDA {}", api.compilerVersion, number / 1000));
}

void bindNvrtc(const SharedLibrary& driver, HipApi& api) {
  const SharedLibrary compiler(
      "HEDDLE_NVRTC_LIBRARY",
      {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2", "libnvrtc.so", "/usr/local/cuda/lib64/libnvrtc.so"},
      [&](const SharedLibrary& candidate) { requireFitting(candidate, driver, api); });
  compiler.bind(api.createProgram, "nvrtcCreateProgram");
  compiler.bind(api.destroyProgram, "nvrtcDestroyProgram");
  compiler.bind(api.addName, "nvrtcAddNameExpression");
  compiler.bind(api.compile, "nvrtcCompileProgram");
  compiler.bind(api.loweredName, "nvrtcGetLoweredName");
  compiler.bind(api.logSize, "nvrtcGetProgramLogSize");
  compiler.bind(api.log, "nvrtcGetProgramLog");
  compiler.bind(api.codeSize, "nvrtcGetCUBINSize");
  compiler.bind(api.code, "nvrtcGetCUBIN");
  // A toolkit keeps its headers beside its folder of libraries.
  const std::filesystem::path beside = compiler.path().parent_path().parent_path() / "include";
  api.includeFolder = std::filesystem::exists(beside / "cuda_fp16.h") ? beside : "/usr/local/cuda/include";
}

/// The context is the one that CUDA's runtime uses too. It is slow to make, so that waits for the first use.
std::function<int()> selectorOf(const SharedLibrary& driver, int card) {
  int (*retain)(HipApi::Handle*, int) = nullptr;
  int (*makeCurrent)(HipApi::Handle) = nullptr;
  driver.bind(retain, "cuDevicePrimaryCtxRetain");
  driver.bind(makeCurrent, "cuCtxSetCurrent");
  struct Context {
    std::once_flag isMade;
    HipApi::Handle handle = nullptr;
    int status = 0;
  };
  return [=, context = std::make_shared<Context>()] {
    std::call_once(context->isMade, [&] { context->status = retain(&context->handle, card); });
    return context->status != 0 ? context->status : makeCurrent(context->handle);
  };
}

HipApi::Card nvidiaCard(const SharedLibrary& driver, const HipApi& api, int number) {
  constexpr std::string_view action = "describe an NVIDIA GPU";
  int (*find)(int*, int) = nullptr;
  int (*nameOf)(char*, int, int) = nullptr;
  int (*memoryOf)(std::size_t*, int) = nullptr;
  int (*attributeOf)(int*, int, int) = nullptr;
  driver.bind(find, "cuDeviceGet");
  driver.bind(nameOf, "cuDeviceGetName");
  driver.bind(memoryOf, "cuDeviceTotalMem_v2");
  driver.bind(attributeOf, "cuDeviceGetAttribute");

  int card = 0;
  std::array<char, 256> name{};
  std::size_t memory = 0;
  api.require(find(&card, number), action);
  api.require(nameOf(name.data(), name.size() - 1, card), action);
  api.require(memoryOf(&memory, card), action);
  const auto ask = [&](int attribute) {
    int value = 0;
    api.require(attributeOf(&value, attribute, card), action);
    return static_cast<unsigned>(value);
  };
  const auto extentFrom = [&](int x) { return Extent{ask(x), ask(x + 1), ask(x + 2)}; };
  return {{.name = name.data(),
           .computeUnits = ask(Multiprocessors),
           .globalMemory = memory,
           .limits = {ask(MaxGroupSize), extentFrom(MaxSizeX), extentFrom(MaxGroupsX), ask(MaxSharedBytes),
                      ask(WarpSize), ~0ULL, api.launchClusters && ask(Major) >= 9 ? 16U : 1U}},
          fmt::format("sm_{}{}", ask(Major), ask(Minor)),
          selectorOf(driver, card)};
}

}  // namespace

std::shared_ptr<const HipApi> loadNvidiaApi() {
  const SharedLibrary driver("HEDDLE_CUDA_LIBRARY", {"libcuda.so.1"});
  auto api = std::make_shared<HipApi>();
  api->isNvidia = true;
  bindDriver(driver, *api);
  if (driver.has("cuLaunchKernelEx")) bindClusterLaunch(driver, *api);
  if (driver.has("cuTensorMapEncodeTiled")) bindTensorMaps(driver, *api);
  int (*start)(unsigned) = nullptr;
  int (*count)(int*) = nullptr;
  driver.bind(start, "cuInit");
  driver.bind(count, "cuDeviceGetCount");
  int cards = 0;
  api->require(start(0), "start the CUDA driver");
  api->require(count(&cards), "list NVIDIA's GPUs");
  if (cards == 0) throw Error("the CUDA driver lists no GPU");
  for (int card = 0; card < cards; ++card) api->cards.push_back(nvidiaCard(driver, *api, card));
  bindNvrtc(driver, *api);
  return api;
}

}  // namespace heddle::gpu
