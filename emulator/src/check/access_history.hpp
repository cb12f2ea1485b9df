#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <unordered_map>
#include <vector>

#include "check/record.hpp"

namespace heddle::emulation {

/// Shadow memory for race detection: for each granule, the accesses that a later one could race with, oldest first.
///
/// A chunk's granules are as large as its accesses allow, from 1 to 16 bytes. Most granules have one record, which for
/// 4-byte words costs 2 bytes of shadow per byte. Second records are allocated a chunk at a time, and a granule with
/// more than two has an overflow list.
class AccessHistory {
 public:
  static constexpr std::uint64_t chunkBytes = 4096;

  /// As a second record, means that the granule has an overflow list. No real record has the time 0.
  static constexpr Record overflowed = 1;

  struct Chunk {
    std::unique_ptr<Record[]> first;
    std::unique_ptr<Record[]> second;
    std::uint32_t granule = 0;  ///< In bytes; 0 until the chunk is first accessed.
    std::uint32_t shift = 0;

    [[nodiscard]] std::uint64_t indexOf(std::uint64_t at) const { return at % chunkBytes >> shift; }
    [[nodiscard]] bool hasSeveral(std::uint64_t index) const { return second != nullptr && second[index] != 0; }
  };

  explicit AccessHistory(std::uint64_t bytes) : chunks_(bytes / chunkBytes + 1) {}

  [[nodiscard]] Chunk& chunkAt(std::uint64_t at) { return chunks_[at / chunkBytes]; }

  /// The chunk that holds `at`, with its granules split so that the access covers only whole ones.
  Chunk& chunkFor(std::uint64_t at, std::uint64_t bytes) {
    Chunk& chunk = chunks_[at / chunkBytes];
    if (((at | bytes) & (chunk.granule - 1ULL)) != 0) refine(at, bytes);
    return chunk;
  }

  /// `at` must be the start of a granule.
  void load(std::uint64_t at, std::vector<Record>& records) const;
  void store(std::uint64_t at, const std::vector<Record>& records);

  /// The granule's overflow list, which has all its records but the first. Null if it has no more than two.
  std::vector<Record>* overflowAt(std::uint64_t at);

  /// Visits each granule that has records, in order.
  void forEachGranule(
      const std::function<void(std::uint64_t at, std::uint64_t bytes, const std::vector<Record>&)>& visit) const;

  /// If second records have come to take much room, has `prune` shorten each granule's list, and frees what it can.
  void sweep(const std::function<void(std::vector<Record>&)>& prune);

 private:
  void refine(std::uint64_t at, std::uint64_t bytes);

  std::vector<Chunk> chunks_;
  std::unordered_map<std::uint64_t, std::vector<Record>> overflows_;  // By the granule's start.
  std::vector<std::uint64_t> doubled_;                                // The chunks that have second records.
  std::size_t keptBySweep_ = 0;
};

}  // namespace heddle::emulation
