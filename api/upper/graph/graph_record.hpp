#pragma once

#include <string>
#include <vector>

#include <variant>
#include "heddle/task_graph.hpp"

namespace heddle::detail {

/// What a graph says of one array, outside its tasks.
struct ArrayRecord {
  ArrayRole role;
  HostData array;
  DataTransferMode mode;
  std::string producer;  ///< For a consumed one, if it is named.
};

using TaskArgument =
    std::variant<ArrayArgument, ValueArgument, ValueSource, LocalBytes, NullPointer, SharedBytes, SymbolArgument>;

struct TaskRecord {
  std::string name;  ///< "graph.task"
  std::variant<HostKernel, ProgramKernel> kernel;
  std::vector<TaskArgument> arguments;
};

struct SwapRecord {
  std::size_t tasksBefore;
  std::size_t firstArray;  ///< In `GraphRecord::arrays`, where the second follows it.
};

struct GraphRecord {
  std::string name;
  std::vector<ArrayRecord> arrays;
  std::vector<TaskRecord> tasks;
  std::vector<SwapRecord> swaps;
  std::vector<std::pair<HostData, std::string>> arrayNames;
  int mostRounds = 1;
  std::function<bool()> isDone;
};

/// Null for an argument that is no array.
inline const HostData* arrayOf(const TaskArgument& argument) {
  if (const auto* symbol = std::get_if<SymbolArgument>(&argument)) return &symbol->array;
  const auto* given = std::get_if<ArrayArgument>(&argument);
  return given != nullptr ? &given->array : nullptr;
}

inline bool overlap(const HostData& a, const HostData& b) {
  return a.data < b.data + b.bytes && b.data < a.data + a.bytes;
}

/// Throws `Error` unless the two can exchange their contents.
void requireSwappable(const HostData& first, const HostData& second);

}  // namespace heddle::detail
