#pragma once

// Which work-items take part in a collective, and what each gets from it.

#include <cstdint>
#include <span>

#include <compare>
#include "run/work_item.hpp"

namespace heddle::emulation {

std::strong_ordering comparePositions(abi::Position left, abi::Position right);

/// Replaces each work-item's value by its result. Those that have returned take no part.
void completeGroupOperation(std::span<WorkItem> group);

/// Completes and releases the operations of one sub-group that are due: a masked one when its live lanes have all
/// arrived, and an unmasked one when no lane that is still on its way could join it. With `force`, unmasked ones wait
/// for nobody.
void completeSubGroupOperations(std::span<WorkItem> lanes, bool force);

/// The lowest lane that keeps this lane's masked operation from completing, or null.
const WorkItem* missingLane(std::span<const WorkItem> lanes, const WorkItem& waiting);

}  // namespace heddle::emulation
