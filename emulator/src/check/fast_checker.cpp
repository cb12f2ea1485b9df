#include "check/fast_checker.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>
#include "check/full_checker.hpp"
#include "check/stamped_objects.hpp"
#include "run/fault_guard.hpp"

namespace heddle::emulation {
namespace {

using abi::Stamp;

/// How one try at a launch has ended. The workers share it.
struct FastResult {
  std::atomic<bool> hasBailedOut = false;
  std::atomic<std::uint32_t> doubt = abi::otherDoubt;
  std::atomic<std::uint64_t> firstTouches = 0;
  bool watchedInVain = false;
};

/// One worker's part of a try. Each has a cache line of its own.
struct alignas(64) FastWorker : abi::FastCheckState {
  FastResult* result;
  StampedObjects* shared;
  std::vector<Stamp> localStamps{};
  std::vector<std::uint32_t> counts{};
  std::vector<abi::FastCheckedObject> described{};
  StampedMemory* lastMemory = nullptr;
  std::map<std::uint64_t, const abi::FastCheckedObject*, std::greater<>> found{};  ///< By their first bytes.
};

[[noreturn]] void bailOut(abi::FastCheckState* state, std::uint32_t doubt) {
  FastResult& result = *static_cast<FastWorker*>(state)->result;
  if (!result.hasBailedOut.exchange(true)) result.doubt = doubt;
  escapeGuard();
}

/// No exception may pass through the kernel's frames. If memory has run out, the full checker will say so.
template <class Work>
auto orBailOut(abi::FastCheckState* state, Work work) {
  try {
    return work(*static_cast<FastWorker*>(state));
  } catch (const std::exception&) {
    static_cast<FastWorker*>(state)->result->hasBailedOut = true;
  }
  escapeGuard();
}

Stamp prepareStamp(abi::FastCheckState* state, Stamp* stamp) {
  // An earlier lane has mostly done it.
  if (const Stamp found = std::atomic_ref(*stamp).load(std::memory_order_acquire); found != abi::stamp::unprepared)
    return found;
  return orBailOut(state, [&](FastWorker& worker) {
    if (worker.lastMemory == nullptr || !worker.lastMemory->holds(stamp))
      worker.lastMemory = &worker.shared->memoryOf(stamp);
    return worker.lastMemory->prepare(stamp);
  });
}

const abi::FastCheckedObject* findObject(abi::FastCheckState* state, const std::byte* pointer) {
  return orBailOut(state, [&](FastWorker& worker) {
    const auto address = reinterpret_cast<std::uintptr_t>(pointer);
    const auto known = worker.found.lower_bound(address);
    if (known != worker.found.end() && address - known->first < known->second->bytes) return known->second;
    const abi::FastCheckedObject* object = &worker.shared->find(pointer);
    if (worker.shared->isWholeAnswer(*object)) worker.found[object->origin] = object;
    return object;
  });
}

/// One try at a launch, on one worker or on several. If variables are watched, it passes the events on to a full
/// checker.
class FastRun : public Observer {
 public:
  FastRun(LaunchRun& run, const FastRequest& request, StampedObjects& objects, FastResult& result)
      : request_(request), objects_(objects), result_(result) {
    const std::uint64_t groupSize = volumeOf(run.abiLaunch().localSize);
    const unsigned count = run.plan().observedWorkers;
    step_ = static_cast<Stamp>(groupSize) << abi::stamp::numberShift;
    const Stamp share = abi::stamp::end / count >> abi::stamp::numberShift << abi::stamp::numberShift;
    workers_.reserve(count);
    for (unsigned i = 0; i < count; ++i) {
      FastWorker& worker = workers_.emplace_back(
          FastWorker{{.lastInterval = i * share,
                      .end = (i + 1) * share - std::min(share, step_),
                      .forbidden = count > 1 ? abi::stamp::bySeveral << abi::stamp::launchShift : 0,
                      .bailOut = bailOut,
                      .prepare = prepareStamp,
                      .find = findObject},
                     &result,
                     &objects});
      // The padding keeps the workers' counts in different cache lines.
      worker.counts.resize(groupSize + 16);
      worker.firstTouches = worker.counts.data();
      worker.localStamps.resize(request.bindings.localBytes / request.code.localGranule + 1);
      worker.described = objects.describe(worker.localStamps.data());
      worker.objects = worker.described.data();
    }
    if (!request.watches) return;
    detector_.emplace(run, run.core(), request.table, request.bindings, *run.plan().launch->checks);
    // An error may end work-items, and a finding from incomplete knowledge may be wrong.
    detector_->log.screenBy([&result, isExact = request.code.watchesExactly](const Finding& finding) {
      if (finding.severity == Severity::Error || !isExact) result.hasBailedOut = true;
      return !result.hasBailedOut;
    });
  }

  [[nodiscard]] const abi::CheckServices* services() const override {
    return detector_ ? detector_->services() : nullptr;
  }

