#include "run/collectives.hpp"
#include "heddle/reduce.hpp"
#include "run/launch_run.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

namespace heddle::emulation {
namespace {

constexpr std::uint64_t poisonWord = ~0ULL;

unsigned operatorOf(std::uint32_t operation) { return operation >> 8 & 0xFF; }
unsigned typeOf(std::uint32_t operation) { return operation >> 16 & 0xFF; }

template <class T>
T identityOf(unsigned op) {
  using Limits = std::numeric_limits<T>;
  if (op == __HEDDLE_MIN) return Limits::has_infinity ? Limits::infinity() : Limits::max();
  if (op == __HEDDLE_MAX) return Limits::has_infinity ? -Limits::infinity() : Limits::min();
  if (op == __HEDDLE_MUL) return 1;
  return op == __HEDDLE_AND ? static_cast<T>(-1) : T{};
}

template <class T>
T combine(unsigned op, T left, T right) {
  if (op == __HEDDLE_ADD) return Sum::apply(left, right);
  if (op == __HEDDLE_SUB) return static_cast<T>(detail::Wrapping<T>(left) - detail::Wrapping<T>(right));
  if (op == __HEDDLE_MUL) return Product::apply(left, right);
  if (op == __HEDDLE_EXCHANGE) return right;
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(left)) return right;
  } else {
    if (op == __HEDDLE_AND) return left & right;
    if (op == __HEDDLE_OR) return left | right;
    if (op == __HEDDLE_XOR) return left ^ right;
  }
  return op == __HEDDLE_MIN ? std::min(left, right) : std::max(left, right);
}

/// Reductions and scans combine from the lowest work-item up, which fixes the bits of a float sum.
template <class T, class Predicate>
void foldAs(std::span<WorkItem> items, std::uint32_t operation, Predicate takesPart) {
  using detail::toWord;
  T total = identityOf<T>(operatorOf(operation));
  bool first = true;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (!takesPart(i)) continue;
    const T operand = detail::fromWord<T>(items[i].value);
    const T before = total;
    total = first ? operand : combine(operatorOf(operation), total, operand);
    first = false;
    items[i].value = toWord(kindOf(operation) == __HEDDLE_EXCLUSIVE_SCAN ? before : total);
  }
  for (std::size_t i = 0; kindOf(operation) == __HEDDLE_REDUCE && i < items.size(); ++i) {
    if (takesPart(i)) items[i].value = toWord(total);
  }
}

/// Calls `use` with a value of the type.
template <class Use>
auto withType(unsigned type, Use use) {
  switch (type) {
    case __HEDDLE_I32: return use(std::int32_t{});
    case __HEDDLE_U32: return use(std::uint32_t{});
    case __HEDDLE_I64: return use(std::int64_t{});
    case __HEDDLE_U64: return use(std::uint64_t{});
    case __HEDDLE_F32: return use(float{});
    default: return use(double{});
  }
}

template <class Predicate>
void fold(std::span<WorkItem> items, std::uint32_t operation, Predicate takesPart) {
  withType(typeOf(operation), [&]<class T>(T) { foldAs<T>(items, operation, takesPart); });
}

template <class Predicate>
void shuffle(std::span<WorkItem> items, Predicate takesPart) {
  // Results wait in `source` until every operand has been read.
  for (std::size_t i = 0; i < items.size(); ++i) {
    const std::uint64_t from = items[i].source;
    if (takesPart(i)) items[i].source = from < items.size() && takesPart(from) ? items[from].value : poisonWord;
  }
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (takesPart(i)) items[i].value = items[i].source;
  }
}

template <class Predicate>
std::uint64_t lanesWhere(std::span<const WorkItem> lanes, Predicate holds) {
  std::uint64_t mask = 0;
  for (std::size_t i = 0; i < lanes.size(); ++i) mask |= static_cast<std::uint64_t>(holds(lanes[i])) << i;
  return mask;
}

void vote(std::span<WorkItem> lanes, unsigned kind, std::uint64_t members) {
  const std::uint64_t ballot = members & lanesWhere(lanes, [](const WorkItem& lane) { return lane.value != 0; });
  std::array<std::uint64_t, maxLanes> results{};
  for (std::size_t i = 0; i < lanes.size(); ++i) {
    const auto matches = [&](const WorkItem& lane) { return lane.value == lanes[i].value; };
    results[i] = kind == __HEDDLE_BALLOT ? ballot : members & lanesWhere(lanes, matches);
    if (kind == __HEDDLE_MATCH_ALL && results[i] != members) results[i] = 0;
  }
  for (std::size_t i = 0; i < lanes.size(); ++i) {
    if ((members >> i & 1) != 0) lanes[i].value = results[i];
  }
}

