#include "check/ordering.hpp"

#include <algorithm>
#include <bit>
#include <ranges>

#include "heddle/error.hpp"

namespace heddle::emulation {
namespace {

constexpr unsigned globalSpace = static_cast<unsigned>(Space::Global);

// A key of `Knowledge` stands for the accesses of a work-item, a sub-group, a group or its copies; or for the atomics
// on one address, which every atomic there has seen.
constexpr unsigned firstSubGroupSlot = 1024;
constexpr unsigned copiesSlot = 2046;
constexpr unsigned groupSlot = 2047;

std::uint64_t keyOf(std::uint64_t place, unsigned slot) { return place << 11 | slot; }
std::uint64_t keyOf(const void* address) {
  return 1ULL << 63 | reinterpret_cast<std::uintptr_t>(address) / sizeof(std::uint64_t);
}

bool isAmong(unsigned space, unsigned spaces) { return (spaces >> space & 1) != 0; }
Record stampOf(Time time) { return time << record::timeShift; }

}  // namespace

Ordering::Ordering(std::uint64_t groups, unsigned groupSize, unsigned subGroupSize)
    : hasOneGroup_(groups == 1), groupSize_(groupSize), subGroupSize_(subGroupSize) {}

void Ordering::tick() {
  if (now_ == record::lastTime)
    throw Error("the launch has more than 2^32 groups, barriers and fences, which is more than the checks can follow");
  ++now_;
  setStamp(0);
}

void Ordering::setStamp(Record flags) {
  for (Horizon& horizon : horizons_) horizon.stamp = stampOf(now_) | flags;
}

void Ordering::start(GroupClock& group, std::uint64_t place) {
  group.place_ = place;
  group.start_ = group.lastMeeting_ = now_ + 1;
  group.lastBarrier_.fill(group.start_);
  group.common_ = {};
  if (!group.items_.empty()) group.items_.clear();
  if (!group.posted_.empty()) group.posted_.clear();
  group.copiesInFlight_.clear();
  group.copiesBegun_.clear();
  group_ = &group;
  tick();
  runningSince_ = now_;
  setHorizons(__HEDDLE_FENCE_ALL);
}

void Ordering::resume(GroupClock& group) {
  parked_.erase(group.place_);
  group_ = &group;
  tick();
  runningSince_ = now_;
  setHorizons(__HEDDLE_FENCE_ALL);
  pause();
}

void Ordering::leave(bool hasEnded) {
  timeline_.add(group_->place_, runningSince_, now_ + 1);
  runningSince_ = now_ + 1;
  if (hasEnded) return;
  parked_.insert(group_->place_);
  sealedFrom_ = now_ + 1;
}

void Ordering::setHorizons(unsigned spaces) {
  for (unsigned space = 0; space < 2; ++space) {
    if (!isAmong(space, spaces)) continue;
    const Time barrier = group_->lastBarrier_[space];
    const bool othersMayCome = space == globalSpace && !hasOneGroup_;
    horizons_[space] = {.stamp = stampOf(now_),
                        .deadBelow = stampOf(othersMayCome ? 1 : barrier),
                        .sealedFrom = stampOf(space == globalSpace ? sealedFrom_ : runningSince_),
                        .ownFrom = stampOf(runningSince_),
                        .recentFrom = stampOf(std::max(barrier, runningSince_))};
  }
}

void Ordering::pause(unsigned spaces) {
  for (unsigned space = 0; space < 2; ++space) horizons_[space].isInterleaved |= isAmong(space, spaces);
}

/// Work-items that meet have told each other that they got there, as an atomic would.
void Ordering::share(Outlook& from, Outlook& to) {
  for (Knowledge Outlook::* part :
       {&Outlook::heardInGroup, &Outlook::heardFromAfar, &Outlook::readyForGroup, &Outlook::readyForDevice}) {
    (to.*part).learn(std::exchange(from.*part, {}));
  }
}

void Ordering::endAwaitedCopies() {
  std::erase_if(group_->copiesInFlight_, [](const GroupClock::Copy& copy) { return copy.isAwaited; });
}

void Ordering::meetAtBarrier(unsigned spaces) {
  GroupClock& group = *group_;
  tick();
  group.lastMeeting_ = now_;
  endAwaitedCopies();
  for (unsigned space = 0; space < 2; ++space) {
    Outlook& common = group.common_[space];
    for (auto& [item, outlooks] : group.items_) {
      share(outlooks[space], common);
      if (isAmong(space, spaces)) common.known.learn(std::exchange(outlooks[space].known, {}));
    }
    if (isAmong(space, spaces)) {
      group.lastBarrier_[space] = now_;
    } else {
      common.heardInGroup.learn(common.readyForGroup);
    }
  }
  std::erase_if(group.items_, [](const auto& entry) {
    return std::ranges::all_of(entry.second, [](const Outlook& outlook) { return outlook.known.isEmpty(); });
  });
  setHorizons(spaces);
}

void Ordering::meetInSubGroup(unsigned firstItem, std::uint64_t members, std::uint64_t named, unsigned spaces) {
  GroupClock& group = *group_;
  if (spaces == 0 && group.items_.empty()) return;
  const auto forEachItem = [firstItem](std::uint64_t lanes, auto visit) {
    for (; lanes != 0; lanes &= lanes - 1) visit(firstItem + std::countr_zero(lanes));
  };
  const std::uint64_t everyLane = ~0ULL >> (64 - std::min(subGroupSize_, groupSize_ - firstItem));
  tick();
  if (spaces != 0) endAwaitedCopies();

  Knowledge present;
  if (spaces != 0 && (named & everyLane) == everyLane) {
    present.learn(keyOf(group.place_, firstSubGroupSlot + firstItem / subGroupSize_), now_);
  } else if (spaces != 0) {
    forEachItem(named & everyLane, [&](unsigned item) { present.learn(keyOf(group.place_, item), now_); });
  }
  Outlooks pooled;
  forEachItem(members, [&](unsigned item) {
    Outlooks& own = group.items_[item];
    for (unsigned space = 0; space < 2; ++space) {
      share(own[space], pooled[space]);
      if (isAmong(space, spaces)) pooled[space].known.learn(own[space].known);
    }
  });
  for (unsigned space = 0; space < 2; ++space) {
    if (isAmong(space, spaces)) pooled[space].known.learn(present);
  }
  forEachItem(members, [&](unsigned item) {
    Outlooks& own = group.items_[item];
    for (unsigned space = 0; space < 2; ++space) {
      const Knowledge known = isAmong(space, spaces) ? pooled[space].known : own[space].known;
      own[space] = pooled[space];
      own[space].known = known;
    }
  });
}

void Ordering::noteRelease() {
  tick();
  lastReleases_[group_->place_] = sealedFrom_ = now_;
  pause();
}

void Ordering::fence(unsigned item, unsigned spaces, bool isDeviceWide) {
  GroupClock& group = *group_;
  noteRelease();
  for (unsigned space = 0; space < 2; ++space) {
    if (!isAmong(space, spaces)) continue;
    Outlook& own = group.items_[item][space];
    for (const Outlook* outlook : {&own, &group.common_[space]}) {
      own.known.learn(outlook->heardInGroup);
      if (isDeviceWide) own.known.learn(outlook->heardFromAfar);
    }
    Knowledge ready = own.known;
    ready.learn(group.common_[space].known);
    ready.learn(keyOf(group.place_, item), now_);
    if (space == globalSpace && group.lastBarrier_[space] > group.start_)
      ready.learn(keyOf(group.place_, groupSlot), group.lastBarrier_[space]);
    if (!group.copiesBegun_.empty())
      ready.learn(keyOf(group.place_, copiesSlot),
                  group.copiesInFlight_.empty() ? now_ : group.copiesInFlight_[0].time);
    own.readyForGroup.learn(ready);
    if (isDeviceWide && space == globalSpace) own.readyForDevice.learn(ready);
  }
}

const Ordering::Outlooks& Ordering::outlooksOf(unsigned item) const {
  static const Outlooks nothing;
  const auto own = group_->items_.find(item);
  return own != group_->items_.end() ? own->second : nothing;
}

void Ordering::hear(unsigned item, const void* address, bool isDeviceWide) {
  if (const auto near = group_->posted_.find(address); near != group_->posted_.end()) {
    for (unsigned space = 0; space < 2; ++space) group_->items_[item][space].heardInGroup.learn(near->second[space]);
  }
  if (const auto far = posted_.find(address); isDeviceWide && far != posted_.end())
    group_->items_[item][globalSpace].heardFromAfar.learn(far->second);
}

void Ordering::post(unsigned item, const void* address, bool isDeviceWide) {
  bool hasTicked = false;
  const auto publish = [&](const Knowledge& ready, auto board) {
    if (ready.isEmpty()) return;
    if (!std::exchange(hasTicked, true)) noteRelease();
    Knowledge& posted = board();
    posted.learn(ready);
    posted.learn(keyOf(address), now_);
  };
  for (const Outlooks* outlooks : {&outlooksOf(item), &std::as_const(group_->common_)}) {
    for (unsigned space = 0; space < 2; ++space)
      publish((*outlooks)[space].readyForGroup, [&]() -> Knowledge& { return group_->posted_[address][space]; });
    if (isDeviceWide)
      publish((*outlooks)[globalSpace].readyForDevice, [&]() -> Knowledge& { return posted_[address]; });
  }
}

std::uint64_t Ordering::beginCopy(unsigned item, std::uint64_t event) {
  GroupClock& group = *group_;
  group.copiesBegun_.resize(groupSize_);
  const std::uint64_t number = ++group.copiesBegun_[item];
  tick();
  pause();
  setStamp(record::copyBit);
  return group.copiesInFlight_.emplace_back(GroupClock::Copy{item, event != 0 ? event : number, now_, false}).event;
}

void Ordering::awaitCopies(unsigned item, std::uint64_t event, std::uint64_t spared) {
  for (GroupClock::Copy& copy : group_->copiesInFlight_) {
    if (copy.item != item) continue;
    copy.isAwaited |= event != 0 ? copy.event == event : copy.event + spared <= group_->copiesBegun_[item];
  }
}

std::uint64_t Ordering::placeOf(Record record) const {
  const Time time = record::timeOf(record);
  return time >= runningSince_ ? group_->place_ : timeline_.placeAt(time);
}

bool Ordering::isSealed(Record record) const {
  const Time time = record::timeOf(record);
  if (time >= runningSince_) return false;
  if (time >= sealedFrom_) return true;
  const std::uint64_t place = placeOf(record);
  const auto released = lastReleases_.find(place);
  return place != group_->place_ && !parked_.contains(place) &&
         (released == lastReleases_.end() || time >= released->second);
}

Order Ordering::orderOf(Record earlier, unsigned item, Space space, const void* address) const {
  const GroupClock& group = *group_;
  const auto index = static_cast<unsigned>(space);
  const Time time = record::timeOf(earlier);
  if (space == Space::Local && time < group.start_) return Order::Full;
  const std::uint64_t place = placeOf(earlier);
  const unsigned other = record::itemOf(earlier);
  if (place == group.place_) {
    if (record::isCopy(earlier)) {
      // One copy does not race with itself.
      if (record::isCopy(horizon(space).stamp) && time == now_) return Order::Full;
      return std::ranges::binary_search(group.copiesInFlight_, time, {}, &GroupClock::Copy::time) ? Order::None
                                                                                                  : Order::Full;
    }
    // Which work-item copies what is the device's choice, so a copy does not follow even this one's own accesses.
    const bool isSameItem = other == item && (!record::isCopy(horizon(space).stamp) || groupSize_ == 1);
    if (isSameItem || time < group.lastBarrier_[index]) return Order::Full;
  }

  const auto covers = [&](const Knowledge& knowledge) {
    if (knowledge.isEmpty()) return false;
    const auto knows = [&](unsigned slot) { return knowledge.timeOf(keyOf(place, slot)) > time; };
    if (record::isCopy(earlier)) return knows(copiesSlot);
    return knows(other) || knows(firstSubGroupSlot + other / subGroupSize_) || knows(groupSlot) ||
           (record::communicates(earlier) && knowledge.timeOf(keyOf(address)) > time);
  };
  const Outlook& own = outlooksOf(item)[index];
  const Outlook& common = group.common_[index];
  if (covers(own.known) || covers(common.known)) return Order::Full;
  const bool isHeard = covers(own.heardInGroup) || covers(own.heardFromAfar) || covers(common.heardInGroup) ||
                       covers(common.heardFromAfar);
  return isHeard ? Order::OneSided : Order::None;
}

}  // namespace heddle::emulation
