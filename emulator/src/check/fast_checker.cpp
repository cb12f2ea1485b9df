#include "check/fast_checker.hpp"

#include <algorithm>
#include <deque>
#include <numeric>

#include "check/stamped_memory.hpp"
#include "run/fault_guard.hpp"

namespace heddle::emulation {
namespace {

using abi::Stamp;

/// The fast checker's cost grows with the size of the writable buffers, and the full checker's only with the accesses.
/// So a small launch over a large buffer goes to the full checker.
constexpr std::uint64_t affordableBytes = 4 << 20;
constexpr std::uint64_t affordableBytesPerItem = 16 << 10;

/// The launch's variables, and what the code does with each.
struct FastVariables {
  std::span<const abi::Object> objects;
  const abi::CheckTable& table;
  FastCode code;

  [[nodiscard]] const abi::Variable& of(const abi::Object& object) const {
    return table.variables[&object - objects.data()];
  }
  [[nodiscard]] bool hasStamps(const abi::Object& object) const {
    return of(object).mayBeWritten != 0 || (code.stampsInputs && of(object).mayBeRead != 0);
  }
};

/// Objects that share their stamps, from the lowest address on.
struct StampedGroup {
  std::vector<const abi::Object*> members;
  std::uint64_t bytes = 0;
  bool mayBeWritten = false;
};

/// A footprint names each variable's own line, so then no two share.
std::vector<StampedGroup> groupByOverlap(const FastVariables& variables, bool keepsApart) {
  std::vector<const abi::Object*> stamped;
  for (const abi::Object& object : variables.objects) {
    if (object.space != Space::Local && variables.hasStamps(object)) stamped.push_back(&object);
  }
  if (!keepsApart)
    std::ranges::sort(stamped, {}, [](const abi::Object* one) { return std::pair(one->begin, ~one->bytes); });
  std::vector<StampedGroup> groups;
  for (const abi::Object* object : stamped) {
    const auto offset = [&] {
      return static_cast<std::uint64_t>(object->begin - groups.back().members.front()->begin);
    };
    if (keepsApart || groups.empty() || offset() >= groups.back().bytes) groups.emplace_back();
    StampedGroup& group = groups.back();
    group.members.push_back(object);
    group.bytes = std::max(group.bytes, offset() + object->bytes);
    group.mayBeWritten = group.mayBeWritten || variables.of(*object).mayBeWritten != 0;
  }
  return groups;
}

/// Why the fast checker could miss a defect with these arguments. The reason is empty if it could not.
FastVerdict objectionTo(const FastVariables& variables, bool findsFootprint) {
  FastVerdict curable;
  for (const abi::Object& object : variables.objects) {
    if (object.space == Space::Local) continue;
    const abi::Variable& variable = variables.of(object);
    const auto about = [&](const char* objection, bool needsStampedInputs = false) {
      return FastVerdict{.reason = "'" + object.name->name + "' " + objection,
                         .needsStampedInputs = needsStampedInputs};
    };
    if (object.isGuess) return about("points outside its buffer");
    if (object.name->skipped % variables.code.granule != 0) return about("points to a misaligned offset of its buffer");
    if (object.isWriteOnly && variable.mayBeRead != 0) return about("is write-only, and the kernel may read it");
    if (!variables.hasStamps(object)) {
      if (variable.mayBeRead != 0 && !object.written->isWritten(object.shadowOf(object.begin), object.bytes))
        curable = about("is an input with unwritten bytes", true);
      continue;
    }
    if (object.shadowOf(object.begin) % variables.code.granule != 0)
      return about("starts at a misaligned offset of its buffer");
    if (variable.mayBeWritten == 0) continue;
    if (object.isReadOnly) return about("is read-only, and the kernel may write it");
    for (const abi::Object& other : variables.objects) {
      if (&other == &object || !(object.holds(other.begin) || other.holds(object.begin))) continue;
      const abi::Variable& alias = variables.of(other);
      const bool isPlain = variable.isRestrict == 0 && alias.isRestrict == 0 && other.space == Space::Global;
      if (findsFootprint || !isPlain) return about("may be written, and overlaps another argument");
      if (alias.mayBeRead != 0 && !variables.hasStamps(other))
        curable = about("may be written, and overlaps another argument", true);
    }
  }
  return curable;
}

/// One worker's part of a run. Each has a cache line of its own.
struct alignas(64) FastWorker : abi::FastCheckState {
  std::atomic<bool>* hasBailedOut;
  std::vector<Stamp> localStamps{};
  std::vector<std::uint32_t> counts{};
  std::vector<abi::FastCheckedObject> described{};
};

[[noreturn]] void bailOut(abi::FastCheckState* fastCheck) {
  *static_cast<FastWorker*>(fastCheck)->hasBailedOut = true;
  escapeGuard();
}

/// One try at proving a launch clean, on one worker or on several.
class FastRun {
 public:
  FastRun(const std::deque<StampedMemory>& memories, unsigned workerCount, std::uint64_t groupSize)
      : memories_(memories), step_(static_cast<Stamp>(groupSize) << abi::stamp::numberShift) {
    const Stamp share = abi::stamp::end / workerCount >> abi::stamp::numberShift << abi::stamp::numberShift;
    workers_.reserve(workerCount);
    for (unsigned i = 0; i < workerCount; ++i) {
      FastWorker& worker = workers_.emplace_back(
          FastWorker{{.lastInterval = i * share,
                      .end = (i + 1) * share - std::min(share, step_),
                      .forbidden = workerCount > 1 ? abi::stamp::bySeveral << abi::stamp::launchShift : 0,
                      .bailOut = bailOut},
                     &hasBailedOut_});
      // The padding keeps the workers' counts in different cache lines.
      worker.counts.resize(groupSize + 16);
      worker.firstTouches = worker.counts.data();
    }
  }

