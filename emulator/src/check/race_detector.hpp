#pragma once

#include <cstring>
#include <functional>
#include <vector>

#include "check/happens_before.hpp"
#include "check/object.hpp"
#include "check/race_memo.hpp"

namespace heddle::emulation {

/// `memcmp`, with no call for the usual size.
inline bool areEqualBytes(const std::byte* one, const std::byte* other, std::size_t count) {
  return (count == sizeof(std::uint32_t) ? std::memcmp(one, other, sizeof(std::uint32_t))
                                         : std::memcmp(one, other, count)) == 0;
}

/// Two conflicting accesses, of which the earlier does not happen before the later.
struct Race {
  /// The first three are errors, and the rest warnings.
  enum class Nature {
    Unordered,
    NoProxyFence,
    NarrowScope,
    SameValue,
    Seed,
    OneSidedFence,
    VolatileFlag,
    UnfencedLock
  };

  Nature nature;
  Record earlier;
  Record later;
  const abi::Object& object;
  const std::byte* address;
  std::uint64_t bytes;  ///< Of the later access.
  std::uint64_t event;  ///< The same for all races of one access.
};

/// A happens-before race detector, which compares each access with the history of its bytes. As in FastTrack (Flanagan
/// and Freund, PLDI 2009), a history holds epochs and not vector clocks, and usually just one.
///
/// Invariant, up to a granule's first race: a future access that races with any past access to the granule races with
/// one in its history. So a record is dropped once a later access, ordered after it, would show all its races, and none
/// is added while an existing record would. Only `thinOut` weakens this.
class RaceDetector {
 public:
  RaceDetector(const HappensBefore& order, const abi::CheckTable& table, unsigned subGroupSize,
               std::function<void(const Race&)> report);

  /// `value` has the bytes that a plain write is about to store, if they are known.
  void note(const abi::Object& object, const std::byte* address, std::uint64_t bytes, Record access,
            const std::byte* value);

  /// The inline fast path of `note`, for accesses that are aligned to their size. If it returns false, call `note`.
  template <bool IsPlainWrite>
  [[gnu::always_inline]] static bool noteQuickly(const abi::Object& object, std::uint64_t at, std::uint64_t bytes,
                                                 Record access) {
    AccessHistory::Chunk& chunk = object.history->chunkAt(at);
    if (bytes == chunk.granule) [[likely]] {
      const std::uint64_t index = at % AccessHistory::chunkBytes / bytes;
      return !chunk.hasSeveral(index) && settle<IsPlainWrite>(chunk.first[index], access, *object.bounds);
    }
    // If the loop stops halfway, `note` repeats it. That is harmless for a read, but a write would count twice.
    if (IsPlainWrite || chunk.granule == 0 || chunk.granule > bytes) return false;
    for (std::uint64_t index = chunk.indexOf(at); index <= chunk.indexOf(at + bytes - 1); ++index) {
      if (chunk.hasSeveral(index) || !settle<false>(chunk.first[index], access, *object.bounds)) return false;
    }
    return true;
  }

  /// Prunes what retired records make redundant. Call it when a group has ended, for each history of global memory.
  void forgetEndedGroups(AccessHistory& history) const;

 private:
  /// What a copy's access did to a history, with no race.
  struct CopyTransition {
    Record access = 0;
    Space space = Space::Global;
    std::vector<Record> before;
    std::vector<Record> after;
  };
  /// Handles an access to a granule whose history is the one record `only`, using no vector clock. Returns true if
  /// there is no race and one record, left in `only`, still keeps the class's invariant. Otherwise it changes nothing,
  /// and `compare` must decide.
  ///
  /// Two accesses of one kind conflict only if they are plain writes, or group-scope atomics of different groups.
  template <bool IsPlainWrite>
  [[gnu::always_inline]] static bool settle(Record& only, Record access, const EpochBounds& bounds) {
    using namespace record;
    const Record differences = only ^ access;
    const bool isAlike = (differences & (kindBits | copyBit)) == 0;
    // No record, or one that happens before every future access: it can show no race.
    if (only < bounds.deadBelow) {
      only = access;
      return true;
    }
    // Made before this group started or resumed. A retired record is ordered before nothing, so it shows every race
    // that a non-conflicting access of its kind would.
    if (only < bounds.ownFrom)
      return !IsPlainWrite && isAlike && only >= bounds.retiredFrom && kindOf(access) != abi::AccessKind::GroupAtomic;
    // This group's, from before its last barrier: no race. A plain write, or an access of the record's kind, shows
    // every race that the record would, and replaces it. Otherwise both must stay, for other groups to race with.
    if (only < bounds.recentFrom) {
      if (IsPlainWrite || isAlike) only = access;
      return IsPlainWrite || isAlike;
    }
    // An asynchronous copy is ordered only by its wait.
    if (isCopy(only | access)) return false;
    // Another work-item's, since the last barrier. Without interleaving, that work-item does nothing more before the
    // next barrier, so its record is unordered with all that the new access is unordered with.
    if ((differences & itemBits) != 0) return !IsPlainWrite && isAlike && !bounds.isInterleaved;

    // This work-item's own: program order rules out a race.
    const bool isSameEpoch = (differences & timeBits) == 0;
    if constexpr (IsPlainWrite) {
      // After a plain write in the same epoch, `standsForMoreBit` depends on the values, which only `note` has.
      if (isSameEpoch && isPlainWrite(only) && (only & standsForMoreBit) == 0) return false;
      only = isSameEpoch ? access | standsForMoreBit : access;
      return true;
    }
    // An access replaces one of its kind, and a write stands for the reads that follow it in its epoch.
    if (isAlike) only = access;
    return isAlike || (isSameEpoch && isPlainWrite(only) && !modifies(access));
  }

  bool appendToOverflow(const abi::Object& object, std::uint64_t at, Record first, Record access) const;
  void repeat(const RaceMemo::Transition& known, Race& race, AccessHistory::Chunk& chunk, std::uint64_t index);
  void compareCopy(const Race& race);
  void compareAndRemember(const Race& race, bool keepsValue, RaceMemo::Transition* entry);
  template <class Report>
  void compare(Race race, bool keepsValue, Report report);
  [[nodiscard]] bool conflict(Record earlier, Record later) const;
  [[nodiscard]] Race::Nature natureOf(Record earlier, Record later, Order order, bool keepsValue) const;
  [[nodiscard]] bool isRedundant(Record access, Space space) const;
  void thinOut();

  const HappensBefore& order_;
  const abi::CheckTable& table_;
  unsigned cliqueSize_;  // A clique is the work-items that can synchronise without a barrier or a fence.
  bool usesMemo_;
  RaceMemo memo_;
  std::array<CopyTransition, 4> copyTransitions_;  // By the warp in its warpgroup, whose reads alternate.
  std::function<void(const Race&)> report_;
  std::uint64_t events_ = 0;
  std::vector<Record> records_;
};

}  // namespace heddle::emulation
