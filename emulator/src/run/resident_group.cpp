#include "run/resident_group.hpp"

#include <algorithm>
#include <bit>
#include <cassert>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <utility>

#include <fmt/format.h>
#include "run/collectives.hpp"
#include "run/debugger_view.hpp"
#include "run/fault_guard.hpp"
#include "run/fiber.hpp"
#include "run/launch_run.hpp"
#include "run/matrix_operations.hpp"
#include "run/reports.hpp"

namespace heddle::emulation {
namespace {

// An odd number of pages and of cache lines, so that the stacks' busy ends spread over the sets of the TLB and the
// cache.
constexpr std::size_t stackStagger = 4096 + 3 * 64;

// A masked access is very slow if its idle lanes lie on an absent page.
constexpr std::size_t localMargin = abi::widestSwizzleBytes;

constexpr std::size_t sanitizerStackBytes = 64 << 10;

// A guard page for each fiber would exhaust the process's mappings. Compiled kernels know their depth or check it.
// Host-built ones get a canary: these words at the bottom of each stack must stay zero, and reading them commits no
// memory.
constexpr std::size_t canaryWords = 64;

}  // namespace

void runFiber(WorkItem& item) {
  ResidentGroup& group = ResidentGroup::of(item);
  if (group.run().options().debug) DebuggerView::resume(item);
  while (true) {
    if (!group.isUnwinding()) group.plan().entry(&item, 0);
    group.wait(item, WaitState::Returned);
  }
}

ResidentGroup::~ResidentGroup() { destroyFibers(); }

void ResidentGroup::assign(LaunchRun& run, const LaunchPlan& plan, unsigned worker, std::uint64_t ordinal,
                           std::uint64_t linearId, std::shared_ptr<Cluster> cluster) {
  cluster_ = std::move(cluster);
  plan_ = &plan;
  run_ = &run;
  worker_ = worker;
  ordinal_ = ordinal;
  launch = &run.abiLaunch();
  id = unflatten(linearId, launch->groupCount);
  size = sizeOfGroup(*launch, id);
  hasToken = false;
  failed_ = false;
  warnedOfEarlyReturn_ = false;
  hasYielded_ = false;
  allRoundsWithYields_ = 0;
  random_ = Random(Random(run.options().seed).next() ^ Random(linearId).next());

  if (cluster_ == nullptr && localPages_.size() < plan.localBytes + 2 * localMargin) {
    localPages_ = Mapping(plan.localBytes + 2 * localMargin, groupGuardBytes);
    std::memset(localPages_.data(), abi::fillByte, localPages_.size());
  }
  clusterMemory = cluster_ != nullptr ? cluster_->localMemoryOf(0) : localPages_.data() + localMargin;
  localMemory = cluster_ != nullptr ? cluster_->localMemoryOf(ordinal - cluster_->firstOrdinal()) : clusterMemory;
  if (plan.hostCall == nullptr && !plan.takesSeveralGroups) std::memset(localMemory, abi::fillByte, plan.localBytes);
  hostLocalArrays_.clear();
}

void ResidentGroup::startRounds() {
  if (plan_->isVectorized) return startVectorRounds();
  const std::size_t stackBytes = std::bit_ceil(plan_->stackBytes + (sanitized ? sanitizerStackBytes : 0));
  if (!fibersAreReusable_ || fiberShape_ != size || fiberStackBytes_ != stackBytes) createFibers(stackBytes);
  fibersAreReusable_ = true;
  watchesSwitches_ = run_->options().debug || plan_->hostCall != nullptr;
  live_ = items_.size();
  for (WorkItem& item : items_) {
    item.released = true;
    item.idle = false;
    item.clock = 0;
    if (cluster_ == nullptr) continue;
    item.clusterArrivals = 0;
    item.isInClusterBarrier = item.awaitsCluster = false;
  }
  if (run_->options().debug) DebuggerView::startGroup(*this);
  linkRound();
}

void ResidentGroup::createItems() {
  destroyFibers();
  fiberShape_ = size;
  items_.resize(volumeOf(fiberShape_));
  for (std::size_t i = 0; i < items_.size(); ++i) {
    items_[i].group = this;
    items_[i].linearId = i;
    items_[i].localId = unflatten(i, fiberShape_);
  }
}

void ResidentGroup::createFibers(std::size_t stackBytes) {
  createItems();
  fiberStackBytes_ = stackBytes;
  const std::size_t stride = stackBytes + stackStagger;
  stackPages_ = Mapping(items_.size() * stride, groupGuardBytes);
  for (WorkItem& item : items_) {
    std::byte* stack = stackPages_.data() + item.linearId * stride;
    item.stackLimit = stack + stackBytes / 2;
    createFiber(item, stack, stride);
  }
}

void ResidentGroup::destroyFibers() {
  for (WorkItem& item : items_) {
    if (item.stack.bottom != nullptr) destroyFiber(item);
  }
  items_.clear();
  fibersAreReusable_ = false;
}

Progress ResidentGroup::resume() {
  adoptThread(host_);
  stall_.restart();
  for (unsigned roundsWithYields = 0;;) {
    runRound();
    if (returns_ == live_) return Progress::Ended;
    // The usual case: the same work-items run again, in the same order.
    if (otherWaits_ == 0 && round_.size() == live_ && (live_ == items_.size() || warnedOfEarlyReturn_) &&
        run_->options().schedule != Schedule::Random && areAllAtOneBarrier()) {
      if (run_->observer() != nullptr) run_->observer()->groupSynchronizes(items_);
      continue;
    }
    if (!releaseNextRound()) {
      abandon();
      return Progress::Ended;
    }
    if (hasPolledEnough(roundsWithYields)) return Progress::Polling;
    const bool stalled = stall_.hasStalled(items_);
    if (stalled) return stall_.sawProgress() ? Progress::Some : Progress::None;
    linkRound();
  }
}

/// After one round with a yield, the rest of the group has run. If the polling goes on, it may be for another group.
bool ResidentGroup::hasPolledEnough(unsigned& roundsWithYields) {
  if (!std::exchange(hasYielded_, false)) return false;
  // A lane may also poll for one that waits for it to reconverge. AMD's lanes would wait for ever, and others go on in
  // the end. Before that, a loop that is merely long would lose its reconvergence.
  constexpr std::uint64_t roundsBeforeRelease = 16384;
  if (++allRoundsWithYields_ % roundsBeforeRelease == 0 && plan_->profile->profile != Profile::Amd) releaseHeldLanes();
  return ++roundsWithYields == 2;
}

/// Chains the released work-items into the next round. Until then they keep their wait states, for reports.
void ResidentGroup::linkRound() {
  round_.clear();
  for (WorkItem& item : items_) {
    if (!item.released) continue;
    item.released = false;
    item.ranLately = true;
    item.state = WaitState::AtBarrier;
    if (!item.idle) stall_.noteProgress();
    round_.push_back(item.linearId);
  }
  orderRound(run_->options().schedule, random_, round_);
  abi::WorkItem* last = &host_;
  for (const std::uint32_t index : round_) last = last->next = &items_[index];
  last->next = &host_;
}

void ResidentGroup::runRound() {
  // After a stall the next round is released, and not yet chained.
  const bool isVectorized = plan_->isVectorized;
  if (host_.next == nullptr && (!isVectorized || itemsAreCurrent_)) linkRound();
  if (isVectorized) return runVectorRounds();
  otherWaits_ = 0;
  returns_ = 0;
  inPass_ = true;
  switchToNext(host_);
  inPass_ = false;
}

bool ResidentGroup::areAllAtOneBarrier() const {
  const WorkItem& first = items_[round_.front()];
  return std::ranges::all_of(round_, [&](std::uint32_t index) {
    return items_[index].site == first.site && items_[index].iteration == first.iteration;
  });
}

/// Returns false, having reported why, if the group cannot go on.
bool ResidentGroup::releaseNextRound() {
  assert(returns_ < live_);
  live_ -= returns_;
  host_.next = nullptr;
  std::size_t atBarriers = 0;
  const WorkItem* inSubGroupOperation = nullptr;
  bool hasMatrixOperation = false;
  for (WorkItem& item : items_) {
    item.released = item.state == WaitState::Spinning;
    if (item.state == WaitState::AtBarrier || item.state == WaitState::AtGroupOperation) ++atBarriers;
    if (item.state == WaitState::AtSubGroupOperation && inSubGroupOperation == nullptr) inSubGroupOperation = &item;
    hasMatrixOperation = hasMatrixOperation || item.state == WaitState::AtMatrixOperation;
  }
  if (atBarriers == live_) return releaseBarrier();
  if (inSubGroupOperation == nullptr && !hasMatrixOperation) return true;

  if (hasMatrixOperation) completeMatrixOperations(items_);
  if (inSubGroupOperation != nullptr) completeSubGroups(false);
  if (std::ranges::any_of(items_, &WorkItem::released)) return true;
  if (!failed_ && !reportIncompleteMatrixOperation(items_, false))
    reportMissingLane(*inSubGroupOperation, *missingLane(subGroupOf(*inSubGroupOperation), *inSubGroupOperation));
  return false;
}

bool ResidentGroup::releaseBarrier() {
  if (failed_) return false;
  const auto isLive = [](const WorkItem& item) { return item.state != WaitState::Returned; };
  const WorkItem& first = *std::ranges::find_if(items_, isLive);
  const auto stray = std::ranges::find_if(items_, [&](const WorkItem& item) {
    const bool pairsAnyway = item.iteration == abi::anyPlace && item.state == first.state;
    return isLive(item) && ((item.site != first.site && !pairsAnyway) || item.iteration != first.iteration);
  });
  if (stray != items_.end()) {
    const bool isPaired = plan_->profile->pairsBarriers && areSubGroupsUndivided(first);
    isPaired ? reportPairedBarriers(first, *stray) : reportDivergence(first, *stray, Consequence::EndsWork);
    if (failed_) return false;
  }
  if (live_ < items_.size() && !warnedOfEarlyReturn_) {
    const bool allowed = plan_->profile->allowsEarlyReturn;
    reportDivergence(first, *std::ranges::find_if_not(items_, isLive),
                     allowed ? Consequence::Warning : Consequence::EndsWork);
    if (!allowed) return false;
    warnedOfEarlyReturn_ = true;
  }
  if (run_->observer() != nullptr) {
    const auto differs = [&](const WorkItem& item) { return isLive(item) && item.source != first.source; };
    const auto other =
        first.state == WaitState::AtGroupOperation ? std::ranges::find_if(items_, differs) : items_.end();
    if (other != items_.end()) reportDifferentSources(first, *other);
    run_->observer()->groupSynchronizes(items_);
  }
  if (first.state == WaitState::AtGroupOperation) completeGroupOperation(items_);
  for (WorkItem& item : items_) item.released = isLive(item);
  return true;
}

/// Whether each sub-group's live lanes are at one barrier, and all those barriers do the same as `first`'s.
bool ResidentGroup::areSubGroupsUndivided(const WorkItem& first) const {
  const auto isLive = [](const WorkItem& item) { return item.state != WaitState::Returned; };
  return std::ranges::all_of(items_, [&](const WorkItem& item) {
    if (!isLive(item)) return true;
    const std::span<const WorkItem> lanes = subGroupOf(item);
    const WorkItem& leader = *std::ranges::find_if(lanes, isLive);
    return item.site == leader.site && item.iteration == leader.iteration && item.state == first.state &&
           (item.state == WaitState::AtBarrier || item.operation == first.operation);
  });
}

void ResidentGroup::completeSubGroups(bool force) {
  for (std::size_t first = 0; first < items_.size();) {
    const std::size_t lanes = subGroupOf(items_[first]).size();
    completeSubGroupOperations(std::span(items_).subspan(first, lanes), force);
    first += lanes;
  }
}

std::span<const WorkItem> ResidentGroup::subGroupOf(const WorkItem& item) const {
  const std::size_t lanes = plan_->profile->limits.subGroupSize;
  const std::size_t first = item.linearId & ~(lanes - 1);
  return items().subspan(first, std::min(lanes, items_.size() - first));
}

bool ResidentGroup::releaseHeldLanes() {
  const bool any = std::ranges::any_of(items_, [](const WorkItem& item) {
    return item.state == WaitState::AtSubGroupOperation && !item.operation.isMasked && !item.released && !item.idle;
  });
  if (any) completeSubGroups(true);
  return any;
}

void ResidentGroup::abandon() {
  if (plan_->hostCall == nullptr) {
    fibersAreReusable_ = false;
    return;
  }
  // A host-built kernel's frames may own resources, so run each work-item once more to unwind it.
  for (WorkItem& item : items_) item.released = item.state != WaitState::Returned;
  if (std::ranges::none_of(items_, &WorkItem::released)) return;
  unwinding_ = true;
  linkRound();
  runRound();
  unwinding_ = false;
}

void ResidentGroup::abandonForLongJump() {
  fibersAreReusable_ = false;
  if (std::exchange(inPass_, false)) returnToThread(host_);
}

void ResidentGroup::waitAtBarrier(WorkItem& item) {
  item.iteration = 0;
  switchAway(item);
  announceToDebugger();
}

void ResidentGroup::wait(WorkItem& item, WaitState state) {
  item.state = state;
  ++otherWaits_;
  if (state == WaitState::Returned) {
    ++returns_;
    if (cluster_ != nullptr) cluster_->leave(item);
    stall_.noteProgress();
  } else if (state == WaitState::Spinning) {
    noteSpinIteration(item);
  }
  const bool pauses = state >= WaitState::AtSubGroupOperation && state <= WaitState::Spinning;
  if (pauses && run_->observer() != nullptr) run_->observer()->itemPauses();
  switchAway(item);
}

void ResidentGroup::yield(WorkItem& item) {
  item.state = WaitState::Spinning;
  ++otherWaits_;
  hasYielded_ = true;
  if (run_->observer() != nullptr) run_->observer()->itemPauses();
  switchAway(item);
}

void ResidentGroup::switchAway(WorkItem& item) {
  if (watchesSwitches_) {
    if (run_->options().debug) DebuggerView::suspend(item);
    if (plan_->hostCall != nullptr) checkStack(item);
  }
  switchToNext(item);
  if (!watchesSwitches_ || !run_->options().debug) return;
  for (DebuggerView::resume(item); visitor_ != nullptr; DebuggerView::resume(item)) {
    (*visitor_)();
    switchToNext(item);
  }
}

void ResidentGroup::visit(const WorkItem& item, const std::function<void()>& action) {
  if (inPass_ || !run_->options().debug) return action();
  abi::WorkItem* const first = std::exchange(host_.next, &items_[item.linearId]);
  abi::WorkItem* const following = std::exchange(host_.next->next, &host_);
  visitor_ = &action;
  switchToNext(host_);
  visitor_ = nullptr;
  host_.next->next = following;
  host_.next = first;
}

void ResidentGroup::checkStack(const WorkItem& item) const {
  const auto* bottom = reinterpret_cast<const std::uint64_t*>(item.stackLimit - fiberStackBytes_ / 2);
  if (__builtin_frame_address(0) > bottom && std::reduce(bottom, bottom + canaryWords, 0ULL, std::bit_or()) == 0)
    return;
  // The overflow has corrupted the next fiber's stack, so no work-item of this group can be unwound.
  reportFault(*this, {SIGSEGV, bottom});
  escapeGuard();
}

void ResidentGroup::noteSpinIteration(WorkItem& item) {
  item.idle = true;
  item.loop = item.site;
  ++item.spins;
}

bool ResidentGroup::requireOwnLane(const WorkItem& item) {
  const std::uint64_t lane = item.linearId & (plan_->profile->limits.subGroupSize - 1);
  if (!item.operation.isMasked || (item.mask >> lane & 1) != 0) return true;
  reportFailure(item, FindingKind::SubgroupMisuse,
                fmt::format("sub-group misuse: lane {} is not in its own mask {:#x}", lane, item.mask),
                lane < 32 ? "name every lane that makes the call" : "a sub-group of 64 lanes needs a 64-bit mask");
  return false;
}

void ResidentGroup::stopSpinning(std::size_t linearId) {
  items_[linearId].idle = false;
  stall_.noteProgress();
}

void ResidentGroup::announceToDebugger() const {
  if (run_->options().debug) DebuggerView::announce();
}

void ResidentGroup::dropFiber(WorkItem& item) {
  fibersAreReusable_ = false;
  wait(item, WaitState::Returned);
  std::abort();
}

const abi::Site* ResidentGroup::siteFor(const char* file, unsigned line) {
  for (const abi::Site& site : hostSites_) {
    if (site.line == line && site.file == file) return &site;
  }
  return &hostSites_.emplace_back(abi::Site{file, line, 0, nullptr, nullptr});
}

/// The first work-item to allocate an array sets its size.
bool ResidentGroup::agreeOnLocalArray(std::size_t index, std::size_t offset, std::size_t bytes) {
  if (index < hostLocalArrays_.size()) return hostLocalArrays_[index] == bytes;
  hostLocalArrays_.push_back(bytes);
  std::memset(localMemory + offset, abi::fillByte, bytes);
  return true;
}

}  // namespace heddle::emulation
