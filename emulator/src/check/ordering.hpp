#pragma once

// Happens-before, kept apart for local and for global memory.
//
// A barrier is one time for the whole group. Everything else is a vector clock, which stays empty in a kernel that has
// neither fences nor sub-group barriers. A fence makes what its work-item knows ready to be published; an atomic that
// writes then posts that at its address; an atomic whose result is used hears of what is posted there; and a second
// fence makes what was heard known.

#include <array>
#include <cstdint>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "check/knowledge.hpp"
#include "check/record.hpp"
#include "check/timeline.hpp"

namespace heddle::emulation {

/// How an earlier access stands to the present one.
enum class Order {
  None,
  OneSided,  ///< Its side fenced, and this side has only heard of it.
  Full
};

/// What one resident group knows.
class GroupClock {
  friend class Ordering;

  struct Outlook {
    Knowledge known;
    Knowledge heardInGroup;
    Knowledge heardFromAfar;
    Knowledge readyForGroup;
    Knowledge readyForDevice;
  };
  using Outlooks = std::array<Outlook, 2>;

  struct Copy {
    unsigned item;
    std::uint64_t event;
    Time time;
    bool isAwaited;
  };

  std::uint64_t place_ = 0;
  Time start_ = 0;
  Time lastMeeting_ = 0;
  std::array<Time, 2> lastBarrier_{};

  // A work-item has its own outlook and the common one.
  Outlooks common_;
  std::unordered_map<unsigned, Outlooks> items_;
  std::unordered_map<const void*, std::array<Knowledge, 2>> posted_;
  std::vector<Copy> copiesInFlight_;
  std::vector<std::uint64_t> copiesBegun_;
};

class Ordering {
 public:
  Ordering(std::uint64_t groups, unsigned groupSize, unsigned subGroupSize);

  /// The group that the following are about, until it leaves.
  void start(GroupClock& group, std::uint64_t place);
  void resume(GroupClock& group);
  void leave(bool hasEnded);

  /// A work-item lets others run before these spaces are ordered.
  void pause(unsigned spaces = __HEDDLE_FENCE_ALL);
  void meetAtBarrier(unsigned spaces);

  /// The `members` of the sub-group that starts at `firstItem` meet. `named` also has those that have left the kernel.
  void meetInSubGroup(unsigned firstItem, std::uint64_t members, std::uint64_t named, unsigned spaces);
  void fence(unsigned item, unsigned spaces, bool isDeviceWide);

  /// An atomic reads, and writes. One that is not device-wide reaches only its own group.
  void hear(unsigned item, const void* address, bool isDeviceWide);
  void post(unsigned item, const void* address, bool isDeviceWide);

  /// As in heddle_intrinsics.h.
  std::uint64_t beginCopy(unsigned item, std::uint64_t event);
  void endCopy() { setStamp(0); }
  void awaitCopies(unsigned item, std::uint64_t event, std::uint64_t spared);

  [[nodiscard]] const Horizon& horizon(Space space) const { return horizons_[static_cast<unsigned>(space)]; }

  /// For an access that this work-item of the running group makes now.
  [[nodiscard]] Order orderOf(Record earlier, unsigned item, Space space, const void* address) const;

  [[nodiscard]] std::uint64_t placeOf(Record record) const;
  [[nodiscard]] bool isOwn(Record record) const { return placeOf(record) == group_->place_; }

  /// Whether its group has ended without making it known to any other.
  [[nodiscard]] bool isSealed(Record record) const;

  /// Whether the running group has met since, though it may have ordered nothing.
  [[nodiscard]] bool hasMetSince(Record record) const { return record::timeOf(record) < group_->lastMeeting_; }

 private:
  using Outlook = GroupClock::Outlook;
  using Outlooks = GroupClock::Outlooks;

  void tick();
  void setStamp(Record flags);
  void noteRelease();
  void setHorizons(unsigned spaces);
  void endAwaitedCopies();
  [[nodiscard]] const Outlooks& outlooksOf(unsigned item) const;
  static void share(Outlook& from, Outlook& to);

  bool hasOneGroup_;
  unsigned groupSize_;
  unsigned subGroupSize_;

  Time now_ = 0;

  std::array<Horizon, 2> horizons_;
  GroupClock* group_ = nullptr;
  Time runningSince_ = 0;

  Timeline timeline_;
  std::unordered_set<std::uint64_t> parked_;
  std::unordered_map<std::uint64_t, Time> lastReleases_;  // By place.
  Time sealedFrom_ = 0;
  std::unordered_map<const void*, Knowledge> posted_;  // Of global memory, for the whole device.
};

}  // namespace heddle::emulation
