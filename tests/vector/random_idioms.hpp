#pragma once

#include <cstdint>
#include <string>

namespace heddle::test {

/// A short CUDA kernel made of the idioms by which threads cooperate: warp operations, atomics, fences and barriers.
/// Some of those are too weak for their use, so the kernel may have defects. It always ends. Its parameters are
///
///     k(const uint* in, const uint* part, uint* out, uint* sums, Views views, uint* const* table)
///
/// where only the first `writtenWords` of `part` have been written, and `Views` and the table hold `in` and `out`.
struct RandomIdioms {
  static constexpr std::size_t inputWords = 1024;
  static constexpr std::size_t writtenWords = 700;
  static constexpr std::size_t sumWords = 64;

  explicit RandomIdioms(std::uint64_t seed);

  /// The helpers that `source` needs. Many kernels can share them.
  static std::string prelude();

  [[nodiscard]] std::size_t threads() const { return std::size_t{block} * grid; }
  [[nodiscard]] std::size_t outputWords() const { return 8 * threads(); }

  std::string name;  ///< Of the kernel.
  std::string source;
  unsigned block;
  unsigned grid;
};

}  // namespace heddle::test
