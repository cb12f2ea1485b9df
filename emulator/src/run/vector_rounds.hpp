#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "kernel_abi.hpp"

namespace heddle::emulation {

/// Whether the first `count` work-items, at least one, have the same value in an array of `abi::SyncStates`.
template <class Array>
bool areAlike(const Array& values, std::size_t count) {
  return std::equal(values.begin() + 1, values.begin() + count, values.begin());
}

/// Runs the rounds of one group whose vector code has a sync point wherever a fiber would wait. It keeps sets of lanes
/// and no work-items, so it knows only the usual ends of a round. Any other is left to `ResidentGroup`, as on fibers.
class VectorRounds {
 public:
  struct SubGroup {
    std::uint64_t live = 0;
    std::uint64_t ran = 0;       ///< In the last round.
    std::uint64_t due = 0;       ///< They run in the next round.
    std::uint64_t held = 0;      ///< They wait in a sub-group operation.
    std::uint64_t spinning = 0;  ///< They ended the last round with a spin iteration or a yield.
    /// Its code has run these many rounds more than the group has. Until those have passed, its lanes count as due.
    std::uint64_t roundsAhead = 0;
    std::optional<std::uint32_t> code;  ///< That of all lanes which last ran, if it is known to be the same.
  };

  struct Code {
    abi::Entry entry;
    abi::WorkItem* host;
    abi::SyncStates* states;
    unsigned width;
    bool showsOrder;  ///< As in `protocol::NativeReply`.
  };

  /// All work-items are due, at the kernel's start.
  void start(const Code& code, std::size_t items);

  /// Runs the lanes that are due. Unless it `mayComplete`, it completes no sub-group operation.
  void runRound(bool mayComplete);

  /// Whether the next round needs no decision: some lanes are due, none spins, and no operation is in doubt.
  [[nodiscard]] bool goesOn() const { return hasDueLanes_ && !needsDecision_; }
  [[nodiscard]] bool hasEnded() const { return liveItems_ == 0; }
  [[nodiscard]] std::size_t liveItems() const { return liveItems_; }

  /// If all work-items wait at one barrier, makes them due and returns true.
  bool passBarrier();

  /// Whether the last round ran every work-item.
  [[nodiscard]] bool ranAll() const;

  [[nodiscard]] std::span<SubGroup> subGroups() { return subGroups_; }
  [[nodiscard]] const abi::SyncPoint& pointOf(std::size_t item) const {
    return code_.states->table[code_.states->codes[item] & ~abi::goesOnBit];
  }

  /// Ends a work-item where it waits.
  void end(std::size_t item);

 private:
  [[nodiscard]] std::uint64_t lanesLike(std::size_t first, std::uint64_t lanes) const;
  void runSubGroup(SubGroup& own, std::size_t first, bool mayComplete) const;
  void sortLanes(SubGroup& own, std::size_t first);
  bool completeHeld(SubGroup& own, std::size_t first) const;

  Code code_{};
  std::size_t items_ = 0;
  std::size_t liveItems_ = 0;
  bool hasDueLanes_ = false;
  bool needsDecision_ = false;
  std::vector<SubGroup> subGroups_;
};

}  // namespace heddle::emulation
