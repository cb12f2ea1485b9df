// The calls that only HIP has, most of them as the CUDA call that does the same.

#include <cstring>

#include "cuda/described_copies.hpp"
#include "cuda/properties.hpp"

namespace heddle::dropin {
namespace {

hipError_t fillElements(void* to, unsigned value, unsigned elementBytes, std::size_t count,
                        std::optional<hipStream_t> stream, const char* name = __builtin_FUNCTION()) {
  return guardHip(
      [=](Context& context) {
        submit(context, stream.value_or(nullptr), FillWork{{to, 0, value, elementBytes, count, 1}}, stream.has_value());
      },
      name);
}

template <class Copy>
hipError_t copyDescribed(const Copy* copy, std::optional<hipStream_t> stream, const char* name = __builtin_FUNCTION()) {
  return guardHip(
      [=](Context& context) {
        submit(context, stream.value_or(nullptr), describedCopy(given(copy), hipMemoryTypeHost, hipMemoryTypeArray),
               stream.has_value());
      },
      name);
}

struct ArrayFormat {
  hipArray_Format name;
  int bits;
  int kind;
};

constexpr std::array<ArrayFormat, 8> arrayFormats{{{HIP_AD_FORMAT_UNSIGNED_INT8, 8, hipChannelFormatKindUnsigned},
                                                   {HIP_AD_FORMAT_UNSIGNED_INT16, 16, hipChannelFormatKindUnsigned},
                                                   {HIP_AD_FORMAT_UNSIGNED_INT32, 32, hipChannelFormatKindUnsigned},
                                                   {HIP_AD_FORMAT_SIGNED_INT8, 8, hipChannelFormatKindSigned},
                                                   {HIP_AD_FORMAT_SIGNED_INT16, 16, hipChannelFormatKindSigned},
                                                   {HIP_AD_FORMAT_SIGNED_INT32, 32, hipChannelFormatKindSigned},
                                                   {HIP_AD_FORMAT_HALF, 16, hipChannelFormatKindFloat},
                                                   {HIP_AD_FORMAT_FLOAT, 32, hipChannelFormatKindFloat}}};

const Block& blockAt(Context& context, const void* pointer) {
  const Block* block = context.heap.find(addressOf(pointer));
  require(block != nullptr, cudaErrorInvalidValue, "that pointer is into no allocation");
  return *block;
}

}  // namespace

cudaChannelFormatDesc channelFormatOf(unsigned format, unsigned channels) {
  const auto* known = std::ranges::find(arrayFormats, format, &ArrayFormat::name);
  if (known == arrayFormats.end()) return {};
  const auto bitsOf = [&](unsigned channel) { return channel < channels ? known->bits : 0; };
  return {bitsOf(0), bitsOf(1), bitsOf(2), bitsOf(3), static_cast<cudaChannelFormatKind>(known->kind)};
}

}  // namespace heddle::dropin

using namespace heddle::dropin;

hipError_t hipInit(unsigned flags) {
  return guardHip([=](Context&) { requireFlags(flags, 0); });
}

hipError_t hipExtGetLastError() { return hipGetLastError(); }

hipError_t hipDrvGetErrorName(hipError_t error, const char** name) {
  return guardHip([=](Context&) { result(name) = hipGetErrorName(error); });
}

hipError_t hipDrvGetErrorString(hipError_t error, const char** text) {
  return guardHip([=](Context&) { result(text) = hipGetErrorString(error); });
}

hipError_t hipDeviceGet(hipDevice_t* device, int number) {
  return guardHip([=](Context& context) {
    context.gpu(number);
    result(device) = number;
  });
}

hipError_t hipDeviceComputeCapability(int* major, int* minor, hipDevice_t device) {
  return guardHip([=](Context& context) {
    const hipDeviceProp_t properties = propertiesOf(context, device, heddle::Language::Hip);
    result(major) = properties.major;
    result(minor) = properties.minor;
  });
}

hipError_t hipDeviceGetName(char* name, int room, hipDevice_t device) {
  return guardHip([=](Context& context) {
    std::snprintf(&result(name), std::max(room, 0), "%s", propertiesOf(context, device).name);
  });
}

hipError_t hipDeviceGetUuid(hipUUID* uuid, hipDevice_t device) {
  return guardHip([=](Context& context) { result(uuid) = propertiesOf(context, device).uuid; });
}

