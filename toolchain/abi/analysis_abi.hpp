#pragma once

// What analysed code and the emulator agree on. Each access and each basic block has a meter, which is told of every
// request: the lanes of a sub-group that are there in the same iteration of all loops around it.

#include <array>
#include <cstdint>

namespace heddle::abi {

/// What a meter is told by each lane.
enum class MeterKind : std::uint32_t {
  Block,   ///< The way that it leaves the block.
  Global,  ///< An address.
  Local,
  Generic  ///< An address in any memory. The meter counts global requests, and the next one local requests.
};

/// Vector code updates those of blocks itself, and counts a local request that is like the last.
struct alignas(64) Meter {
  std::array<std::int32_t, 64>
      lastOffsets;  ///< From the word that has the first active lane's address. Idle lanes have 0.
  std::uint64_t lastMask;
  std::uint64_t repeats;  ///< Of the last request, which the counts below still lack.

  std::uint64_t requests;
  std::uint64_t lanes;
  std::uint64_t cost;  ///< Sectors, passes or turns; or the requests whose lanes went different ways.
  std::uint64_t least;
};

}  // namespace heddle::abi
