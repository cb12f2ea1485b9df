#pragma once

#include <set>

#include <future>
#include "heddle/execution_plan.hpp"
#include "plan/batch.hpp"
#include "plan/planned_graph.hpp"
#include "plan/transfer_watch.hpp"

namespace heddle::detail {

/// The settings that need nothing done when they change.
struct PlanSettings {
  GridScheduler scheduler;
  std::optional<std::size_t> onlyGraph;
  bool concurrent = false;
  bool printsProfile = false;
  bool printsKernels = false;
  bool printsThreadInfo = false;
  int warmUpRounds = 0;
  std::optional<CheckOptions> checks;
  std::optional<AnalysisOptions> analysis;

  /// If set, it is given each task whose arrays are on its device, and must call the function that launches it.
  std::function<Outcome(PlannedTask&, const std::function<Outcome()>&)> observer;

  /// Nothing is printed or copied back, and nothing waits to be sent under demand.
  bool isIsolated = false;

  [[nodiscard]] const std::optional<CheckOptions>& checksInForce() const {
    return checks ? checks : CheckOptions::ofEnvironment();
  }
};

void addOnce(std::vector<Device>& devices, const Device& device);

/// What an `ExecutionPlan` is a handle to.
class Plan : public std::enable_shared_from_this<Plan> {
 public:
  explicit Plan(const std::vector<ImmutableTaskGraph>& graphs);

  PlanSettings settings;

  static Plan& of(ExecutionPlan& handle) { return handle.idle(); }

  /// An execution's two steps. Only the first finds misuse, and reads the tasks' values.
  void beginExecution();
  ExecutionResult completeExecution();
  PendingExecution executeAsync();
  void awaitPending();

  void fetch(const std::vector<HostData>& arrays, ExecutionResult& result);
  void send(const std::vector<HostData>& arrays);

  void swapArrays(const HostData& first, const HostData& second);
  void map(const HostData& destination, const HostData& source, std::size_t offset, int fromGraph, int toGraph);

  /// Returns a function that puts the devices' contents back, and with `ofHostToo` all the host's arrays.
  std::function<void()> checkpoint(bool ofHostToo);
  ProfilerResult profile(const std::function<void()>& drive);

  /// Runs every task on this device and unbatched, whatever is asked meanwhile, until the result is called.
  std::function<void()> confineTo(const Device& device);

  [[nodiscard]] const ArrayTable& arrays() const { return table_; }
  [[nodiscard]] const std::map<std::string, std::string>& compilerFlags() const { return modules_.flags(); }

  /// With no name, every task.
  void setDevice(const Device& device, const std::optional<std::string>& task);
  void setCompilerFlags(const std::function<void(std::map<std::string, std::string>&)>& edit);
  void setBatch(std::uint64_t bytes);
  void setMemoryLimit(std::optional<std::uint64_t> bytes);
  void setProfiling(bool isOn) { recorder_.isOn = isOn; }
  void selectGraph(std::optional<int> index);

  /// Once called with `asked`, the plan compiles again after each change of device, grid or flags.
  void precompile(bool asked);
  void freeDeviceMemory();
  [[nodiscard]] std::uint64_t deviceMemoryUsage();

 private:
  struct Chunks {
    Device device;
    std::vector<Buffer> buffers;
  };

  [[nodiscard]] std::span<PlannedGraph> selected();
  [[nodiscard]] const WorkerGrid* gridOf(const PlannedTask& task) const;
  [[noreturn]] void refuseUnknownTask(const std::string& name, std::string_view subject) const;
  void prepare();
  void prepareTask(PlannedTask& task);
  void requireProducers();
  void placeArrays();
  [[nodiscard]] std::map<Storage*, std::vector<Device>> homesOfArrays();
  [[nodiscard]] std::optional<Device> destinationOf(const PlannedGraph& graph, const ArrayPart& part) const;
  void bindArrays();
  void unplaceArrays();
  void requireGraph(int index) const;
  void sendFirstContents(const DeviceArray& array);
  void exchange(DeviceArray& first, DeviceArray& second);
  ProfilerResult finishProfile();
  void warmUp();
  void sendDue(PlannedGraph& graph);
  /// Returns the number of rounds.
  int run(PlannedGraph& graph, bool isWarmUp, std::vector<Finding>& findings);
  void runTasks(std::span<PlannedTask> tasks, bool isWarmUp, std::span<std::vector<Finding>> found);
  int runWatched(PlannedGraph& graph, const CheckOptions& checks, std::vector<Finding>& findings);
  std::vector<Finding> runTask(PlannedTask& task, Port& port, bool isWarmUp);
  void describe(PlannedTask& task);

  std::vector<ImmutableTaskGraph> snapshots_;
  ArrayTable table_;
  Device device_ = defaultDevice();
  std::vector<PlannedGraph> graphs_;
  std::set<std::string> taskNames_;
  ModuleStore modules_;
  Recorder recorder_;
  std::deque<Port> ports_;  // The first is the caller's thread's.

  std::uint64_t batchBytes_ = 0;
  std::map<const PlannedTask*, Batch> batches_;
  std::vector<Chunks> chunks_;
  std::optional<std::uint64_t> memoryLimit_;
  bool arraysArePlaced_ = false;
  bool precompiles_ = false;
  std::set<const PlannedTask*> printed_;
  std::uint64_t executions_ = 0;
  TransferWatch transferWatch_;
  bool isConfined_ = false;
  std::optional<std::vector<ProfilerResult>> profiles_;  // While `profile` runs.
  std::shared_future<ExecutionResult> pending_;
};

}  // namespace heddle::detail