hipError_t hipDeviceTotalMem(size_t* bytes, hipDevice_t device) {
  return guardHip([=](Context& context) { result(bytes) = propertiesOf(context, device).totalGlobalMem; });
}

hipError_t hipDeviceGetP2PAttribute(int* value, hipDeviceP2PAttr attribute, int device, int peer) {
  return static_cast<hipError_t>(
      cudaDeviceGetP2PAttribute(value, static_cast<cudaDeviceP2PAttr>(attribute + 1), device, peer));
}

hipError_t hipExtGetLinkTypeAndHopCount(int device, int peer, uint32_t* type, uint32_t* hops) {
  return guardHip([=](Context& context) {
    constexpr unsigned pciExpress = 2;
    require(&context.gpu(device) != &context.gpu(peer), cudaErrorInvalidValue, "a device is no peer of itself");
    result(type) = pciExpress;
    result(hops) = 1;
  });
}

hipError_t hipHostMalloc(void** pointer, size_t bytes, unsigned flags) { return hipHostAlloc(pointer, bytes, flags); }

hipError_t hipMemAllocHost(void** pointer, size_t bytes) { return hipMallocHost(pointer, bytes); }
hipError_t hipHostFree(void* pointer) { return hipFreeHost(pointer); }
hipError_t hipExtMallocWithFlags(void** pointer, size_t bytes, unsigned /*flags*/) { return hipMalloc(pointer, bytes); }

hipError_t hipMemAllocPitch(hipDeviceptr_t* pointer, size_t* pitch, size_t width, size_t height,
                            unsigned /*elementBytes*/) {
  return hipMallocPitch(pointer, pitch, width, height);
}

hipError_t hipMemGetAddressRange(hipDeviceptr_t* start, size_t* bytes, hipDeviceptr_t pointer) {
  return guardHip([=](Context& context) {
    giveIfWanted(start, hostPointer(blockAt(context, pointer).buffer.address()));
    giveIfWanted(bytes, blockAt(context, pointer).buffer.size());
  });
}

hipError_t hipMemPtrGetInfo(void* pointer, size_t* bytes) { return hipMemGetAddressRange(nullptr, bytes, pointer); }

hipError_t hipPointerGetAttribute(void* room, hipPointer_attribute attribute, hipDeviceptr_t pointer) {
  return guardHip([=](Context& context) {
    const Block& block = blockAt(context, pointer);
    hipPointerAttribute_t known{};
    std::ignore = hipPointerGetAttributes(&known, pointer);
    const auto give = [=](auto value) { result(static_cast<decltype(value)*>(room)) = value; };
    switch (attribute) {
      case HIP_POINTER_ATTRIBUTE_MEMORY_TYPE: return give(known.type);
      case HIP_POINTER_ATTRIBUTE_DEVICE_POINTER: return give(known.devicePointer);
      case HIP_POINTER_ATTRIBUTE_HOST_POINTER: return give(known.hostPointer);
      case HIP_POINTER_ATTRIBUTE_IS_MANAGED: return give(known.type == hipMemoryTypeManaged ? 1U : 0U);
      case HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return give(known.device);
      case HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR: return give(block.buffer.address());
      case HIP_POINTER_ATTRIBUTE_RANGE_SIZE: return give(block.buffer.size());
      default: throw Unsupported{fmt::format("the attribute {}", static_cast<int>(attribute))};
    }
  });
}

hipError_t hipMemcpyWithStream(void* to, const void* from, size_t bytes, hipMemcpyKind kind, hipStream_t stream) {
  const hipError_t status = hipMemcpyAsync(to, from, bytes, kind, stream);
  return status != hipSuccess ? status : hipStreamSynchronize(stream);
}

#define HEDDLE_DIRECTED_COPY(name, Source, kind)                                                    \
  hipError_t name(void* to, Source from, size_t bytes) { return hipMemcpy(to, from, bytes, kind); } \
  hipError_t name##Async(void* to, Source from, size_t bytes, hipStream_t stream) {                 \
    return hipMemcpyAsync(to, from, bytes, kind, stream);                                           \
  }
