// One kernel of a compiled module: what a launch of it needs, and which variant of its code serves.

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <limits>

#include "check/checker.hpp"
#include "check/screening.hpp"
#include "compiled_module.hpp"
#include "described_kernel.hpp"
#include "heddle/error.hpp"
#include "heddle/host_kernel.hpp"
#include "run/launch_run.hpp"

namespace heddle::emulation {
namespace {

constexpr std::uint64_t fewestScreenedItems = 256;

/// The margins are for the runtime's own frames and for signal handlers. Recursion is stopped halfway down a deep
/// stack, so that there is room for the frame that went too far, and to report it.
std::size_t stackBytesFor(const protocol::NativeReply& traits) {
  constexpr std::size_t shallowMargin = 24 << 10;
  constexpr std::size_t deepMargin = 120 << 10;
  return traits.needsDeepStack ? 2 * (traits.privateBytes + deepMargin) : traits.privateBytes + shallowMargin;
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

class CompiledKernel : public DescribedKernel, public Runnable {
 public:
  CompiledKernel(const std::shared_ptr<CompiledModule>& module, const protocol::Kernel& kernel,
                 const HostKernel* origin)
      : DescribedKernel(kernel, module->bitcode(), module->model().limits, origin), module_(module) {}

  void prepare(const Range& range, const Launch& launch) override {
    const std::vector<std::uint64_t> terms = termsFor(range, launch.arguments);
    if (screenFor(range, terms, launch) == nullptr)
      module_->codeFor(described(), requestFor(range, terms, launch), false);
  }

  [[nodiscard]] std::string source() const override {
    return module_->program() != nullptr
               ? module_->program()->text()
               : fmt::format("// '{}' was compiled from C++ when the program was built", info().name);
  }

  Outcome run(const Range& range, const Launch& launch) override {
    const std::vector<std::uint64_t> terms = termsFor(range, launch.arguments);
    EmulatorCore& core = module_->core();
    const NativeCode* screen = screenFor(range, terms, launch);
    if (screen != nullptr && !wasDoubted_) {
      const ArgumentBlock block = pack(*screen, launch, terms);
      const std::scoped_lock lock(core.memory->definednessMutex);
      std::optional<Outcome> clean = runScreened(core, planFor(*screen, range, launch, block), *screen->checkTable(),
                                                 bindingsFor(launch, block), screen->description().granule);
      if (clean) return std::move(*clean);
      wasDoubted_ = true;
    }

    const NativeCode& code = module_->codeFor(described(), requestFor(range, terms, launch), screen != nullptr);
    const ArgumentBlock block = pack(code, launch, terms);
    LaunchPlan plan = planFor(code, range, launch, block);
    if (!launch.checks) {
      assumeResultsWritten(core, info(), launch, !module_->symbolAllocations().empty());
      return runLaunch(core, plan);
    }
    const std::scoped_lock lock(core.memory->definednessMutex);
    plan.makeObserver = [&](LaunchRun& run) {
      return std::make_unique<Checker>(run, core, *code.checkTable(), bindingsFor(launch, block), *launch.checks);
    };
    return runLaunch(core, plan);
  }

 private:
  [[nodiscard]] LaunchPlan planFor(const NativeCode& code, const Range& range, const Launch& launch,
                                   const ArgumentBlock& block) const {
    const protocol::NativeReply& traits = code.description();
    return {.kernelName = info().name,
            .program = module_->program(),
            .model = &module_->model(),
            .range = range,
            .launch = &launch,
            .entry = code.entry<abi::Entry>(),
            .sharedObject = &code.file(),
            .arguments = block.bytes,
            .symbols = module_->symbolAddresses(),
            .localBytes = block.localBytes,
            .stackBytes = stackBytesFor(traits),
            .scratchBytes = traits.scratchBytes,
            .takesRowsOfGroups = traits.takesRowsOfGroups,
            .takesTurns = traits.takesTurns,
            .readsCurrentWorkItem = traits.readsCurrentWorkItem};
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
        given = {given.name, array->buffer.address(), &Allocation::of(array->buffer),
                 parameter.readOnly || array->isReadOnly};
        given.name.bytes = array->buffer.size();
        given.name.skipped = array->origin;
        if (parameter.rank < 2) continue;
        const Extent shape = backend::shapeOf(parameter, *array);
        given.name.columns = shape[parameter.rank - 1];
        given.name.rows = parameter.rank == 3 ? shape[1] : 0;
      } else if (std::holds_alternative<LocalBytes>(launch.arguments[i])) {
        given = nextLocal(given.name);
        given.name.isSizedByLaunch = true;
      }
    }
    for (std::size_t i = 0; i < described().localArrays.size(); ++i)
      bindings.arguments[numberInCode(launch.arguments.size()) + i] = nextLocal({});
    return bindings;
  }

  /// Null unless the launch is checked, and a screen can take it and is likely to pay for its compile.
  const NativeCode* screenFor(const Range& range, const std::vector<std::uint64_t>& terms, const Launch& launch) {
    if (!launch.checks || launch.checks->nonFinite || launch.tracedAddress != 0) return nullptr;
    if (volumeOf(range.global) < fewestScreenedItems && module_->core().options.engine != Engine::Vector)
      return nullptr;
    return module_->screenFor(described(), requestFor(range, terms, launch));
  }

  [[nodiscard]] protocol::NativeRequest requestFor(const Range& range, const std::vector<std::uint64_t>& terms,
                                                   const Launch& launch) const {
    const auto startsFarOff = [](const Argument& argument) {
      const auto* array = std::get_if<BufferArgument>(&argument);
      return array != nullptr && std::cmp_greater_equal(std::abs(array->origin), DeviceMemory::largeBytes);
    };
    const bool wideIds = hasWideIds(range);
    return {.wideIds = wideIds,
            .oneTrip = makesOneTrip(range, terms),
            .checked = launch.checks.has_value(),
            .findsNonFinite = launch.checks && launch.checks->nonFinite,
            .countsWork = launch.countsWork && !launch.checks,
            .localSize = range.local.value_or(Extent{1, 1, 1}),
            .hasOffset = range.offset != Extent{},
            .wideOffsets = wideIds || module_->core().memory->hasLargeAllocation() ||
                           std::ranges::any_of(launch.arguments, startsFarOff)};
  }

  std::shared_ptr<CompiledModule> module_;
  std::atomic<bool> wasDoubted_ = false;  // A screen would most likely give up again.
};

}  // namespace

std::shared_ptr<backend::Kernel> CompiledModule::kernel(std::size_t index, const HostKernel* origin) {
  const protocol::Kernel& kernel = description().kernels.at(index);
  if (!kernel.refusal.empty()) throw CompileError(kernel.refusal);
  return std::make_shared<CompiledKernel>(shared_from_this(), kernel, origin);
}

}  // namespace heddle::emulation
