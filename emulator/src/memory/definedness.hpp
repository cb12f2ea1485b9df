#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <vector>

#include "check_abi.hpp"

namespace heddle::emulation {

/// MemorySanitizer-style shadow memory: which bytes are unwritten, and their origins. It takes no room while all bytes
/// are written or none is, and otherwise one bit for each. Once an unwritten value has been stored, it also takes an
/// origin for every 4 bytes.
class Definedness {
 public:
  /// Unwritten bytes. Their origin is 0 if they have been so from the start.
  struct Run {
    std::uint64_t at;
    std::uint64_t bytes;
    abi::Origin origin;
  };

  Definedness(std::uint64_t size, bool isWritten) : size_(size), isBlank_(!isWritten) {}

  [[nodiscard]] bool isAllWritten() const { return !isBlank_ && bits_.empty(); }

  /// Allocates the bitmap if nothing is written yet. Call it before asking whether bytes are written, or marking them
  /// so.
  void prepare();

  [[nodiscard]] bool isWritten(std::uint64_t at, std::uint64_t bytes) const;
  void markWritten(std::uint64_t at, std::uint64_t bytes);

  /// The same for up to 64 bytes that are aligned to their size.

  [[nodiscard]] bool isAlignedWritten(std::uint64_t at, std::uint64_t bytes) const {
    return bits_.empty() || (bits_[at / 64] & maskOf(at, bytes)) == 0;
  }
  void markAlignedWritten(std::uint64_t at, std::uint64_t bytes) {
    if (!bits_.empty()) bits_[at / 64] &= ~maskOf(at, bytes);
  }

  /// Whether none of the bytes is written.
  [[nodiscard]] bool isUnwritten(std::uint64_t at, std::uint64_t bytes) const;

  /// Like `isWritten`, but frees the bitmap if it finds all of the memory written, so that the next call is quick.
  bool settleWritten(std::uint64_t at, std::uint64_t bytes);

  static std::uint64_t maskOf(std::uint64_t at, std::uint64_t bytes) { return ~0ULL >> (64 - bytes) << at % 64; }

  void markUnwritten(const Run& run);
  void reset(bool isWritten);

  /// Replaces `runs` by the unwritten runs among these bytes.
  void findUnwritten(std::uint64_t at, std::uint64_t bytes, std::vector<Run>& runs) const;

  /// Copies the definedness of a transfer's bytes. `source` is null for the host, whose bytes count as written.
  void receive(std::uint64_t at, std::uint64_t bytes, const Definedness* source, std::uint64_t from);

 private:
  static constexpr std::uint64_t bytesPerOrigin = 4;

  void set(std::uint64_t at, std::uint64_t bytes, bool isUnwritten);

  std::vector<std::uint64_t> bits_;  // Set for an unwritten byte.
  std::uint64_t size_;
  bool isBlank_;  // Nothing is written, and there are no bits yet.

  // From calloc, whose pages cost nothing until they are written.
  std::unique_ptr<abi::Origin[], decltype(&std::free)> origins_{nullptr, std::free};
};

}  // namespace heddle::emulation
