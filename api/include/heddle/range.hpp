#pragma once

#include <array>
#include <cstdint>
#include <optional>

#pragma GCC visibility push(default)

namespace heddle {

/// A size or a position in x, y and z.
using Extent = std::array<std::uint64_t, 3>;

/// The work-items of one launch.
struct Range {
  unsigned rank = 1;            ///< The dimensions in use, 1 to 3. The others have size 1.
  Extent global{1, 1, 1};       ///< In work-items.
  std::optional<Extent> local;  ///< The size of a group. If empty, one is picked that divides `global`.
  Extent offset{0, 0, 0};       ///< Added to every global id.

  /// In each dimension, with a last one that is smaller if the local size does not divide the global one.
  [[nodiscard]] Extent groupCount() const {
    const Extent size = local.value_or(Extent{1, 1, 1});
    return {(global[0] - 1) / size[0] + 1, (global[1] - 1) / size[1] + 1, (global[2] - 1) / size[2] + 1};
  }

  /// Whether some group is smaller than the local size.
  [[nodiscard]] bool isUneven() const {
    return local && (global[0] % (*local)[0] != 0 || global[1] % (*local)[1] != 0 || global[2] % (*local)[2] != 0);
  }
};

/// What a device accepts in a launch.
struct Limits {
  std::uint64_t groupSize = 0;    ///< Work-items in a group.
  Extent localSize{};             ///< The same, in each dimension.
  Extent groupCount{};            ///< Groups in each dimension.
  std::uint64_t localMemory = 0;  ///< Bytes for a group, static and dynamic together.
  unsigned subGroupSize = 0;
  std::uint64_t globalSize = ~0ULL;  ///< Work-items in one dimension.
  std::uint64_t clusterSize = 1;     ///< Groups in a cluster.
};

}  // namespace heddle

#pragma GCC visibility pop
