#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <unordered_map>

namespace heddle::emulation {

/// A set of addresses, with a bit for each byte of the chunks that it has met.
class TouchedBytes {
 public:
  void add(std::uint64_t start, std::uint64_t bytes) {
    for (const std::uint64_t end = start + bytes; start < end; start = (start | 63) + 1) {
      const std::uint64_t count = std::min<std::uint64_t>(end - start, 64 - start % 64);
      chunkAt(start / chunkBytes)[start % chunkBytes / 64] |= ~0ULL >> (64 - count) << start % 64;
    }
  }

  void add(const TouchedBytes& other);
  [[nodiscard]] std::uint64_t size() const;

 private:
  static constexpr std::uint64_t chunkBytes = 32 << 10;
  using Chunk = std::array<std::uint64_t, chunkBytes / 64>;

  Chunk& chunkAt(std::uint64_t number) {
    auto& [known, chunk] = recent_[number % recent_.size()];
    if (chunk == nullptr || known != number) chunk = &chunks_[known = number];
    return *chunk;
  }

  std::unordered_map<std::uint64_t, Chunk> chunks_;
  std::array<std::pair<std::uint64_t, Chunk*>, 251> recent_{};
};

}  // namespace heddle::emulation
