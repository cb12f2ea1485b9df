#pragma once

#include <string>
#include <vector>

#include "heddle/task_graph.hpp"

namespace heddle::detail {

struct TransferRecord {
  DataTransferMode mode;
  HostData array;
};

struct TaskRecord {
  std::string name;  ///< "graph.task"
  TaskKernel kernel;
  std::vector<TaskArgument> arguments;
};

struct GraphRecord {
  std::string name;
  std::vector<TransferRecord> toDevice;
  std::vector<TaskRecord> tasks;
  std::vector<TransferRecord> toHost;
};

}  // namespace heddle::detail
