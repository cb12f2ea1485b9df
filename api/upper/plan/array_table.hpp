#pragma once

#include <deque>
#include <vector>

#include "graph/graph_record.hpp"
#include "plan/device_array.hpp"

namespace heddle::detail {

/// Which `DeviceArray` each array of each graph is a part of. Arrays that overlap on the host are one on the device, if
/// they are of one graph, or if one graph consumes what another persists.
class ArrayTable {
 public:
  /// Throws `Error` if a graph consumes what no other persists.
  explicit ArrayTable(const std::vector<ImmutableTaskGraph>& graphs);

  [[nodiscard]] ArrayPart partOf(std::size_t graph, const HostData& array) const;

  /// The parts of the array that the graphs use. Throws `Error` if there is none.
  [[nodiscard]] std::vector<ArrayPart> partsOf(const HostData& array) const;

  /// The graph's copy of the array, if that holds all of it.
  [[nodiscard]] std::optional<ArrayPart> partIn(std::size_t graph, const HostData& array) const;

  /// What the user has called these bytes, or the array that holds them. Empty if nothing.
  [[nodiscard]] std::string nameOf(std::span<const std::byte> host) const;

  /// The host's arrays that are not const, each once.
  [[nodiscard]] std::vector<std::span<std::byte>> writableHostBytes() const;

  [[nodiscard]] bool isUsedBeyond(std::size_t graph, const ArrayPart& part) const;

  /// The watches of the host `Array`s that `array` mirrors.
  [[nodiscard]] std::vector<HostWatch*> watchesOf(const DeviceArray& array) const;

  /// Throws `Error` if a container has moved its elements.
  void requireInPlace() const;

  [[nodiscard]] std::deque<DeviceArray>& arrays() { return arrays_; }

 private:
  struct Mention {
    std::size_t graph;
    const HostData* array;
    std::string label;
    DeviceArray* whole = nullptr;
  };

  std::vector<Mention> mentions_;
  std::deque<DeviceArray> arrays_;
  std::vector<std::pair<HostData, std::string>> names_;
};

}  // namespace heddle::detail
