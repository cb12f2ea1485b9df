#pragma once

#include "cuda/arrays.hpp"
#include "cuda/work.hpp"

namespace heddle::dropin {

/// From the structs by which CUDA's driver and HIP describe a copy of rows or of a volume. They have the same members,
/// and number the types of memory differently.
template <class Copy, class MemoryType>
CopyWork describedCopy(const Copy& copy, MemoryType ofHost, MemoryType ofArray) {
  const auto sideOf = [&](MemoryType type, const void* host, auto device, auto* array, std::size_t pitch) {
    if (type == ofArray) return cudaArray::of(reinterpret_cast<cudaArray*>(array)).pitched();
    // NOLINTNEXTLINE(bugprone-bitwise-pointer-cast): CUDA has an integer there, and HIP a pointer.
    return cudaPitchedPtr{type == ofHost ? const_cast<void*>(host) : std::bit_cast<void*>(device),
                          pitch != 0 ? pitch : copy.WidthInBytes};
  };
  cudaMemcpy3DParms volume{
      .srcPos = {copy.srcXInBytes, copy.srcY},
      .srcPtr = sideOf(copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcArray, copy.srcPitch),
      .dstPos = {copy.dstXInBytes, copy.dstY},
      .dstPtr = sideOf(copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstArray, copy.dstPitch),
      .extent = {copy.WidthInBytes, copy.Height, 1},
      .kind = cudaMemcpyDefault};
  if constexpr (requires { copy.Depth; }) {
    std::tie(volume.srcPos.z, volume.dstPos.z, volume.extent.depth) = std::tie(copy.srcZ, copy.dstZ, copy.Depth);
    if (copy.srcMemoryType != ofArray) volume.srcPtr.ysize = copy.srcHeight;
    if (copy.dstMemoryType != ofArray) volume.dstPtr.ysize = copy.dstHeight;
  }
  return {volume};
}

/// For one of the formats of arrays, which both number alike. It has no bits if the format is unknown.
cudaChannelFormatDesc channelFormatOf(unsigned format, unsigned channels);

}  // namespace heddle::dropin
