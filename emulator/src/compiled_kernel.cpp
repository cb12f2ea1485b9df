// One kernel of a compiled module: what a launch of it needs, and which variant of its code serves.

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <limits>
#include <utility>

#include "check/checker_choice.hpp"
#include "check/fast_checker.hpp"
#include "check/full_checker.hpp"
#include "compiled_module.hpp"
#include "heddle/error.hpp"
#include "heddle/host_kernel.hpp"
#include "run/launch_run.hpp"
#include "run/reports.hpp"
#include "toolchain/described_kernel.hpp"

namespace heddle::emulation {
namespace {

using protocol::Instrumentation;
using toolchain::Slot;

/// The margins are for the runtime's own frames and for signal handlers. Recursion is stopped halfway down a deep
/// stack, so that there is room for the frame that went too far, and to report it.
std::size_t stackBytesFor(const protocol::NativeReply& traits) {
  constexpr std::size_t shallowMargin = 24 << 10;
  constexpr std::size_t deepMargin = 120 << 10;
  return traits.needsDeepStack ? 2 * (traits.privateBytes + deepMargin) : traits.privateBytes + shallowMargin;
}

Instrumentation instrumentationFor(const Launch& launch) {
  if (!launch.checks) return launch.countsWork ? Instrumentation::WorkCounts : Instrumentation::None;
  return launch.checks->nonFinite ? Instrumentation::FullChecksAndNonFinite : Instrumentation::FullChecks;
}

/// Bytes and 64-bit integers may be pointers in disguise.
bool mayHidePointers(const Parameter& parameter) {
  const ScalarType type = parameter.type.scalar;
  return (!isFloatingPoint(type) && (sizeOf(type) == 1 || sizeOf(type) == 8)) ||
         std::ranges::any_of(parameter.fields, &Field::isPointer);
}

std::uint64_t alignLocal(std::uint64_t offset) {
  return (offset + abi::localAlignment - 1) / abi::localAlignment * abi::localAlignment;
}

/// A kernel's arguments as its entry reads them, and the local memory that follows its static arrays.
struct ArgumentBlock {
  void addBytes(std::span<const std::byte> value) { bytes.insert(bytes.end(), value.begin(), value.end()); }
  void addWord(std::uint64_t word) { addBytes(std::as_bytes(std::span(&word, 1))); }

  void addLocal(std::uint64_t size) {
    locals.emplace_back(alignLocal(localBytes), size);
    addWord(alignLocal(localBytes));
    localBytes = alignLocal(localBytes) + size;
  }

