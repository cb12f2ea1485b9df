#pragma once

#include <cstdint>

#include "memory/mapping.hpp"
#include "run/work_item.hpp"

namespace heddle::emulation {

/// What the groups of a cluster share while any of them is resident: their local memories, and their barrier. They all
/// run on one worker, by turns.
class Cluster {
 public:
  /// `workItems` counts those of all the groups.
  Cluster(std::uint64_t firstOrdinal, unsigned groups, std::uint64_t workItems);

  [[nodiscard]] std::uint64_t firstOrdinal() const { return firstOrdinal_; }
  [[nodiscard]] unsigned groups() const { return groups_; }
  [[nodiscard]] const Mapping& pages() const { return pages_; }
  [[nodiscard]] std::byte* localMemoryOf(unsigned rank) const;

  /// The rank of the group whose local memory the address is nearest, or else a number past the last rank.
  [[nodiscard]] std::uint64_t rankAt(const void* address) const;

  // The barrier. It does not wait for work-items that have returned.
  void arrive(WorkItem& item);
  void leave(const WorkItem& item);
  [[nodiscard]] std::uint64_t completedPhases() const { return phases_; }
  [[nodiscard]] std::uint64_t pendingArrivals() const { return live_ - arrived_; }

 private:
  void completeIfDue();

  std::uint64_t firstOrdinal_;
  unsigned groups_;
  Mapping pages_;
  std::uint64_t live_;
  std::uint64_t arrived_ = 0;
  std::uint64_t phases_ = 0;
};

/// As `abi::Services::clusterBarrier`.
std::uint64_t useClusterBarrier(abi::WorkItem* caller, abi::Position position, std::uint32_t waits);

}  // namespace heddle::emulation
