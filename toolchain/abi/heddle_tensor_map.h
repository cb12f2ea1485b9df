// What a CUtensorMap holds on the emulator. CUDA leaves that open.

#pragma once

#include <cstdint>

namespace heddle::abi {

/// The values of `CUtensorMapDataType`.
enum class TensorType : std::uint8_t { U8, U16, U32, S32, U64, S64, F16, F32, F64, BF16, F32Ftz, TF32, TF32Ftz };

constexpr unsigned bytesOf(TensorType type) {
  constexpr unsigned char bytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
  return bytes[static_cast<unsigned>(type)];
}

struct TensorMap {
  static constexpr unsigned mostAxes = 5;
  static constexpr std::uint64_t ownSignature = 0x9AD3'70E5'4C1D'B6F1;

  std::uint64_t address;
  std::uint64_t unused;                 ///< CUTLASS clears a bit of this word.
  std::uint64_t strides[mostAxes - 1];  ///< In bytes, of each axis but the first.
  std::uint64_t signature;
  std::uint32_t sizes[mostAxes];  ///< 0 stands for 2^32.
  std::uint32_t box[mostAxes];
  std::uint32_t steps[mostAxes];
  std::uint8_t lastAxis;
  TensorType type;
  std::uint8_t swizzle;  ///< None, or rows of 32, 64 or 128 bytes.
  std::uint8_t fillsWithNan;
  std::uint8_t cachePromotion;
  std::uint8_t padding[7];
};

static_assert(sizeof(TensorMap) == 128);

}  // namespace heddle::abi
