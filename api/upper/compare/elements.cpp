#include "heddle/elements.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <vector>

#include "heddle/half.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace heddle {
namespace {

template <class T>
T load(const std::byte* from) {
  T value{};
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store(T value, std::byte* to) {
  std::memcpy(to, &value, sizeof value);
}

/// A magnitude above infinity's is a NaN.
template <class Bits>
void unifyNans(std::span<std::byte> bytes, Bits infinity) {
  constexpr Bits ones = std::numeric_limits<Bits>::max();
  for (std::size_t at = 0; at + sizeof(Bits) <= bytes.size(); at += sizeof(Bits)) {
    if ((load<Bits>(&bytes[at]) & ones >> 1) > infinity) store(ones, &bytes[at]);
  }
}

}  // namespace

long double Elements::operator[](std::size_t index) const {
  const std::byte* from = &bytes[index * sizeOf(type)];
  switch (type) {
    case ScalarType::Char: return load<std::int8_t>(from);
    case ScalarType::Short: return load<std::int16_t>(from);
    case ScalarType::UShort: return load<std::uint16_t>(from);
    case ScalarType::Int: return load<std::int32_t>(from);
    case ScalarType::UInt: return load<std::uint32_t>(from);
    case ScalarType::Long: return load<std::int64_t>(from);
    case ScalarType::ULong: return load<std::uint64_t>(from);
    case ScalarType::Half: return static_cast<float>(load<half>(from));
    case ScalarType::BFloat16: return static_cast<float>(load<bfloat16>(from));
    case ScalarType::Float: return load<float>(from);
    case ScalarType::Double: return load<double>(from);
    default: return load<std::uint8_t>(from);
  }
}

std::string Elements::text(std::size_t index) const {
  const long double value = (*this)[index];
  if (std::isnan(value)) return "nan";
  if (type == ScalarType::Double) return fmt::to_string(static_cast<double>(value));
  if (isFloatingPoint(type)) return fmt::to_string(static_cast<float>(value));
  return value < 0 ? fmt::to_string(static_cast<std::int64_t>(value))
                   : fmt::to_string(static_cast<std::uint64_t>(value));
}

std::string Elements::digest() const {
  constexpr std::size_t chunkBytes = 1 << 16;
  XXH3_state_t state;
  XXH3_INITSTATE(&state);
  XXH3_128bits_reset(&state);
  std::vector<std::byte> chunk;
  for (std::size_t at = 0; at < bytes.size(); at += chunkBytes) {
    chunk.assign(&bytes[at], &bytes[at] + std::min(chunkBytes, bytes.size() - at));
    if (type == ScalarType::Half) unifyNans<std::uint16_t>(chunk, 0x7C00);
    if (type == ScalarType::BFloat16) unifyNans<std::uint16_t>(chunk, 0x7F80);
    if (type == ScalarType::Float) unifyNans<std::uint32_t>(chunk, 0x7F800000);
    if (type == ScalarType::Double) unifyNans<std::uint64_t>(chunk, 0x7FF0000000000000);
    XXH3_128bits_update(&state, chunk.data(), chunk.size());
  }
  const XXH128_hash_t hash = XXH3_128bits_digest(&state);
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

void storeElement(ScalarType type, long double value, std::byte* to) {
  switch (type) {
    case ScalarType::Half: return store(half(value), to);
    case ScalarType::BFloat16: return store(bfloat16(value), to);
    case ScalarType::Float: return store(static_cast<float>(value), to);
    case ScalarType::Double: return store(static_cast<double>(value), to);
    case ScalarType::Bool: return store(value != 0, to);
    default: break;
  }
  static_assert(std::endian::native == std::endian::little, "an integer's low bytes must come first");
  const std::uint64_t bits =
      value < 0 ? static_cast<std::uint64_t>(static_cast<std::int64_t>(value)) : static_cast<std::uint64_t>(value);
  std::memcpy(to, &bits, sizeOf(type));
}

}  // namespace heddle
