// The driver's calls that make tensor maps.

#include <cuda.h>
#include <heddle_tensor_map.h>

#include <cstring>

#include "driver/call.hpp"

namespace heddle::dropin {
namespace {

/// A tensor map needs no context.
CUresult guardDriverCall(const std::function<void(Context&)>& body, const char* name = __builtin_FUNCTION()) {
  return guardDriver(body, Needs::Nothing, name);
}

template <class... Values>
void requireValid(bool holds, fmt::format_string<Values...> cause, Values&&... values) {
  require(holds, cudaErrorInvalidValue, cause, std::forward<Values>(values)...);
}

std::uint64_t tensorAddress(Context& context, const void* address) {
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  requireValid(number % 16 == 0, "the tensor's address must be a multiple of 16");
  return context.programs.deviceAddressOf(number, Context::currentDevice());
}

void describeAxes(abi::TensorMap& map, const cuuint64_t* sizes, const cuuint64_t* strides, const cuuint32_t* box,
                  const cuuint32_t* steps) {
  // A multiprocessor's shared memory.
  constexpr std::uint64_t largestBox = 228 << 10;
  requireValid(sizes != nullptr && box != nullptr && steps != nullptr && (strides != nullptr || map.lastAxis == 0),
               "an array of sizes or strides is null");
  std::uint64_t bytes = bytesOf(map.type);
  for (unsigned axis = 0; axis <= map.lastAxis; ++axis) {
    requireValid(sizes[axis] - 1 < 1ULL << 32, "globalDim[{}] is {}, and must be from 1 to 2^32", axis, sizes[axis]);
    requireValid(box[axis] - 1 < 256, "boxDim[{}] is {}, and must be from 1 to 256", axis, box[axis]);
    requireValid(steps[axis] - 1 < 8, "elementStrides[{}] is {}, and must be from 1 to 8", axis, steps[axis]);
    map.sizes[axis] = sizes[axis];
    map.box[axis] = box[axis];
    map.steps[axis] = steps[axis];
    bytes *= axis == 0 ? box[axis] : (box[axis] + steps[axis] - 1) / steps[axis];
    if (axis == 0) continue;
    const std::uint64_t stride = map.strides[axis - 1] = strides[axis - 1];
    requireValid(stride % 16 == 0 && stride < 1ULL << 40,
                 "globalStrides[{}] is {}, and must be a multiple of 16 below 2^40; it counts bytes, from the second "
                 "dimension on",
                 axis - 1, stride);
  }
  const unsigned rowBytes = map.box[0] * bytesOf(map.type);
  requireValid(rowBytes % 16 == 0, "a row of the box has {} bytes, which is no multiple of 16", rowBytes);
  requireValid(map.swizzle == 0 || rowBytes <= 16U << map.swizzle,
               "a row of the box has {} bytes, and its swizzle only {}", rowBytes, 16 << map.swizzle);
  requireValid(bytes <= largestBox, "the box has {} bytes, which is more than shared memory", bytes);
}

void requireAligned(const CUtensorMap* map) {
  requireValid(map != nullptr && reinterpret_cast<std::uintptr_t>(map) % 64 == 0,
               "the map must lie at a multiple of 64 bytes");
}

}  // namespace
}  // namespace heddle::dropin

using namespace heddle::dropin;

CUresult cuTensorMapEncodeTiled(CUtensorMap* made, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                const cuuint64_t* sizes, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  using heddle::abi::TensorMap;
  return guardDriverCall([=](Context& context) {
    require(context.profile().majorVersion >= 9, cudaErrorNotSupported, "tensor maps need -arch=sm_90 or later");
    if (interleave != CU_TENSOR_MAP_INTERLEAVE_NONE) throw Unsupported{"interleaved tensor maps"};
    requireAligned(made);
    requireValid(rank - 1 < TensorMap::mostAxes, "the rank is {}, and must be from 1 to 5", rank);
    requireValid(static_cast<unsigned>(type) <= CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ &&
                     static_cast<unsigned>(swizzle) <= CU_TENSOR_MAP_SWIZZLE_128B,
                 "the type or the swizzle is Blackwell's, or none at all");
    requireValid(fill == CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE || type >= CU_TENSOR_MAP_DATA_TYPE_FLOAT16,
                 "only floats can be filled with NaN");
    TensorMap map{.address = tensorAddress(context, address),
                  .signature = TensorMap::ownSignature,
                  .lastAxis = static_cast<std::uint8_t>(rank - 1),
                  .type = static_cast<heddle::abi::TensorType>(type),
                  .swizzle = static_cast<std::uint8_t>(swizzle),
                  .fillsWithNan = static_cast<std::uint8_t>(fill),
                  .cachePromotion = static_cast<std::uint8_t>(promotion)};
    describeAxes(map, sizes, strides, box, steps);
    std::memcpy(made, &map, sizeof map);
  });
}

CUresult cuTensorMapReplaceAddress(CUtensorMap* map, void* address) {
  return guardDriverCall([=](Context& context) {
    requireAligned(map);
    map->opaque[offsetof(heddle::abi::TensorMap, address) / sizeof *map->opaque] = tensorAddress(context, address);
  });
}