  /// `described` has each global object's stamps.
  void describe(const FastVariables& variables, const std::vector<abi::FastCheckedObject>& described,
                std::uint64_t localBytes) {
    for (FastWorker& worker : workers_) {
      worker.localStamps.resize(localBytes / variables.code.granule + 1);
      worker.described = described;
      for (std::size_t i = 0; i < described.size(); ++i) {
        const abi::Object& object = variables.objects[i];
        if (object.space == Space::Local)
          worker.described[i].stamps =
              &worker.localStamps[reinterpret_cast<std::uintptr_t>(object.begin) / variables.code.granule];
      }
      worker.objects = worker.described.data();
    }
  }

  void groupStarts(ResidentGroup& group) {
    FastWorker& worker = workers_[group.worker()];
    if (workers_.size() == 1 && worker.lastInterval >= worker.end / 2) {
      std::ranges::for_each(memories_, &StampedMemory::renumber);
      worker.lastInterval = abi::stamp::firstNumber;
    }
    group.fastCheck = &worker;
    worker.groupStart = worker.lastInterval += step_;
    if (worker.groupStart >= worker.end || hasBailedOut_) bailOut(&worker);
    std::ranges::fill(worker.localStamps, abi::stamp::unwritten);
  }

  Outcome conclude(std::vector<DatedFinding> ofEngine) {
    // Do not bail out of a timeout: the slower full checker would time out too.
    const auto isTimeout = [](const DatedFinding& one) { return one.finding.kind == FindingKind::Timeout; };
    if (!ofEngine.empty() && std::ranges::all_of(ofEngine, isTimeout))
      return {.findings = {std::move(ofEngine.front().finding)}};
    if (!ofEngine.empty() || (!hasBailedOut_ && workers_.size() > 1 && hasLostUpdates())) hasBailedOut_ = true;
    return {};
  }

  [[nodiscard]] bool hasBailedOut() const { return hasBailedOut_; }

 private:
  /// Two workers that came to one granule at the same moment have both counted it.
  [[nodiscard]] bool hasLostUpdates() const {
    std::uint64_t surplus = 0;
    for (const FastWorker& worker : workers_)
      surplus = std::accumulate(worker.counts.begin(), worker.counts.end(), surplus);
    for (const StampedMemory& memory : memories_) surplus -= memory.countTouched();
    return surplus != 0;
  }

