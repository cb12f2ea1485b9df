#include "plan/planned_graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <thread>

namespace heddle::detail {
namespace {

const ArrayUse* useOf(const PlannedTask& task, const ArrayPart& part, bool onlyWrites) {
  const auto use = std::ranges::find_if(
      task.uses(), [&](const ArrayUse& one) { return one.part.overlaps(part) && (one.isWritten || !onlyWrites); });
  return use != task.uses().end() ? &*use : nullptr;
}

}  // namespace

DeviceArray& wholeToSwap(const ArrayPart& part) {
  if (part.host.size() == part.array->host().size()) return *part.array;
  throw Error(fmt::format("cannot swap a part of '{}', since the plan uses more of it; swap whole arrays",
                          part.array->label()));
}

PlannedGraph::PlannedGraph(ImmutableTaskGraph graph, std::size_t index, const ArrayTable& arrays, const Device& device)
    : snapshot(std::move(graph)) {
  std::vector<ArrayPart> provided;
  std::vector<ArrayPart> needed;
  for (const TaskRecord& task : snapshot.record().tasks) {
    for (const ArrayUse& use : tasks.emplace_back(task, index, arrays, device).uses()) needed.push_back(use.part);
  }
  for (const ArrayRecord& record : snapshot.record().arrays) {
    const ArrayPart part = arrays.partOf(index, record.array);
    const bool provides = record.role == ArrayRole::ToDevice || record.role == ArrayRole::DeviceOnly ||
                          record.role == ArrayRole::Consumed;
    (provides ? provided : needed).push_back(part);
    if (record.role == ArrayRole::Polled) polled.push_back(part);
    if (record.role == ArrayRole::ToDevice) toDevice.push_back({part, record.mode});
    if (record.role == ArrayRole::ToHost) toHost.push_back({part, record.mode});
    if (record.role == ArrayRole::Consumed) consumed.push_back(part.array);
    if (record.role == ArrayRole::Persisted) persisted.push_back(part.array);
  }
  for (const auto& [tasksBefore, first] : snapshot.record().swaps) {
    const auto whole = [&](std::size_t place) {
      return &wholeToSwap(arrays.partOf(index, snapshot.record().arrays[place].array));
    };
    swaps.push_back({tasksBefore, whole(first), whole(first + 1)});
  }
  for (const ArrayPart& part : needed) {
    std::vector<std::span<std::byte>> pieces{part.host};
    for (const ArrayPart& other : provided) pieces = without(pieces, other.host);
    for (const std::span<std::byte> piece : pieces)
      toDevice.push_back({{part.array, piece}, DataTransferMode::FirstExecution});
    provided.push_back(part);
  }
  for (const Transfer& transfer : toDevice) {
    if (std::ranges::count(consumed, transfer.part.array) == 0 || !arrays.isUsedBeyond(index, transfer.part)) continue;
    throw Error(
        fmt::format("graph '{}' consumes a part of an array, and would send the rest over another graph's data; "
                    "persist and consume all of it",
                    name()));
  }
}

const PlannedTask* PlannedGraph::firstUser(const ArrayPart& part) const {
  const auto task =
      std::ranges::find_if(tasks, [&](const PlannedTask& one) { return useOf(one, part, false) != nullptr; });
  return task != tasks.end() ? &*task : nullptr;
}

const PlannedTask* PlannedGraph::lastWriter(const ArrayPart& part) const {
  const auto task = std::find_if(tasks.rbegin(), tasks.rend(),
                                 [&](const PlannedTask& one) { return useOf(one, part, true) != nullptr; });
  return task != tasks.rend() ? &*task : firstUser(part);
}

void PlannedGraph::requireDemandsMet() const {
  for (const Transfer& transfer : toDevice) {
    if (transfer.mode != DataTransferMode::UnderDemand) continue;
    for (const std::span<std::byte> piece : transfer.unasked) {
      const PlannedTask* user = firstUser({transfer.part.array, piece});
      if (user == nullptr) continue;
      throw Error(
          fmt::format("task '{}' uses an array that is sent under demand, and not all of it has been; call the plan's "
                      "transferToDevice first",
                      user->name()));
    }
  }
}

void runConcurrently(std::span<const PlannedTask> tasks, const std::vector<Device>& devices,
                     const std::function<void(std::size_t, std::size_t)>& run) {
  std::vector<std::promise<void>> endings(tasks.size());
  std::vector<std::shared_future<void>> ended;
  ended.reserve(tasks.size());
  for (std::promise<void>& ending : endings) ended.push_back(ending.get_future());

  const auto work = [&](std::size_t thread) {
    for (std::size_t i = 0; i < tasks.size(); ++i) {
      if (tasks[i].device() != devices[thread]) continue;
      try {
        for (std::size_t earlier = 0; earlier < i; ++earlier) {
          if (tasks[earlier].device() == devices[thread] || tasks[earlier].conflictsWith(tasks[i]))
            ended[earlier].get();
        }
        run(i, thread);
        endings[i].set_value();
      } catch (...) {
        endings[i].set_exception(std::current_exception());
      }
    }
  };
  {
    std::vector<std::jthread> threads;
    for (std::size_t thread = 1; thread < devices.size(); ++thread) threads.emplace_back(work, thread);
    work(0);
  }
  // The first failure in the graph's order is the one that a serial run would have met.
  for (const std::shared_future<void>& ending : ended) ending.get();
}

}  // namespace heddle::detail
