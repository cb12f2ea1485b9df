#pragma once

#include <vector>

#include "check/happens_before.hpp"

namespace heddle::emulation {

/// One group's proxy fences. Bulk copies and `wgmma` read shared memory by a path of their own, the async proxy. It is
/// sure to see an ordinary write only if such a fence comes after the write and before the read, in any thread.
class ProxyFences {
 public:
  void clear();
  void add(HappensBefore& order, unsigned item);

  /// Whether one stands between a write of this group's and what the reader does next.
  bool standBetween(const HappensBefore& order, Record write, unsigned reader);

 private:
  struct Fence {
    Record made;
    HappensBefore::Past past;
  };

  std::vector<Fence> fences_;
  std::vector<std::vector<std::size_t>> byItem_;
  std::size_t lastUseful_ = 0;
};

}  // namespace heddle::emulation
