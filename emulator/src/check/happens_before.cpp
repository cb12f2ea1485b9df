#include "check/happens_before.hpp"

#include <algorithm>
#include <bit>
#include <cassert>
#include <ranges>

#include "heddle/error.hpp"

namespace heddle::emulation {
namespace {

constexpr unsigned globalSpace = static_cast<unsigned>(Space::Global);

// A key of `VectorClock` stands for the accesses of a work-item, a sub-group, a group or its asynchronous copies; or
// for the atomics on one 4-byte word, which are totally ordered.
constexpr unsigned firstSubGroupSlot = 1024;
constexpr unsigned copiesSlot = 2046;
constexpr unsigned groupSlot = 2047;

std::uint64_t keyOf(std::uint64_t ordinal, unsigned slot) { return ordinal << 11 | slot; }
std::uint64_t keyOf(const void* address) {
  return 1ULL << 63 | reinterpret_cast<std::uintptr_t>(address) / sizeof(std::uint32_t);
}

/// For asynchronous operations. `stream` is an mbarrier's address, or else has a `Stream` in its three lowest bits.
std::uint64_t asyncKeyOf(std::uint64_t ordinal, std::uint64_t stream) {
  return 1ULL << 62 | ordinal << 32 | static_cast<std::uint32_t>(stream);
}

bool isAmong(unsigned space, unsigned spaces) { return (spaces >> space & 1) != 0; }
Record recordAt(Time time) { return time << record::timeShift; }

}  // namespace

HappensBefore::HappensBefore(bool forgetsAtBarriers, unsigned groupSize, unsigned subGroupSize, bool hasClusters)
    : forgetsAtBarriers_(forgetsAtBarriers),
      hasClusters_(hasClusters),
      groupSize_(groupSize),
      subGroupSize_(subGroupSize) {}

/// Whether several groups reach the space.
bool HappensBefore::isShared(unsigned space) const { return space == globalSpace || hasClusters_; }

void HappensBefore::tick() {
  if (now_ == record::lastTime)
    throw Error("the launch has more than 2^32 groups, barriers and fences, which is more than the checks can follow");
  ++now_;
  setRecordBase(0);
}

void HappensBefore::setRecordBase(Record flags) {
  for (EpochBounds& bounds : bounds_) bounds.recordBase = recordAt(now_) | flags;
}

void HappensBefore::start(GroupClock& group, std::uint64_t ordinal, GroupClock& firstOfCluster) {
  group.ordinal_ = ordinal;
  group.first_ = &firstOfCluster;
  group.start_ = group.lastSync_ = now_ + 1;
  group.lastBarrier_.fill(group.start_);
  group.common_ = {};
  if (!group.items_.empty()) group.items_.clear();
  if (!group.released_.empty()) group.released_.clear();
  group.copiesInFlight_.clear();
  group.copiesBegun_.clear();
  group.ownCopies_.clear();
  if (!group.arrived_.empty()) group.arrived_.clear();
  group_ = &group;
  tick();
  runningSince_ = now_;
  setBounds(__HEDDLE_FENCE_ALL);
}

void HappensBefore::resume(GroupClock& group) {
  parked_.erase(group.ordinal_);
  group_ = &group;
  tick();
  runningSince_ = now_;
  setBounds(__HEDDLE_FENCE_ALL);
  pause();
}

void HappensBefore::leave(bool hasEnded) {
  timeline_.add(group_->ordinal_, runningSince_, now_ + 1);
  runningSince_ = now_ + 1;
  if (hasEnded) return;
  parked_.insert(group_->ordinal_);
  retiredFrom_ = now_ + 1;
}

void HappensBefore::setBounds(unsigned spaces) {
  for (unsigned space = 0; space < 2; ++space) {
    if (!isAmong(space, spaces)) continue;
    const Time barrier = group_->lastBarrier_[space];
    const bool othersMayCome = isShared(space) && !forgetsAtBarriers_;
    const Time oldest = space == globalSpace ? 1 : group_->first_->start_;
    bounds_[space] = {.recordBase = recordAt(now_),
                      .deadBelow = recordAt(othersMayCome ? oldest : barrier),
                      .retiredFrom = recordAt(isShared(space) ? retiredFrom_ : runningSince_),
                      .ownFrom = recordAt(runningSince_),
                      .recentFrom = recordAt(std::max(barrier, runningSince_))};
  }
}

void HappensBefore::pause(unsigned spaces) {
  for (unsigned space = 0; space < 2; ++space) bounds_[space].isInterleaved |= isAmong(space, spaces);
}

/// Moves the pending acquires and releases into `to`. A sync point passes them between its work-items as an atomic
/// would, even for a space that it does not order.
void HappensBefore::pool(Clocks& from, Clocks& to) {
  for (VectorClock Clocks::* part : {&Clocks::acquiredInGroup, &Clocks::acquiredFromDevice, &Clocks::releasableToGroup,
                                     &Clocks::releasableToDevice}) {
    (to.*part).join(std::exchange(from.*part, {}));
  }
}

void HappensBefore::endAwaitedCopies() {
  std::erase_if(group_->copiesInFlight_, [](const AsyncCopy& copy) { return copy.isAwaited; });
}

void HappensBefore::passBarrier(unsigned spaces) {
  GroupClock& group = *group_;
  tick();
  group.lastSync_ = now_;
  endAwaitedCopies();
  for (unsigned space = 0; space < 2; ++space) {
    Clocks& common = group.common_[space];
    for (auto& [item, bySpace] : group.items_) {
      pool(bySpace[space], common);
      if (isAmong(space, spaces)) common.ordered.join(std::exchange(bySpace[space].ordered, {}));
    }
    if (isAmong(space, spaces)) {
      group.lastBarrier_[space] = now_;
    } else {
      common.acquiredInGroup.join(common.releasableToGroup);
    }
  }
  std::erase_if(group.items_, [](const auto& entry) {
    return std::ranges::all_of(entry.second, [](const Clocks& clocks) { return clocks.ordered.isEmpty(); });
  });
  setBounds(spaces);
}

void HappensBefore::passFencedBarrier() {
  GroupClock& group = *group_;
  for (unsigned item = 0; !unfenced_.empty() && item < groupSize_; ++item) {
    if (const auto own = unfenced_.find(keyOf(group.ordinal_, item)); own != unfenced_.end())
      own->second.back().end = std::min(own->second.back().end, now_ + 1);
  }
  passBarrier(__HEDDLE_FENCE_ALL);
  noteRelease();
  for (unsigned space = 0; space < 2; ++space) {
    Clocks& common = group.common_[space];
    common.ordered.join(common.acquiredInGroup);
    common.ordered.join(common.acquiredFromDevice);
    VectorClock ready = common.ordered;
    ready.join(keyOf(group.ordinal_, groupSlot), now_);
    common.releasableToGroup.join(ready);
    if (isShared(space)) common.releasableToDevice.join(ready);
  }
}

void HappensBefore::synchronizeLanes(unsigned firstItem, std::uint64_t members, std::uint64_t named, unsigned spaces) {
  GroupClock& group = *group_;
  if (spaces == 0 && group.items_.empty()) return;
  const auto forEachItem = [firstItem](std::uint64_t lanes, auto visit) {
    for (; lanes != 0; lanes &= lanes - 1) visit(firstItem + std::countr_zero(lanes));
  };
  const std::uint64_t everyLane = ~0ULL >> (64 - std::min(subGroupSize_, groupSize_ - firstItem));
  tick();
  if (spaces != 0) endAwaitedCopies();

  VectorClock present;
  if (spaces != 0 && (named & everyLane) == everyLane) {
    present.join(keyOf(group.ordinal_, firstSubGroupSlot + firstItem / subGroupSize_), now_);
  } else if (spaces != 0) {
    forEachItem(named & everyLane, [&](unsigned item) { present.join(keyOf(group.ordinal_, item), now_); });
  }
  ClocksBySpace pooled;
  forEachItem(members, [&](unsigned item) {
    ClocksBySpace& own = group.items_[item];
    for (unsigned space = 0; space < 2; ++space) {
      pool(own[space], pooled[space]);
      if (isAmong(space, spaces)) pooled[space].ordered.join(own[space].ordered);
    }
  });
  for (unsigned space = 0; space < 2; ++space) {
    if (isAmong(space, spaces)) pooled[space].ordered.join(present);
  }
  forEachItem(members, [&](unsigned item) {
    ClocksBySpace& own = group.items_[item];
    for (unsigned space = 0; space < 2; ++space) {
      const VectorClock ordered = isAmong(space, spaces) ? pooled[space].ordered : own[space].ordered;
      own[space] = pooled[space];
      own[space].ordered = ordered;
    }
  });
}

void HappensBefore::noteRelease() {
  tick();
  lastReleases_[group_->ordinal_] = retiredFrom_ = now_;
  pause();
}

/// What happens before the work-item's next access.
VectorClock HappensBefore::allBefore(unsigned item, unsigned space) {
  GroupClock& group = *group_;
  VectorClock clock = group.items_[item][space].ordered;
  clock.join(group.common_[space].ordered);
  clock.join(keyOf(group.ordinal_, item), now_);
  if (isShared(space) && group.lastBarrier_[space] > group.start_)
    clock.join(keyOf(group.ordinal_, groupSlot), group.lastBarrier_[space]);
  if (!group.copiesBegun_.empty() || group.ownCopies_.hasHadAny()) {
    const auto& own = group.ownCopies_.inFlight();
    clock.join(keyOf(group.ordinal_, copiesSlot),
               std::min(group.copiesInFlight_.empty() ? now_ : group.copiesInFlight_[0].time,
                        own.empty() ? now_ : own.begin()->first));
  }
  return clock;
}

void HappensBefore::fence(unsigned item, unsigned spaces, bool isDeviceWide) {
  GroupClock& group = *group_;
  const bool acquires = (spaces & __HEDDLE_ONLY_RELEASES) == 0;
  noteRelease();
  if (const auto own = unfenced_.find(keyOf(group.ordinal_, item)); acquires && own != unfenced_.end())
    own->second.back().end = std::min(own->second.back().end, now_);
  for (unsigned space = 0; space < 2; ++space) {
    if (!isAmong(space, spaces)) continue;
    Clocks& own = group.items_[item][space];
    for (const Clocks* clocks : {&own, &group.common_[space]}) {
      if (acquires) own.ordered.join(clocks->acquiredInGroup);
      if (acquires && isDeviceWide) own.ordered.join(clocks->acquiredFromDevice);
    }
    if ((spaces & __HEDDLE_ONLY_ACQUIRES) != 0) continue;
    const VectorClock ready = allBefore(item, space);
    own.releasableToGroup.join(ready);
    if (isDeviceWide && isShared(space)) own.releasableToDevice.join(ready);
  }
}

/// The groups of a cluster share all barriers but their numbered ones.
std::array<VectorClock, 2>& HappensBefore::arrivalsAt(std::uint64_t key) {
  return (key >> 32 != 0 ? group_->first_ : group_)->arrived_[key];
}

void HappensBefore::arrive(unsigned item, std::uint64_t key) {
  noteRelease();
  for (unsigned space = 0; space < 2; ++space) arrivalsAt(key)[space].join(allBefore(item, space));
}

void HappensBefore::arriveRelaxed(unsigned item, std::uint64_t key) {
  for (unsigned space = 0; space < 2; ++space) {
    arrivalsAt(key)[space].join(clocksOf(item)[space].releasableToGroup);
    arrivalsAt(key)[space].join(group_->common_[space].releasableToGroup);
  }
}

void HappensBefore::depart(unsigned item, std::uint64_t key) {
  group_->ownCopies_.completeAttached(key);
  const std::array<VectorClock, 2>& arrivals = arrivalsAt(key);
  ClocksBySpace& own = group_->items_[item];
  for (unsigned space = 0; space < 2; ++space) own[space].ordered.join(arrivals[space]);
}

std::uint64_t HappensBefore::keyOfStream(Stream stream, unsigned owner) const {
  return asyncKeyOf(group_->ordinal_, owner << 3 | static_cast<unsigned>(stream));
}

Time HappensBefore::beginAsync(AsyncKind kind, unsigned owner) {
  noteRelease();
  setRecordBase(record::copyBit);
  isCopyOwn_ = true;
  operations_.push_back({now_, kind,
                         keyOfStream(kind == AsyncKind::Product ? Stream::Products : Stream::StoreSources, owner),
                         keyOfStream(Stream::StoreTargets, owner)});
  return now_;
}

void HappensBefore::completeOn(std::uint64_t key) {
  AsyncOperation& transfer = operations_.back();
  transfer.keyOfReads = transfer.keyOfWrites = asyncKeyOf(group_->first_->ordinal_, key & ~7ULL);
  for (VectorClock& arrivals : arrivalsAt(key)) arrivals.join(transfer.keyOfWrites, transfer.time + 1);
}

void HappensBefore::complete(unsigned item, Stream stream, unsigned owner, Time below) {
  const Space space = stream == Stream::StoreTargets ? Space::Global : Space::Local;
  group_->items_[item][static_cast<unsigned>(space)].ordered.join(keyOfStream(stream, owner), below);
}

const HappensBefore::AsyncOperation* HappensBefore::operationOf(Record record) const {
  if (!record::isCopy(record) || operations_.empty()) return nullptr;
  const Time time = record::timeOf(record);
  if (operations_[lastFound_].time == time) return &operations_[lastFound_];
  const auto found = std::ranges::lower_bound(operations_, time, {}, &AsyncOperation::time);
  if (found == operations_.end() || found->time != time) return nullptr;
  lastFound_ = found - operations_.begin();
  return &*found;
}

std::optional<AsyncKind> HappensBefore::asyncKindOf(Record record) const {
  const AsyncOperation* operation = operationOf(record);
  return operation != nullptr ? std::optional(operation->kind) : std::nullopt;
}

Record HappensBefore::mark(unsigned item) {
  tick();
  pause();
  return recordAt(now_) | Record{item} << record::itemShift;
}

HappensBefore::Past HappensBefore::pastOf(unsigned item) {
  constexpr auto local = static_cast<unsigned>(Space::Local);
  VectorClock clock = clocksOf(item)[local].ordered;
  clock.join(group_->common_[local].ordered);
  return {clock, group_->lastBarrier_[local]};
}

bool HappensBefore::isIn(const Past& past, Record ofOwnGroup) const {
  return record::timeOf(ofOwnGroup) < past.lastBarrier || covers(past.clock, ofOwnGroup, group_->ordinal_, nullptr);
}

const HappensBefore::ClocksBySpace& HappensBefore::clocksOf(unsigned item) const {
  static const ClocksBySpace nothing;
  const auto own = group_->items_.find(item);
  return own != group_->items_.end() ? own->second : nothing;
}

void HappensBefore::acquire(unsigned item, const void* address, bool isDeviceWide) {
  if (const auto near = group_->released_.find(address); near != group_->released_.end()) {
    for (unsigned space = 0; space < 2; ++space) group_->items_[item][space].acquiredInGroup.join(near->second[space]);
  }
  if (const auto far = released_.find(address); isDeviceWide && far != released_.end()) {
    for (unsigned space = 0; space < 2; ++space)
      group_->items_[item][space].acquiredFromDevice.join(far->second[space]);
  }
}

void HappensBefore::release(unsigned item, const std::byte* address, std::uint64_t bytes, bool isDeviceWide) {
  bool hasTicked = false;
  const auto publish = [&](const VectorClock& ready, auto clockAtAddress) {
    if (ready.isEmpty()) return;
    if (!std::exchange(hasTicked, true)) noteRelease();
    VectorClock& released = clockAtAddress();
    released.join(ready);
    for (std::uint64_t at = 0; at < bytes; at += sizeof(std::uint32_t)) released.join(keyOf(address + at), now_);
  };
  for (const ClocksBySpace* bySpace : {&clocksOf(item), &std::as_const(group_->common_)}) {
    for (unsigned space = 0; space < 2; ++space)
      publish((*bySpace)[space].releasableToGroup, [&]() -> VectorClock& { return group_->released_[address][space]; });
    for (unsigned space = 0; isDeviceWide && space < 2; ++space)
      publish((*bySpace)[space].releasableToDevice, [&]() -> VectorClock& { return released_[address][space]; });
  }
}

std::uint64_t HappensBefore::beginCopy(unsigned item, unsigned probe, std::uint64_t event) {
  GroupClock& group = *group_;
  group.copiesBegun_.resize(groupSize_);
  const std::uint64_t number = ++group.copiesBegun_[item];
  tick();
  pause();
  setRecordBase(record::copyBit);
  isCopyOwn_ = false;
  return group.copiesInFlight_.emplace_back(AsyncCopy{item, probe, number, event != 0 ? event : number, now_}).event;
}

void HappensBefore::beginOwnCopy(unsigned item, OwnCopy copy) {
  tick();
  pause();
  setRecordBase(record::copyBit);
  isCopyOwn_ = true;
  copy.time = now_;
  group_->ownCopies_.begin(item, copy);
}

bool HappensBefore::awaitCopies(unsigned item, std::uint64_t event, std::uint64_t spared) {
  const std::uint64_t begun = group_->copiesBegun_.empty() ? 0 : group_->copiesBegun_[item];
  const bool namesEvent = event != 0 || spared == __HEDDLE_SPARE_ALL;
  for (AsyncCopy& copy : group_->copiesInFlight_) {
    if (copy.item == item) copy.isAwaited |= namesEvent ? copy.event == event : copy.event + spared <= begun;
  }
  return !namesEvent || (event != 0 && event <= begun);
}

bool HappensBefore::followsRunningCopy(Record record) const {
  return std::ranges::any_of(group_->copiesInFlight_, [&](const AsyncCopy& copy) {
    return copy.item == record::itemOf(record) && copy.number == group_->copiesInFlight_.back().number &&
           copy.time <= record::timeOf(record);
  });
}

void HappensBefore::takeLock(unsigned item, const void* lock) {
  std::vector<UnfencedSection>& own = unfenced_[keyOf(group_->ordinal_, item)];
  if (!own.empty() && own.back().lock == lock && own.back().end == record::lastTime) return;
  tick();
  pause();
  if (!own.empty()) own.back().end = std::min(own.back().end, now_);
  own.push_back({lock, now_, record::lastTime});
}

const void* HappensBefore::unfencedLockAround(Record record, std::uint64_t ordinal) const {
  const auto own = unfenced_.find(keyOf(ordinal, record::itemOf(record)));
  if (own == unfenced_.end() || record::communicates(record)) return nullptr;
  const Time time = record::timeOf(record);
  const auto section = std::ranges::upper_bound(own->second, time, {}, &UnfencedSection::end);
  return section != own->second.end() && section->begin <= time ? section->lock : nullptr;
}

std::uint64_t HappensBefore::ordinalOf(Record record) const {
  const Time time = record::timeOf(record);
  return time >= runningSince_ ? group_->ordinal_ : timeline_.ordinalAt(time);
}

bool HappensBefore::isRetired(Record record) const {
  const Time time = record::timeOf(record);
  if (time >= runningSince_) return false;
  if (time >= retiredFrom_) return true;
  const std::uint64_t ordinal = ordinalOf(record);
  const auto released = lastReleases_.find(ordinal);
  return ordinal != group_->ordinal_ && !parked_.contains(ordinal) &&
         (released == lastReleases_.end() || time >= released->second);
}

/// `ordinal` is that of the record's group.
bool HappensBefore::covers(const VectorClock& clock, Record earlier, std::uint64_t ordinal, const void* address) const {
  if (clock.isEmpty()) return false;
  const Time time = record::timeOf(earlier);
  if (const AsyncOperation* operation = operationOf(earlier))
    return clock.timeOf(record::modifies(earlier) ? operation->keyOfWrites : operation->keyOfReads) > time;
  const auto knows = [&](unsigned slot) { return clock.timeOf(keyOf(ordinal, slot)) > time; };
  if (record::isCopy(earlier)) return knows(copiesSlot);
  const unsigned other = record::itemOf(earlier);
  return knows(other) || knows(firstSubGroupSlot + other / subGroupSize_) || knows(groupSlot) ||
         (record::communicates(earlier) && clock.timeOf(keyOf(address)) > time);
}

Order HappensBefore::orderOf(Record earlier, unsigned item, Space space, const void* address) const {
  const GroupClock& group = *group_;
  const auto index = static_cast<unsigned>(space);
  const Time time = record::timeOf(earlier);
  assert(index < 2 && "only local and global memory can race");
  assert(time != 0 && time <= now_ && "a record is never from the future");
  if (space == Space::Local && time < group.first_->start_) return Order::Full;
  // One copy does not race with itself.
  if (record::isCopy(earlier) && record::isCopy(bounds(space).recordBase) && time == now_) return Order::Full;
  const bool isAsync = operationOf(earlier) != nullptr;
  const std::uint64_t ordinal = isAsync ? 0 : ordinalOf(earlier);
  const unsigned other = record::itemOf(earlier);
  if (!isAsync && ordinal == group.ordinal_) {
    if (record::isCopy(earlier)) {
      const bool isInFlight = std::ranges::binary_search(group.copiesInFlight_, time, {}, &AsyncCopy::time) ||
                              group.ownCopies_.inFlight().contains(time);
      return isInFlight ? Order::None : Order::Full;
    }
    // The device chooses which work-item copies which element, so a group's copy is not ordered even after the
    // caller's own accesses.
    const bool isSameItem =
        other == item && (!record::isCopy(bounds(space).recordBase) || isCopyOwn_ || groupSize_ == 1);
    if (isSameItem || time < group.lastBarrier_[index]) return Order::Full;
  }

  const auto covers = [&](const VectorClock& clock) { return this->covers(clock, earlier, ordinal, address); };
  const Clocks& own = clocksOf(item)[index];
  const Clocks& common = group.common_[index];
  if (covers(own.ordered) || covers(common.ordered)) {
    // Had the two taken the lock in the other order, the missing fence would be this side's.
    const void* lock = unfenced_.empty() || isAsync ? nullptr : unfencedLockAround(earlier, ordinal);
    return lock != nullptr && own.ordered.timeOf(keyOf(lock)) > time ? Order::UnfencedLock : Order::Full;
  }
  const bool isAcquired = covers(own.acquiredInGroup) || covers(own.acquiredFromDevice) ||
                          covers(common.acquiredInGroup) || covers(common.acquiredFromDevice);
  return isAcquired ? Order::OneSided : Order::None;
}

}  // namespace heddle::emulation
