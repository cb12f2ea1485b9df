#include "check/fast_checker.hpp"

#include <algorithm>
#include <cstring>

#include "fast_check_abi.hpp"
#include "run/fault_guard.hpp"

namespace heddle::emulation {
namespace {

using abi::Stamp;

/// The fast checker's cost grows with the size of the writable buffers, and the full checker's only with the accesses.
/// So a small launch over a large buffer goes to the full checker.
constexpr std::uint64_t affordableBytes = 4 << 20;
constexpr std::uint64_t affordableBytesPerItem = 16 << 10;

/// Global memory with its shadow stamps. If the kernel may write it, a copy of its contents is kept for a bail-out.
class StampedObject {
 public:
  StampedObject(const abi::Object& object, const abi::Variable& variable, std::uint64_t granule)
      : object_(object),
        variable_(variable),
        granule_(granule),
        before_(object.begin, object.begin + (variable.mayBeWritten != 0 ? object.bytes : 0)),
        stamps_(object.bytes / granule, abi::stamp::untouched) {
    const std::uint64_t start = object.shadowOf(object.begin);
    wasWritten_ = object.written->isWritten(start, object.bytes);
    for (std::size_t i = 0; !wasWritten_ && i < stamps_.size(); ++i) {
      if (!object.written->isAlignedWritten(start + i * granule, granule)) stamps_[i] = abi::stamp::unwritten;
    }
  }

  [[nodiscard]] Stamp* stamps() { return stamps_.data(); }
  void undo() const { std::ranges::copy(before_, object_.begin); }

  void noteWhatIsWritten() const {
    for (auto run = stamps_.begin(); !wasWritten_ && run != stamps_.end();) {
      const auto end = std::find(run, stamps_.end(), abi::stamp::unwritten);
      object_.written->markWritten(object_.shadowOf(object_.begin) + (run - stamps_.begin()) * granule_,
                                   (end - run) * granule_);
      run = end == stamps_.end() ? end : end + 1;
    }
  }

  void addTo(Footprint& footprint) const {
    using Use = Footprint::Use;
    for (std::size_t i = 0; object_.space == Space::Global && i < stamps_.size(); ++i) {
      const Stamp kinds = stamps_[i] >> abi::stamp::launchShift & abi::stamp::write;
      if (kinds == 0) continue;
      const Use use = kinds == abi::stamp::read ? Use::Read : (kinds == abi::stamp::atomic ? Use::Atomic : Use::Write);
      footprint.add({reinterpret_cast<std::uintptr_t>(object_.begin) + i * granule_, granule_, use,
                     static_cast<std::uint32_t>(use == Use::Read ? variable_.firstRead : variable_.firstWrite)});
    }
  }

 private:
  const abi::Object& object_;
  const abi::Variable& variable_;
  std::uint64_t granule_;
  std::vector<std::byte> before_;
  std::vector<Stamp> stamps_;
  bool wasWritten_;
};

struct FastRun : abi::FastCheckState {
  std::vector<Stamp> localStamps;
  bool hasBailedOut = false;
};

[[noreturn]] void bailOut(abi::FastCheckState* fastCheck) {
  static_cast<FastRun*>(fastCheck)->hasBailedOut = true;
  escapeGuard();
}

class FastObserver : public Observer {
 public:
  FastObserver(FastRun& state, Stamp groupSize) : state_(state), groupSize_(groupSize) {}

  void groupStarts(ResidentGroup& group) override {
    group.fastCheck = &state_;
    state_.groupStart = state_.lastInterval += groupSize_ << abi::stamp::numberShift;
    if (state_.groupStart >= abi::stamp::end) bailOut(&state_);
    std::ranges::fill(state_.localStamps, abi::stamp::unwritten);
  }

  Outcome conclude(std::vector<DatedFinding> ofEngine) override {
    // Do not bail out of a timeout: the slower full checker would time out too.
    if (ofEngine.size() == 1 && ofEngine.front().finding.kind == FindingKind::Timeout)
      return {.findings = {std::move(ofEngine.front().finding)}};
    state_.hasBailedOut = state_.hasBailedOut || !ofEngine.empty();
    return {};
  }

