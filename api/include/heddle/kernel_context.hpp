#pragma once

#include <cstddef>

#include "heddle/detail/work_item.hpp"
#include "heddle/span.hpp"

/// Marks a function as a kernel.
#define HEDDLE_KERNEL

namespace heddle {

/// A work-item's place in its launch, and its means of working with its group. The runtime supplies it.
class KernelContext {
 public:
  explicit KernelContext(detail::WorkItem& item) : item_(&item) {}

  int globalIdx = 0, globalIdy = 0, globalIdz = 0;  ///< With the global offset.
  int localIdx = 0, localIdy = 0, localIdz = 0;
  int groupIdx = 0, groupIdy = 0, groupIdz = 0;
  int localGroupSizeX = 1, localGroupSizeY = 1, localGroupSizeZ = 1;
  int globalGroupSizeX = 1, globalGroupSizeY = 1, globalGroupSizeZ = 1;  ///< In work-items.
  int numGroupsX = 1, numGroupsY = 1, numGroupsZ = 1;
  int globalOffsetX = 0, globalOffsetY = 0, globalOffsetZ = 0;
  int rank = 1;

  /// Waits for the whole group, and orders its accesses to local memory.
  void localBarrier(detail::CallSite site = detail::CallSite::here()) { item_->barrier(site); }

  /// Waits for the whole group, and orders its accesses to global memory.
  void globalBarrier(detail::CallSite site = detail::CallSite::here()) { item_->barrier(site); }

  /// An array that the group shares. Every work-item must make the same allocations, in the same order.
  template <class T>
  Span<T> allocateLocalArray(std::size_t count, detail::CallSite site = detail::CallSite::here()) {
    std::size_t bytes = 0;
    if (__builtin_mul_overflow(count, sizeof(T), &bytes)) bytes = ~std::size_t{0};
    return {static_cast<T*>(item_->allocateLocal(bytes, alignof(T), site)), count};
  }

  Span<int> allocateIntLocalArray(std::size_t count, detail::CallSite site = detail::CallSite::here()) {
    return allocateLocalArray<int>(count, site);
  }
  Span<long> allocateLongLocalArray(std::size_t count, detail::CallSite site = detail::CallSite::here()) {
    return allocateLocalArray<long>(count, site);
  }
  Span<float> allocateFloatLocalArray(std::size_t count, detail::CallSite site = detail::CallSite::here()) {
    return allocateLocalArray<float>(count, site);
  }
  Span<double> allocateDoubleLocalArray(std::size_t count, detail::CallSite site = detail::CallSite::here()) {
    return allocateLocalArray<double>(count, site);
  }

 private:
  detail::WorkItem* item_;
};

}  // namespace heddle
