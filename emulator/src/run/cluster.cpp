#include "run/cluster.hpp"

#include "run/reports.hpp"
#include "run/resident_group.hpp"

namespace heddle::emulation {

Cluster::Cluster(std::uint64_t firstOrdinal, unsigned groups, std::uint64_t workItems)
    : firstOrdinal_(firstOrdinal),
      groups_(groups),
      pages_(std::size_t{groups} << abi::clusterRankShift, groupGuardBytes),
      live_(workItems) {}

std::byte* Cluster::localMemoryOf(unsigned rank) const {
  return pages_.data() + (std::size_t{rank} << abi::clusterRankShift) + __HEDDLE_FIRST_SHARED_ADDRESS;
}

std::uint64_t Cluster::rankAt(const void* address) const {
  return (reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(pages_.data())) >>
         abi::clusterRankShift;
}

void Cluster::arrive(WorkItem& item) {
  item.clusterArrivals = phases_ + 1;
  ++arrived_;
  completeIfDue();
}

void Cluster::leave(const WorkItem& item) {
  --live_;
  if (item.clusterArrivals > phases_) --arrived_;
  completeIfDue();
}

void Cluster::completeIfDue() {
  if (arrived_ == 0 || arrived_ < live_) return;
  arrived_ = 0;
  ++phases_;
}

std::uint64_t useClusterBarrier(abi::WorkItem* caller, abi::Position position, std::uint32_t waits) {
  auto& item = static_cast<WorkItem&>(*caller);
  ResidentGroup& group = ResidentGroup::of(item);
  Cluster& cluster = *group.cluster();
  if (std::exchange(item.isInClusterBarrier, waits == 0) == (waits == 0)) {
    reportFailure(item, FindingKind::BarrierDivergence,
                  waits != 0
                      ? "barrier divergence: a thread waits at its cluster's barrier, and has not arrived there"
                      : "barrier divergence: a thread arrives at its cluster's barrier twice, with no wait between",
                  "let every thread arrive once, and then wait once");
    group.dropFiber(item);
  }
  if (waits == 0) {
    cluster.arrive(item);
  } else if (cluster.completedPhases() < item.clusterArrivals) {
    item.position = position;
    item.awaitsCluster = true;
    while (cluster.completedPhases() < item.clusterArrivals) group.wait(item, WaitState::Spinning);
    item.awaitsCluster = false;
    group.stopSpinning(item.linearId);
  }
  return abi::clusterBarrierKey | item.clusterArrivals % 2;
}

}  // namespace heddle::emulation