  void groupStarts(ResidentGroup& group) override {
    FastWorker& worker = workers_[group.worker()];
    if (workers_.size() == 1 && worker.lastInterval >= worker.end / 2) {
      std::ranges::for_each(objects_.memories(), &StampedMemory::renumber);
      worker.lastInterval = abi::stamp::firstNumber;
    }
    group.fastCheck = &worker;
    worker.groupStart = worker.lastInterval += step_;
    worker.latestEpochs = {};
    if (worker.groupStart >= worker.end || result_.hasBailedOut) bailOut(&worker, abi::otherDoubt);
    std::ranges::fill(worker.localStamps, abi::stamp::unwritten);
    if (!detector_) return;
    detector_->groupStarts(group);
    assumeInterleaving();
  }

  void groupStops(bool hasEnded) override {
    if (detector_) detector_->groupStops(hasEnded);
  }

  void groupSynchronizes(std::span<const WorkItem> items) override {
    if (!detector_) return;
    detector_->passBarrier(CheckedGroup::of(items.front()));
    assumeInterleaving();
  }

  Outcome conclude(std::vector<DatedFinding> ofEngine) override {
    for (const FastWorker& worker : workers_)
      result_.firstTouches += std::accumulate(worker.counts.begin(), worker.counts.end(), 0ULL);
    // Do not bail out of a timeout: the slower full checker would time out too.
    const auto isTimeout = [](const DatedFinding& one) { return one.finding.kind == FindingKind::Timeout; };
    if (!std::ranges::all_of(ofEngine, isTimeout)) result_.hasBailedOut = true;
    if (result_.hasBailedOut) return {};
    result_.watchedInVain = detector_ && detector_->log.isEmpty() && !detector_->hasFences;
    if (detector_) return {.findings = detector_->log.conclude(std::move(ofEngine))};
    return ofEngine.empty() ? Outcome{} : Outcome{.findings = {std::move(ofEngine.front().finding)}};
  }

 private:
  /// The detector is not told where work-items pause, so it must keep the records that interleaved ones need.
  void assumeInterleaving() {
    if (!request_.code.watchesExactly) detector_->order.pause();
  }

  const FastRequest& request_;
  StampedObjects& objects_;
  FastResult& result_;
  Stamp step_ = 0;
  std::vector<FastWorker> workers_;
  std::optional<FullChecker> detector_;
};

std::string describeTry(const FastRequest& request, unsigned workers, bool isJudged, const std::string& suspect) {
  std::string text = fmt::format("running under the fast checker{}, on {} worker{}",
                                 request.watches ? " and the race detector" : "", workers, workers > 1 ? "s" : "");
  if (!isJudged) text += suspect.empty() ? ", until it bailed out" : ", until it bailed out at '" + suspect + "'";
  return text;
}

FastVerdict tryLaunch(EmulatorCore& core, LaunchPlan plan, const FastRequest& request, StampedObjects& objects,
                      unsigned workers) {
  const auto start = std::chrono::steady_clock::now();
  FastResult result;
  plan.observedWorkers = workers;
  plan.makeObserver = [&](LaunchRun& run) { return std::make_unique<FastRun>(run, request, objects, result); };
  Outcome outcome = runLaunch(core, plan);
  if (plan.launch->findsFootprint && !result.hasBailedOut) outcome.footprint = objects.footprint();

  const bool isLate = hasTimedOut(outcome.findings);
  std::uint64_t touched = 0;
  for (StampedMemory& memory : objects.memories()) touched += result.hasBailedOut ? 0 : memory.finishRun();
  // Two workers that came to one granule at the same moment have both counted it.
  const bool isJudged = !result.hasBailedOut && (workers == 1 || isLate || touched == result.firstTouches);
  const bool isKept = isJudged && (isLate || plan.launch->checks->checker != Checker::Both);
  std::ranges::for_each(objects.memories(), isKept ? &StampedMemory::keep : &StampedMemory::undo);

  outcome.duration = std::chrono::steady_clock::now() - start;
  if (request.explanation != nullptr)
    request.explanation->add(describeTry(request, workers, isJudged, objects.nameOf(result.doubt)), outcome.duration);

  if (isJudged) return {.outcome = std::move(outcome), .watchedInVain = result.watchedInVain};
  const bool mayWatch = result.doubt != abi::otherDoubt && !request.code.loadsPointers;
  return {.reason = "the fast checker could not prove the launch clean",
          .bailedOut = true,
          .suspect = mayWatch ? std::optional(result.doubt.load()) : std::nullopt};
}

}  // namespace

FastVerdict runFastChecker(EmulatorCore& core, LaunchPlan plan, const FastRequest& request, BackOff& parallelBackOff) {
  // Only a lone worker can renumber the stamps, and several would run out of numbers.
  constexpr std::uint64_t mostItemsInParallel = 3 << 24;
  Launch quiet = *plan.launch;
  if (!request.watches) quiet.onFinding = nullptr;
  plan.launch = &quiet;
  StampedObjects objects(core, plan, request);
  if (!objects.objection().reason.empty()) return objects.objection();

  const auto workers =
      static_cast<unsigned>(std::min<std::uint64_t>(core.workers.count(), volumeOf(plan.range.groupCount())));
  if (workers > 1 && !request.watches && volumeOf(plan.range.global) <= mostItemsInParallel &&
      !parallelBackOff.skipsNext()) {
    FastVerdict verdict = tryLaunch(core, plan, request, objects, workers);
    parallelBackOff.note(verdict.bailedOut);
    if (!verdict.bailedOut) return verdict;
  }
  return tryLaunch(core, plan, request, objects, 1);
}

}  // namespace heddle::emulation
