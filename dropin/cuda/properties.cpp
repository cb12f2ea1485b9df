// What a program is told of a device.

#include "cuda/properties.hpp"

#include <cstring>

#include "cuda/arrays.hpp"

// Each attribute with the property that it reads. One that is in no list is 0.
// clang-format off
#define HEDDLE_SHARED_ATTRIBUTES(each) \
  each(MaxThreadsPerBlock, maxThreadsPerBlock) each(MaxBlockDimX, maxThreadsDim[0]) \
  each(MaxBlockDimY, maxThreadsDim[1]) each(MaxBlockDimZ, maxThreadsDim[2]) each(MaxGridDimX, maxGridSize[0]) \
  each(MaxGridDimY, maxGridSize[1]) each(MaxGridDimZ, maxGridSize[2]) \
  each(MaxSharedMemoryPerBlock, sharedMemPerBlock) each(TotalConstantMemory, totalConstMem) each(WarpSize, warpSize) \
  each(MaxPitch, memPitch) each(MaxRegistersPerBlock, regsPerBlock) each(ClockRate, clockRate) \
  each(TextureAlignment, textureAlignment) each(TexturePitchAlignment, texturePitchAlignment) \
  each(SurfaceAlignment, surfaceAlignment) each(CanMapHostMemory, canMapHostMemory) \
  each(ConcurrentKernels, concurrentKernels) each(PciBusId, pciBusID) each(MemoryClockRate, memoryClockRate) \
  each(L2CacheSize, l2CacheSize) each(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor) \
  each(AsyncEngineCount, asyncEngineCount) each(UnifiedAddressing, unifiedAddressing) \
  each(ComputeCapabilityMajor, major) each(ComputeCapabilityMinor, minor) \
  each(StreamPrioritiesSupported, streamPrioritiesSupported) \
  each(MaxSharedMemoryPerMultiprocessor, sharedMemPerMultiprocessor) \
  each(MaxRegistersPerMultiprocessor, regsPerMultiprocessor) each(ManagedMemory, managedMemory) \
  each(ConcurrentManagedAccess, concurrentManagedAccess) \
  each(CanUseHostPointerForRegisteredMem, canUseHostPointerForRegisteredMem) \
  each(CooperativeLaunch, cooperativeLaunch) each(HostRegisterSupported, hostRegisterSupported) \
  each(MemoryPoolsSupported, memoryPoolsSupported) each(MaxTexture1DWidth, maxTexture1D) \
  each(MaxTexture2DWidth, maxTexture2D[0]) each(MaxTexture2DHeight, maxTexture2D[1]) \
  each(MaxTexture3DWidth, maxTexture3D[0]) each(MaxTexture3DHeight, maxTexture3D[1]) \
  each(MaxTexture3DDepth, maxTexture3D[2])
#define HEDDLE_CUDA_ATTRIBUTES(each) \
  each(GpuOverlap, deviceOverlap) each(MultiProcessorCount, multiProcessorCount) \
  each(GlobalMemoryBusWidth, memoryBusWidth) each(MaxSharedMemoryPerBlockOptin, sharedMemPerBlockOptin) \
  each(MaxBlocksPerMultiprocessor, maxBlocksPerMultiProcessor) each(ClusterLaunch, clusterLaunch) \
  each(MaxPersistingL2CacheSize, persistingL2CacheMaxSize) \
  each(MaxAccessPolicyWindowSize, accessPolicyMaxWindowSize) each(MaxTexture1DLinearWidth, maxTexture1DLinear) \
  each(MaxTexture1DMipmappedWidth, maxTexture1DMipmap) each(MaxTextureCubemapWidth, maxTextureCubemap) \
  each(MaxSurface1DWidth, maxSurface1D) each(MaxSurfaceCubemapWidth, maxSurfaceCubemap) \
  each(MaxTexture2DLayeredWidth, maxTexture2DLayered[0]) each(MaxTexture2DLayeredHeight, maxTexture2DLayered[1]) \
  each(MaxTexture2DLayeredLayers, maxTexture2DLayered[2]) each(MaxTexture1DLayeredWidth, maxTexture1DLayered[0]) \
  each(MaxTexture1DLayeredLayers, maxTexture1DLayered[1]) each(MaxTexture2DGatherWidth, maxTexture2DGather[0]) \
  each(MaxTexture2DGatherHeight, maxTexture2DGather[1]) \
  each(MaxTextureCubemapLayeredWidth, maxTextureCubemapLayered[0]) \
  each(MaxTextureCubemapLayeredLayers, maxTextureCubemapLayered[1]) each(MaxSurface2DWidth, maxSurface2D[0]) \
  each(MaxSurface2DHeight, maxSurface2D[1]) each(MaxSurface3DWidth, maxSurface3D[0]) \
  each(MaxSurface3DHeight, maxSurface3D[1]) each(MaxSurface3DDepth, maxSurface3D[2]) \
  each(MaxSurface1DLayeredWidth, maxSurface1DLayered[0]) each(MaxSurface1DLayeredLayers, maxSurface1DLayered[1]) \
  each(MaxSurface2DLayeredWidth, maxSurface2DLayered[0]) each(MaxSurface2DLayeredHeight, maxSurface2DLayered[1]) \
  each(MaxSurface2DLayeredLayers, maxSurface2DLayered[2]) \
  each(MaxSurfaceCubemapLayeredWidth, maxSurfaceCubemapLayered[0]) \
  each(MaxSurfaceCubemapLayeredLayers, maxSurfaceCubemapLayered[1]) \
  each(MaxTexture2DLinearWidth, maxTexture2DLinear[0]) each(MaxTexture2DLinearHeight, maxTexture2DLinear[1]) \
  each(MaxTexture2DLinearPitch, maxTexture2DLinear[2]) each(MaxTexture2DMipmappedWidth, maxTexture2DMipmap[0]) \
  each(MaxTexture2DMipmappedHeight, maxTexture2DMipmap[1]) each(MaxTexture3DWidthAlt, maxTexture3DAlt[0]) \
  each(MaxTexture3DHeightAlt, maxTexture3DAlt[1]) each(MaxTexture3DDepthAlt, maxTexture3DAlt[2])
