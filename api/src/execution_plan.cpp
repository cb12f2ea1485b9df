#include "heddle/execution_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "graph_record.hpp"
#include "wording.hpp"

namespace heddle {

using detail::GraphRecord;
using detail::HostData;
using detail::TaskRecord;

class ExecutionPlan::State {
 public:
  explicit State(std::vector<ImmutableTaskGraph> graphs) : graphs_(std::move(graphs)) {}

  void setDevice(const Device& device) {
    if (device == device_) return;
    device_ = device;
    queue_ = device.createQueue();
    buffers_.clear();
    modules_.clear();
    kernels_.clear();
  }

  void setScheduler(const GridScheduler& scheduler) { scheduler_ = scheduler; }

  ExecutionResult execute() {
    validateScheduler();
    std::vector<Finding> warnings;
    for (const ImmutableTaskGraph& graph : graphs_) run(graph.record(), warnings);
    return ExecutionResult(std::move(warnings));
  }

 private:
  void validateScheduler() const {
    std::vector<std::string> tasks;
    for (const ImmutableTaskGraph& graph : graphs_) {
      for (const TaskRecord& task : graph.record().tasks) tasks.push_back(task.name);
    }
    for (const std::string& key : scheduler_.keySet()) {
      if (std::ranges::count(tasks, key) > 0) continue;
      throw Error(fmt::format("the scheduler has a grid for '{}', which is no task{}", key,
                              tasks.empty() ? "" : "; did you mean '" + nearest(key, tasks) + "'?"));
    }
  }

  void run(const GraphRecord& graph, std::vector<Finding>& warnings) {
    for (const auto& [mode, array] : graph.toDevice) {
      if (mode == DataTransferMode::EveryExecution && buffers_.contains({array.data, array.bytes})) {
        queue_.write(bufferFor(array), {array.data, array.bytes});
      }
    }
    for (const TaskRecord& task : graph.tasks) {
      Outcome outcome = launch(task).outcome();
      if (hasError(outcome.findings)) throw CheckFailure("task '" + task.name + "'", std::move(outcome.findings));
      warnings.insert(warnings.end(), outcome.findings.begin(), outcome.findings.end());
    }
    const bool first = executed_.insert(&graph).second;
    for (const auto& [mode, array] : graph.toHost) {
      if (first || mode == DataTransferMode::EveryExecution) queue_.read(bufferFor(array), {array.data, array.bytes});
    }
    queue_.finish();
  }

  Event launch(const TaskRecord& task) {
    const std::optional<WorkerGrid> grid = scheduler_.get(task.name);
    if (!grid) throw Error(fmt::format("task '{0}' has no grid; add one with GridScheduler(\"{0}\", grid)", task.name));
    Launch launch{.range = grid->range()};
    for (const detail::TaskArgument& argument : task.arguments) {
      launch.arguments.push_back(std::visit([&](const auto& given) { return bind(given); }, argument));
    }
    try {
      return queue_.launch(kernelFor(task), launch);
    } catch (const LaunchError& refusal) {
      throw LaunchError(fmt::format("task '{}': {}", task.name, refusal.what()));
    }
  }

  Argument bind(const HostData& array) { return BufferArgument{bufferFor(array), array.elements}; }
  static Argument bind(const ValueArgument& value) { return value; }
  static Argument bind(const LocalBytes& local) { return local; }

  /// An array is sent when it is first needed.
  const Buffer& bufferFor(const HostData& array) {
    auto entry = buffers_.find({array.data, array.bytes});
    if (entry == buffers_.end()) {
      entry = buffers_.emplace(std::pair(array.data, array.bytes), device_.allocate(array.bytes)).first;
      queue_.write(entry->second, {array.data, array.bytes});
    }
    return entry->second;
  }

  const Kernel& kernelFor(const TaskRecord& task) {
    if (!kernels_.contains(&task)) {
      const auto* text = std::get_if<ProgramKernel>(&task.kernel);
      kernels_.emplace(&task, text != nullptr ? moduleFor(text->program).kernel(text->name)
                                              : device_.build(std::get<HostKernel>(task.kernel)));
    }
    return kernels_.at(&task);
  }

  /// Tasks of one program share its module, and so its variables.
  const Module& moduleFor(const Program& program) {
    for (const auto& [built, module] : modules_) {
      if (built == program) return module;
    }
    return modules_.emplace_back(program, device_.build(program)).second;
  }

  std::vector<ImmutableTaskGraph> graphs_;
  GridScheduler scheduler_;
  Device device_ = defaultDevice();
  Queue queue_ = device_.createQueue();
  std::map<std::pair<std::byte*, std::size_t>, Buffer> buffers_;
  std::vector<std::pair<Program, Module>> modules_;
  std::map<const TaskRecord*, Kernel> kernels_;
  std::set<const GraphRecord*> executed_;
};

ExecutionPlan::ExecutionPlan(std::vector<ImmutableTaskGraph> graphs)
    : state_(std::make_unique<State>(std::move(graphs))) {}
ExecutionPlan::ExecutionPlan(ExecutionPlan&&) noexcept = default;
ExecutionPlan& ExecutionPlan::operator=(ExecutionPlan&&) noexcept = default;
ExecutionPlan::~ExecutionPlan() = default;

ExecutionPlan& ExecutionPlan::withDevice(const Device& device) {
  state_->setDevice(device);
  return *this;
}

ExecutionPlan& ExecutionPlan::withGridScheduler(const GridScheduler& scheduler) {
  state_->setScheduler(scheduler);
  return *this;
}

ExecutionResult ExecutionPlan::execute() { return state_->execute(); }

}  // namespace heddle
