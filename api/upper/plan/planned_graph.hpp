#pragma once

#include "plan/planned_task.hpp"

namespace heddle::detail {

/// A copy between the host and a device that a graph asks for, or implies.
struct Transfer {
  ArrayPart part;
  DataTransferMode mode;
  bool isDone = false;
  std::vector<std::span<std::byte>> unasked{part.host};  ///< Under demand: what has not been asked for yet.

  [[nodiscard]] bool isDue() const {
    return mode == DataTransferMode::EveryExecution || (mode == DataTransferMode::FirstExecution && !isDone);
  }
};

struct Swap {
  std::size_t tasksBefore;
  DeviceArray* first;
  DeviceArray* second;
};

/// A graph of a plan: its tasks, and the transfers around them.
struct PlannedGraph {
  PlannedGraph(ImmutableTaskGraph graph, std::size_t index, const ArrayTable& arrays, const Device& device);

  [[nodiscard]] const std::string& name() const { return snapshot.record().name; }

  /// The first task to use any of the part, or null.
  [[nodiscard]] const PlannedTask* firstUser(const ArrayPart& part) const;

  /// The last task that may write any of it, or else the first to use it.
  [[nodiscard]] const PlannedTask* lastWriter(const ArrayPart& part) const;

  /// Throws `Error` if a task would use an `UnderDemand` array whose transfer has not been asked for.
  void requireDemandsMet() const;

  ImmutableTaskGraph snapshot;
  std::vector<PlannedTask> tasks;
  std::vector<Transfer> toDevice;
  std::vector<Transfer> toHost;
  std::vector<DeviceArray*> consumed;
  std::vector<DeviceArray*> persisted;
  std::vector<Swap> swaps;
  std::vector<ArrayPart> polled;  ///< Copied back after each round.
};

/// Throws `Error` unless the part is all of its array.
DeviceArray& wholeToSwap(const ArrayPart& part);

/// Calls `run` for each task, with a thread for each device. A task waits for those before it that it conflicts with.
/// `run` gets the task's index, and its thread's number.
void runConcurrently(std::span<const PlannedTask> tasks, const std::vector<Device>& devices,
                     const std::function<void(std::size_t, std::size_t)>& run);

}  // namespace heddle::detail
