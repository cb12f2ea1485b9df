// Takes a checked launch through the fast checker's variants, and then through the full checker if none could judge it.

#include <algorithm>

#include "check/full_checker.hpp"
#include "compiled_kernel.hpp"
#include "device/wording.hpp"
#include "run/reports.hpp"

namespace heddle::emulation {
namespace {

/// In PTX a parameter's name begins with its kernel's, which is left out if it is mangled.
std::string nameInFindings(const Parameter& parameter, std::size_t index) {
  const std::string name = parameterName(parameter, index);
  const std::size_t suffix = name.rfind("_param_");
  return name.substr(name.starts_with("_Z") && suffix != std::string::npos ? suffix + 1 : 0);
}

/// The variant that may judge a launch which this one could not.
std::optional<protocol::Variant> nextFastVariant(protocol::Variant variant, const FastVerdict& verdict, bool mayWatch) {
  constexpr std::size_t mostWatched = 4;
  if (verdict.needsGeneralCode) {
    variant.instrumentation = protocol::Instrumentation::GeneralFastChecks;
    return variant;
  }

  if (!verdict.suspect || !mayWatch || variant.watched.size() == mostWatched) return std::nullopt;
  variant.watched.push_back(*verdict.suspect);
  std::ranges::sort(variant.watched);
  return variant;
}

/// Passes findings on, but not those that an earlier try at the launch has announced.
class Announcer {
 public:
  explicit Announcer(const std::function<void(const Finding&)>& announce) : announce_(announce) {}

  void operator()(const Finding& finding) {
    const auto isSame = [&](const Finding& earlier) { return isSameDefect(earlier, finding); };
    if (std::ranges::any_of(std::span(announced_).first(fromEarlierTries_), isSame)) return;
    announced_.push_back(finding);
    announce_(finding);
  }

  void endTry() { fromEarlierTries_ = announced_.size(); }

