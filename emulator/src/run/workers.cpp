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
  const std::scoped_lock lock(mutex_);
  if (spare_.size() <= count()) spare_.push_back(std::move(group));
}

}  // namespace heddle::emulation
