#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "device/validation.hpp"
#include "device/wording.hpp"
#include "heddle/detail/work_item.hpp"
#include "heddle/error.hpp"

namespace heddle {
namespace {

constexpr std::uint64_t preferredGroupSize = 256;
constexpr std::uint64_t maxWorkItems = std::numeric_limits<std::int64_t>::max();
constexpr std::string_view axes = "xyz";

template <class... Values>
[[noreturn]] void refuse(const KernelInfo& kernel, fmt::format_string<Values...> cause, Values&&... values) {
  throw LaunchError(
      fmt::format("cannot launch '{}': {}", kernel.name, fmt::format(cause, std::forward<Values>(values)...)));
}

/// Saturates, so that an overflow is past every limit.
std::uint64_t volume(const Extent& extent) {
  std::uint64_t product = 1;
  for (const std::uint64_t size : extent) {
    if (__builtin_mul_overflow(product, size, &product)) return std::numeric_limits<std::uint64_t>::max();
  }
  return product;
}

Extent pickLocalSize(const KernelInfo& kernel, const Extent& global) {
  std::uint64_t room = std::min({preferredGroupSize, kernel.limits.groupSize, kernel.maxGroupSize.value_or(~0ULL)});
  Extent local{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto assumed =
        std::ranges::find_if(kernel.assumptions, [&](const GridAssumption& one) { return one.localSize[axis] > 0; });
    if (assumed != kernel.assumptions.end()) {
      local[axis] = assumed->localSize[axis];
      room = std::max<std::uint64_t>(1, room / local[axis]);
      continue;
    }
    local[axis] = std::min({room, global[axis], kernel.limits.localSize[axis]});
    while (global[axis] % local[axis] != 0) --local[axis];
    room /= local[axis];
  }
  return local;
}

void validateGlobalSize(const KernelInfo& kernel, const Range& range) {
  if (range.rank < 1 || range.rank > 3) refuse(kernel, "a range has 1 to 3 dimensions, not {}", range.rank);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (range.global[axis] == 0)
      refuse(kernel, "the global size is 0 in {}; every size must be at least 1", axes[axis]);
    if (axis >= range.rank && (range.global[axis] != 1 || range.offset[axis] != 0)) {
      refuse(kernel, "the range has {} dimension(s), so its size in {} must be 1 and its offset 0", range.rank,
             axes[axis]);
    }
    if (range.global[axis] > kernel.limits.globalSize) {
      refuse(kernel, "it has {} work-items in {}, and the device's limit there is {}; use a grid-stride loop",
             range.global[axis], axes[axis], kernel.limits.globalSize);
    }
    if (kernel.hasIntIds &&
        std::max(range.global[axis], range.global[axis] + range.offset[axis]) > std::numeric_limits<int>::max()) {
      refuse(kernel,
             "its ids pass 2^31 in {}, and a KernelContext's are ints; use more dimensions or a grid-stride loop",
             axes[axis]);
    }
    if (range.offset[axis] > maxWorkItems - std::min(range.global[axis], maxWorkItems) ||
        volume(range.global) > maxWorkItems) {
      refuse(kernel,
             "the global size {} with the offset {} has more work-items than 63 bits can number; split the launch",
             spell(range.global, range.rank), spell(range.offset, range.rank));
    }
  }
}

void validateLocalSize(const KernelInfo& kernel, const Extent& local, unsigned rank) {
  const Limits& limits = kernel.limits;
  if (volume(local) == 0) refuse(kernel, "the local size is {}; every size must be at least 1", spell(local, rank));
  if (kernel.requiredLocalSize && local != *kernel.requiredLocalSize) {
    refuse(kernel, "the local size is {}, but the kernel's reqd_work_group_size is {}; use that", spell(local, rank),
           spell(*kernel.requiredLocalSize, rank));
  }
  if (volume(local) > limits.groupSize) {
    refuse(kernel, "the local size {} is past the device's limit of {} work-items in a group; use smaller groups",
           spell(local, rank), limits.groupSize);
  }
  if (kernel.maxGroupSize && volume(local) > *kernel.maxGroupSize) {
    refuse(kernel, "a group has {} work-items, but the kernel's __launch_bounds__ allow {}; use smaller groups",
           volume(local), *kernel.maxGroupSize);
  }
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (local[axis] <= limits.localSize[axis]) continue;
    refuse(kernel, "the local size is {} in {}, and the device's limit there is {}; reshape the group", local[axis],
           axes[axis], limits.localSize[axis]);
  }
}