  const std::deque<StampedMemory>& memories_;
  Stamp step_;
  std::atomic<bool> hasBailedOut_ = false;
  std::vector<FastWorker> workers_;
};

class FastObserver : public Observer {
 public:
  explicit FastObserver(FastRun& run) : run_(run) {}

  void groupStarts(ResidentGroup& group) override { run_.groupStarts(group); }
  Outcome conclude(std::vector<DatedFinding> ofEngine) override { return run_.conclude(std::move(ofEngine)); }

 private:
  FastRun& run_;
};

}  // namespace

FastVerdict runFastChecker(EmulatorCore& core, LaunchPlan plan, const abi::CheckTable& table,
                           const VariableBindings& bindings, FastCode code, BackOff& parallelBackOff) {
  const HappensBefore unused(1, 1, 1);
  const LaunchObjects shared(table, bindings, *core.memory, unused, false);
  const FastVariables variables{std::span(shared.slots()).subspan(abi::SpecialObjects), table, code};
  Launch quiet = *plan.launch;
  quiet.onFinding = nullptr;
  plan.launch = &quiet;
  const bool fullCheckerFollows = quiet.checks->checker == Checker::Both;
  if (FastVerdict objection = objectionTo(variables, quiet.findsFootprint); !objection.reason.empty()) return objection;

  const std::vector<StampedGroup> groups = groupByOverlap(variables, quiet.findsFootprint);
  std::uint64_t stampedBytes = 0;
  for (const StampedGroup& group : groups) {
    if (group.bytes / code.granule * sizeof(Stamp) >= DeviceMemory::largeBytes)
      return {.reason = "'" + group.members.front()->name->name + "' needs 2 GiB of stamps or more"};
    stampedBytes += group.bytes;
  }
  if (!fullCheckerFollows && stampedBytes > affordableBytes &&
      stampedBytes / affordableBytesPerItem > volumeOf(plan.range.global))
    return {.reason = "the buffers that the kernel may write are too large for so few work-items"};

  std::deque<StampedMemory> memories;
  std::vector<abi::FastCheckedObject> described;
  described.reserve(variables.objects.size());
  for (const abi::Object& object : variables.objects)
    described.push_back({object.bytes, nullptr, object.name->skipped});
  for (const auto& [members, bytes, mayBeWritten] : groups) {
    const StampedMemory& memory =
        memories.emplace_back(*members.front(), bytes, mayBeWritten, code.granule, core.workers);
    for (const abi::Object* member : members)
      described[member - variables.objects.data()].stamps = memory.stampsOf(*member);
  }

  const auto tryOn = [&](unsigned workers) -> std::optional<Outcome> {
    FastRun run(memories, workers, volumeOf(plan.range.local.value_or(Extent{1, 1, 1})));
    run.describe(variables, described, bindings.localBytes);
    plan.observedWorkers = workers;
    plan.makeObserver = [&](LaunchRun&) { return std::make_unique<FastObserver>(run); };
    Outcome outcome = runLaunch(core, plan);
    if (!run.hasBailedOut()) return outcome;
    std::ranges::for_each(memories, &StampedMemory::undo);
    return std::nullopt;
  };
  std::optional<Outcome> outcome;
  const auto workers =
      static_cast<unsigned>(std::min<std::uint64_t>(core.workers.count(), volumeOf(plan.range.groupCount())));
  if (workers > 1 && !parallelBackOff.skipsNext()) {
    outcome = tryOn(workers);
    parallelBackOff.note(!outcome);
    if (!outcome) std::ranges::for_each(memories, &StampedMemory::resetStamps);
  }
  if (!outcome) outcome = tryOn(1);
  if (!outcome) return {.reason = "the fast checker could not prove the launch clean", .bailedOut = true};

  const bool isUndone = fullCheckerFollows && outcome->findings.empty();
  std::ranges::for_each(memories, isUndone ? &StampedMemory::undo : &StampedMemory::noteWhatIsWritten);
  for (const StampedMemory& memory : memories) {
    if (quiet.findsFootprint) memory.addTo(outcome->footprint, variables.of(memory.first()));
  }
  return {std::move(outcome)};
}

}  // namespace heddle::emulation
