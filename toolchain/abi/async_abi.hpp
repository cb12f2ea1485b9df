#pragma once

// What compiled code and the emulator agree on for sm_90's bulk copies, mbarriers and clusters.

#include <array>
#include <cstddef>
#include <cstdint>

#include "collectives.hpp"
#include "heddle_tensor_map.h"

namespace heddle::abi {

/// The local memories of a cluster's groups lie this far apart, so a shared address has its group's rank on top.
constexpr unsigned clusterRankShift = 24;

/// A swizzle repeats after at most this many bytes, and local memory starts at a multiple of it.
constexpr std::size_t widestSwizzleBytes = 1024;

/// For `Intrinsic::ClusterSize`, in the place of an axis: whether the launch named its clusters.
constexpr unsigned isClusterExplicit = 3;

/// It is passed as a 64-bit word.
struct BulkOperation {
  enum class Way : std::uint8_t { Load, Store, BetweenBlocks };

  Way way;
  std::uint8_t axes;  ///< Those of the tensor, whose map stands in the place of the global address; or else 0.
  bool reduces;
  std::uint8_t op;  ///< An `Operator`.
  TensorType type;  ///< What is reduced, if there is no map to say that.
  std::array<std::uint8_t, 3> unused;
};

/// The arguments of `Intrinsic::BulkCopy`, each in 64 bits.
struct BulkCopy {
  BulkOperation operation;
  std::byte* to;
  std::byte* from;
  std::uint64_t bytes;
  std::array<std::int64_t, TensorMap::mostAxes> coordinates;
};

/// The fields of an mbarrier's word. PTX leaves them open, but libcu++ reads the phase from the top bit, and takes the
/// word itself for a token.
namespace mbarrier {

constexpr unsigned countMask = (1 << 20) - 1;  ///< Of the expected arrivals, at the bottom, and of the pending ones.
constexpr unsigned bytesMask = (1 << 21) - 1;
constexpr unsigned bytesShift = 20;
constexpr unsigned pendingShift = 41;

}  // namespace mbarrier

/// A barrier's key, for `__HEDDLE_ARRIVE` and its kin, has its phase's parity in the lowest bit. The rest is an
/// mbarrier's address, or this for the cluster's barrier. The keys of a group's numbered barriers are below 2^32.
constexpr std::uint64_t clusterBarrierKey = 1ULL << 63;

/// What `__HEDDLE_POLL` is told of a numbered barrier. It counts threads.
struct NumberedBarrierState {
  std::uint32_t arrived : 12;
  std::uint32_t expected : 12;
  std::uint32_t number : 8;
};

}  // namespace heddle::abi
