#include <fmt/format.h>
#include <fmt/ranges.h>

#include "graph/graph_record.hpp"

namespace heddle::detail {

TaskBuilder::TaskBuilder(const HostKernel& kernel) : record_(std::make_shared<TaskRecord>(TaskRecord{"", kernel})) {}
TaskBuilder::TaskBuilder(const ProgramKernel& kernel) : record_(std::make_shared<TaskRecord>(TaskRecord{"", kernel})) {}

void TaskBuilder::add(const ArrayArgument& array) { record_->arguments.emplace_back(array); }
void TaskBuilder::add(const ValueArgument& value) { record_->arguments.emplace_back(value); }
void TaskBuilder::add(const ValueSource& source) { record_->arguments.emplace_back(source); }
void TaskBuilder::add(LocalBytes local) { record_->arguments.emplace_back(local); }
void TaskBuilder::add(NullPointer null) { record_->arguments.emplace_back(null); }
void TaskBuilder::add(SharedBytes shared) { record_->arguments.emplace_back(shared); }
void TaskBuilder::add(const SymbolArgument& symbol) { record_->arguments.emplace_back(symbol); }

HostData sliceOf(HostData array, std::size_t first, std::size_t count) {
  const std::size_t size = array.bytes / array.elementSize;
  if (first > size || count > size - first) {
    throw Error(
        fmt::format("a slice of {} elements from element {} does not fit in an array of {}", count, first, size));
  }
  array.data += first * array.elementSize;
  array.bytes = count * array.elementSize;
  return array;
}

void requireShape(const HostData& array, const Extent& shape, unsigned rank) {
  long double elements = 1;
  for (unsigned axis = 0; axis < rank; ++axis) elements *= shape[axis];
  const std::size_t size = array.bytes / array.elementSize;
  if (elements == size) return;
  throw Error(
      fmt::format("a view of {} needs an array of {:.0f} elements, and this one has {}; slice it, or change the sizes",
                  fmt::join(shape.begin(), shape.begin() + rank, " x "), elements, size));
}

void refuseNarrowing(long double value, DataType to) {
  throw Error(fmt::format("the argument {:.0f} does not fit the kernel's parameter of type {}; widen the parameter",
                          value, toString(to)));
}

}  // namespace heddle::detail
