#pragma once

#include <cstddef>
#include <memory>
#include <ranges>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "heddle/array.hpp"
#include "heddle/host_kernel.hpp"
#include "heddle/launch.hpp"
#include "heddle/program.hpp"

namespace heddle {

/// When an array is copied.
enum class DataTransferMode { FirstExecution, EveryExecution };

namespace detail {

struct GraphRecord;

/// An array on the host, known by its address.
struct HostData {
  std::byte* data = nullptr;
  std::size_t bytes = 0;
  ScalarType elements = ScalarType::Opaque;
  bool readOnly = false;
  std::shared_ptr<const void> owner;  ///< Set for an `Array`.
};

template <class T>
concept HostRange = std::ranges::contiguous_range<T> && std::ranges::sized_range<T>;

template <class T>
inline constexpr bool isArray = false;
template <class T>
inline constexpr bool isArray<Array<T>> = true;

template <HostRange Data>
HostData hostData(Data&& data) {
  using Plain = std::remove_cvref_t<Data>;
  using Element = std::remove_reference_t<std::ranges::range_reference_t<Data>>;
  static_assert(std::ranges::borrowed_range<Data> || isArray<Plain>, "a graph cannot keep a temporary container");
  HostData result{reinterpret_cast<std::byte*>(const_cast<std::remove_const_t<Element>*>(std::ranges::data(data))),
                  std::ranges::size(data) * sizeof(Element), dataTypeOf<Element>().scalar, std::is_const_v<Element>};
  if constexpr (isArray<Plain>) result.owner = std::make_shared<Plain>(data);
  return result;
}

using TaskArgument = std::variant<HostData, ValueArgument, LocalBytes>;
using TaskKernel = std::variant<HostKernel, ProgramKernel>;

template <class T>
TaskArgument taskArgument(T&& argument) {
  if constexpr (HostRange<T>) {
    return hostData(std::forward<T>(argument));
  } else if constexpr (std::is_same_v<std::remove_cvref_t<T>, LocalBytes>) {
    return argument;
  } else {
    return ValueArgument::of(argument);
  }
}

}  // namespace detail

/// A graph as it was at `snapshot()`. Threads may share it.
class ImmutableTaskGraph {
 public:
  explicit ImmutableTaskGraph(std::shared_ptr<const detail::GraphRecord> record) : record_(std::move(record)) {}

  [[nodiscard]] const detail::GraphRecord& record() const { return *record_; }

 private:
  std::shared_ptr<const detail::GraphRecord> record_;
};

/// Records tasks and transfers; an `ExecutionPlan` runs them. An array is an `Array`, or the user's own `std::vector`
/// or `std::span`, which must then outlive the plan and keep its size.
class TaskGraph {
 public:
  explicit TaskGraph(const std::string& name);

  /// An array that is not named here is sent once.
  template <detail::HostRange... Arrays>
  TaskGraph& transferToDevice(DataTransferMode mode, Arrays&&... arrays) {
    (addTransferToDevice(mode, detail::hostData(std::forward<Arrays>(arrays))), ...);
    return *this;
  }

  /// `kernel` is a C++ function or lambda, or `Program::kernel(name)`. Throws if the id is taken.
  template <class Function, class... Arguments>
  TaskGraph& task(const std::string& id, Function kernel, Arguments&&... arguments) {
    std::vector<detail::TaskArgument> erased{detail::taskArgument(std::forward<Arguments>(arguments))...};
    if constexpr (std::is_same_v<Function, ProgramKernel>) {
      addTask(id, std::move(kernel), std::move(erased));
    } else {
      addTask(id, HostKernel::of(id, kernel), std::move(erased));
    }
    return *this;
  }

  /// Nothing is copied back unless it is named here.
  template <detail::HostRange... Arrays>
  TaskGraph& transferToHost(DataTransferMode mode, Arrays&&... arrays) {
    (addTransferToHost(mode, detail::hostData(std::forward<Arrays>(arrays))), ...);
    return *this;
  }

  /// Later edits of the graph do not touch the snapshot.
  [[nodiscard]] ImmutableTaskGraph snapshot() const;

 private:
  void addTransferToDevice(DataTransferMode mode, const detail::HostData& array);
  void addTransferToHost(DataTransferMode mode, const detail::HostData& array);
  void addTask(const std::string& id, detail::TaskKernel kernel, std::vector<detail::TaskArgument> arguments);

  std::shared_ptr<detail::GraphRecord> record_;
};

}  // namespace heddle