  std::vector<std::byte> bytes;
  std::uint64_t localBytes = 0;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> locals;  ///< The offset and the size of each.
};

class CompiledKernel : public toolchain::DescribedKernel,
                       public Runnable,
                       public std::enable_shared_from_this<CompiledKernel> {
 public:
  CompiledKernel(const std::shared_ptr<CompiledModule>& module, const protocol::Kernel& kernel,
                 const HostKernel* hostKernel)
      : DescribedKernel(kernel, module->bitcode(), module->profile().limits, hostKernel),
        module_(module),
        mayLoadPointers_(std::ranges::any_of(info().parameters, mayHidePointers) ||
                         std::ranges::any_of(module->symbols(), mayHidePointers)) {
    allowUnevenGroups();
  }

  void prepare(const Range& range, const Launch& launch) override {
    const Call call{range, launch, termsFor(range, launch.arguments)};
    std::string reason;
    if (!launch.checks || fastCodeFor(call, fastVariantFor(call), reason) == nullptr) codeFor(call, false);
  }

  [[nodiscard]] std::string source() const override {
    return module_->program() != nullptr
               ? module_->program()->text()
               : fmt::format("// '{}' was compiled from C++ when the program was built", info().name);
  }

  Outcome run(const Range& range, const Launch& launch) override {
    const Call call{range, launch, termsFor(range, launch.arguments)};
    if (launch.checks) return runChecked(call);
    const NativeCode& code = codeFor(call, false);
    const ArgumentBlock block = pack(code, launch, call.terms);
    assumeResultsWritten(module_->core(), info(), launch,
                         !module_->symbolAllocations().empty() || code.description().followsPointers);
    return runLaunch(module_->core(), planFor(code, range, launch, block));
  }

  [[nodiscard]] bool mayLoadPointers() const override { return mayLoadPointers_; }

 private:
  struct Call {
    const Range& range;
    const Launch& launch;
    std::vector<std::uint64_t> terms;
  };

  Outcome runChecked(const Call& given) {
    // Each try announces what it finds, and a later one finds that again.
    Launch launch = given.launch;
    std::vector<Finding> announced;
    std::size_t fromEarlierTries = 0;
    if (launch.onFinding) {
      launch.onFinding = [&](const Finding& finding) {
        const auto isSame = [&](const Finding& earlier) { return isSameDefect(earlier, finding); };
        if (std::ranges::any_of(std::span(announced).first(fromEarlierTries), isSame)) return;
        announced.push_back(finding);
        given.launch.onFinding(finding);
      };
    }
    const Call call{given.range, launch, given.terms};

    FastVerdict fast;
    bool hasFastCode = false;
    for (std::optional variant = fastVariantFor(call); variant; variant = nextFastVariant(call, *variant, fast)) {
      const NativeCode* code = fastCodeFor(call, *variant, fast.reason);
      if (code == nullptr) break;
      fast = runFast(*code, *variant, call, !std::exchange(hasFastCode, true));
      fromEarlierTries = announced.size();
    }
    if (launch.checks->checker == Checker::Auto && (fast.outcome || fast.bailedOut)) {
      const std::scoped_lock lock(module_->core().memory->definednessMutex);
      backOff_.note(fast.bailedOut);
    }
    const bool isFinal =
        fast.outcome && (launch.checks->checker != Checker::Both || hasTimedOut(fast.outcome->findings));
    Outcome outcome = isFinal ? std::move(*fast.outcome) : runFull(codeFor(call, hasFastCode), call);
    if (fast.outcome && !isFinal) requireAgreement(info().name, fast.outcome->findings, outcome.findings);
    outcome.checker = fast.outcome ? "fast" : "full";
    outcome.checkerReason = std::move(fast.reason);
    return outcome;
  }

  [[nodiscard]] protocol::Variant fastVariantFor(const Call& call) const {
    protocol::Variant variant = vectorVariantFor(
        call, call.launch.findsFootprint ? Instrumentation::GeneralFastChecks : Instrumentation::FastChecks);
    // A byte may have a stamp of its own.
    variant.vector->wideOffsets |= std::ranges::any_of(call.launch.arguments, [](const Argument& argument) {
      const auto* array = std::get_if<BufferArgument>(&argument);
      return array != nullptr && array->buffer.size() >= DeviceMemory::largeBytes / sizeof(abi::Stamp);
    });
    const std::scoped_lock lock(module_->core().memory->definednessMutex);
    variant.watched = watched_;
    return variant;
  }

  /// The variant that may judge a launch which this one could not.
  static std::optional<protocol::Variant> nextFastVariant(const Call& call, protocol::Variant variant,
                                                          const FastVerdict& verdict) {
    // Each costs a compile, which a small launch does not repay.
    constexpr std::size_t mostWatched = 4;
    constexpr std::uint64_t fewestItemsToWatch = 1 << 16;
    if (verdict.needsGeneralCode) {
      variant.instrumentation = Instrumentation::GeneralFastChecks;
      return variant;
    }
    const bool pays = call.launch.checks->checker == Checker::Both || volumeOf(call.range.global) >= fewestItemsToWatch;
    if (!verdict.suspect || !pays || variant.watched.size() == mostWatched) return std::nullopt;
    variant.watched.push_back(*verdict.suspect);
    std::ranges::sort(variant.watched);
    return variant;
  }

  FastVerdict runFast(const NativeCode& code, const protocol::Variant& variant, const Call& call, bool isFirstTry) {
    EmulatorCore& core = module_->core();
    const ArgumentBlock block = pack(code, call.launch, call.terms);
    const std::scoped_lock lock(core.memory->definednessMutex);
    if (isFirstTry && call.launch.checks->checker == Checker::Auto && backOff_.skipsNext())
      return {.reason = "the fast checker bailed out of this kernel's last launches"};
    const FastRequest request{*code.checkTable(),
                              code.description().fast,
                              bindingsFor(call.launch, block),
                              variant.instrumentation == Instrumentation::GeneralFastChecks,
                              variant.vector->wideOffsets,
                              !variant.watched.empty()};
    FastVerdict verdict =
        runFastChecker(core, planFor(code, call.range, call.launch, block), request, parallelBackOff_);
    if (verdict.outcome) nameSites(verdict.outcome->footprint, code);
    watched_ = verdict.outcome && !verdict.watchedInVain ? variant.watched : std::vector<std::uint64_t>();
    return verdict;
  }

  Outcome runFull(const NativeCode& code, const Call& call) {
    EmulatorCore& core = module_->core();
    const ArgumentBlock block = pack(code, call.launch, call.terms);
    LaunchPlan plan = planFor(code, call.range, call.launch, block);
    const std::scoped_lock lock(core.memory->definednessMutex);
    plan.makeObserver = [&](LaunchRun& run) {
      return std::make_unique<FullChecker>(run, core, *code.checkTable(), bindingsFor(call.launch, block),
                                           *call.launch.checks);
    };
    Outcome outcome = runLaunch(core, plan);
    core.heap.trim();
    nameSites(outcome.footprint, code);
    return outcome;
  }

  void nameSites(Footprint& footprint, const NativeCode& code) {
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

  [[nodiscard]] LaunchPlan planFor(const NativeCode& code, const Range& range, const Launch& launch,
                                   const ArgumentBlock& block) const {
    const protocol::NativeReply& traits = code.description();
    return {.kernelName = info().name,
            .program = module_->program(),
            .profile = &module_->profile(),
            .range = range,
            .launch = &launch,
            .entry = code.entry<abi::Entry>(),
            .isVectorized = code.isVectorized(),
            .sharedObject = &code.file(),
            .arguments = block.bytes,
            .symbols = module_->symbolAddresses(),
            .localBytes = block.localBytes,
            .stackBytes = stackBytesFor(traits),
            .scratchBytes = traits.scratchBytes,
            .takesSeveralGroups = traits.takesSeveralGroups,
            .needsToken = traits.needsToken,
            .readsCurrentWorkItem = traits.readsCurrentWorkItem,
            .hasGlobalAtomics = traits.hasGlobalAtomics,
            .runsInRounds = traits.runsInRounds,
            .showsOrder = traits.showsOrder,
            .hasParallelLoops = !described().needsGrid};
  }

  [[nodiscard]] ArgumentBlock pack(const NativeCode& code, const Launch& launch,
                                   const std::vector<std::uint64_t>& terms) const {
    ArgumentBlock block{.localBytes = alignLocal(code.description().staticLocalBytes) + launch.sharedBytes};
    block.bytes.reserve(256);
    for (const Slot& slot : slotsFor(launch.arguments, terms)) {
      if (slot.kind == Slot::Kind::Local) {
        block.addLocal(slot.word);
      } else if (slot.kind == Slot::Kind::Buffer) {
        block.addWord(slot.buffer != nullptr ? slot.buffer->address() - slot.word : 0);
      } else {
        block.addBytes(slot.value());
      }
    }
    return block;
  }

  [[nodiscard]] VariableBindings bindingsFor(const Launch& launch, const ArgumentBlock& block) const {
    VariableBindings bindings{.symbols = module_->symbolAllocations(),
                              .localBytes = block.localBytes,
                              .dynamicLocalBytes = launch.sharedBytes};
    auto local = block.locals.begin();
    const auto nextLocal = [&](ObjectName name) {
      name.space = Space::Local;
      name.bytes = local->second;
      return PointerArgument{name, local++->first};
    };
    for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
      const Parameter& parameter = info().parameters[i];
      PointerArgument& given = bindings.arguments[numberInCode(i)];
      given.name = {.name = parameter.name.empty() ? fmt::format("arg{}", i + 1) : parameter.name,
                    .elementBytes = parameter.size};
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

  /// Null if the settings or the compiler rule the fast checker out, and then it sets the reason.
  const NativeCode* fastCodeFor(const Call& call, const protocol::Variant& variant, std::string& reason) {
    reason = reasonToSkipFastChecker(module_->core().options, call.range, call.launch);
    if (!reason.empty()) return nullptr;
    const NativeCode& code = suitedCode(call, variant);
    const std::string& obstacle = code.description().declinedFor;
    if (obstacle.empty()) return &code;
    reason = "the kernel has " + obstacle;
    return nullptr;
  }

  /// The code for an unchecked launch, or for the full checker. `Engine::Vector` forbids falling back on fibers, unless
  /// the fast checker has already run the launch in the vector engine.
  const NativeCode& codeFor(const Call& call, bool followsFastChecker) {
    const EmulatorOptions& options = module_->core().options;
    protocol::Variant variant = vectorVariantFor(call, instrumentationFor(call.launch));
    if (call.range.isUneven() && options.engine == Engine::Vector)
      throw LaunchError("the vector engine cannot take uneven groups; use the engine 'auto' or 'fibers'");
    if (allowsVectors(options) && !call.range.isUneven()) {
      const NativeCode& code = suitedCode(call, variant);
      const std::string& obstacle = code.description().declinedFor;
      if (obstacle.empty()) return code;
      if (options.engine == Engine::Vector && !followsFastChecker) {
        throw LaunchError(
            fmt::format("the vector engine cannot take '{}', which has {}; use the engine 'auto' or 'fibers'",
                        described().name, obstacle));
      }
    }
    variant.vector.reset();
    return suitedCode(call, variant);
  }

  /// The variant, or its twin for overlapping buffers if it takes some to be separate that are not.
  const NativeCode& suitedCode(const Call& call, protocol::Variant variant) {
    const NativeCode& code = module_->codeFor(described(), variant);
    variant.buffersOverlap = !areSeparate(call.launch, code.description().separateBuffers);
    return variant.buffersOverlap ? module_->codeFor(described(), variant) : code;
  }

  [[nodiscard]] bool areSeparate(const Launch& launch, std::span<const std::uint64_t> numbers) const {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;
    for (std::size_t i = 0; !numbers.empty() && i < launch.arguments.size(); ++i) {
      const auto* array = std::get_if<BufferArgument>(&launch.arguments[i]);
      if (array == nullptr || array->isGuess || std::ranges::count(numbers, numberInCode(i)) == 0) continue;
      ranges.emplace_back(array->buffer.address(), array->buffer.address() + array->buffer.size());
    }
    std::ranges::sort(ranges);
    const auto overlap = [](const auto& lower, const auto& higher) { return higher.first < lower.second; };
    return ranges.size() == numbers.size() && std::ranges::adjacent_find(ranges, overlap) == ranges.end();
  }

  [[nodiscard]] protocol::Variant vectorVariantFor(const Call& call, Instrumentation instrumentation) const {
    const bool wideIds = toolchain::hasWideIds(call.range);
    return {.instrumentation = instrumentation,
            .wideIds = wideIds,
            .oneTrip = makesOneTrip(call.range, call.terms),
            .vector = protocol::VectorLaunch{.localSize = call.range.local.value_or(Extent{1, 1, 1}),
                                             .hasOffset = call.range.offset != Extent{},
                                             .wideOffsets = wideIds || module_->core().memory->hasLargeAllocation()}};
  }

  std::shared_ptr<CompiledModule> module_;
  bool mayLoadPointers_;
  // These are under `DeviceMemory::definednessMutex`.
  BackOff backOff_;
  BackOff parallelBackOff_;
  std::vector<std::uint64_t> watched_;  // What the last launch had to watch.
};

}  // namespace

std::shared_ptr<backend::Kernel> CompiledModule::kernel(std::size_t index, const HostKernel* hostKernel) {
  const protocol::Kernel& kernel = description().kernels.at(index);
  if (!kernel.refusal.empty()) throw toolchain::compileError(kernel.refusal, kernel.refusalCause);
  return std::make_shared<CompiledKernel>(shared_from_this(), kernel, hostKernel);
}

}  // namespace heddle::emulation
