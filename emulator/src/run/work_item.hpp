#pragma once

#include <cstddef>
#include <cstdint>

#include <algorithm>
#include "kernel_abi.hpp"

namespace heddle::emulation {

/// What a suspended work-item waits for. gdb/heddle_view.py has the same order.
enum class WaitState : std::uint8_t {
  AtBarrier,
  AtGroupOperation,
  AtSubGroupOperation,
  AtMatrixOperation,
  Spinning,
  Returned,
  NotStarted
};

/// A fiber's stack, and what the sanitizers keep for it.
struct FiberStack {
  const void* bottom = nullptr;
  std::size_t size = 0;
  void* sanitizerState = nullptr;
};

struct alignas(64) WorkItem : abi::WorkItem {
  /// A work-item that runs is `AtBarrier` in advance, so that a barrier needs no store to say so.
  WaitState state = WaitState::NotStarted;
  bool released = false;  ///< It runs in the next round.

  bool idle = false;                ///< It is in a spin wait: its last iteration changed nothing.
  bool ranLately = false;           ///< It has run in the `StallDetector`'s current window.
  std::uint32_t spins = 0;          ///< Its spin iterations in that window.
  const abi::Site* loop = nullptr;  ///< Where it last spun.

  // The collective that it is in. `value` is its operand, and then its result.
  abi::Collective operation;
  std::uint64_t value = 0;
  std::uint64_t source = 0;
  std::uint64_t mask = 0;
  abi::Position position = nullptr;
  std::uint32_t* words = nullptr;  ///< Those of a matrix operation, which is then `value`.

  std::uint64_t clusterArrivals = 0;  ///< At its cluster's barrier.
  bool isInClusterBarrier = false;    ///< It has arrived there, and not yet begun to wait.
  bool awaitsCluster = false;

  std::uint64_t clock = 0;

  FiberStack stack;
};

inline abi::Triple globalIdOf(const abi::Launch& launch, const abi::Triple& group, const abi::Triple& local) {
  abi::Triple id{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    id[axis] = launch.offset[axis] + group[axis] * launch.localSize[axis] + local[axis];
  }
  return id;
}

inline abi::Triple globalIdOf(const abi::WorkItem& item) {
  return globalIdOf(*item.group->launch, item.group->id, item.localId);
}

inline abi::Triple sizeOfGroup(const abi::Launch& launch, const abi::Triple& group) {
  abi::Triple size{};
  for (std::size_t axis = 0; axis < 3; ++axis)
    size[axis] = std::min(launch.localSize[axis], launch.globalSize[axis] - group[axis] * launch.localSize[axis]);
  return size;
}

inline std::uint64_t volumeOf(const abi::Triple& size) { return size[0] * size[1] * size[2]; }

/// The coordinates of a linear index, with x fastest.
inline abi::Triple unflatten(std::uint64_t index, const abi::Triple& size) {
  return {index % size[0], index / size[0] % size[1], index / size[0] / size[1]};
}

}  // namespace heddle::emulation
