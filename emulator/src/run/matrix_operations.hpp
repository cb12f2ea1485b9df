#pragma once

// The engines' side of the tensor cores' instructions: the lanes meet, and then one operation is made for them all.

#include <span>

#include "run/work_item.hpp"

namespace heddle::emulation {

// As in `abi::Services`.
void awaitMatrixOperation(abi::WorkItem* caller, abi::Position position, std::uint64_t operation, std::uint32_t* words);
void makeMatrixOperationInVector(abi::WorkItem* caller, std::uint64_t operation, std::uint32_t* words);
void missLanes(abi::WorkItem* caller, const abi::Site* site, std::uint64_t linearId, std::uint64_t present);

/// Makes and releases each operation of the group that all of its lanes have come to.
void completeMatrixOperations(std::span<WorkItem> items);

/// Reports the first operation that lacks a lane, and returns whether there is one. With `onlyIfPassed`, the lane must
/// have returned or be further on in the program, and not merely be held up on its way.
bool reportIncompleteMatrixOperation(std::span<const WorkItem> items, bool onlyIfPassed);

}  // namespace heddle::emulation