#define HEDDLE_HIP_ATTRIBUTES(each) \
  each(DeviceOverlap, deviceOverlap) each(MultiprocessorCount, multiProcessorCount) \
  each(PhysicalMultiProcessorCount, multiProcessorCount) each(MemoryBusWidth, memoryBusWidth) \
  each(SharedMemPerBlockOptin, sharedMemPerBlockOptin) each(SharedMemPerMultiprocessor, sharedMemPerMultiprocessor) \
  each(MaxBlocksPerMultiProcessor, maxBlocksPerMultiProcessor) \
  each(PersistingL2CacheMaxSize, persistingL2CacheMaxSize) \
  each(AccessPolicyMaxWindowSize, accessPolicyMaxWindowSize) each(ClockInstructionRate, clockInstructionRate) \
  each(WallClockRate, clockRate) each(MaxTexture1DLinear, maxTexture1DLinear) each(MaxThreadsDim, maxThreadsDim[0]) \
  each(TotalGlobalMem, totalGlobalMem)
// clang-format on

namespace heddle::dropin {
namespace {

int asAttribute(std::uint64_t value) {
  return static_cast<int>(std::min<std::uint64_t>(value, std::numeric_limits<int>::max()));
}

void describeTextures(hipDeviceProp_t& device) {
  const auto set = [](std::span<int> limits, std::initializer_list<int> values) {
    std::copy_n(values.begin(), limits.size(), limits.begin());
  };
  device.textureAlignment = device.surfaceAlignment = textureAlignment;
  device.texturePitchAlignment = texturePitchAlignment;
  device.maxTexture1D = device.maxTexture1DMipmap = device.maxSurface1D = mostTexels1D;
  device.maxTexture1DLinear = mostLinearTexels;
  device.maxTextureCubemap = device.maxSurfaceCubemap = mostTexels2D;
  for (const std::span<int> limits : std::initializer_list<std::span<int>>{
           device.maxTexture2D, device.maxTexture2DMipmap, device.maxTexture2DGather, device.maxSurface2D,
           device.maxTexture2DLayered, device.maxSurface2DLayered})
    set(limits, {mostTexels1D, mostTexels2D, mostLayers});
  for (const std::span<int> limits :
       std::initializer_list<std::span<int>>{device.maxTexture1DLayered, device.maxSurface1DLayered,
                                             device.maxTextureCubemapLayered, device.maxSurfaceCubemapLayered})
    set(limits, {mostTexels2D, mostLayers});
  for (const std::span<int> limits :
       std::initializer_list<std::span<int>>{device.maxTexture3D, device.maxTexture3DAlt, device.maxSurface3D})
    std::ranges::fill(limits, mostTexels3D);
  set(device.maxTexture2DLinear, {mostTexels1D, mostTexels2D, 16 * mostTexels1D});
}

}  // namespace

hipDeviceProp_t propertiesOf(Context& context, int number, Language vendor) {
  context.gpu(number);
  const DeviceProfile profile = context.profile(vendor);
  const DeviceInfo& info = context.session.device.info();
  hipDeviceProp_t device{};
  std::ranges::copy(info.name, device.name);
  std::ranges::copy(fmt::format("Heddle-{:09}", number), device.uuid.bytes);
  std::ranges::copy(profile.gcnArchitecture, device.gcnArchName);
  device.pciBusID = number;
  device.major = profile.majorVersion;
  device.minor = profile.minorVersion;
  device.clusterLaunch = profile.limits.clusterSize > 1 ? 1 : 0;
  device.totalGlobalMem = info.globalMemory;
  device.totalConstMem = profile.constantMemory;
  device.sharedMemPerBlock = profile.limits.localMemory;
  device.sharedMemPerBlockOptin = device.sharedMemPerMultiprocessor = device.maxSharedMemoryPerMultiProcessor =
      profile.profile == Profile::Amd ? device.sharedMemPerBlock
                                      : std::min(info.limits.localMemory, profile.mostLocalMemory);
  device.memPitch = std::numeric_limits<int>::max();
  device.warpSize = profile.limits.subGroupSize;
  device.maxThreadsPerBlock = profile.limits.groupSize;
  std::ranges::copy(profile.limits.localSize, device.maxThreadsDim);
  std::ranges::copy(profile.limits.groupCount, device.maxGridSize);
  device.multiProcessorCount = profile.computeUnits;
  device.maxBlocksPerMultiProcessor = profile.groupsPerUnit;
  device.maxThreadsPerMultiProcessor = profile.itemsPerUnit;
  device.regsPerBlock = device.regsPerMultiprocessor = profile.registersPerUnit;
  device.clockRate = device.memoryClockRate = device.clockInstructionRate = profile.clockMegahertz * 1000;
  device.memoryBusWidth = profile.memoryBusBits;
  device.l2CacheSize = device.persistingL2CacheMaxSize = device.accessPolicyMaxWindowSize = profile.cacheBytes;
  device.asyncEngineCount = device.deviceOverlap = device.concurrentKernels = device.streamPrioritiesSupported = 1;
  device.canMapHostMemory = device.managedMemory = device.concurrentManagedAccess = device.unifiedAddressing = 1;
  device.hostRegisterSupported = device.canUseHostPointerForRegisteredMem = device.memoryPoolsSupported = 1;
  device.cooperativeLaunch = 1;
  describeTextures(device);
  std::memset(&device.arch, 0xFF, sizeof device.arch);
  device.arch.hasDynamicParallelism = 0;
  return device;
}

int attributeOf(const hipDeviceProp_t& properties, cudaDeviceAttr attribute) {
  require(attribute >= cudaDevAttrMaxThreadsPerBlock && attribute < cudaDevAttrMax, cudaErrorInvalidValue,
          "that is no attribute");
#define HEDDLE_CASE(name, property) \
  case cudaDevAttr##name: return asAttribute(properties.property);
  switch (attribute) {
    HEDDLE_SHARED_ATTRIBUTES(HEDDLE_CASE)
    HEDDLE_CUDA_ATTRIBUTES(HEDDLE_CASE)
    default: return 0;
  }
#undef HEDDLE_CASE
}

namespace {

int attributeOf(const hipDeviceProp_t& properties, hipDeviceAttribute_t attribute) {
  require(attribute <= hipDeviceAttributeMemoryPoolSupportedHandleTypes ||
              (attribute >= hipDeviceAttributeClockInstructionRate && attribute <= hipDeviceAttributeWallClockRate),
          cudaErrorInvalidValue, "that is no attribute");
#define HEDDLE_CASE(name, property) \
  case hipDeviceAttribute##name: return asAttribute(properties.property);
  switch (attribute) {
    HEDDLE_SHARED_ATTRIBUTES(HEDDLE_CASE)
    HEDDLE_HIP_ATTRIBUTES(HEDDLE_CASE)  // NOLINT(bugprone-branch-clone): some attributes have two names.
    case hipDeviceAttributeImageSupport: return 1;
    default: return 0;
  }
#undef HEDDLE_CASE
}

}  // namespace
}  // namespace heddle::dropin

using namespace heddle::dropin;

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  // HIP's struct starts with CUDA's members.
  static_assert(offsetof(cudaDeviceProp, unifiedFunctionPointers) ==
                    offsetof(hipDeviceProp_t, unifiedFunctionPointers) &&
                sizeof(cudaDeviceProp) <= offsetof(hipDeviceProp_t, gcnArchName));
  return guardQuery([=](Context& context) {
    const hipDeviceProp_t all = propertiesOf(context, device);
    std::memcpy(&result(properties), &all, sizeof *properties);
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return guardQuery([=](Context& context) { result(value) = attributeOf(propertiesOf(context, device), attribute); });
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  return static_cast<hipError_t>(
      guardQuery([=](Context& context) { result(properties) = propertiesOf(context, device, heddle::Language::Hip); }));
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  return static_cast<hipError_t>(guardQuery([=](Context& context) {
    result(value) = attributeOf(propertiesOf(context, device, heddle::Language::Hip), attribute);
  }));
}