HEDDLE_DIRECTED_COPY(hipMemcpyHtoD, const void*, hipMemcpyHostToDevice)
HEDDLE_DIRECTED_COPY(hipMemcpyDtoH, void*, hipMemcpyDeviceToHost)
HEDDLE_DIRECTED_COPY(hipMemcpyDtoD, void*, hipMemcpyDeviceToDevice)
#undef HEDDLE_DIRECTED_COPY

hipError_t hipMemcpyHtoA(hipArray_t to, size_t at, const void* from, size_t bytes) {
  return hipMemcpyToArray(to, at, 0, from, bytes, hipMemcpyHostToDevice);
}
hipError_t hipMemcpyDtoA(hipArray_t to, size_t at, hipDeviceptr_t from, size_t bytes) {
  return hipMemcpyToArray(to, at, 0, from, bytes, hipMemcpyDeviceToDevice);
}
hipError_t hipMemcpyAtoH(void* to, hipArray_t from, size_t at, size_t bytes) {
  return hipMemcpyFromArray(to, from, at, 0, bytes, hipMemcpyDeviceToHost);
}
hipError_t hipMemcpyAtoD(hipDeviceptr_t to, hipArray_t from, size_t at, size_t bytes) {
  return hipMemcpyFromArray(to, from, at, 0, bytes, hipMemcpyDeviceToDevice);
}
hipError_t hipMemcpyAtoA(hipArray_t to, size_t toAt, hipArray_t from, size_t fromAt, size_t bytes) {
  return hipMemcpyArrayToArray(to, toAt, 0, from, fromAt, 0, bytes);
}
hipError_t hipMemcpyHtoAAsync(hipArray_t to, size_t at, const void* from, size_t bytes, hipStream_t stream) {
  return hipMemcpyToArrayAsync(to, at, 0, from, bytes, hipMemcpyHostToDevice, stream);
}
hipError_t hipMemcpyAtoHAsync(void* to, hipArray_t from, size_t at, size_t bytes, hipStream_t stream) {
  return hipMemcpyFromArrayAsync(to, from, at, 0, bytes, hipMemcpyDeviceToHost, stream);
}

hipError_t hipMemcpyParam2D(const hip_Memcpy2D* copy) { return copyDescribed(copy, std::nullopt); }
hipError_t hipMemcpyParam2DAsync(const hip_Memcpy2D* copy, hipStream_t stream) { return copyDescribed(copy, stream); }
hipError_t hipDrvMemcpy3D(const HIP_MEMCPY3D* copy) { return copyDescribed(copy, std::nullopt); }
hipError_t hipDrvMemcpy3DAsync(const HIP_MEMCPY3D* copy, hipStream_t stream) { return copyDescribed(copy, stream); }

#define HEDDLE_ELEMENT_FILL(name, Element)                                                     \
  hipError_t name(hipDeviceptr_t to, Element value, size_t count) {                            \
    return fillElements(to, value, sizeof value, count, std::nullopt);                         \
  }                                                                                            \
  hipError_t name##Async(hipDeviceptr_t to, Element value, size_t count, hipStream_t stream) { \
    return fillElements(to, value, sizeof value, count, stream);                               \
  }
HEDDLE_ELEMENT_FILL(hipMemsetD8, unsigned char)
HEDDLE_ELEMENT_FILL(hipMemsetD16, unsigned short)
HEDDLE_ELEMENT_FILL(hipMemsetD32, int)
#undef HEDDLE_ELEMENT_FILL

hipError_t hipStreamWriteValue32(hipStream_t stream, void* to, uint32_t value, unsigned /*flags*/) {
  return fillElements(to, value, sizeof value, 1, stream);
}

hipError_t hipStreamWriteValue64(hipStream_t stream, void* to, uint64_t value, unsigned flags) {
  const hipError_t status = hipStreamWriteValue32(stream, to, value, flags);
  return status != hipSuccess ? status
                              : hipStreamWriteValue32(stream, static_cast<std::uint32_t*>(to) + 1, value >> 32, flags);
}

hipError_t hipArray3DCreate(hipArray_t* array, const HIP_ARRAY3D_DESCRIPTOR* shape) {
  if (shape == nullptr) return hipMalloc3DArray(array, nullptr, {});
  const auto format = std::bit_cast<hipChannelFormatDesc>(channelFormatOf(shape->Format, shape->NumChannels));
  return hipMalloc3DArray(array, &format, {shape->Width, shape->Height, shape->Depth}, shape->Flags);
}

