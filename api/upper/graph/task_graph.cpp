#include "heddle/task_graph.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "graph/graph_record.hpp"

namespace heddle {
namespace {

using detail::ArrayRole;

/// The member that says where an array's first contents come from; null for the others.
const char* sourceOfContents(ArrayRole role) {
  if (role == ArrayRole::ToDevice) return "transferToDevice";
  if (role == ArrayRole::DeviceOnly) return "deviceOnly";
  return role == ArrayRole::Consumed ? "consumeFromDevice" : nullptr;
}

void validateRole(const detail::GraphRecord& graph, const detail::ArrayRecord& added) {
  if ((added.role == ArrayRole::ToHost || added.role == ArrayRole::Polled) && added.array.readOnly) {
    throw Error(fmt::format("graph '{}' cannot copy back into an array that is const", graph.name));
  }
  for (const detail::ArrayRecord& earlier : graph.arrays) {
    const bool bothSources = sourceOfContents(added.role) != nullptr && sourceOfContents(earlier.role) != nullptr;
    if (!bothSources || earlier.role == added.role || !overlap(earlier.array, added.array)) continue;
    throw Error(fmt::format("graph '{}' names one array in both {} and {}; keep one", graph.name,
                            sourceOfContents(earlier.role), sourceOfContents(added.role)));
  }
}

}  // namespace

void detail::requireSwappable(const HostData& first, const HostData& second) {
  if (first.bytes != second.bytes || first.elementSize != second.elementSize ||
      !isInterchangeable(first.elements, second.elements)) {
    throw Error(fmt::format("cannot swap arrays of {} and {} bytes; they must have one size and one type", first.bytes,
                            second.bytes));
  }
  if (overlap(first, second)) throw Error("cannot swap an array with itself, or with one that overlaps it");
}

TaskGraph::TaskGraph(const std::string& name) : record_(std::make_shared<detail::GraphRecord>()) {
  record_->name = name;
}

const std::string& TaskGraph::getTaskGraphName() const { return record_->name; }

ImmutableTaskGraph TaskGraph::snapshot() const {
  return ImmutableTaskGraph(std::make_shared<const detail::GraphRecord>(*record_));
}

TaskGraph& TaskGraph::add(Role role, std::initializer_list<detail::HostData> arrays, DataTransferMode mode,
                          const std::string& producer) {
  for (const detail::HostData& array : arrays) validateRole(*record_, {role, array, mode});
  for (const detail::HostData& array : arrays) record_->arrays.push_back({role, array, mode, producer});
  return *this;
}

TaskGraph& TaskGraph::addSwap(const detail::HostData& first, const detail::HostData& second) {
  detail::requireSwappable(first, second);
  record_->swaps.push_back({record_->tasks.size(), record_->arrays.size()});
  return add(Role::Swapped, {first, second});
}

TaskGraph& TaskGraph::repeat(int rounds) { return addCondition(nullptr, rounds, {}); }

TaskGraph& TaskGraph::addCondition(std::function<bool()> isDone, int mostRounds,
                                   std::initializer_list<detail::HostData> arrays) {
  if (mostRounds < 0)
    throw Error(fmt::format("graph '{}' cannot repeat {} times; give 0 or more", record_->name, mostRounds));
  if (record_->isDone || record_->mostRounds != 1)
    throw Error(fmt::format("graph '{}' repeats already; one call says how often all of its tasks run", record_->name));
  add(Role::Polled, arrays);
  record_->mostRounds = mostRounds;
  record_->isDone = std::move(isDone);
  return *this;
}

TaskGraph& TaskGraph::addName(const detail::HostData& array, const std::string& name) {
  record_->arrayNames.emplace_back(array, name);
  return *this;
}

TaskGraph& TaskGraph::addTask(const std::string& id, const detail::TaskBuilder& built) {
  std::string name = record_->name + "." + id;
  if (std::ranges::count(record_->tasks, name, &detail::TaskRecord::name) > 0) {
    throw Error(fmt::format("graph '{}' already has a task '{}'; give each task an id of its own", record_->name, id));
  }
  record_->tasks.emplace_back(std::move(built.record())).name = std::move(name);
  return *this;
}

}  // namespace heddle
