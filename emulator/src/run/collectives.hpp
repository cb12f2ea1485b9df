#pragma once

// Which work-items meet in a collective, and what each gets from it.

#include <cstdint>
#include <span>

#include "run/work_item.hpp"

namespace heddle::emulation {

constexpr std::size_t maxLanes = 64;

/// Applies __HEDDLE_ADD or one of its kin to the low bits of two words, read as __HEDDLE_I32 or one of its kin.
std::uint64_t combineWords(unsigned op, unsigned type, std::uint64_t left, std::uint64_t right);

/// Replaces each member's value by its result.
void combineLanes(std::span<WorkItem> lanes, std::uint32_t operation, std::uint64_t members);

/// Replaces each work-item's value by its result. Those that have returned take no part.
void completeGroupOperation(std::span<WorkItem> group);

/// Completes and releases the operations of one sub-group that are due: a masked one when its live lanes have all
/// arrived, and an unmasked one when no lane that is still on its way could join it. With `force`, unmasked ones wait
/// for nobody.
void completeSubGroupOperations(std::span<WorkItem> lanes, bool force);

inline unsigned kindOf(std::uint32_t operation) { return operation & 0xFF; }
inline bool isMasked(const WorkItem& lane) { return (lane.operation & __HEDDLE_MASKED) != 0; }

/// The lowest lane that keeps this lane's masked operation from completing, or null.
const WorkItem* missingLane(std::span<const WorkItem> lanes, const WorkItem& waiting);

}  // namespace heddle::emulation
