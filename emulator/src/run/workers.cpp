#include "run/workers.hpp"

#include "run/resident_group.hpp"

namespace heddle::emulation {

Workers::Workers(unsigned count) : ThreadPool(count) {}

Workers::~Workers() = default;

std::unique_ptr<ResidentGroup> Workers::takeGroup() {
  const std::scoped_lock lock(mutex_);
  if (spare_.empty()) return std::make_unique<ResidentGroup>();
  std::unique_ptr<ResidentGroup> group = std::move(spare_.back());
  spare_.pop_back();
  return group;
}

void Workers::giveBack(std::unique_ptr<ResidentGroup> group) {
  // Fibers are costly to make, so enough are kept for a small cluster on each worker.
  const std::size_t most = count() * (group->cluster() != nullptr ? 4 : 1);
  group->leaveCluster();
  const std::scoped_lock lock(mutex_);
  if (spare_.size() <= most) spare_.push_back(std::move(group));
}

}  // namespace heddle::emulation
