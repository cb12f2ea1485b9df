#include "run/matrix_operations.hpp"

#include <algorithm>
#include <bit>

#include "matrix/products.hpp"
#include "run/collectives.hpp"
#include "run/launch_run.hpp"
#include "run/reports.hpp"

namespace heddle::emulation {
namespace {

bool awaitsMatrix(const WorkItem& item) { return item.state == WaitState::AtMatrixOperation && !item.released; }

/// The lanes that must make this one's operation, as far as the group has them.
template <class Item>
std::span<Item> partnersOf(std::span<Item> items, const WorkItem& lane) {
  const std::size_t lanes = abi::MatrixOperation::of(lane.value).lanes();
  const std::size_t first = lane.linearId / lanes * lanes;
  return items.subspan(first, std::min(lanes, items.size() - first));
}

/// The index of the first that is not at the same instruction, or else their number.
std::size_t firstAbsent(std::span<const WorkItem> partners, const WorkItem& lane) {
  const auto isThere = [&](const WorkItem& other) { return awaitsMatrix(other) && other.site == lane.site; };
  return std::ranges::find_if_not(partners, isThere) - partners.begin();
}

void make(std::span<WorkItem> lanes) {
  const Fragments& fragments = Fragments::of(lanes.front().value);
  thread_local std::vector<std::uint32_t> scratch;
  scratch.resize(
      std::max<std::size_t>(scratch.size(), std::max(fragments.inputWords, fragments.resultWords) * lanes.size()));
  std::uint32_t* const words = scratch.data();
  for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
    const std::uint32_t* own = lanes[lane].words;
    for (std::size_t word = 0; word < fragments.inputWords; ++word) words[word * lanes.size() + lane] = own[word];
  }

  const ResidentGroup& group = ResidentGroup::of(lanes.front());
  if (Observer* observer = group.run().observer()) observer->lanesMakeMatrixOperation(lanes, fragments, words);
  static constexpr auto outside = std::bit_cast<std::array<std::byte, 16>>(std::array{~0ULL, ~0ULL});
  makeMatrixOperation(fragments, words, [&](std::int64_t offset, unsigned /*row*/) {
    const bool isInside = offset >= 0 && offset + outside.size() <= group.plan().localBytes;
    return isInside ? group.localMemory + offset : outside.data();
  });

  for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
    std::uint32_t* own = lanes[lane].words;
    for (std::size_t word = 0; word < fragments.resultWords; ++word) own[word] = words[word * lanes.size() + lane];
    lanes[lane].released = true;
  }
}

}  // namespace

void awaitMatrixOperation(abi::WorkItem* caller, abi::Position position, std::uint64_t operation,
                          std::uint32_t* words) {
  auto& item = static_cast<WorkItem&>(*caller);
  item.position = position;
  item.value = operation;
  item.words = words;
  ResidentGroup::of(item).wait(item, WaitState::AtMatrixOperation);
}

void makeMatrixOperationInVector(abi::WorkItem* /*caller*/, std::uint64_t operation, std::uint32_t* words) {
  makeMatrixOperation(Fragments::of(operation), words);
}

void missLanes(abi::WorkItem* caller, const abi::Site* site, std::uint64_t linearId, std::uint64_t present) {
  auto& item = static_cast<WorkItem&>(*caller);
  const ResidentGroup& group = ResidentGroup::of(item);
  if (group.hasFailed()) return;
  item.site = site;
  item.linearId = linearId + std::countr_zero(present);
  reportAbsentLane(item, group.plan().profile->limits.subGroupSize, std::countr_one(present), nullptr);
}

void completeMatrixOperations(std::span<WorkItem> items) {
  constexpr std::size_t fewestLanes = 32;
  for (std::size_t first = 0; first < items.size(); first += fewestLanes) {
    const WorkItem& lane = items[first];
    if (!awaitsMatrix(lane)) continue;
    const std::span<WorkItem> partners = partnersOf(items, lane);
    if (partners.data() == &lane && firstAbsent(partners, lane) == abi::MatrixOperation::of(lane.value).lanes())
      make(partners);
  }
}

bool reportIncompleteMatrixOperation(std::span<const WorkItem> items, bool onlyIfPassed) {
  return std::ranges::any_of(items, [&](const WorkItem& lane) {
    if (!awaitsMatrix(lane)) return false;
    const std::span<const WorkItem> partners = partnersOf(items, lane);
    const std::size_t absent = firstAbsent(partners, lane);
    const WorkItem* other =
        absent < partners.size() && partners[absent].state != WaitState::Returned ? &partners[absent] : nullptr;
    const bool hasPosition = other != nullptr && other->state >= WaitState::AtSubGroupOperation;
    if (onlyIfPassed && hasPosition && comparePositions(other->position, lane.position) <= 0) return false;
    reportAbsentLane(lane, abi::MatrixOperation::of(lane.value).lanes(), absent, other);
    return true;
  });
}

}  // namespace heddle::emulation
