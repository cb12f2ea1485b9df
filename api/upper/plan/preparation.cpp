// All that a plan does before it copies or runs anything. Every misuse is found here.

#include <fmt/format.h>

#include <algorithm>

#include "device/wording.hpp"
#include "plan/plan.hpp"

namespace heddle::detail {
void addOnce(std::vector<Device>& devices, const Device& device) {
  if (std::ranges::count(devices, device) == 0) devices.push_back(device);
}

const WorkerGrid* Plan::gridOf(const PlannedTask& task) const {
  const auto entry = settings.scheduler.grids_->find(task.name());
  return entry != settings.scheduler.grids_->end() ? &entry->second : nullptr;
}

void Plan::refuseUnknownTask(const std::string& name, std::string_view subject) const {
  const std::vector<std::string> names(taskNames_.begin(), taskNames_.end());
  throw Error(fmt::format("{} '{}', which is no task of the plan{}", subject, name,
                          names.empty() ? "" : "; did you mean '" + nearest(name, names) + "'?"));
}

void Plan::prepare() {
  for (const auto& [name, grid] : *settings.scheduler.grids_) {
    if (!taskNames_.contains(name)) refuseUnknownTask(name, "the scheduler has a grid for");
  }
  table_.requireInPlace();
  requireProducers();
  if (batchBytes_ > 0 && std::ranges::any_of(table_.arrays(), &DeviceArray::isMapped))
    throw Error("a plan that maps one array onto another cannot run in batches; leave out withBatch");
  batches_.clear();
  for (PlannedGraph& graph : selected()) {
    for (PlannedTask& task : graph.tasks) {
      prepareTask(task);
      const auto isStreamed = [&](const ArrayUse& use) { return Batch::isStreamed(use, batchBytes_); };
      if (std::ranges::any_of(task.uses(), isStreamed)) batches_.try_emplace(&task, task, batchBytes_);
    }
    if (!settings.isIsolated) graph.requireDemandsMet();
  }
  if (arraysArePlaced_) return;
  placeArrays();
  for (PlannedGraph& graph : selected()) {
    for (PlannedTask& task : graph.tasks) task.prepare(gridOf(task), settings.checks);
  }
}

void Plan::prepareTask(PlannedTask& task) {
  if (task.isCompiled()) return task.prepare(gridOf(task), settings.checks);
  const auto start = Recorder::Clock::now();
  task.build(modules_);
  task.prepare(gridOf(task), settings.checks);
  recorder_.add(ProfilerEvent::Kind::Compile, task.name(), task.device(), start, Recorder::Clock::now() - start);
}

void Plan::precompile(bool asked) {
  precompiles_ = precompiles_ || asked;
  if (!precompiles_) return;
  for (PlannedGraph& graph : graphs_) {
    for (PlannedTask& task : graph.tasks) {
      task.build(modules_);
      try {
        task.prepare(gridOf(task), settings.checks);
      } catch (const LaunchError&) {
        // The grid may still be set or changed. If the launch stays invalid, the execution throws.
        continue;
      }
    }
  }
}

void Plan::requireProducers() {
  std::vector<const DeviceArray*> produced;
  for (const PlannedGraph& graph : selected()) {
    for (const DeviceArray* array : graph.consumed) {
      if (array->storage().hasContents() || std::ranges::count(produced, array) > 0) continue;
      throw Error(
          fmt::format("graph '{}' consumes an array whose graph has not run; execute that one first", graph.name()));
    }
    produced.insert(produced.end(), graph.persisted.begin(), graph.persisted.end());
  }
}

/// Empty for an array that is streamed.
std::optional<Device> Plan::destinationOf(const PlannedGraph& graph, const ArrayPart& part) const {
  if (Batch::isStreamed({part}, batchBytes_)) return std::nullopt;
  const PlannedTask* user = graph.firstUser(part);
  return user != nullptr ? user->device() : device_;
}

/// The devices on which each array needs a buffer. A graph that is not selected keeps only what has contents.
std::map<Storage*, std::vector<Device>> Plan::homesOfArrays() {
  std::map<Storage*, std::vector<Device>> homes;
  for (const PlannedGraph& graph : graphs_) {
    const bool isSelected = !settings.onlyGraph || &graph == &graphs_[*settings.onlyGraph];
    const auto add = [&](const ArrayPart& part, const Device& device) {
      if (!Batch::isStreamed({part}, batchBytes_) && (isSelected || part.storage().hasContents()))
        addOnce(homes[&part.storage()], device);
    };
    for (const Transfer& transfer : graph.toDevice)
      add(transfer.part, destinationOf(graph, transfer.part).value_or(device_));
    for (const PlannedTask& task : graph.tasks) {
      for (const ArrayUse& use : task.uses()) add(use.part, task.device());
    }
  }
  return homes;
}

void Plan::placeArrays() {
  std::map<Storage*, std::vector<Device>> homes = homesOfArrays();
  std::vector<Device> used;
  for (const auto& [array, devices] : homes)
    std::ranges::for_each(devices, [&](const Device& device) { addOnce(used, device); });
  for (const auto& [task, batch] : batches_) addOnce(used, task->device());

  std::vector<std::size_t> chunkCounts;
  for (const Device& device : used) {
    std::size_t& chunks = chunkCounts.emplace_back();
    // Reserve a chunk for each streamed array of a task, since how many share a chunk may change with the grid.
    for (const auto& [task, batch] : batches_) {
      const auto streamed =
          std::ranges::count_if(task->uses(), [&](const ArrayUse& use) { return Batch::isStreamed(use, batchBytes_); });
      if (task->device() == device) chunks = std::max<std::size_t>(chunks, streamed);
    }
    std::uint64_t bytes = chunks * batchBytes_;
    for (const auto& [array, devices] : homes) bytes += std::ranges::count(devices, device) * array->size();
    if (!memoryLimit_ || bytes <= *memoryLimit_) continue;
    throw Error(
        fmt::format("the plan needs {} bytes on {}, and its memory limit is {}; raise the limit, or stream its "
                    "arrays with withBatch",
                    bytes, device.info().id, *memoryLimit_));
  }

  for (const DeviceArray& array : table_.arrays())
    array.storage().keepOnlyOn(homes[&array.storage()], ports_.front(), "(between devices)");
  chunks_.clear();
  for (std::size_t i = 0; i < used.size(); ++i) {
    std::vector<Buffer>& buffers = chunks_.emplace_back(Chunks{used[i]}).buffers;
    while (buffers.size() < chunkCounts[i]) buffers.push_back(used[i].allocate(batchBytes_, "a batch"));
  }
  bindArrays();
  arraysArePlaced_ = true;
}

void Plan::bindArrays() {
  for (PlannedGraph& graph : selected()) {
    for (PlannedTask& task : graph.tasks)
      task.bind([&](const ArrayUse& use) { return !Batch::isStreamed(use, batchBytes_); });
  }
}

void Plan::unplaceArrays() {
  arraysArePlaced_ = false;
  chunks_.clear();
  for (PlannedGraph& graph : graphs_) std::ranges::for_each(graph.tasks, &PlannedTask::unbind);
}

}  // namespace heddle::detail
