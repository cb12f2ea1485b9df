#include "check/timeline.hpp"

#include <algorithm>

namespace heddle::emulation {

void Timeline::add(std::uint64_t place, Time begin, Time end) {
  if (!stretches_.empty() && stretches_.back().length == end - begin && placeAt(begin) == place) return;
  stretches_.push_back({begin, end - begin, place});
}

std::uint64_t Timeline::placeAt(Time time) const {
  const Stretch& stretch = *std::prev(std::ranges::upper_bound(stretches_, time, {}, &Stretch::begin));
  return stretch.firstPlace + (time - stretch.begin) / stretch.length;
}

}  // namespace heddle::emulation