 private:
  FastRun& state_;
  Stamp groupSize_;
};

bool overlap(const abi::Object& left, const abi::Object& right) {
  return left.holds(right.begin) || right.holds(left.begin);
}

/// Why the fast checker could miss a defect with these arguments, or else empty. It keeps a shadow for each variable,
/// and none for read-only ones, so it cannot see aliasing or unwritten inputs.
std::string objectionTo(std::span<const abi::Object> objects, const abi::CheckTable& table, std::uint64_t granule,
                        bool stampsInputs) {
  for (const abi::Object& object : objects) {
    if (object.space == Space::Local) continue;
    const auto about = [&](const char* objection) { return "'" + object.name->name + "' " + objection; };
    if (object.isGuess) return about("points outside its buffer");
    if (object.name->skipped % granule != 0) return about("points to a misaligned offset of its buffer");
    if (object.isWriteOnly && table.variables[&object - objects.data()].mayBeRead != 0)
      return about("is write-only, and the kernel may read it");
    if ((stampsInputs || table.variables[&object - objects.data()].mayBeWritten != 0) &&
        object.bytes / granule * sizeof(Stamp) >= DeviceMemory::largeBytes)
      return about("needs 2 GiB of stamps or more");
    if (table.variables[&object - objects.data()].mayBeWritten == 0) {
      if (!object.written->isWritten(object.shadowOf(object.begin), object.bytes))
        return about("is an input with unwritten bytes");
      continue;
    }
    const auto aliases = [&](const abi::Object& other) { return &other != &object && overlap(object, other); };
    if (object.isReadOnly) return about("is read-only, and the kernel may write it");
    if (object.shadowOf(object.begin) % granule != 0) return about("starts at a misaligned offset of its buffer");
    if (std::ranges::any_of(objects, aliases)) return about("may be written, and overlaps another argument");
  }
  return "";
}

bool isAffordable(std::span<const abi::Object> objects, const abi::CheckTable& table, std::uint64_t items,
                  bool stampsInputs) {
  std::uint64_t stampedBytes = 0;
  for (const abi::Object& object : objects) {
    if (object.space != Space::Local && (stampsInputs || table.variables[&object - objects.data()].mayBeWritten != 0))
      stampedBytes += object.bytes;
  }
  return stampedBytes <= affordableBytes || stampedBytes / affordableBytesPerItem <= items;
}

}  // namespace

FastVerdict runFastChecker(EmulatorCore& core, LaunchPlan plan, const abi::CheckTable& table,
                           const VariableBindings& bindings, std::uint64_t granule) {
  const HappensBefore unused(1, 1, 1);
  const LaunchObjects shared(table, bindings, *core.memory, unused, false);
  const auto objects = std::span(shared.slots()).subspan(abi::SpecialObjects);
  const bool fullCheckerFollows = plan.launch->checks->checker == Checker::Both;
  if (std::string objection = objectionTo(objects, table, granule, plan.launch->findsFootprint); !objection.empty())
    return {.reason = std::move(objection)};
  if (!fullCheckerFollows && !isAffordable(objects, table, volumeOf(plan.range.global), plan.launch->findsFootprint))
    return {.reason = "the buffers that the kernel may write are too large for so few work-items"};

  FastRun state{{.bailOut = bailOut}, std::vector<Stamp>(bindings.localBytes / granule + 1)};
  std::deque<StampedObject> stamped;
  std::vector<abi::FastCheckedObject> described;
  for (const abi::Object& object : objects) {
    Stamp* stamps = nullptr;
    if (object.space == Space::Local) {
      stamps = &state.localStamps[reinterpret_cast<std::uintptr_t>(object.begin) / granule];
    } else if (const abi::Variable& variable = table.variables[described.size()];
               variable.mayBeWritten != 0 || (plan.launch->findsFootprint && variable.mayBeRead != 0)) {
      stamps = stamped.emplace_back(object, variable, granule).stamps();
    }
    described.push_back({object.bytes, stamps, object.name->skipped});
  }
  state.objects = described.data();

  Launch quiet = *plan.launch;
  quiet.onFinding = nullptr;
  plan.launch = &quiet;
  plan.makeObserver = [&](LaunchRun& run) {
    return std::make_unique<FastObserver>(state, volumeOf(run.abiLaunch().localSize));
  };
  Outcome outcome = runLaunch(core, plan);
  const bool isUndone = state.hasBailedOut || (fullCheckerFollows && outcome.findings.empty());
  std::ranges::for_each(stamped, isUndone ? &StampedObject::undo : &StampedObject::noteWhatIsWritten);
  if (state.hasBailedOut) return {.reason = "the fast checker could not prove the launch clean", .bailedOut = true};
  for (const StampedObject& object : stamped) {
    if (quiet.findsFootprint) object.addTo(outcome.footprint);
  }
  return {std::move(outcome)};
}

}  // namespace heddle::emulation
