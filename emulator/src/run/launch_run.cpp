#include "run/launch_run.hpp"

#include <algorithm>
#include <cassert>
#include <chrono>

#include "heddle/detail/work_item.hpp"
#include "run/alarm.hpp"
#include "run/debugger_view.hpp"
#include "run/fault_guard.hpp"
#include "run/fiber.hpp"
#include "run/kernel_services.hpp"
#include "run/matrix_operations.hpp"
#include "run/reports.hpp"
#include "run/resident_group.hpp"
#include "run/terms.hpp"

namespace heddle::emulation {
namespace {

abi::Launch toAbi(const LaunchPlan& plan, bool debug) {
  const Range& range = plan.range;
  const Extent local = range.local.value_or(Extent{1, 1, 1});
  const Extent cluster = plan.cluster.value_or(Extent{1, 1, 1});
  return {.globalSize = range.global,
          .localSize = local,
          .groupCount = range.groupCount(),
          .offset = range.offset,
          .rank = range.rank,
          .localBytes = plan.localBytes,
          .dynamicLocalBytes = plan.launch->sharedBytes,
          .arguments = plan.arguments.data(),
          .symbols = plan.symbols,
          .services = kernelServices(sanitized || debug || plan.readsCurrentWorkItem),
          .clusterSize = {cluster[0], cluster[1], cluster[2], plan.cluster ? 1U : 0U}};
}

}  // namespace

std::vector<Finding> findingsOfUnchecked(std::vector<DatedFinding> dated) {
  std::vector<Finding> findings;
  for (DatedFinding& one : dated) {
    if (one.endsWork || CheckOptions{.checker = Checker::Auto}.reports(one.finding))
      findings.push_back(std::move(one.finding));
  }
  return findings;
}

Outcome runLaunch(EmulatorCore& core, const LaunchPlan& plan) {
  if (plan.launch->window && plan.launch->window->count == 0) return {};
  std::unique_lock<std::mutex> debugging;
  if (core.options.debug) debugging = DebuggerView::beginLaunch();
  std::unique_lock turn(core.atomicsTurn, std::defer_lock);
  if (plan.hasGlobalAtomics) turn.lock();
  const auto start = std::chrono::steady_clock::now();
  Outcome outcome = LaunchRun(core, plan).run();
  outcome.duration = std::chrono::steady_clock::now() - start;
  outcome.engine = plan.isVectorized ? "vector" : "fibers";
  return outcome;
}

LaunchRun::LaunchRun(EmulatorCore& core, const LaunchPlan& plan)
    : core_(core),
      plan_(plan),
      abi_(toAbi(plan, core.options.debug)),
      firstGroup_(plan.launch->window ? plan.launch->window->first : 0),
      groupCount_(plan.launch->window ? plan.launch->window->count : volumeOf(abi_.groupCount)),
      groupsInCluster_(plan.cluster ? volumeOf(*plan.cluster) : 1),
      workerCount_(std::min<std::uint64_t>(plan.makeObserver ? plan.observedWorkers : core.workers.count(),
                                           groupCount_ / groupsInCluster_)),
      order_(core.options.schedule, core.options.seed, groupCount_ / groupsInCluster_),
      dispatcher_(groupCount_, workerCount_, plan.needsToken, groupsInCluster_) {
  deadline_ = options().timeout.count() > 0 ? std::chrono::steady_clock::now() + options().timeout
                                            : std::chrono::steady_clock::time_point::max();
  if (!plan.makeObserver) return;
  assert(!plan.takesSeveralGroups && "an observer must see each group start");
  observer_ = plan.makeObserver(*this);
  abi_.checks = observer_->services();
}

LaunchRun::~LaunchRun() = default;

Outcome LaunchRun::run() {
  // With fewer groups, a trial on one worker would be much of the launch.
  constexpr std::uint64_t fewestPacedGroupsPerWorker = 32;
  if (workerCount_ > 1 && (plan_.needsToken || plan_.hasGlobalAtomics) &&
      groupCount_ >= fewestPacedGroupsPerWorker * workerCount_) {
    runPaced();
  } else {
    runStint(workerCount_, std::nullopt);
  }
  if (!parked_.empty() && !dispatcher_.isCancelled(groupCount_ - 1)) {
    WorkerState self{0};
    guard(self, [&] { makeRoom(self, 0); });
  }
  if (failure_) std::rethrow_exception(failure_);
  std::vector<DatedFinding> dated = findings_.finish(plan_.program);
  Outcome outcome{.work = {bytes_, operations_}};
  if (observer_) {
    outcome = observer_->conclude(std::move(dated));
  } else {
    outcome.findings = findingsOfUnchecked(std::move(dated));
  }
  outcome.isCutShort = isCutShort();
  outcome.hasTrapped = hasTrapped_;
  for (Finding& finding : outcome.findings) putInTermsOf(plan_.program, finding);
  return outcome;
}

void LaunchRun::runPaced() {
  for (Pacer pacer(groupCount_); !dispatcher_.isDrained();) {
    const std::uint64_t before = dispatcher_.claimed();
    const Pacer::Clock::time_point start = Pacer::Clock::now();
    runStint(pacer.stint().isSerial ? 1 : workerCount_, start + pacer.stint().length);
    pacer.advance(dispatcher_.claimed() - before, Pacer::Clock::now() - start);
  }
}

void LaunchRun::runStint(unsigned workers, StintEnd end) {
  abi_.hasOneWorker = workers == 1;
  dispatcher_.shareAmong(workers);
  core_.workers.run(workers, [&](unsigned worker) {
    WorkerState self{worker};
    guard(self, [&] { work(self, end); });
    dispatcher_.leave(worker);
    if (self.own) core_.workers.giveBack(std::move(self.own));
  });
}

void LaunchRun::guard(WorkerState& self, const std::function<void()>& work) {
  try {
    std::optional<Alarm> alarm;
    const std::atomic<bool>* interruption = plan_.sharedObject != nullptr ? plan_.launch->interruption : nullptr;
    if (options().timeout.count() > 0 || interruption != nullptr)
      alarm.emplace(deadline_, interruption, reinterpret_cast<void*>(plan_.entry));
    const std::optional<Fault> fault = runGuarded(work, [&] {
      detail::WorkItem::setRunning(nullptr);
      if (self.running != nullptr) self.running->abandonForLongJump();
    });
    const std::optional<StackSamples> overdue = alarm ? alarm->samples() : std::nullopt;
    alarm.reset();
    if (!overdue && (!fault || fault->signal == 0)) return;
    dispatcher_.cancelAfter(self.running->ordinal());
    overdue ? reportTimeout(*self.running, *overdue) : reportFault(*self.running, *fault);
  } catch (...) {
    failWithCurrentException();
  }
}

void LaunchRun::work(WorkerState& self, StintEnd end) {
  while (const std::optional<GroupSpan> span = dispatcher_.claim(self.worker)) {
    for (std::uint64_t ordinal = span->begin; ordinal < span->end && !dispatcher_.isCancelled(ordinal);) {
      GroupSpan rest{ordinal, span->end};
      const LaunchPlan* other = plan_.otherPlan ? plan_.otherPlan(rest) : nullptr;
      const LaunchPlan& plan = other != nullptr ? *other : plan_;
      if (plan_.otherPlan) Alarm::follow(reinterpret_cast<void*>(plan.entry));
      if (groupsInCluster_ > 1 || plan.hasClusterBarrier) {
        runCluster(self, std::exchange(ordinal, ordinal + groupsInCluster_));
      } else if (plan.isVectorized && !plan.runsInRounds) {
        ordinal += runVectorized(self, plan, rest);
      } else {
        runInRounds(self, plan, ordinal++);
      }
    }
    if (plan_.launch->onProgress) plan_.launch->onProgress(groupsRun_ += span->end - span->begin, groupCount_);
    if (end && Pacer::Clock::now() >= *end) return;
  }
}

/// Runs as many of the groups as the code takes at once, and returns their number.
std::uint64_t LaunchRun::runVectorized(WorkerState& self, const LaunchPlan& plan, GroupSpan span) {
  if (!self.own) self.own = core_.workers.takeGroup();
  self.running = self.own.get();
  self.own->assign(*this, plan, self.worker, span.begin, firstGroup_ + span.begin);
  const std::uint64_t groups =
      plan.takesSeveralGroups ? std::min(span.end - span.begin, abi_.groupCount[0] - self.own->id[0]) : 1;
  if (observer_) observer_->groupStarts(*self.own);
  self.own->runVectorized(groups);
  noteStop(*self.own, true);
  return groups;
}

void LaunchRun::runInRounds(WorkerState& self, const LaunchPlan& plan, std::uint64_t ordinal) {
  if (!self.own) self.own = core_.workers.takeGroup();
  ResidentGroup& group = *self.own;
  self.running = &group;
  group.assign(*this, plan, self.worker, ordinal, linearIdAt(ordinal));
  group.startRounds();
  if (observer_) observer_->groupStarts(group);
  const bool stalled = resume(group) != Progress::Ended;
  if (stalled && !group.hasToken) {
    // An earlier group may yet end the wait or the polling, and only the holder of the ordering token may park a group.
    awaitToken(group);
  }
  assert((!stalled || group.hasToken) && "only the holder of the token touches the parked groups");
  if (stalled) parked_.push_back(std::move(self.own));
  if (group.hasToken && !parked_.empty()) makeRoom(self, plan_.profile->residentGroups() - 1);
}

/// The groups take turns, each until it stalls. If they all stall, or one polls, they are parked together.
void LaunchRun::runCluster(WorkerState& self, std::uint64_t firstOrdinal) {
  const auto cluster =
      std::make_shared<Cluster>(firstOrdinal, groupsInCluster_, groupsInCluster_ * volumeOf(abi_.localSize));
  std::vector<std::unique_ptr<ResidentGroup>>& groups = self.cluster;
  for (std::uint64_t ordinal = firstOrdinal; ordinal < firstOrdinal + groupsInCluster_; ++ordinal) {
    self.running = groups.emplace_back(core_.workers.takeGroup()).get();
    self.running->assign(*this, plan_, self.worker, ordinal, linearIdAt(ordinal), cluster);
    self.running->startRounds();
    if (observer_) observer_->groupStarts(*self.running);
    noteStop(*self.running, false);
  }
  bool hasToken = false;
  for (bool moved = true, polls = false; std::exchange(moved, false) && !polls;) {
    for (std::unique_ptr<ResidentGroup>& group : groups) {
      self.running = group.get();
      if (observer_) observer_->groupResumes(*group);
      const Progress progress = resume(*group);
      moved = moved || progress != Progress::None;
      polls = polls || progress == Progress::Polling;
      hasToken = hasToken || group->hasToken;
      if (progress == Progress::Ended) core_.workers.giveBack(std::move(group));
    }
    std::erase(groups, nullptr);
  }
  for (const std::unique_ptr<ResidentGroup>& group : groups) awaitToken(*(self.running = group.get()));
  if (groups.empty() && !hasToken) return;
  std::ranges::move(groups, std::back_inserter(parked_));
  groups.clear();
  if (!parked_.empty()) makeRoom(self, plan_.profile->residentGroups() - groupsInCluster_);
}

std::uint64_t LaunchRun::linearIdAt(std::uint64_t ordinal) const {
  if (groupsInCluster_ == 1) return firstGroup_ + order_.groupAt(ordinal);
  const abi::Triple& size = *plan_.cluster;
  const abi::Triple& count = abi_.groupCount;
  const abi::Triple cluster = unflatten(order_.groupAt(ordinal / groupsInCluster_),
                                        {count[0] / size[0], count[1] / size[1], count[2] / size[2]});
  const abi::Triple within = unflatten(ordinal % groupsInCluster_, size);
  std::uint64_t linearId = 0;
  for (const unsigned axis : {2, 1, 0}) linearId = linearId * count[axis] + cluster[axis] * size[axis] + within[axis];
  return linearId;
}

void LaunchRun::noteStop(ResidentGroup& group, bool hasEnded) {
  if (observer_) observer_->groupStops(hasEnded);
  if (!plan_.launch->countsWork) return;
  bytes_ += std::exchange(group.bytes, 0);
  operations_ += std::exchange(group.operations, 0);
}

Progress LaunchRun::resume(ResidentGroup& group) {
  const Progress progress = group.resume();
  noteStop(group, progress == Progress::Ended);
  return progress;
}

/// Resumes each parked group, oldest first, and starts over whenever one ends. Returns whether any made progress.
bool LaunchRun::retryParked(WorkerState& self) {
  bool moved = false;
  for (std::size_t next = 0; next < parked_.size();) {
    self.running = parked_[next].get();
    if (observer_) observer_->groupResumes(*self.running);
    const Progress progress = resume(*self.running);
    moved = moved || progress != Progress::None;
    if (progress != Progress::Ended) {
      ++next;
      continue;
    }
    core_.workers.giveBack(std::move(parked_[next]));
    parked_.erase(parked_.begin() + static_cast<std::ptrdiff_t>(next));
    next = 0;
  }
  return moved;
}

/// Runs the parked groups until at most this many are left, or reports their deadlock.
void LaunchRun::makeRoom(WorkerState& self, std::size_t mostParked) {
  while (true) {
    const bool moved = retryParked(self);
    if (parked_.size() <= mostParked) return;
    // The groups may be polling for a launch of another host thread.
    if (plan_.hasGlobalAtomics) core_.atomicsTurn.yield();
    if (moved || std::ranges::any_of(parked_, [](const auto& group) { return group->releaseHeldLanes(); })) continue;

    const std::uint64_t newest = parked_.back()->ordinal();
    // After an error, the wait is most likely for a group that the error ended.
    const auto lacksLane = [](const auto& group) { return reportIncompleteMatrixOperation(group->items(), true); };
    if (!findings_.hasEndedWork() && std::ranges::none_of(parked_, lacksLane)) reportDeadlock(parked_, mostParked > 0);
    dispatcher_.cancelAfter(newest);
    for (const auto& group : parked_) group->abandon();
    parked_.clear();
    return;
  }
}

void LaunchRun::awaitToken(ResidentGroup& group) {
  dispatcher_.await(group.worker());
  if (dispatcher_.isCancelled(group.ordinal())) escapeGuard();
  group.hasToken = true;
}

void LaunchRun::print(std::string_view text) const {
  if (plan_.launch->print) return plan_.launch->print(text);
  std::fwrite(text.data(), 1, text.size(), stdout);
}

void LaunchRun::announce(Finding finding) const {
  putInTermsOf(plan_.program, finding);
  if (plan_.launch->onFinding) plan_.launch->onFinding(finding);
}

void LaunchRun::failWithCurrentException() {
  dispatcher_.cancelAfter(0);
  const std::scoped_lock lock(failureMutex_);
  if (!failure_) failure_ = std::current_exception();
}

}  // namespace heddle::emulation