hipError_t hipArrayCreate(hipArray_t* array, const HIP_ARRAY_DESCRIPTOR* shape) {
  if (shape == nullptr) return hipArray3DCreate(array, nullptr);
  const HIP_ARRAY3D_DESCRIPTOR volume{shape->Width, shape->Height, 0, shape->Format, shape->NumChannels, 0};
  return hipArray3DCreate(array, &volume);
}

hipError_t hipArray3DGetDescriptor(HIP_ARRAY3D_DESCRIPTOR* shape, hipArray_t handle) {
  return guardHip([=](Context&) {
    const cudaArray& array = cudaArray::of(reinterpret_cast<cudaArray*>(handle));
    const auto* known = std::ranges::find_if(arrayFormats, [&](const ArrayFormat& format) {
      return format.bits == array.format.x && format.kind == static_cast<int>(array.format.f);
    });
    result(shape) = {array.extent.width, array.extent.height,      array.extent.depth,
                     known->name,        channelsOf(array.format), array.flags};
  });
}

hipError_t hipArrayGetDescriptor(HIP_ARRAY_DESCRIPTOR* shape, hipArray_t array) {
  HIP_ARRAY3D_DESCRIPTOR volume{.Format = HIP_AD_FORMAT_FLOAT};
  const hipError_t status = hipArray3DGetDescriptor(shape != nullptr ? &volume : nullptr, array);
  if (status == hipSuccess && shape != nullptr)
    *shape = {volume.Width, volume.Height, volume.Format, volume.NumChannels};
  return status;
}

hipError_t hipArrayDestroy(hipArray_t array) { return hipFreeArray(array); }
hipError_t hipMipmappedArrayDestroy(hipMipmappedArray_t mipmap) { return hipFreeMipmappedArray(mipmap); }

hipError_t hipExtStreamCreateWithCUMask(hipStream_t* stream, uint32_t /*words*/, const uint32_t* /*mask*/) {
  return hipStreamCreate(stream);
}

hipError_t hipExtStreamGetCUMask(hipStream_t stream, uint32_t words, uint32_t* mask) {
  return guardHip([=](Context& context) {
    streamOf(context, stream);
    require(words > 0, cudaErrorInvalidValue, "there is no room for the mask");
    std::fill_n(&result(mask), words, 0);
    *mask = (1U << context.profile().computeUnits) - 1;
  });
}

hipError_t hipExtLaunchKernel(const void* kernel, dim3 blocks, dim3 threads, void** arguments, size_t sharedBytes,
                              hipStream_t stream, hipEvent_t start, hipEvent_t end, int /*flags*/) {
  hipError_t status = start != nullptr ? hipEventRecord(start, stream) : hipSuccess;
  if (status == hipSuccess) status = hipLaunchKernel(kernel, blocks, threads, arguments, sharedBytes, stream);
  return status == hipSuccess && end != nullptr ? hipEventRecord(end, stream) : status;
}

hipError_t hipOccupancyMaxPotentialBlockSize(int* blocks, int* threads, const void* kernel, size_t sharedBytes,
                                             int mostThreads) {
  return hipOccupancyMaxPotentialBlockSizeWithFlags(blocks, threads, kernel, sharedBytes, mostThreads);
}

hipError_t hipStreamGetCaptureInfo(hipStream_t stream, hipStreamCaptureStatus* status, unsigned long long* id) {
  return hipStreamGetCaptureInfo_v2(stream, status, id);
}

hipError_t hipGraphInstantiate(hipGraphExec_t* exec, hipGraph_t graph, hipGraphNode_t* /*failed*/, char* /*log*/,
                               size_t /*room*/) {
  return hipGraphInstantiateWithFlags(exec, graph);
}

hipError_t hipGraphExecUpdate(hipGraphExec_t exec, hipGraph_t graph, hipGraphNode_t* failed,
                              hipGraphExecUpdateResult* outcome) {
  cudaGraphExecUpdateResultInfo info{};
  const cudaError_t status = cudaGraphExecUpdate(exec, graph, &info);
  giveIfWanted(failed, info.errorNode);
  giveIfWanted(outcome, static_cast<hipGraphExecUpdateResult>(info.result));
  return static_cast<hipError_t>(status);
}
