#pragma once

// The happens-before relation, tracked with vector clocks, separately for local and for global memory.
//
// Checked groups run one at a time, so one logical clock serves the launch, and a time identifies the group that ran
// then. The clock ticks before anything is ordered. Hence the invariant: an entry (key, t) of a vector clock covers
// exactly that key's accesses with a time below t.
//
// A barrier needs no vector clock: it orders all of its group's accesses below its time. So the clocks stay empty in a
// kernel with neither fences nor sub-group barriers. Other ordering takes four steps, as with C++'s fences:
// - the writer's fence makes all that happens before it releasable;
// - an atomic that writes releases that clock at its address;
// - an atomic whose result is used acquires the clock at its address;
// - the reader's fence makes what was acquired ordered.

#include <array>
#include <cstdint>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include <optional>
#include <span>
#include "check/own_copies.hpp"
#include "check/record.hpp"
#include "check/timeline.hpp"
#include "check/vector_clock.hpp"

namespace heddle::emulation {

/// Whether an earlier access happens before the present one.
enum class Order {
  None,
  OneSided,      ///< Released and acquired, but the acquiring side has not fenced.
  UnfencedLock,  ///< Ordered through a lock, which the earlier side took with no fence after it.
  Full
};

/// One work-item's share of an asynchronous copy.
struct AsyncCopy {
  unsigned item;
  unsigned probe;
  std::uint64_t number;  ///< Each work-item counts its copies from 1.
  std::uint64_t event;
  Time time;
  bool isAwaited = false;
};

/// The asynchronous operations of sm_90. A `Transfer` completes on an mbarrier.
enum class AsyncKind : std::uint8_t { Transfer, Store, Product };

/// The happens-before state of one resident group.
class GroupClock {
  friend class HappensBefore;

  /// `ordered` covers what happens before the owner's next access. The `acquired` clocks wait for a fence of their
  /// scope to join it, and the `releasable` ones are its value at the last fence of their scope.
  struct Clocks {
    VectorClock ordered;
    VectorClock acquiredInGroup;
    VectorClock acquiredFromDevice;
    VectorClock releasableToGroup;
    VectorClock releasableToDevice;
  };
  using ClocksBySpace = std::array<Clocks, 2>;

  std::uint64_t ordinal_ = 0;
  GroupClock* first_ = nullptr;  // Of its cluster, or else itself.
  Time start_ = 0;
  Time lastSync_ = 0;
  std::array<Time, 2> lastBarrier_{};

  // A work-item's clocks are the join of the group's common ones and its own, if it has any.
  ClocksBySpace common_;
  std::unordered_map<unsigned, ClocksBySpace> items_;
  std::unordered_map<const void*, std::array<VectorClock, 2>> released_;
  std::vector<AsyncCopy> copiesInFlight_;
  std::vector<std::uint64_t> copiesBegun_;
  OwnCopies ownCopies_;
  std::unordered_map<std::uint64_t, std::array<VectorClock, 2>> arrived_;  // By a barrier's key. See `arrivalsAt`.
};

class HappensBefore {
 public:
  /// What had happened before some point of a work-item, in local memory.
  struct Past {
    VectorClock clock;
    Time lastBarrier;
  };

  /// Asynchronous accesses that complete in the order of their operations. Each has keys of its own in the clocks.
  enum class Stream : std::uint8_t { StoreSources = 1, StoreTargets, Products };

  /// With `hasClusters`, other groups reach a group's local memory too.
  /// `forgetsAtBarriers` is for a launch of one group, if nobody will ask who accessed global memory before a barrier.
  HappensBefore(bool forgetsAtBarriers, unsigned groupSize, unsigned subGroupSize, bool hasClusters);

  [[nodiscard]] bool hasClusters() const { return hasClusters_; }

  /// Each makes `group` the running group, to which all other calls apply until `leave`.
  void start(GroupClock& group, std::uint64_t ordinal, GroupClock& firstOfCluster);
  void resume(GroupClock& group);
  void leave(bool hasEnded);

  /// A work-item yields to others without a barrier on these spaces. See `EpochBounds::isInterleaved`.
  void pause(unsigned spaces = __HEDDLE_FENCE_ALL);
  void passBarrier(unsigned spaces);

  /// Orders what a device-wide fence in every work-item would, if a barrier on all memory followed it at once.
  void passFencedBarrier();

  /// Synchronises the `members` of the sub-group that starts at `firstItem`. `named` also has the lanes of the mask
  /// that have returned.
  void synchronizeLanes(unsigned firstItem, std::uint64_t members, std::uint64_t named, unsigned spaces);
  /// `spaces` may have `__HEDDLE_ONLY_ACQUIRES` or `__HEDDLE_ONLY_RELEASES`.
  void fence(unsigned item, unsigned spaces, bool isDeviceWide);

  /// The two halves of a barrier that only some work-items take part in. See `__heddle_step`.
  void arrive(unsigned item, std::uint64_t key);
  void arriveRelaxed(unsigned item, std::uint64_t key);
  void depart(unsigned item, std::uint64_t key);

