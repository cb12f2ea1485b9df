#pragma once

#include <concepts>
#include <memory>
#include <vector>

#include "heddle/analysis.hpp"
#include "heddle/checks.hpp"
#include "heddle/device.hpp"
#include "heddle/finding.hpp"
#include "heddle/profiler.hpp"
#include "heddle/task_graph.hpp"
#include "heddle/worker_grid.hpp"

namespace heddle::detail {
class LateFindings;
class Plan;
struct PendingState;
}  // namespace heddle::detail

#pragma GCC visibility push(default)

namespace heddle {

/// Which checker judged one checked launch, as `Outcome` has it.
struct CheckerUse {
  std::string task;
  std::string checker;
  std::string reason;
};

/// What one execution gave. Later executions do not change it.
class ExecutionResult {
 public:
  /// The warnings. An error throws `CheckFailure` instead, unless the checks only collect. With the checks on, it also
  /// lists what the host has since read without fetching it, up to the next execution.
  [[nodiscard]] const std::vector<Finding>& findings() const;

  /// All zero unless the plan had `withProfiler`.
  [[nodiscard]] const ProfilerResult& getProfilerResult() const { return profile_; }

  /// Whether a GPU ran Heddle's translation of some kernel, and not its own source.
  [[nodiscard]] bool isTranslated() const { return isTranslated_; }

  /// One for each checked launch, in order.
  [[nodiscard]] const std::vector<CheckerUse>& checkers() const { return checkers_; }

  /// One for each kernel that ran, if the plan had `withAnalysis`.
  [[nodiscard]] const std::vector<Analysis>& analyses() const { return analyses_; }

  /// How many times the graph of this name ran its tasks: 1 unless it repeats, and 0 if it was not executed.
  [[nodiscard]] int rounds(const std::string& graph) const;

  /// Copies arrays, or slices of them, back now, and adds that to this result's profile. Throws `Error` if the plan has
  /// executed again since, or is gone.
  template <HostArray... Arrays>
  ExecutionResult& transferToHost(Arrays&&... arrays) {
    return fetch({detail::hostData(std::forward<Arrays>(arrays))...});
  }

 private:
  friend class detail::Plan;

  ExecutionResult& fetch(const std::vector<detail::HostData>& arrays);

  std::vector<Finding> findings_;
  std::shared_ptr<detail::LateFindings> late_;  // If set, it holds the findings.
  ProfilerResult profile_;
  bool isTranslated_ = false;
  std::vector<CheckerUse> checkers_;
  std::vector<Analysis> analyses_;
  std::vector<std::pair<std::string, int>> rounds_;
  std::weak_ptr<detail::Plan> plan_;
  std::uint64_t execution_ = 0;
};

/// An execution that runs on another thread. Destroying this waits for it, and prints an error that nobody has asked
/// for.
class [[nodiscard]] PendingExecution {
 public:
  /// For the library. Others call `ExecutionPlan::executeAsync`.
  explicit PendingExecution(std::shared_ptr<detail::PendingState> state) : state_(std::move(state)) {}

  [[nodiscard]] bool isReady() const;

  /// Waits, and then returns or throws as `execute` would have.
  ExecutionResult get() const;  // NOLINT(modernize-use-nodiscard): it may be called only to wait.

 private:
  std::shared_ptr<detail::PendingState> state_;
};

class ExecutionPlan;

/// A function that uses a plan as an application does, from its start each time it is called. It may take the plan, the
/// plan and a trial's number, or nothing.
class PlanDriver {
 public:
  template <class Function>
    requires std::invocable<Function&, ExecutionPlan&, unsigned> || std::invocable<Function&, ExecutionPlan&> ||
             std::invocable<Function&>
  PlanDriver(Function function)
      : drive_([function]([[maybe_unused]] ExecutionPlan& plan, [[maybe_unused]] unsigned trial) mutable {
          if constexpr (std::invocable<Function&, ExecutionPlan&>) {
            function(plan);
          } else if constexpr (std::invocable<Function&>) {
            function();
          } else {
            function(plan, trial);
          }
        }) {}

  void operator()(ExecutionPlan& plan, unsigned trial = 0) const { drive_(plan, trial); }

 private:
  std::function<void(ExecutionPlan&, unsigned)> drive_;
};

/// Runs graphs. It owns device memory, queues and compiled kernels, so executing again compiles and allocates nothing.
/// One thread at a time may use it. A size is a number of bytes, or text such as "512MB", in powers of 1,024.
class ExecutionPlan {
 public:
  /// Nothing is compiled or allocated until it is needed.
  template <std::same_as<ImmutableTaskGraph>... Graphs>
  explicit ExecutionPlan(const ImmutableTaskGraph& first, const Graphs&... others)
      : ExecutionPlan(std::vector<ImmutableTaskGraph>{first, others...}) {}
  explicit ExecutionPlan(const std::vector<ImmutableTaskGraph>& graphs);
  ExecutionPlan(ExecutionPlan&&) noexcept = default;
  ExecutionPlan& operator=(ExecutionPlan&&) noexcept = default;
  ~ExecutionPlan() = default;

  /// A backend's device. The backend is given by its name, or by its index among those in `devices()`.
  static Device getDevice(const std::string& backend, int index);
  static Device getDevice(int backend, int index);

  /// Runs the graphs in order. A misuse throws before anything is copied or run.
  ExecutionResult execute();

