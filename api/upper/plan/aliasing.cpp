// Swaps arrays, and maps one onto another. Both change which storage an array has, and copy nothing.

#include <fmt/format.h>

#include <algorithm>

#include "plan/plan.hpp"

namespace heddle::detail {

/// Otherwise the first execution would send the host's contents over what the array has been given.
void Plan::sendFirstContents(const DeviceArray& array) {
  for (PlannedGraph& graph : graphs_) {
    for (Transfer& transfer : graph.toDevice) {
      if (transfer.part.array != &array || transfer.mode != DataTransferMode::FirstExecution || !transfer.isDue())
        continue;
      if (!array.isMapped()) transfer.part.send(std::nullopt, ports_.front(), graph.name());
      transfer.isDone = true;
    }
  }
}

void Plan::exchange(DeviceArray& first, DeviceArray& second) {
  first.swapWith(second);
  if (arraysArePlaced_) bindArrays();
}

void Plan::swapArrays(const HostData& first, const HostData& second) {
  requireSwappable(first, second);
  const std::vector<ArrayPart> firsts = table_.partsOf(first);
  const std::vector<ArrayPart> seconds = table_.partsOf(second);
  std::set<std::pair<DeviceArray*, DeviceArray*>> pairs;
  if (firsts.size() == 1 && seconds.size() == 1) pairs.emplace(&wholeToSwap(firsts[0]), &wholeToSwap(seconds[0]));
  for (std::size_t graph = 0; graph < graphs_.size(); ++graph) {
    const std::optional<ArrayPart> one = table_.partIn(graph, first);
    const std::optional<ArrayPart> other = table_.partIn(graph, second);
    if (one && other) pairs.emplace(&wholeToSwap(*one), &wholeToSwap(*other));
  }
  const auto isWhole = [&](const auto& pair) {
    return pair.first->host().size() == first.bytes && pair.second->host().size() == first.bytes;
  };
  if (pairs.size() != firsts.size() || pairs.size() != seconds.size() || !std::ranges::all_of(pairs, isWhole)) {
    throw Error(
        "cannot swap these arrays: each graph that has a copy of one must have a copy of all of the other; share them "
        "with persistOnDevice and consumeFromDevice");
  }
  for (const auto& [one, other] : pairs) {
    sendFirstContents(*one);
    sendFirstContents(*other);
    exchange(*one, *other);
  }
}

void Plan::map(const HostData& destination, const HostData& source, std::size_t offset, int fromGraph, int toGraph) {
  table_.requireInPlace();
  const auto partIn = [&](int graph, const HostData& array, const char* role) {
    requireGraph(graph);
    const std::optional<ArrayPart> part = table_.partIn(graph, array);
    if (part) return *part;
    throw Error(fmt::format("graph '{}' does not have the {} of the mapping; name an array that one of its tasks takes",
                            graphs_[graph].name(), role));
  };
  const ArrayPart to = partIn(toGraph, destination, "destination");
  const ArrayPart from = partIn(fromGraph, source, "source");
  const std::size_t elements = source.bytes / source.elementSize;
  if (offset > elements || destination.bytes > (elements - offset) * source.elementSize) {
    throw Error(fmt::format("cannot map {} bytes from element {} of '{}', which has {} of {} bytes each",
                            destination.bytes, offset, from.array->label(), elements, source.elementSize));
  }
  if (to.host.size() != to.array->host().size() || to.array == from.array || from.array->follows(*to.array))
    throw Error(fmt::format("cannot map a part of '{}'; the destination must be a whole array, and not the source",
                            to.array->label()));
  unplaceArrays();
  sendFirstContents(*from.array);
  to.array->mapOnto(*from.array, from.offset() - from.array->start() + offset * source.elementSize);
}

}  // namespace heddle::detail