 private:
  const std::function<void(const Finding&)>& announce_;
  std::vector<Finding> announced_;
  std::size_t fromEarlierTries_ = 0;
};

}  // namespace

Outcome CompiledKernel::runChecked(const Call& given) {
  Launch launch = given.launch;
  Announcer announcer(given.launch.onFinding);
  if (launch.onFinding) launch.onFinding = std::ref(announcer);
  const Call call{given.range, launch, given.terms, given.explanation};
  const Checker checker = launch.checks->checker;

  // Watching a variable costs a compile, which a few small launches do not repay.
  constexpr std::uint64_t fewestItemsToWatch = 1 << 16;
  constexpr std::chrono::milliseconds timeWorthWatching(100);
  const bool mayWatch = checker == Checker::Both || volumeOf(call.range.global) >= fewestItemsToWatch ||
                        timeUnderFullChecker_.load() >= timeWorthWatching;

  FastVerdict fast;
  Choice choice;
  bool hasFastCode = false;
  for (std::optional variant = fastVariantFor(call); variant; variant = nextFastVariant(*variant, fast, mayWatch)) {
    choice = fastCodeFor(call, *variant);
    if (choice.code == nullptr) {
      if (!fast.bailedOut) fast.reason = choice.reason;
      break;
    }
    fast = runFast(*choice.code, *variant, call, !std::exchange(hasFastCode, true));
    announcer.endTry();
  }
  if (checker == Checker::Auto && (fast.outcome || fast.bailedOut)) {
    const std::scoped_lock lock(module_->core().memory->definednessMutex);
    backOff_.note(fast.bailedOut);
  }

  const bool isFinal = fast.outcome && (checker != Checker::Both || hasTimedOut(fast.outcome->findings));
  Outcome outcome = isFinal ? std::move(*fast.outcome) : runFull(call, hasFastCode);
  if (choice.awaited != nullptr) choice.awaited->noteTimeLost(outcome.duration);
  if (fast.outcome && !isFinal) requireAgreement(info().name, fast.outcome->findings, outcome.findings);
  outcome.checker = fast.outcome ? "fast" : "full";
  outcome.checkerReason = std::move(fast.reason);
  return outcome;
}

FastVerdict CompiledKernel::runFast(const NativeCode& code, const protocol::Variant& variant, const Call& call,
                                    bool isFirstTry) {
  EmulatorCore& core = module_->core();
  const ArgumentBlock block = pack(code, call.launch, call.terms);
  const std::scoped_lock lock(core.memory->definednessMutex);
  if (isFirstTry && call.launch.checks->checker == Checker::Auto && backOff_.skipsNext())
    return {.reason = "the fast checker bailed out of this kernel's last launches"};
  const FastRequest request{*code.checkTable(),
                            code.description().fast,
                            bindingsFor(call.launch, block),
                            variant.instrumentation == protocol::Instrumentation::GeneralFastChecks,
                            variant.vector->wideOffsets,
                            !variant.watched.empty(),
                            call.explanation};
  FastVerdict verdict = runFastChecker(core, planFor(code, call.range, call.launch, block), request, parallelBackOff_);
  if (verdict.outcome) nameSites(verdict.outcome->footprint, code);
  watched_ = verdict.outcome && !verdict.watchedInVain ? variant.watched : std::vector<std::uint64_t>();
  return verdict;
}

Outcome CompiledKernel::runFull(const Call& call, bool followsFastChecker) {
  EmulatorCore& core = module_->core();
  Choice choice = codeFor(call, followsFastChecker);
  const NativeCode& code = *choice.code;
  const ArgumentBlock block = pack(code, call.launch, call.terms);
  LaunchPlan plan = planFor(code, call.range, call.launch, block);
  std::vector<std::shared_ptr<void>> open;
  if (code.description().readsUnchecked && core.memory->hasProtectedAllocation()) open = core.memory->keepAllOpen();
  const std::scoped_lock lock(core.memory->definednessMutex);
  plan.makeObserver = [&](LaunchRun& run) {
    return std::make_unique<FullChecker>(run, core, *code.checkTable(), bindingsFor(call.launch, block),
                                         *call.launch.checks);
  };
  Outcome outcome = runLaunch(core, plan);
  timeUnderFullChecker_ = timeUnderFullChecker_.load() + outcome.duration;
  core.heap.trim();
  nameSites(outcome.footprint, code);
  outcome.engineReason = std::move(choice.reason);
  if (choice.awaited != nullptr) choice.awaited->noteTimeLost(outcome.duration);
  if (call.explanation != nullptr)
    call.explanation->add("running under the full checker, on 1 worker", outcome.duration);
  return outcome;
}

void CompiledKernel::nameSites(Footprint& footprint, const NativeCode& code) {
  if (footprint.runs.empty()) return;
  footprint.siteOf = [self = weak_from_this(), table = code.checkTable()](std::uint32_t probe) {
    Finding finding;
    if (const auto kernel = self.lock()) {
      addSite(finding, table->probes[probe].site, "");
      addSourceLines(finding, kernel->module_->program());
    }
    return finding.sites.empty() ? FindingSite{} : finding.sites.front();
  };
}

VariableBindings CompiledKernel::bindingsFor(const Launch& launch, const ArgumentBlock& block) const {
  VariableBindings bindings{
      .symbols = module_->symbolAllocations(), .localBytes = block.localBytes, .dynamicLocalBytes = launch.sharedBytes};
  auto local = block.locals.begin();
  const auto nextLocal = [&](ObjectName name) {
    name.space = Space::Local;
    name.bytes = local->second;
    return PointerArgument{name, local++->first};
  };
  for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
    const Parameter& parameter = info().parameters[i];
    PointerArgument& given = bindings.arguments[numberInCode(i)];
    given.name = {.name = nameInFindings(parameter, i), .elementBytes = parameter.size};
    if (const auto* array = std::get_if<BufferArgument>(&launch.arguments[i])) {
      given = {given.name,
               array->buffer.address(),
               &Allocation::of(array->buffer),
               parameter.readOnly || array->isReadOnly,
               array->isWriteOnly,
               array->isGuess && (array->origin > 0 || std::cmp_greater(-array->origin, array->buffer.size()))};
      given.name.bytes = array->buffer.size();
      given.name.skipped = array->origin;
      given.name.isReadOnlyBuffer = array->isReadOnly && !parameter.readOnly;
      if (parameter.rank < 2) continue;
      const Extent shape = backend::shapeOf(parameter, *array);
      given.name.columns = shape[parameter.rank - 1];
      given.name.rows = parameter.rank == 3 ? shape[1] : 0;
    } else if (std::holds_alternative<LocalBytes>(launch.arguments[i])) {
      given = nextLocal(given.name);
      given.name.isSizedByLaunch = true;
    } else if (const auto* value = std::get_if<ValueArgument>(&launch.arguments[i])) {
      given.value = value->bytes;
    }
  }
  for (std::size_t i = 0; i < described().localArrays.size(); ++i)
    bindings.arguments[numberInCode(launch.arguments.size()) + i] = nextLocal({});
  return bindings;
}

}  // namespace heddle::emulation
