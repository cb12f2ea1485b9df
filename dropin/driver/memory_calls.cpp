// The driver's calls about memory and textures that no call of the runtimes stands for.

#include <bit>

#include "cuda/call_macros.hpp"
#include "cuda/described_copies.hpp"
#include "driver/call.hpp"

namespace heddle::dropin {
namespace {

CUresult submitForDriver(std::optional<CUstream> stream, const std::function<Work(Context&)>& make,
                         const char* name = __builtin_FUNCTION()) {
  return guardDriver(
      [&](Context& context) { submit(context, stream.value_or(nullptr), make(context), stream.has_value()); },
      Needs::Context, name);
}

template <class Copy>
CopyWork driverCopy(const Copy* copy) {
  return describedCopy(given(copy), CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_ARRAY);
}

CopyWork peerCopyOf(CUdeviceptr to, CUcontext toContext, CUdeviceptr from, CUcontext fromContext, std::size_t bytes) {
  CUctx_st::of(toContext);
  CUctx_st::of(fromContext);
  return linearCopy(hostPointer(to), hostPointer(from), bytes, cudaMemcpyDeviceToDevice);
}

/// Unlike the runtime, the driver allocates no empty block.
CUresult allocateForDriver(CUdeviceptr* address, std::size_t bytes, const std::function<cudaError_t(void**)>& allocate,
                           const char* name = __builtin_FUNCTION()) {
  return asDriver(
      [&] {
        const cudaError_t code =
            guardCall([=](Context&) { require(bytes > 0, cudaErrorInvalidValue, "it asks for 0 bytes"); });
        return code != cudaSuccess ? code : allocate(reinterpret_cast<void**>(address));
      },
      Needs::Context, name);
}

/// A pointer into no allocation gets zeros.
void describePointer(Context& context, void* room, CUpointer_attribute attribute, CUdeviceptr address) {
  const Block* block = context.heap.find(address);
  const auto give = [=](const auto& valueOf) {
    using Value = decltype(valueOf());
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the driver gives 0 there too.
    result(static_cast<Value*>(room)) = block != nullptr ? valueOf() : Value{};
  };
  const auto isManaged = [=] { return block->kind == Block::Kind::Managed; };
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return give([&] { return block->owner != nullptr ? block->owner : primaryContext(context, block->device); });
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return give([&] { return block->isForHostToo() && !isManaged() ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE; });
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return give([=] { return address; });
    case CU_POINTER_ATTRIBUTE_HOST_POINTER: return give([=] { return block->isForHostToo() ? address : 0; });
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: return give([&] { return isManaged() ? 1U : 0U; });
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return give([=] { return block->device; });
    case CU_POINTER_ATTRIBUTE_MAPPED: return give([] { return true; });
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: return give([=] { return block->buffer.address(); });
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: return give([=] { return block->buffer.size(); });
    default: throw Unsupported{fmt::format("the attribute {}", static_cast<int>(attribute))};
  }
}

cudaResourceDesc runtimeResource(const CUDA_RESOURCE_DESC& resource) {
  cudaResourceDesc converted{.resType = static_cast<cudaResourceType>(resource.resType)};
  const auto& rows = resource.res.pitch2D;
  const cudaChannelFormatDesc format = channelFormatOf(rows.format, rows.numChannels);
  if (resource.resType == CU_RESOURCE_TYPE_LINEAR) {
    converted.res.linear = {hostPointer(rows.devPtr), format, resource.res.linear.sizeInBytes};
  } else if (resource.resType == CU_RESOURCE_TYPE_PITCH2D) {
    converted.res.pitch2D = {hostPointer(rows.devPtr), format, rows.width, rows.height, rows.pitchInBytes};
  } else {
    converted.res.array.array = reinterpret_cast<cudaArray_t>(resource.res.array.hArray);
  }
  return converted;
}

/// The driver turns integers of up to 16 bits into floats unless it is told not to, and leaves all else alone.
cudaTextureDesc runtimeTexture(const CUDA_TEXTURE_DESC& texture, const cudaResourceDesc& resource) {
  const bool isOfArray = resource.resType == cudaResourceTypeArray;
  const cudaChannelFormatDesc format =
      isOfArray ? cudaArray::of(resource.res.array.array).format : resource.res.linear.desc;
  const auto has = [&](unsigned flag) { return (texture.flags & flag) != 0 ? 1 : 0; };
  const bool normalizes = has(CU_TRSF_READ_AS_INTEGER) == 0 && format.f != cudaChannelFormatKindFloat && format.x <= 16;
  return {{std::bit_cast<cudaTextureAddressMode>(texture.addressMode[0]),
           std::bit_cast<cudaTextureAddressMode>(texture.addressMode[1]),
           std::bit_cast<cudaTextureAddressMode>(texture.addressMode[2])},
          std::bit_cast<cudaTextureFilterMode>(texture.filterMode),
          normalizes ? cudaReadModeNormalizedFloat : cudaReadModeElementType,
          has(CU_TRSF_SRGB),
          {texture.borderColor[0], texture.borderColor[1], texture.borderColor[2], texture.borderColor[3]},
          has(CU_TRSF_NORMALIZED_COORDINATES),
          texture.maxAnisotropy,
          std::bit_cast<cudaTextureFilterMode>(texture.mipmapFilterMode),
          texture.mipmapLevelBias,
          texture.minMipmapLevelClamp,
          texture.maxMipmapLevelClamp,
          has(CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION),
          has(CU_TRSF_SEAMLESS_CUBEMAP)};
}

cudaResourceViewDesc runtimeView(const CUDA_RESOURCE_VIEW_DESC& view) {
  return {std::bit_cast<cudaResourceViewFormat>(view.format),
          view.width,
          view.height,
          view.depth,
          view.firstMipmapLevel,
          view.lastMipmapLevel,
          view.firstLayer,
          view.lastLayer};
}

}  // namespace
}  // namespace heddle::dropin

