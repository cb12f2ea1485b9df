// A group in the vector engine. Its code goes from barrier to barrier by itself, and calls the runtime only where it
// cannot tell that all work-items are at the same sync point. Their wait states are then judged by the same rules as on
// fibers.

#include <algorithm>

#include "run/launch_run.hpp"
#include "run/resident_group.hpp"

namespace heddle::emulation {
namespace {

WaitState waitStateAt(const abi::SyncPoint& point) {
  constexpr std::array states{WaitState::AtBarrier, WaitState::AtGroupOperation, WaitState::Returned,
                              WaitState::AtSubGroupOperation, WaitState::Spinning};
  return states.at(static_cast<std::size_t>(point.kind));
}

}  // namespace

void ResidentGroup::prepareVectors() {
  // Recursive helpers run on this thread's stack. They get twice a fiber's room, since their frames may be larger.
  constexpr std::size_t recursionBytes = 256 << 10;
  const LaunchPlan& plan = *plan_;
  if (scratchPages_.size() < plan.scratchBytes) scratchPages_ = Mapping(plan.scratchBytes, groupGuardBytes);
  scratch = scratchPages_.data();
  host_.group = this;
  if (!plan.readsCurrentWorkItem) return;
  host_.stackLimit = static_cast<const std::byte*>(__builtin_frame_address(0)) - recursionBytes;
  adoptThread(host_);
}

void ResidentGroup::runVectorized(std::uint64_t groups) {
  prepareVectors();
  plan_->entry(&host_, groups);
}

void ResidentGroup::startVectorRounds() {
  const LaunchPlan& plan = *plan_;
  prepareVectors();
  live_ = volumeOf(size);
  itemsAreCurrent_ = false;
  vectorRounds_.start({plan.entry, &host_, reinterpret_cast<abi::SyncStates*>(scratch),
                       plan.profile->limits.subGroupSize, plan.showsOrder},
                      live_);
}

/// Stands for `runRound`, and also runs the rounds after it for as long as the fibers' rules would simply go on.
void ResidentGroup::runVectorRounds() {
  prepareVectors();
  if (itemsAreCurrent_) takeReleasedItems();
  // The stall detector must see each round of a spin wait.
  const bool isFree = !itemsAreCurrent_ || std::ranges::none_of(items_, &WorkItem::idle);
  const bool passesBarriers = run_->observer() == nullptr || run_->observer()->services() == nullptr;
  while (true) {
    const std::size_t liveBefore = vectorRounds_.liveItems();
    vectorRounds_.runRound(isFree);
    live_ = vectorRounds_.liveItems();
    returns_ = 0;
    if (vectorRounds_.hasEnded()) return;
    if (live_ < liveBefore) stall_.noteProgress();
    if (isFree && vectorRounds_.goesOn()) {
      stall_.noteProgress();
    } else if (isFree && passesBarriers && vectorRounds_.passBarrier()) {
      if (!vectorRounds_.ranAll()) stall_.noteProgress();
    } else {
      return describeVectorRound();
    }
  }
}

void ResidentGroup::takeReleasedItems() {
  auto& sync = *reinterpret_cast<abi::SyncStates*>(scratch);
  const unsigned width = plan_->profile->limits.subGroupSize;
  const std::span subGroups = vectorRounds_.subGroups();
  for (VectorRounds::SubGroup& own : subGroups) own.due = 0;
  for (const std::uint32_t index : round_) {
    VectorRounds::SubGroup& own = subGroups[index / width];
    const std::uint64_t lane = 1ULL << index % width;
    if ((own.held & lane) != 0 ||
        (own.roundsAhead == 0 && vectorRounds_.pointOf(index).kind == abi::SyncKind::Operation))
      sync.values[index] = items_[index].value;
    own.held &= ~lane;
    own.due |= lane;
  }
}

/// Leaves the work-items as a round of fibers would have.
void ResidentGroup::describeVectorRound() {
  const auto& sync = *reinterpret_cast<abi::SyncStates*>(scratch);
  const unsigned width = plan_->profile->limits.subGroupSize;
  if (!std::exchange(itemsAreCurrent_, true)) {
    if (items_.empty() || fiberShape_ != size) createItems();
    for (WorkItem& item : items_) item.idle = false;
  }
  round_.clear();
  host_.next = &host_;
  otherWaits_ = 0;
  for (WorkItem& item : items_) {
    const std::size_t index = item.linearId;
    const VectorRounds::SubGroup& own = vectorRounds_.subGroups()[index / width];
    const std::uint64_t lane = 1ULL << index % width;
    const abi::SyncPoint& point = vectorRounds_.pointOf(index);
    // Lanes whose operation is complete are released as those that yield are.
    item.state = (own.live & lane) == 0 ? WaitState::Returned
                                        : ((own.due & lane) != 0 ? WaitState::Spinning : waitStateAt(point));
    item.released = false;
    item.site = point.site;
    item.iteration = sync.iterations[index];
    item.position = sync.positions[index];
    if ((own.ran & lane) != 0) {
      round_.push_back(index);
      otherWaits_ += item.state != WaitState::AtBarrier ? 1 : 0;
    }
    if (item.state == WaitState::AtGroupOperation || item.state == WaitState::AtSubGroupOperation) {
      item.operation = abi::Collective::decode(point.operation, item.state == WaitState::AtGroupOperation).value();
      item.value = sync.values[index];
      item.source = sync.sources[index];
      item.mask = sync.masks[index];
    }
    bool goesOn = true;
    if (item.state == WaitState::AtSubGroupOperation) {
      goesOn = requireOwnLane(item);
    } else if ((own.spinning & lane) != 0 && (sync.codes[index] & abi::goesOnBit) == 0) {
      noteSpinIteration(item);
    } else if ((own.spinning & lane) != 0) {
      goesOn = !failed_;
      hasYielded_ |= goesOn;
    }
    if (goesOn) continue;
    item.state = WaitState::Returned;
    vectorRounds_.end(index);
    stall_.noteProgress();
    ++returns_;
  }
}

std::uint32_t ResidentGroup::synchronize(const abi::SyncPoint* table) {
  auto& sync = *reinterpret_cast<abi::SyncStates*>(scratch);
  if (items_.empty() || fiberShape_ != launch->localSize) createItems();
  if (!failed_ && areAlike(sync.codes, items_.size())) {
    const abi::SyncKind kind = table[sync.codes[0]].kind;
    if (kind == abi::SyncKind::Return) return 0;
    if (kind == abi::SyncKind::Barrier && areAlike(sync.iterations, items_.size())) {
      if (run_->observer() == nullptr) return sync.codes[0];
      for (WorkItem& item : items_) item.state = WaitState::AtBarrier;
      run_->observer()->groupSynchronizes(items_);
      return sync.codes[0];
    }
  }

  std::uint32_t next = 0;
  live_ = 0;
  for (WorkItem& item : items_) {
    const std::uint32_t code = sync.codes[item.linearId];
    item.state = waitStateAt(table[code]);
    item.site = table[code].site;
    if (item.state == WaitState::Returned) continue;
    if (item.state == WaitState::AtGroupOperation)
      item.operation = abi::Collective::decode(table[code].operation, true).value();
    item.iteration = sync.iterations[item.linearId];
    item.value = sync.values[item.linearId];
    item.source = sync.sources[item.linearId];
    next = code;
    ++live_;
  }
  if (live_ == 0 || !releaseBarrier()) return 0;
  std::ranges::transform(items_, sync.values.begin(), &WorkItem::value);
  return next;
}

}  // namespace heddle::emulation
