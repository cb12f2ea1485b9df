// The calls that ask about the one device, or reset it.

#include "cuda/runtime.hpp"

namespace heddle::dropin {
namespace {

bool isAmd(const Runtime& runtime) {
  const std::optional<Profile> profile = runtime.session.settings.emulator.profile;
  return profile ? profile == Profile::Amd : runtime.images.language() == Language::Hip;
}

void requireDevice(int device) {
  demand(device == 0, cudaErrorInvalidDevice, "there is no device {}; the emulator is device 0", device);
}

std::size_t& limitOf(Runtime& runtime, cudaLimit limit) {
  demand(limit < runtime.limits.size(), cudaErrorInvalidValue, "that is no limit");
  return runtime.limits[limit];
}

}  // namespace

std::uint64_t usualSharedBytes(const Runtime& runtime) {
  return runtime.session.settings.emulator.localMemory.value_or(isAmd(runtime) ? 64 << 10 : 48 << 10);
}

cudaDeviceProp propertiesOf(const Runtime& runtime) {
  EmulatorOptions options = runtime.session.settings.emulator;
  options.profile = isAmd(runtime) ? Profile::Amd : Profile::Nvidia;
  static const DeviceInfo info = emulator(options).info();
  cudaDeviceProp device{};
  std::ranges::copy(info.name, device.name);
  if (isAmd(runtime)) std::ranges::copy(std::string_view("gfx90a"), device.gcnArchName);
  device.major = isAmd(runtime) ? 9 : 8;
  device.totalGlobalMem = info.globalMemory;
  device.totalConstMem = 64 << 10;
  device.sharedMemPerBlock = usualSharedBytes(runtime);
  device.sharedMemPerBlockOptin = device.sharedMemPerMultiprocessor = device.maxSharedMemoryPerMultiProcessor =
      isAmd(runtime) ? device.sharedMemPerBlock : runtime.session.device.info().limits.localMemory;
  device.memPitch = std::numeric_limits<int>::max();
  device.textureAlignment = 256;
  device.warpSize = info.limits.subGroupSize;
  device.maxThreadsPerBlock = info.limits.groupSize;
  std::ranges::copy(info.limits.localSize, device.maxThreadsDim);
  std::ranges::copy(info.limits.groupCount, device.maxGridSize);
  // Together these are the 64 groups that the emulator keeps resident.
  device.multiProcessorCount = computeUnits;
  device.maxBlocksPerMultiProcessor = 8;
  device.maxThreadsPerMultiProcessor = 2048;
  device.regsPerBlock = device.regsPerMultiprocessor = 64 << 10;
  device.clockRate = device.memoryClockRate = clockMegahertz * 1000;
  device.memoryBusWidth = 256;
  device.clockInstructionRate = device.clockRate;
  device.l2CacheSize = 4 << 20;
  device.asyncEngineCount = device.deviceOverlap = device.concurrentKernels = 1;
  device.canMapHostMemory = device.managedMemory = device.concurrentManagedAccess = device.unifiedAddressing = 1;
  return device;
}

}  // namespace heddle::dropin

using namespace heddle::dropin;

cudaError_t cudaGetDeviceCount(int* count) {
  return answer("GetDeviceCount", [=](Runtime&) { result(count) = 1; });
}

cudaError_t cudaGetDevice(int* device) {
  return answer("GetDevice", [=](Runtime&) { result(device) = 0; });
}

cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* /*wanted*/) { return cudaGetDevice(device); }

cudaError_t cudaSetDevice(int device) {
  return answer("SetDevice", [=](Runtime&) { requireDevice(device); });
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return answer("DeviceCanAccessPeer", [=](Runtime&) {
    requireDevice(device);
    requireDevice(peer);
    result(can) = 0;
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return answer("GetDeviceProperties", [=](Runtime& runtime) {
    requireDevice(device);
    result(properties) = propertiesOf(runtime);
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return answer("DeviceGetAttribute", [=](Runtime& runtime) {
    requireDevice(device);
    const cudaDeviceProp properties = propertiesOf(runtime);
#define HEDDLE_VALUE(name, property) static_cast<int>(properties.property),
    const std::array values{__HEDDLE_ATTRIBUTES(HEDDLE_VALUE)};
#undef HEDDLE_VALUE
    demand(attribute < values.size(), cudaErrorInvalidValue, "that is no attribute");
    result(value) = values[attribute];
  });
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return answer("RuntimeGetVersion", [=](Runtime& runtime) {
    constexpr int hipVersion = 60200000;
    result(version) = runtime.images.language() == heddle::Language::Hip ? hipVersion : CUDART_VERSION;
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return answer("DeviceGetLimit", [=](Runtime& runtime) { result(value) = limitOf(runtime, limit); });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return answer("DeviceSetLimit", [=](Runtime& runtime) { limitOf(runtime, limit) = value; });
}

cudaError_t cudaDeviceSynchronize() {
  return answer("DeviceSynchronize", [](Runtime&) {});
}

cudaError_t cudaDeviceReset() {
  const std::scoped_lock lock(Runtime::get().mutex);
  if (std::exchange(Runtime::get().stickyError, cudaSuccess) != cudaSuccess) cudaGetLastError();
  return answer("DeviceReset", [](Runtime& runtime) {
    runtime.heap.freeAll();
    runtime.images.reset();
    runtime.streams.clear();
    runtime.events.clear();
    runtime.registeredHostMemory.clear();
  });
}
