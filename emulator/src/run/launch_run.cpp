#include "run/launch_run.hpp"

#include <algorithm>
#include <chrono>

#include "heddle/detail/work_item.hpp"
#include "run/alarm.hpp"
#include "run/debugger_view.hpp"
#include "run/fault_guard.hpp"
#include "run/fiber.hpp"
#include "run/kernel_services.hpp"
#include "run/reports.hpp"
#include "run/resident_group.hpp"

namespace heddle::emulation {
namespace {

abi::Launch toAbi(const LaunchPlan& plan, bool debug) {
  const Range& range = plan.range;
  const Extent local = range.local.value_or(Extent{1, 1, 1});
  return {.globalSize = range.global,
          .localSize = local,
          .groupCount = {range.global[0] / local[0], range.global[1] / local[1], range.global[2] / local[2]},
          .offset = range.offset,
          .rank = range.rank,
          .localBytes = plan.localBytes,
          .arguments = plan.arguments.data(),
          .symbols = plan.symbols,
          .services = kernelServices(sanitized || debug || plan.readsCurrentWorkItem)};
}

}  // namespace

Outcome runLaunch(EmulatorCore& core, const LaunchPlan& plan) {
  if (plan.launch->window && plan.launch->window->count == 0) return {};
  std::unique_lock<std::mutex> debugging;
  if (core.options.debug) debugging = DebuggerView::beginLaunch();
  const auto start = std::chrono::steady_clock::now();
  Outcome outcome = LaunchRun(core, plan).run();
  outcome.duration = std::chrono::steady_clock::now() - start;
  outcome.engine = plan.isVectorized() ? "vector" : "fibers";
  return outcome;
}

LaunchRun::LaunchRun(EmulatorCore& core, const LaunchPlan& plan)
    : core_(core),
      plan_(plan),
      abi_(toAbi(plan, core.options.debug)),
      firstGroup_(plan.launch->window ? plan.launch->window->first : 0),
      groupCount_(plan.launch->window ? plan.launch->window->count : volumeOf(abi_.groupCount)),
      workerCount_(plan.makeObserver ? 1 : std::min<std::uint64_t>(core.workers.count(), groupCount_)),
      order_(core.options.schedule, core.options.seed, groupCount_),
      turns_(groupCount_, workerCount_, plan.takesTurns) {
  if (options().timeout.count() > 0) deadline_ = std::chrono::steady_clock::now() + options().timeout;
  if (!plan.makeObserver) return;
  observer_ = plan.makeObserver(*this);
  abi_.checks = observer_->services();
}

LaunchRun::~LaunchRun() = default;

Outcome LaunchRun::run() {
  core_.workers.run(workerCount_, [this](unsigned worker) {
    Bench bench{worker};
    guard(bench, [&] { work(bench); });
    turns_.leave(worker);
    if (bench.own) core_.workers.giveBack(std::move(bench.own));
  });
  if (!parked_.empty() && !turns_.isCancelled(groupCount_ - 1)) {
    Bench bench{0};
    guard(bench, [&] { makeRoom(bench, 0); });
  }
  if (failure_) std::rethrow_exception(failure_);
  std::vector<DatedFinding> dated = findings_.finish(plan_.program);
  if (observer_) return observer_->conclude(std::move(dated));
  Outcome outcome{.work = {bytes_, operations_}};
  std::ranges::transform(dated, std::back_inserter(outcome.findings), &DatedFinding::finding);
  return outcome;
}

void LaunchRun::guard(Bench& bench, const std::function<void()>& work) {
  try {
    std::optional<Alarm> alarm;
    if (options().timeout.count() > 0) alarm.emplace(deadline_, reinterpret_cast<void*>(plan_.entry));
    const std::optional<Fault> fault = runGuarded(work, [&] {
      detail::WorkItem::setRunning(nullptr);
      if (bench.running != nullptr) bench.running->abandonForLongJump();
    });
    const std::optional<Sighting> overdue = alarm ? alarm->sighting() : std::nullopt;
    alarm.reset();
    if (!overdue && (!fault || fault->signal == 0)) return;
    turns_.cancelAfter(bench.running->place());
    overdue ? reportTimeout(*bench.running, *overdue) : reportFault(*bench.running, *fault);
  } catch (...) {
    failWithCurrentException();
  }
}

void LaunchRun::work(Bench& bench) {
  while (const std::optional<Share> share = turns_.claim(bench.worker)) {
    if (plan_.isVectorized()) {
      runVectorized(bench, *share);
    } else {
      for (std::uint64_t place = share->begin; place < share->end && !turns_.isCancelled(place); ++place)
        runOnFibers(bench, place);
    }
    if (plan_.launch->onProgress) plan_.launch->onProgress(groupsRun_ += share->end - share->begin, groupCount_);
  }
}

void LaunchRun::runVectorized(Bench& bench, Share share) {
  if (!bench.own) bench.own = core_.workers.takeGroup();
  bench.running = bench.own.get();
  for (std::uint64_t place = share.begin; place < share.end && !turns_.isCancelled(place);) {
    bench.own->assign(*this, bench.worker, place, firstGroup_ + place);
    const std::uint64_t groups =
        plan_.takesRowsOfGroups ? std::min(share.end - place, abi_.groupCount[0] - bench.own->id[0]) : 1;
    if (observer_) observer_->groupStarts(*bench.own);
    bench.own->runVectorized(groups);
    noteStop(*bench.own, true);
    place += groups;
  }
}

void LaunchRun::runOnFibers(Bench& bench, std::uint64_t place) {
  if (!bench.own) bench.own = core_.workers.takeGroup();
  ResidentGroup& group = *bench.own;
  bench.running = &group;
  group.assign(*this, bench.worker, place, firstGroup_ + order_.groupAt(place));
  group.startFibers();
  if (observer_) observer_->groupStarts(group);
  const bool stalled = resume(group) != Progress::Ended;
  if (stalled && !group.hasTurn) {
    // What it waits for may be an earlier group's doing, and only a group with the turn may park.
    awaitTurn(group);
  }
  if (stalled) parked_.push_back(std::move(bench.own));
  if (group.hasTurn && !parked_.empty()) makeRoom(bench, plan_.model->residentGroups - 1);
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

/// Gives each parked group a run, oldest first, and goes round again whenever one has ended. Says whether any moved.
bool LaunchRun::retryParked(Bench& bench) {
  bool moved = false;
  for (std::size_t next = 0; next < parked_.size();) {
    bench.running = parked_[next].get();
    if (observer_) observer_->groupResumes(*bench.running);
    const Progress progress = resume(*bench.running);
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
void LaunchRun::makeRoom(Bench& bench, std::size_t mostParked) {
  while (true) {
    const bool moved = retryParked(bench);
    if (parked_.size() <= mostParked) return;
    if (moved || std::ranges::any_of(parked_, [](const auto& group) { return group->releaseHeldLanes(); })) continue;

    const std::uint64_t newest = parked_.back()->place();
    // After an error, the wait is most likely for a group that the error ended.
    if (!findings_.hasError()) reportDeadlock(parked_, mostParked > 0);
    turns_.cancelAfter(newest);
    for (const auto& group : parked_) group->abandon();
    parked_.clear();
    return;
  }
}

void LaunchRun::awaitTurn(ResidentGroup& group) {
  turns_.await(group.worker());
  if (turns_.isCancelled(group.place())) escapeGuard();
  group.hasTurn = true;
}

void LaunchRun::print(std::string_view text) const {
  if (plan_.launch->print) return plan_.launch->print(text);
  std::fwrite(text.data(), 1, text.size(), stdout);
}

void LaunchRun::announce(const Finding& finding) const {
  if (plan_.launch->onFinding) plan_.launch->onFinding(finding);
}

void LaunchRun::failWithCurrentException() {
  turns_.cancelAfter(0);
  const std::scoped_lock lock(failureMutex_);
  if (!failure_) failure_ = std::current_exception();
}

}  // namespace heddle::emulation
