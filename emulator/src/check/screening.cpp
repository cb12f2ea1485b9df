#include "check/screening.hpp"

#include <algorithm>
#include <cstring>

#include "run/fault_guard.hpp"
#include "screen_abi.hpp"

namespace heddle::emulation {
namespace {

using abi::Stamp;

/// A screen's cost grows with the buffers that the kernel may write, and the full checks' with what it touches.
constexpr std::uint64_t affordableBytes = 4 << 20;
constexpr std::uint64_t affordableBytesPerItem = 16 << 10;

/// Global memory that the kernel may write, with its stamps and what it held before.
class StampedObject {
 public:
  StampedObject(const abi::Object& object, std::uint64_t granule)
      : object_(object),
        granule_(granule),
        before_(object.begin, object.begin + object.bytes),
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

 private:
  const abi::Object& object_;
  std::uint64_t granule_;
  std::vector<std::byte> before_;
  std::vector<Stamp> stamps_;
  bool wasWritten_;
};

struct ScreenState : abi::Screen {
  std::vector<Stamp> localStamps;
  bool hasDoubt = false;
};

[[noreturn]] void giveUp(abi::Screen* screen) {
  static_cast<ScreenState*>(screen)->hasDoubt = true;
  escapeGuard();
}

class ScreenObserver : public Observer {
 public:
  ScreenObserver(ScreenState& state, Stamp groupSize) : state_(state), groupSize_(groupSize) {}

  void groupStarts(ResidentGroup& group) override {
    group.screen = &state_;
    state_.groupStart = state_.lastEpoch += groupSize_ << abi::stamp::numberShift;
    if (state_.groupStart >= abi::stamp::end) giveUp(&state_);
    std::ranges::fill(state_.localStamps, abi::stamp::unwritten);
  }

  Outcome conclude(std::vector<DatedFinding> ofEngine) override {
    // The full checks would only run out of time too.
    if (ofEngine.size() == 1 && ofEngine.front().finding.kind == FindingKind::Timeout)
      return {.findings = {std::move(ofEngine.front().finding)}};
    state_.hasDoubt = state_.hasDoubt || !ofEngine.empty();
    return {};
  }

 private:
  ScreenState& state_;
  Stamp groupSize_;
};

bool overlap(const abi::Object& left, const abi::Object& right) {
  return left.holds(right.begin) || right.holds(left.begin);
}

/// Whether the screen's code, which knows objects only by their variables, would see all that happens to them.
bool suitsScreen(std::span<const abi::Object> objects, const abi::CheckTable& table, std::uint64_t granule,
                 std::uint64_t items) {
  std::uint64_t stampedBytes = 0;
  for (const abi::Object& object : objects) {
    if (object.space == Space::Local) continue;
    if (object.name->skipped != 0) return false;
    if (table.variables[&object - objects.data()].mayBeWritten == 0) {
      if (!object.written->isWritten(object.shadowOf(object.begin), object.bytes)) return false;
      continue;
    }
    const auto aliases = [&](const abi::Object& other) { return &other != &object && overlap(object, other); };
    if (object.isReadOnly || object.shadowOf(object.begin) % granule != 0 || std::ranges::any_of(objects, aliases) ||
        object.bytes / granule * sizeof(Stamp) >= DeviceMemory::largeBytes) {
      return false;
    }
    stampedBytes += object.bytes;
  }
  return stampedBytes <= affordableBytes || stampedBytes / affordableBytesPerItem <= items;
}

}  // namespace

std::optional<Outcome> runScreened(EmulatorCore& core, LaunchPlan plan, const abi::CheckTable& table,
                                   const VariableBindings& bindings, std::uint64_t granule) {
  const Ordering unused(1, 1, 1);
  const LaunchObjects shared(table, bindings, *core.memory, unused, false);
  const auto objects = std::span(shared.slots()).subspan(abi::SpecialObjects);
  if (!suitsScreen(objects, table, granule, volumeOf(plan.range.global))) return std::nullopt;

  ScreenState state{{.giveUp = giveUp}, std::vector<Stamp>(bindings.localBytes / granule + 1)};
  std::deque<StampedObject> stamped;
  std::vector<abi::ScreenedObject> screened;
  for (const abi::Object& object : objects) {
    Stamp* stamps = nullptr;
    if (object.space == Space::Local) {
      stamps = &state.localStamps[reinterpret_cast<std::uintptr_t>(object.begin) / granule];
    } else if (table.variables[screened.size()].mayBeWritten != 0) {
      stamps = stamped.emplace_back(object, granule).stamps();
    }
    screened.push_back({object.bytes, stamps});
  }
  state.objects = screened.data();

  Launch quiet = *plan.launch;
  quiet.onFinding = nullptr;
  plan.launch = &quiet;
  plan.makeObserver = [&](LaunchRun& run) {
    return std::make_unique<ScreenObserver>(state, volumeOf(run.abiLaunch().localSize));
  };
  Outcome outcome = runLaunch(core, plan);
  std::ranges::for_each(stamped, state.hasDoubt ? &StampedObject::undo : &StampedObject::noteWhatIsWritten);
  return state.hasDoubt ? std::nullopt : std::optional(std::move(outcome));
}

}  // namespace heddle::emulation