using namespace heddle::dropin;

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return allocateForDriver(address, bytes, [=](void** pointer) { return cudaMalloc(pointer, bytes); });
}

CUresult cuMemAllocManaged(CUdeviceptr* address, size_t bytes, unsigned flags) {
  return allocateForDriver(address, bytes, [=](void** pointer) { return cudaMallocManaged(pointer, bytes, flags); });
}

CUresult cuMemAdvise_v2(CUdeviceptr address, size_t bytes, CUmem_advise advice, CUmemLocation location) {
  return asDriver([=] {
    return cudaMemAdvise_v2(hostPointer(address), bytes, std::bit_cast<cudaMemoryAdvise>(advice),
                            std::bit_cast<cudaMemLocation>(location));
  });
}

CUresult cuMemPrefetchAsync_v2(CUdeviceptr address, size_t bytes, CUmemLocation location, unsigned flags,
                               CUstream stream) {
  return asDriver([=] {
    return cudaMemPrefetchAsync_v2(hostPointer(address), bytes, std::bit_cast<cudaMemLocation>(location), flags,
                                   stream);
  });
}

CUresult cuEventElapsedTime_v2(float* milliseconds, CUevent start, CUevent end) {
  return asDriver([=] { return cudaEventElapsedTime(milliseconds, start, end); });
}

CUresult cuPointerGetAttribute(void* room, CUpointer_attribute attribute, CUdeviceptr address) {
  return guardDriver(
      [=](Context& context) {
        // Programs ask this to learn whose a pointer is.
        if (context.heap.find(address) == nullptr) throw CallFailure{cudaErrorInvalidValue};
        describePointer(context, room, attribute, address);
      },
      Needs::Initialization);
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** rooms, CUdeviceptr address) {
  return guardDriver(
      [=](Context& context) {
        for (unsigned i = 0; i < count; ++i)
          describePointer(context, (&given(rooms))[i], (&given(attributes))[i], address);
      },
      Needs::Initialization);
}

#define HEDDLE_DRIVER_CALLS(name, ...) HEDDLE_WITH_ASYNC_TWIN(CUresult, submitForDriver, cu##name, __VA_ARGS__)
#define HEDDLE_ROWS_FILL(name, Element)                                                                 \
  HEDDLE_DRIVER_CALLS(name, (CUdeviceptr to, size_t pitch, Element value, size_t width, size_t height), \
                      FillWork{{hostPointer(to), pitch, value, sizeof value, width, height}})

// clang-format off
HEDDLE_DRIVER_CALLS(Memcpy, (CUdeviceptr to, CUdeviceptr from, size_t bytes),
                    linearCopy(hostPointer(to), hostPointer(from), bytes, cudaMemcpyDefault))
HEDDLE_DRIVER_CALLS(MemcpyPeer, (CUdeviceptr to, CUcontext toContext, CUdeviceptr from, CUcontext fromContext,
                                 size_t bytes), peerCopyOf(to, toContext, from, fromContext, bytes))
HEDDLE_DRIVER_CALLS(Memcpy2D, (const CUDA_MEMCPY2D* copy), driverCopy(copy))
HEDDLE_DRIVER_CALLS(Memcpy3D, (const CUDA_MEMCPY3D* copy), driverCopy(copy))
HEDDLE_DRIVER_CALLS(Memcpy3DPeer, (const CUDA_MEMCPY3D_PEER* copy), driverCopy(copy))
HEDDLE_ROWS_FILL(MemsetD2D8, unsigned char)
HEDDLE_ROWS_FILL(MemsetD2D16, unsigned short)
HEDDLE_ROWS_FILL(MemsetD2D32, unsigned)
// clang-format on

#undef HEDDLE_ROWS_FILL
#undef HEDDLE_DRIVER_CALLS

CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D* copy) { return cuMemcpy2D(copy); }

CUresult cuTexObjectCreate(CUtexObject* object, const CUDA_RESOURCE_DESC* resource, const CUDA_TEXTURE_DESC* texture,
                           const CUDA_RESOURCE_VIEW_DESC* view) {
  return asDriver([=] {
    cudaResourceDesc source{};
    cudaTextureDesc sampling{};
    const cudaError_t code = guardCall([&](Context&) {
      source = runtimeResource(given(resource));
      sampling = runtimeTexture(given(texture), source);
    });
    const cudaResourceViewDesc seen = view != nullptr ? runtimeView(*view) : cudaResourceViewDesc{};
    return code != cudaSuccess ? code : cudaCreateTextureObject(object, &source, &sampling, &seen);
  });
}

CUresult cuSurfObjectCreate(CUsurfObject* object, const CUDA_RESOURCE_DESC* resource) {
  const cudaResourceDesc source = resource != nullptr ? runtimeResource(*resource) : cudaResourceDesc{};
  return asDriver([&] { return cudaCreateSurfaceObject(object, resource != nullptr ? &source : nullptr); });
}
