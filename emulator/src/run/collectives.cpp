#include "run/collectives.hpp"
#include "run/launch_run.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <cstring>
#include <type_traits>

namespace heddle::emulation {
namespace {

/// Replaces each member's value by its result. There are at most `Capacity` work-items.
template <std::size_t Capacity>
void applyTo(std::span<WorkItem> items, const abi::Collective& operation,
             const std::bitset<abi::maxGroupSize>& members) {
  assert(items.size() <= Capacity);
  std::array<std::uint64_t, Capacity> values;
  std::array<std::uint64_t, Capacity> sources;
  std::ranges::transform(items, values.begin(), &WorkItem::value);
  std::ranges::transform(items, sources.begin(), &WorkItem::source);
  abi::Participants all{std::span(values).first(items.size()), std::span(sources).first(items.size()), members};
  operation.info().apply(operation, all);
  for (std::size_t i = 0; i < items.size(); ++i) items[i].value = values[i];
}

template <class Predicate>
std::uint64_t lanesWhere(std::span<const WorkItem> lanes, Predicate holds) {
  std::uint64_t mask = 0;
  for (std::size_t i = 0; i < lanes.size(); ++i) mask |= static_cast<std::uint64_t>(holds(lanes[i])) << i;
  return mask;
}

void complete(std::span<WorkItem> lanes, std::uint64_t members) {
  if (Observer* observer = ResidentGroup::of(lanes.front()).run().observer())
    observer->lanesSynchronize(lanes, members);
  applyTo<abi::maxLanes>(lanes, lanes[std::countr_zero(members)].operation, members);
  for (std::size_t i = 0; i < lanes.size(); ++i) lanes[i].released = lanes[i].released || (members >> i & 1) != 0;
}

bool isHeld(const WorkItem& lane) { return lane.state == WaitState::AtSubGroupOperation && !lane.released; }

std::uint64_t liveLanes(std::span<const WorkItem> lanes) {
  return lanesWhere(lanes, [](const WorkItem& lane) { return lane.state != WaitState::Returned; });
}

/// The live lanes of `waiting`'s mask that are not in the same operation, under the same mask.
std::uint64_t absentees(std::span<const WorkItem> lanes, const WorkItem& waiting, std::uint64_t live) {
  return waiting.mask & live & ~lanesWhere(lanes, [&](const WorkItem& lane) {
           return isHeld(lane) && lane.operation == waiting.operation && ((lane.mask ^ waiting.mask) & live) == 0;
         });
}

/// Completes the unmasked operation that is earliest in the program, so that diverged lanes reconverge. Returns whether
/// it did.
bool completeEarliestUnmasked(std::span<WorkItem> lanes, bool force) {
  const WorkItem* earliest = nullptr;
  for (const WorkItem& lane : lanes) {
    if (!isHeld(lane) || lane.operation.isMasked) continue;
    if (earliest == nullptr || comparePositions(lane.position, earliest->position) < 0) earliest = &lane;
  }
  if (earliest == nullptr) return false;
  const auto mayStillJoin = [&](const WorkItem& lane) {
    return lane.released && lane.state != WaitState::AtBarrier &&
           comparePositions(lane.position, earliest->position) < 0;
  };
  if (!force && std::ranges::any_of(lanes, mayStillJoin)) return false;
  complete(lanes, lanesWhere(lanes, [&](const WorkItem& lane) {
             return isHeld(lane) && lane.site == earliest->site &&
                    comparePositions(lane.position, earliest->position) == 0;
           }));
  return true;
}

}  // namespace

std::strong_ordering comparePositions(abi::Position left, abi::Position right) {
  return std::lexicographical_compare_three_way(left + 1, left + 1 + *left, right + 1, right + 1 + *right);
}

void completeGroupOperation(std::span<WorkItem> group) {
  std::bitset<abi::maxGroupSize> members;
  for (std::size_t i = 0; i < group.size(); ++i) members[i] = group[i].state == WaitState::AtGroupOperation;
  const auto first = std::ranges::find(group, WaitState::AtGroupOperation, &WorkItem::state);
  assert(first != group.end());
  applyTo<abi::maxGroupSize>(group, first->operation, members);
}

void completeSubGroupOperations(std::span<WorkItem> lanes, bool force) {
  const std::uint64_t live = liveLanes(lanes);
  for (const WorkItem& lane : lanes) {
    if (isHeld(lane) && lane.operation.isMasked && absentees(lanes, lane, live) == 0) complete(lanes, lane.mask & live);
  }
  while (completeEarliestUnmasked(lanes, force) && force) {
  }
}

const WorkItem* missingLane(std::span<const WorkItem> lanes, const WorkItem& waiting) {
  const std::uint64_t missing = absentees(lanes, waiting, liveLanes(lanes));
  return missing == 0 ? nullptr : &lanes[std::countr_zero(missing)];
}

}  // namespace heddle::emulation