void complete(std::span<WorkItem> lanes, std::uint64_t members) {
  if (Observer* observer = ResidentGroup::of(lanes.front()).run().observer()) observer->lanesMeet(lanes, members);
  combineLanes(lanes, lanes[std::countr_zero(members)].operation, members);
  for (std::size_t i = 0; i < lanes.size(); ++i) lanes[i].released = lanes[i].released || (members >> i & 1) != 0;
}

bool isHeld(const WorkItem& lane) { return lane.stand == Stand::AtSubGroupOperation && !lane.released; }

std::strong_ordering compare(abi::Position left, abi::Position right) {
  return std::lexicographical_compare_three_way(left + 1, left + 1 + *left, right + 1, right + 1 + *right);
}

std::uint64_t liveLanes(std::span<const WorkItem> lanes) {
  return lanesWhere(lanes, [](const WorkItem& lane) { return lane.stand != Stand::Returned; });
}

/// The lanes of its mask that are not in the same operation, under the same mask.
std::uint64_t absentees(std::span<const WorkItem> lanes, const WorkItem& waiting, std::uint64_t live) {
  return waiting.mask & live & ~lanesWhere(lanes, [&](const WorkItem& lane) {
           return isHeld(lane) && lane.operation == waiting.operation && ((lane.mask ^ waiting.mask) & live) == 0;
         });
}

/// Returns whether it completed one.
bool completeEarliestUnmasked(std::span<WorkItem> lanes, bool force) {
  const WorkItem* earliest = nullptr;
  for (const WorkItem& lane : lanes) {
    if (!isHeld(lane) || isMasked(lane)) continue;
    if (earliest == nullptr || compare(lane.position, earliest->position) < 0) earliest = &lane;
  }
  if (earliest == nullptr) return false;
  const auto mayStillJoin = [&](const WorkItem& lane) {
    return lane.released && lane.stand != Stand::AtBarrier && compare(lane.position, earliest->position) < 0;
  };
  if (!force && std::ranges::any_of(lanes, mayStillJoin)) return false;
  complete(lanes, lanesWhere(lanes, [&](const WorkItem& lane) {
             return isHeld(lane) && lane.site == earliest->site && compare(lane.position, earliest->position) == 0;
           }));
  return true;
}

}  // namespace

std::uint64_t combineWords(unsigned op, unsigned type, std::uint64_t left, std::uint64_t right) {
  return withType(type, [&]<class T>(T) {
    return detail::toWord(combine(op, detail::fromWord<T>(left), detail::fromWord<T>(right)));
  });
}

void combineLanes(std::span<WorkItem> lanes, std::uint32_t operation, std::uint64_t members) {
  const auto takesPart = [members](std::size_t lane) { return (members >> lane & 1) != 0; };
  switch (kindOf(operation)) {
    case __HEDDLE_SYNC: break;
    case __HEDDLE_SHUFFLE: shuffle(lanes, takesPart); break;
    case __HEDDLE_BALLOT:
    case __HEDDLE_MATCH_ANY:
    case __HEDDLE_MATCH_ALL: vote(lanes, kindOf(operation), members); break;
    default: fold(lanes, operation, takesPart);
  }
}

void completeGroupOperation(std::span<WorkItem> group) {
  const auto takesPart = [group](std::size_t i) { return group[i].stand == Stand::AtGroupOperation; };
  const std::uint32_t operation = std::ranges::find(group, Stand::AtGroupOperation, &WorkItem::stand)->operation;
  if (kindOf(operation) == __HEDDLE_SHUFFLE) {
    shuffle(group, takesPart);
  } else {
    fold(group, operation, takesPart);
  }
}

void completeSubGroupOperations(std::span<WorkItem> lanes, bool force) {
  const std::uint64_t live = liveLanes(lanes);
  for (const WorkItem& lane : lanes) {
    if (isHeld(lane) && isMasked(lane) && absentees(lanes, lane, live) == 0) complete(lanes, lane.mask & live);
  }
  while (completeEarliestUnmasked(lanes, force) && force) {
  }
}

const WorkItem* missingLane(std::span<const WorkItem> lanes, const WorkItem& waiting) {
  const std::uint64_t missing = absentees(lanes, waiting, liveLanes(lanes));
  return missing == 0 ? nullptr : &lanes[std::countr_zero(missing)];
}

}  // namespace heddle::emulation
