#include "check/proxy_fences.hpp"

#include <algorithm>

namespace heddle::emulation {

void ProxyFences::clear() {
  if (!fences_.empty()) *this = {};
}

void ProxyFences::add(HappensBefore& order, unsigned item) {
  byItem_.resize(std::max<std::size_t>(byItem_.size(), item + 1));
  byItem_[item].push_back(fences_.size());
  fences_.push_back({order.mark(item), order.pastOf(item)});
}

bool ProxyFences::standBetween(const HappensBefore& order, Record write, unsigned reader) {
  const Time written = record::timeOf(write);
  const auto timeOf = [&](std::size_t fence) { return record::timeOf(fences_[fence].made); };
  const auto isBeforeRead = [&](std::size_t fence) {
    return order.orderOf(fences_[fence].made, reader, Space::Local, nullptr) == Order::Full;
  };
  if (const unsigned writer = record::itemOf(write); writer < byItem_.size()) {
    const auto next = std::ranges::upper_bound(byItem_[writer], written, {}, timeOf);
    if (next != byItem_[writer].end() && isBeforeRead(*next)) return true;
  }
  const auto serves = [&](std::size_t fence) { return order.isIn(fences_[fence].past, write) && isBeforeRead(fence); };
  if (lastUseful_ < fences_.size() && serves(lastUseful_)) return true;
  for (std::size_t fence = fences_.size(); fence-- > 0 && timeOf(fence) > written;) {
    if (!serves(fence)) continue;
    lastUseful_ = fence;
    return true;
  }
  return false;
}

}  // namespace heddle::emulation
