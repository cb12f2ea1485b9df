#pragma once

#include <span>

#include "run/work_item.hpp"

namespace heddle::emulation {

class Fragments;

/// The taints of one lane's words for a matrix operation, and afterwards of its results.
struct MatrixTaints {
  abi::Taint* words;
  unsigned probe;
};

namespace checking {

/// As `Observer::lanesMakeMatrixOperation`.
void checkMatrixOperation(std::span<const WorkItem> lanes, const Fragments& fragments, const std::uint32_t* words);

/// As in `abi::CheckServices`.
void useAccumulator(const abi::WorkItem* item, std::uint32_t probe, abi::Origin origin);

}  // namespace checking
}  // namespace heddle::emulation
