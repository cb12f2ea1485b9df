#pragma once

#include <vector>

#include "memory/mapping.hpp"

namespace heddle::emulation {

/// Keeps the fast checker's pages from one launch to the next, since faulting them in costs more than the checks do.
class ShadowPool {
 public:
  struct Pages {
    Mapping stamps;  ///< All zero, when they are taken and when they are given back.
    Mapping copies;
  };

  Pages take(std::size_t stampBytes, std::size_t copyBytes);

  /// Whether `giveBack` would keep them.
  [[nodiscard]] static bool keeps(const Pages& pages) { return sizeOf(pages) <= mostBytes; }

  void giveBack(Pages pages);

 private:
  static constexpr std::size_t mostBytes = 384 << 20;
  static constexpr std::size_t mostEntries = 64;

  static std::size_t sizeOf(const Pages& pages) { return pages.stamps.size() + pages.copies.size(); }

  std::vector<Pages> spare_;  // The oldest first.
};

}  // namespace heddle::emulation