void validateGroups(const KernelInfo& kernel, const Range& range, const Extent& local) {
  Extent padded{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::uint64_t groups = (range.global[axis] + local[axis] - 1) / local[axis];
    padded[axis] = groups * local[axis];
    if (groups <= kernel.limits.groupCount[axis]) continue;
    refuse(kernel,
           "it has {} groups in {}, and the device's limit there is {}; use larger groups or a grid-stride loop",
           groups, axes[axis], kernel.limits.groupCount[axis]);
  }
  if (padded == range.global || kernel.allowsUnevenGroups) return;
  refuse(kernel,
         "the local size {} does not divide the global size {}; pad the global size to {}, and have the kernel skip "
         "the extra work-items",
         spell(local, range.rank), spell(range.global, range.rank), spell(padded, range.rank));
}

}  // namespace

void validateClusters(const KernelInfo& kernel, const Range& range, const Launch& launch) {
  const std::optional<Extent> cluster = clusterOf(kernel, launch);
  if (!cluster) return;
  const std::string size = spell(*cluster, 3);
  if (kernel.requiredClusterSize && cluster != kernel.requiredClusterSize)
    refuse(kernel, "its clusters are {}, but its __cluster_dims__ are {}; use those", size,
           spell(*kernel.requiredClusterSize, 3));
  if (volume(*cluster) > 1 && kernel.limits.clusterSize == 1)
    refuse(kernel, "it has clusters of groups, which only CUDA for -arch=sm_90 or later has");
  if (volume(*cluster) == 0 || volume(*cluster) > kernel.limits.clusterSize)
    refuse(kernel, "its clusters are {}, and must have from 1 to {} groups", size, kernel.limits.clusterSize);
  const Extent groups = range.groupCount();
  if (!std::ranges::equal(groups, *cluster, [](std::uint64_t all, std::uint64_t each) { return all % each == 0; }))
    refuse(kernel, "its clusters are {}, which does not divide its {} groups; pad the grid", size, spell(groups, 3));
  if (launch.window && volume(*cluster) > 1) refuse(kernel, "a launch with clusters cannot run in batches");
}

Range resolveRange(const KernelInfo& kernel, const Range& range) {
  validateGlobalSize(kernel, range);
  const std::optional<Extent>& stated = range.local ? range.local : kernel.requiredLocalSize;
  const Extent local = stated ? *stated : pickLocalSize(kernel, range.global);
  validateLocalSize(kernel, local, range.rank);
  validateGroups(kernel, range, local);
  const Range resolved{range.rank, range.global, local, range.offset};
  for (const GridAssumption& assumption : kernel.assumptions) detail::validateAssumption(kernel, assumption, resolved);
  return resolved;
}

void detail::validateAssumption(const KernelInfo& kernel, const GridAssumption& assumption, const Range& range) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::uint64_t local = range.local.value()[axis];
    for (const auto& [what, assumed, actual] :
         {std::tuple("local size", assumption.localSize[axis], local),
          {"number of groups", assumption.groupCount[axis], range.global[axis] / local}}) {
      if (assumed == 0 || assumed == actual) continue;
      refuse(kernel,
             "the {} is {} in {}, and the kernel's Grid assumes {}; change the launch, or give the Grid -1 there", what,
             actual, axes[axis], assumed);
    }
  }
  if (assumption.subGroupSize == 0 || assumption.subGroupSize == kernel.limits.subGroupSize) return;
  refuse(kernel,
         "the device's sub-groups have {} lanes, and the kernel's Grid assumes {}; leave the Grid's warp size out",
         kernel.limits.subGroupSize, assumption.subGroupSize);
}

void validateWindow(const KernelInfo& kernel, const Range& range, const std::optional<GroupWindow>& window) {
  const std::uint64_t groups = volume(range.groupCount());
  if (!window || (window->first <= groups && window->count <= groups - window->first)) return;
  refuse(kernel, "a window of {} groups from group {} does not fit in its {}", window->count, window->first, groups);
}

}  // namespace heddle
