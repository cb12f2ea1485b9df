#include "check/own_copies.hpp"

#include <ranges>

namespace heddle::emulation {

void OwnCopies::clear() {
  if (hasHadAny()) *this = {};
}

void OwnCopies::begin(unsigned item, OwnCopy copy) {
  OfItem& own = byItem_[item];
  while (!own.copies.empty() && !inFlight_.contains(own.copies.front().time)) own.copies.pop_front();
  copy.batch = own.commits;
  own.copies.push_back(copy);
  inFlight_.emplace_hint(inFlight_.end(), copy.time, copy.probe);
}

std::vector<OwnCopy> OwnCopies::wait(unsigned item, std::uint64_t spared) {
  OfItem& own = byItem_[item];
  std::vector<OwnCopy> completed;
  for (; !own.copies.empty() && own.copies.front().batch + spared < own.commits; own.copies.pop_front()) {
    if (inFlight_.erase(own.copies.front().time) > 0) completed.push_back(own.copies.front());
  }
  own.hasCompletedAny = own.hasCompletedAny || !completed.empty();
  return completed;
}

std::vector<unsigned> OwnCopies::forgotten() const {
  std::map<Time, unsigned> left = inFlight_;
  for (const auto& [item, own] : byItem_) {
    for (const OwnCopy& copy : own.copies) {
      if (own.hasCompletedAny && copy.batch < own.commits) left.erase(copy.time);
    }
  }
  const auto probes = std::views::values(left);
  return {probes.begin(), probes.end()};
}

void OwnCopies::attach(unsigned item, std::uint64_t key) {
  for (const OwnCopy& copy : byItem_[item].copies) attached_[key].push_back(copy.time);
}

void OwnCopies::completeAttached(std::uint64_t key) {
  const auto node = attached_.extract(key);
  if (!node) return;
  for (const Time time : node.mapped()) inFlight_.erase(time);
}

}  // namespace heddle::emulation
