#pragma once

// Conversions between floats and the narrower formats of matrices' elements. They have no branch, so loops over them
// become vector code.

#include <algorithm>
#include <bit>
#include <cstdint>

#include "matrices.hpp"
#include "os/cpu_clones.hpp"

namespace heddle::emulation {

/// The NaN that NVIDIA's GPUs make, whatever NaN they are given.
constexpr std::uint32_t canonicalNan = 0x7FFFFFFF;
constexpr std::uint32_t floatInfinity = 0x7F800000;
constexpr std::uint32_t floatSign = 0x80000000;

[[gnu::always_inline]] inline float floatOfBits(std::uint32_t bits) { return std::bit_cast<float>(bits); }
[[gnu::always_inline]] inline std::uint32_t bitsOfFloat(float value) { return std::bit_cast<std::uint32_t>(value); }

/// The finite number with this sign, exponent and fraction.
template <int ExponentBits, int FractionBits, int Bias>
[[gnu::always_inline]] inline std::uint32_t widenFinite(std::uint32_t bits) {
  constexpr std::uint32_t magnitudes = (1 << (ExponentBits + FractionBits)) - 1;
  const std::uint32_t magnitude = bits & magnitudes;
  const float unit = floatOfBits((128 - Bias - FractionBits) << 23);
  const std::uint32_t denormal = bitsOfFloat(static_cast<float>(static_cast<int>(magnitude)) * unit);
  const std::uint32_t normal = (magnitude << (23 - FractionBits)) + ((127 - Bias) << 23);
  return (magnitude >> FractionBits == 0 ? denormal : normal) | (bits & (magnitudes + 1))
                                                                    << (31 - ExponentBits - FractionBits);
}

[[gnu::always_inline]] inline float floatOfHalf(std::uint32_t bits) {
  return floatOfBits(widenFinite<5, 10, 15>(bits) | ((bits & 0x7C00) == 0x7C00 ? floatInfinity : 0));
}

/// To the nearest, with ties to even.
[[gnu::always_inline]] inline std::uint32_t roundToHalf(float value) {
  const std::uint32_t magnitude = bitsOfFloat(value) & ~floatSign;
  // Adding a half leaves a denormal's units in the lowest bits, rounded by the CPU.
  const std::uint32_t denormal = bitsOfFloat(floatOfBits(magnitude) + 0.5F) - bitsOfFloat(0.5F);
  const std::uint32_t normal = (magnitude - ((127 - 15) << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13;
  const std::uint32_t rounded = magnitude < (127 - 14) << 23 ? denormal : std::min(normal, 0x7C00U);
  return magnitude > floatInfinity ? canonicalNan >> 16 : rounded | (bitsOfFloat(value) & floatSign) >> 16;
}

[[gnu::always_inline]] inline std::uint32_t roundToBfloat(float value) {
  const std::uint32_t bits = bitsOfFloat(value);
  return ((bits & ~floatSign) > floatInfinity ? canonicalNan : bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

/// Each replaces elements' bits by those of the same numbers as floats, or the other way round.
void widenToFloats(abi::Element element, std::uint32_t* bits, std::size_t count);
void roundFromFloats(abi::Element element, std::uint32_t* bits, std::size_t count);

}  // namespace heddle::emulation
