#pragma once

#include <memory>
#include <string>

#include <vector>

#include "heddle/detail/binding.hpp"
#include "heddle/host_kernel.hpp"
#include "heddle/program.hpp"

namespace heddle::detail {
struct GraphRecord;
}  // namespace heddle::detail

#pragma GCC visibility push(default)

namespace heddle {

/// When an array is copied: in a graph's first execution, in each, or only when the plan or its result is asked to.
enum class DataTransferMode { FirstExecution, EveryExecution, UnderDemand };

namespace detail {

enum class ArrayRole { ToDevice, ToHost, DeviceOnly, Persisted, Consumed, Swapped, Polled };

}  // namespace detail

/// A graph as it was at `snapshot()`. Threads may share it.
class ImmutableTaskGraph {
 public:
  /// For the library. Others call `TaskGraph::snapshot`.
  explicit ImmutableTaskGraph(std::shared_ptr<const detail::GraphRecord> record) : record_(std::move(record)) {}

  [[nodiscard]] const detail::GraphRecord& record() const { return *record_; }

 private:
  std::shared_ptr<const detail::GraphRecord> record_;
};

/// Records tasks and transfers; an `ExecutionPlan` runs them. A graph keeps an `Array` alive. Any other container must
/// outlive the plan, and keep its place and its size.
class TaskGraph {
  using Role = detail::ArrayRole;

 public:
  /// Its tasks are known as "name.id".
  explicit TaskGraph(const std::string& name);

  /// Copies before the graph's tasks. An array that is not named here is sent once.
  template <HostArray... Arrays>
  TaskGraph& transferToDevice(DataTransferMode mode, Arrays&&... arrays) {
    return add(Role::ToDevice, {detail::hostData(std::forward<Arrays>(arrays))...}, mode);
  }

  /// Never sends these arrays, so they start unwritten.
  template <HostArray... Arrays>
  TaskGraph& deviceOnly(Arrays&&... arrays) {
    return add(Role::DeviceOnly, {detail::hostData(std::forward<Arrays>(arrays))...});
  }

  /// `kernel` is a C++ function or lambda. A value in `std::ref` is read anew at each execution. Throws if the id is
  /// taken.
  template <class Function, class... Arguments>
  TaskGraph& task(const std::string& id, [[maybe_unused]] Function kernel, [[maybe_unused]] Arguments&&... arguments) {
    if constexpr (detail::isCallableKernel<Function, sizeof...(Arguments)>()) {
      using Parameters = typename detail::SignatureOf<Function>::Parameters;
      detail::TaskBuilder built(HostKernel::of(id, kernel));
      detail::bindArguments<Parameters>(built, std::index_sequence_for<Arguments...>(),
                                        std::forward<Arguments>(arguments)...);
      addTask(id, built);
    }
    return *this;
  }

  /// The same for a kernel from text. Its arguments are checked against its signature once it is compiled.
  template <class... Arguments>
  TaskGraph& task(const std::string& id, const ProgramKernel& kernel, Arguments&&... arguments) {
    detail::TaskBuilder built(kernel);
    (detail::bindAsItIs(built, std::forward<Arguments>(arguments)), ...);
    return addTask(id, built);
  }

  /// Copies after the graph's tasks. Nothing is copied back unless it is named here.
  template <HostArray... Arrays>
  TaskGraph& transferToHost(DataTransferMode mode, Arrays&&... arrays) {
    return add(Role::ToHost, {detail::hostData(std::forward<Arrays>(arrays))...}, mode);
  }

  /// Lets the plan's other graphs consume these arrays.
  template <HostArray... Arrays>
  TaskGraph& persistOnDevice(Arrays&&... arrays) {
    return add(Role::Persisted, {detail::hostData(std::forward<Arrays>(arrays))...});
  }

  /// Uses the device's copy that another graph of the plan persists. Otherwise each graph has a copy of its own.
  template <HostArray... Arrays>
    requires(!std::is_convertible_v<Arrays, std::string> && ...)
  TaskGraph& consumeFromDevice(Arrays&&... arrays) {
    return consumeFromDevice("", std::forward<Arrays>(arrays)...);
  }

  /// The same, naming that graph.
  template <HostArray... Arrays>
  TaskGraph& consumeFromDevice(const std::string& graph, Arrays&&... arrays) {
    return add(Role::Consumed, {detail::hostData(std::forward<Arrays>(arrays))...}, {}, graph);
  }

  /// At this place among the tasks, the two arrays exchange their contents on the device, with no copy. They must be
  /// whole arrays of one size.
  template <HostArray First, HostArray Second>
  TaskGraph& swapOnDevice(First&& first, Second&& second) {
    return addSwap(detail::hostData(std::forward<First>(first)), detail::hostData(std::forward<Second>(second)));
  }

  /// Each execution runs the tasks so many times between the graph's transfers.
  TaskGraph& repeat(int rounds);

  /// The same until `isDone` is true, or for `mostRounds`. After each round the arrays are copied back, and then it is
  /// called. `ExecutionResult::rounds` tells how many there were.
  template <HostArray... Arrays>
  TaskGraph& repeatUntil(std::function<bool()> isDone, int mostRounds, Arrays&&... arrays) {
    return addCondition(std::move(isDone), mostRounds, {detail::hostData(std::forward<Arrays>(arrays))...});
  }

  /// Messages and comparisons call the array by this name, in every graph of the plan.
  template <HostArray Data>
  TaskGraph& nameArray(Data&& array, const std::string& name) {
    return addName(detail::hostData(std::forward<Data>(array)), name);
  }

  /// The name that it was made with.
  [[nodiscard]] const std::string& getTaskGraphName() const;

  /// Later edits of the graph do not touch the snapshot.
  [[nodiscard]] ImmutableTaskGraph snapshot() const;

 private:
  TaskGraph& add(Role role, std::initializer_list<detail::HostData> arrays, DataTransferMode mode = {},
                 const std::string& producer = "");
  TaskGraph& addTask(const std::string& id, const detail::TaskBuilder& built);
  TaskGraph& addSwap(const detail::HostData& first, const detail::HostData& second);
  TaskGraph& addCondition(std::function<bool()> isDone, int mostRounds, std::initializer_list<detail::HostData> arrays);
  TaskGraph& addName(const detail::HostData& array, const std::string& name);

  std::shared_ptr<detail::GraphRecord> record_;
};

}  // namespace heddle

#pragma GCC visibility pop
