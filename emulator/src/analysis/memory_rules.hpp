#pragma once

// What one request costs a GPU's memory.

#include <bit>
#include <cstdint>

#include "heddle/analysis.hpp"
#include "heddle/profile.hpp"

namespace heddle::emulation {

/// One access by the lanes of `mask`, which is not empty.
struct Request {
  std::uint64_t mask;
  const std::uint64_t* addresses;  ///< One for each lane.
  unsigned bytes;
};

struct Cost {
  std::uint64_t actual = 0;
  std::uint64_t least = 0;
};

struct MemoryRules {
  explicit MemoryRules(const DeviceProfile& profile)
      : isAmd(profile.profile == Profile::Amd), lanes(profile.limits.subGroupSize), sectorBytes(isAmd ? 64 : 32) {}

  [[nodiscard]] Cost sectorsOf(const Request& request) const;

  /// Those of so many neighbouring bytes.
  [[nodiscard]] Cost sectorsOf(std::uint64_t start, std::uint64_t bytes) const {
    const int shift = std::countr_zero(sectorBytes);
    return {((start + bytes - 1) >> shift) - (start >> shift) + 1, (bytes + sectorBytes - 1) >> shift};
  }

  /// Of local memory, whose 32 banks each give one word of 4 bytes in a pass.
  [[nodiscard]] Cost passesOf(const Request& request, bool isPlainLoad) const;

  /// Of an atomic, whose lanes take turns at one address.
  static Cost turnsOf(const Request& request);

  /// The least length for an array's rows at which this request has no conflict, or 0.
  [[nodiscard]] std::uint64_t paddedRowLength(const SiteCost& site, std::uint64_t elementBytes) const;

  bool isAmd;
  unsigned lanes;
  unsigned sectorBytes;
};

Occupancy occupancyOf(const DeviceProfile& profile, std::uint64_t groupSize, std::uint64_t localBytes);

}  // namespace heddle::emulation
