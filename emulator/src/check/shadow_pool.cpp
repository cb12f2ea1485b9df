#include "check/shadow_pool.hpp"

namespace heddle::emulation {

ShadowPool::Pages ShadowPool::take(std::size_t stampBytes, std::size_t copyBytes) {
  auto best = spare_.end();
  for (auto one = spare_.begin(); one != spare_.end(); ++one) {
    const bool fits = one->stamps.size() >= stampBytes && one->copies.size() >= copyBytes;
    if (fits && (best == spare_.end() || sizeOf(*one) <= sizeOf(*best))) best = one;
  }
  if (best == spare_.end()) return {Mapping(stampBytes, 0), Mapping(copyBytes, 0)};
  Pages pages = std::move(*best);
  spare_.erase(best);
  return pages;
}

void ShadowPool::giveBack(Pages pages) {
  spare_.push_back(std::move(pages));
  std::size_t bytes = 0;
  for (const Pages& one : spare_) bytes += sizeOf(one);
  for (; bytes > mostBytes || spare_.size() > mostEntries; spare_.erase(spare_.begin()))
    bytes -= sizeOf(spare_.front());
}

}  // namespace heddle::emulation
