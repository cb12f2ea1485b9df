#include "heddle/task_graph.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "graph_record.hpp"

namespace heddle {

TaskGraph::TaskGraph(const std::string& name) : record_(std::make_shared<detail::GraphRecord>()) {
  record_->name = name;
}

ImmutableTaskGraph TaskGraph::snapshot() const {
  return ImmutableTaskGraph(std::make_shared<const detail::GraphRecord>(*record_));
}

void TaskGraph::addTransferToDevice(DataTransferMode mode, const detail::HostData& array) {
  record_->toDevice.push_back({mode, array});
}

void TaskGraph::addTransferToHost(DataTransferMode mode, const detail::HostData& array) {
  if (array.readOnly)
    throw Error(fmt::format("graph '{}' cannot copy back into an array that is const", record_->name));
  record_->toHost.push_back({mode, array});
}

void TaskGraph::addTask(const std::string& id, detail::TaskKernel kernel, std::vector<detail::TaskArgument> arguments) {
  std::string name = record_->name + "." + id;
  if (std::ranges::count(record_->tasks, name, &detail::TaskRecord::name) > 0) {
    throw Error(fmt::format("graph '{}' already has a task '{}'; give each task an id of its own", record_->name, id));
  }
  record_->tasks.push_back({std::move(name), std::move(kernel), std::move(arguments)});
}

}  // namespace heddle
