#include "analysis/touched_bytes.hpp"

#include <bit>
#include <functional>

namespace heddle::emulation {

void TouchedBytes::add(const TouchedBytes& other) {
  for (const auto& [number, chunk] : other.chunks_) {
    Chunk& own = chunks_[number];
    std::ranges::transform(own, chunk, own.begin(), std::bit_or());
  }
}

std::uint64_t TouchedBytes::size() const {
  std::uint64_t bytes = 0;
  for (const auto& [number, chunk] : chunks_) {
    for (const std::uint64_t bits : chunk) bytes += std::popcount(bits);
  }
  return bytes;
}

}  // namespace heddle::emulation