  /// The same on another thread. A misuse throws at once, and values in `std::ref` are read at once. Leave the host's
  /// arrays alone until it has ended. Any other use of the plan waits for that.
  PendingExecution executeAsync();

  /// Runs every task there, or the one named "graph.task". Its data follows it. The default is `defaultDevice()`.
  ExecutionPlan& withDevice(const Device& device);
  ExecutionPlan& withDevice(const std::string& task, const Device& device);

  /// Lets tasks on different devices overlap, unless one writes an array that the other uses.
  ExecutionPlan& withConcurrentDevices();
  ExecutionPlan& withoutConcurrentDevices();

  /// Gives tasks their grids. A key that names no task makes `execute` throw.
  ExecutionPlan& withGridScheduler(const GridScheduler& scheduler);
  ExecutionPlan& withoutGridScheduler();

  /// Executes only the graph with this index, or all again.
  ExecutionPlan& withGraph(int index);
  ExecutionPlan& withAllGraphs();

  /// Compiles now, and runs nothing.
  ExecutionPlan& withPreCompilation();

  /// Options for kernels from text, beside their programs' own: for one backend's compiler, or for all.
  ExecutionPlan& withCompilerFlags(const std::string& backend, const std::string& flags);
  ExecutionPlan& withCompilerFlags(const std::string& flags) { return withCompilerFlags("", flags); }
  ExecutionPlan& withoutCompilerFlags();

  /// The next execution begins with untimed rounds, which leave no trace in the data and print nothing.
  ExecutionPlan& withWarmUpIterations(int rounds);

  /// Streams arrays through the device in chunks of at most this size each.
  ExecutionPlan& withBatch(const std::string& size);
  ExecutionPlan& withBatch(std::uint64_t bytes);
  ExecutionPlan& withoutBatch();

  /// Refuses an execution whose arrays need more than this on any one device.
  ExecutionPlan& withMemoryLimit(const std::string& size);
  ExecutionPlan& withMemoryLimit(std::uint64_t bytes);
  ExecutionPlan& withoutMemoryLimit();

  /// Turns the emulator's checks on, for every task. HEDDLE_CHECK=1 does the same.
  ExecutionPlan& withChecks(const CheckOptions& options = {});
  ExecutionPlan& withoutChecks();

  /// Counts what each task would cost a GPU. The tasks must be on the emulator, with the checks off.
  ExecutionPlan& withAnalysis(const AnalysisOptions& options = {});
  ExecutionPlan& withoutAnalysis();

  /// Records each execution's times and bytes in its result.
  ExecutionPlan& withProfiler(ProfilerMode mode);
  ExecutionPlan& withoutProfiler();

  /// Prints each kernel's source once, as its device's compiler gets it.
  ExecutionPlan& withPrintKernel();
  ExecutionPlan& withoutPrintKernel();

  /// Prints the device and the sizes of each launch.
  ExecutionPlan& withThreadInfo();
  ExecutionPlan& withoutThreadInfo();

  /// Copies arrays, or slices of them, to the device now. That counts in the next execution's profile.
  template <HostArray... Arrays>
  ExecutionPlan& transferToDevice(Arrays&&... arrays) {
    return send({detail::hostData(std::forward<Arrays>(arrays))...});
  }

  /// The two arrays exchange their contents on the device, with no copy. They must be whole arrays of one size.
  template <HostArray First, HostArray Second>
  ExecutionPlan& swapOnDevice(First&& first, Second&& second) {
    return swapArrays(detail::hostData(std::forward<First>(first)), detail::hostData(std::forward<Second>(second)));
  }

  /// From now on, `destination` in the graph of index `toGraph` is the device memory of `source` in `fromGraph`, from
  /// its element `offset` on. Nothing is copied, and a write to either shows in both.
  template <HostArray Destination, HostArray Source>
  ExecutionPlan& mapOnDeviceMemoryRegion(Destination&& destination, Source&& source, std::size_t offset, int fromGraph,
                                         int toGraph) {
    return map(detail::hostData(std::forward<Destination>(destination)), detail::hostData(std::forward<Source>(source)),
               offset, fromGraph, toGraph);
  }

  /// Returns a function that puts the plan's arrays back as they are now, on the host and on the devices, and its
  /// programs' variables. Do not call it once the plan is gone.
  [[nodiscard]] std::function<void()> checkpoint();

  /// Calls the driver, and gives the profile of all that it executed and fetched.
  ProfilerResult profile(const PlanDriver& driver);

  /// Drops the arrays that the devices hold, so that the next execution sends them like a first one.
  ExecutionPlan& freeDeviceMemory();

  /// The bytes that the plan's arrays now take on all devices.
  [[nodiscard]] std::uint64_t getCurrentDeviceMemoryUsage() const;

 private:
  friend class detail::Plan;

  /// Waits for any execution on another thread.
  [[nodiscard]] detail::Plan& idle() const;

  ExecutionPlan& send(const std::vector<detail::HostData>& arrays);
  ExecutionPlan& swapArrays(const detail::HostData& first, const detail::HostData& second);
  ExecutionPlan& map(const detail::HostData& destination, const detail::HostData& source, std::size_t offset,
                     int fromGraph, int toGraph);

  std::shared_ptr<detail::Plan> plan_;
};

}  // namespace heddle

#pragma GCC visibility pop