  /// Accesses up to `endCopy` are one operation's. `owner` is the work-item of a store, or the warpgroup of a product.
  /// Returns the operation's time.
  Time beginAsync(AsyncKind kind, unsigned owner = 0);

  /// The running transfer happens before each later departure from the barrier with this key.
  void completeOn(std::uint64_t key);

  /// The stream's operations below this time happen before the work-item's next access.
  void complete(unsigned item, Stream stream, unsigned owner, Time below);

  /// Empty unless such an operation made the access.
  [[nodiscard]] std::optional<AsyncKind> asyncKindOf(Record record) const;

  /// A record for the work-item's present point, which is later than all of its accesses so far.
  Record mark(unsigned item);
  [[nodiscard]] Past pastOf(unsigned item);
  [[nodiscard]] bool isIn(const Past& past, Record ofOwnGroup) const;

  /// The read and the write of an atomic. Unless it is device-wide, it synchronises only within its group.
  void acquire(unsigned item, const void* address, bool isDeviceWide);
  void release(unsigned item, const std::byte* address, std::uint64_t bytes, bool isDeviceWide);

  /// The work-item has taken this lock. What it accesses before its next fence may be stale.
  void takeLock(unsigned item, const void* lock);

  /// As in heddle_intrinsics.h.
  std::uint64_t beginCopy(unsigned item, unsigned probe, std::uint64_t event);
  void beginOwnCopy(unsigned item, OwnCopy copy);
  void endCopy() { setRecordBase(0); }
  /// Returns false if it names an event that no copy gave.
  bool awaitCopies(unsigned item, std::uint64_t event, std::uint64_t spared);

  /// Of the running group.
  [[nodiscard]] std::span<const AsyncCopy> copiesInFlight() const { return group_->copiesInFlight_; }
  [[nodiscard]] OwnCopies& ownCopies() const { return group_->ownCopies_; }

  /// Whether the record's work-item had begun its share of the copy that is running now.
  [[nodiscard]] bool followsRunningCopy(Record record) const;

  [[nodiscard]] const EpochBounds& bounds(Space space) const { return bounds_[static_cast<unsigned>(space)]; }

  /// How `earlier` is ordered with an access that this work-item of the running group makes now.
  [[nodiscard]] Order orderOf(Record earlier, unsigned item, Space space, const void* address) const;

  [[nodiscard]] std::uint64_t ordinalOf(Record record) const;
  [[nodiscard]] bool isOwn(Record record) const { return ordinalOf(record) == group_->ordinal_; }

  /// Whether the record is retired: its group has ended with no release after it, so it happens before no later access.
  [[nodiscard]] bool isRetired(Record record) const;

  /// Whether the running group has passed a sync point since the record, even one that ordered no memory.
  [[nodiscard]] bool hasSynchronizedSince(Record record) const { return record::timeOf(record) < group_->lastSync_; }

 private:
  using Clocks = GroupClock::Clocks;
  using ClocksBySpace = GroupClock::ClocksBySpace;

  /// From taking a lock to the next fence.
  struct UnfencedSection {
    const void* lock;
    Time begin;
    Time end;
  };

  struct AsyncOperation {
    Time time;
    AsyncKind kind;
    std::uint64_t keyOfReads;
    std::uint64_t keyOfWrites;
  };

  [[nodiscard]] const AsyncOperation* operationOf(Record record) const;
  [[nodiscard]] std::uint64_t keyOfStream(Stream stream, unsigned owner) const;
  [[nodiscard]] std::array<VectorClock, 2>& arrivalsAt(std::uint64_t key);
  [[nodiscard]] bool covers(const VectorClock& clock, Record earlier, std::uint64_t ordinal, const void* address) const;
  [[nodiscard]] bool isShared(unsigned space) const;
  [[nodiscard]] const void* unfencedLockAround(Record record, std::uint64_t ordinal) const;
  void tick();
  void setRecordBase(Record flags);
  void noteRelease();
  void setBounds(unsigned spaces);
  [[nodiscard]] VectorClock allBefore(unsigned item, unsigned space);
  void endAwaitedCopies();
  [[nodiscard]] const ClocksBySpace& clocksOf(unsigned item) const;
  static void pool(Clocks& from, Clocks& to);

  bool forgetsAtBarriers_;
  bool hasClusters_;
  unsigned groupSize_;
  unsigned subGroupSize_;

  Time now_ = 0;
  bool isCopyOwn_ = false;  // Of the latest copy.

  std::array<EpochBounds, 2> bounds_;
  GroupClock* group_ = nullptr;
  Time runningSince_ = 0;

  Timeline timeline_;
  std::unordered_set<std::uint64_t> parked_;
  std::unordered_map<std::uint64_t, Time> lastReleases_;  // By the group's ordinal.
  Time retiredFrom_ = 0;
  std::vector<AsyncOperation> operations_;  // By their times.
  mutable std::size_t lastFound_ = 0;
  std::unordered_map<const void*, std::array<VectorClock, 2>> released_;      // For the whole device.
  std::unordered_map<std::uint64_t, std::vector<UnfencedSection>> unfenced_;  // By the work-item's key, in order.
};

}  // namespace heddle::emulation
