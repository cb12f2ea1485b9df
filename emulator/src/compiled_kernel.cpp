// One kernel of a compiled module: what a launch of it needs, and which variant of its code serves.

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "check/checker.hpp"
#include "compiled_module.hpp"
#include "described_kernel.hpp"
#include "heddle/error.hpp"
#include "heddle/host_kernel.hpp"
#include "run/launch_run.hpp"

namespace heddle::emulation {
namespace {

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
    codeFor(range, termsFor(range, launch.arguments), launch);
  }

  [[nodiscard]] std::string source() const override {
    return module_->program() != nullptr
               ? module_->program()->text()
               : fmt::format("// '{}' was compiled from C++ when the program was built", info().name);
  }

  Outcome run(const Range& range, const Launch& launch) override {
    const std::vector<std::uint64_t> terms = termsFor(range, launch.arguments);
    const NativeCode& code = codeFor(range, terms, launch);
    const protocol::NativeReply& traits = code.description();
    const ArgumentBlock block = pack(launch, terms, alignLocal(traits.staticLocalBytes) + launch.sharedBytes);
    LaunchPlan plan{.kernelName = info().name,
                    .program = module_->program(),
                    .model = &module_->model(),
                    .range = range,
                    .launch = &launch,
                    .entry = code.entry<abi::Entry>(),
                    .arguments = block.bytes,
                    .symbols = module_->symbolAddresses(),
                    .localBytes = block.localBytes,
                    .stackBytes = stackBytesFor(traits),
                    .scratchBytes = traits.scratchBytes,
                    .takesRowsOfGroups = traits.takesRowsOfGroups,
                    .takesTurns = traits.takesTurns,
                    .readsCurrentWorkItem = traits.readsCurrentWorkItem};
    EmulatorCore& core = module_->core();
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
  [[nodiscard]] ArgumentBlock pack(const Launch& launch, const std::vector<std::uint64_t>& terms,
                                   std::uint64_t localBytesInUse) const {
    ArgumentBlock block{.localBytes = localBytesInUse};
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
        given = {given.name, array->buffer.address(), &Allocation::of(array->buffer), parameter.readOnly};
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

  const NativeCode& codeFor(const Range& range, const std::vector<std::uint64_t>& terms, const Launch& launch) {
    const auto startsFarOff = [](const Argument& argument) {
      const auto* array = std::get_if<BufferArgument>(&argument);
      return array != nullptr && array->origin >= DeviceMemory::largeBytes;
    };
    const bool wideIds = hasWideIds(range);
    return module_->codeFor(described(), {.wideIds = wideIds,
                                          .oneTrip = makesOneTrip(range, terms),
                                          .checked = launch.checks.has_value(),
                                          .findsNonFinite = launch.checks && launch.checks->nonFinite,
                                          .countsWork = launch.countsWork && !launch.checks,
                                          .localSize = range.local.value_or(Extent{1, 1, 1}),
                                          .hasOffset = range.offset != Extent{},
                                          .wideOffsets = wideIds || module_->core().memory->hasLargeAllocation() ||
                                                         std::ranges::any_of(launch.arguments, startsFarOff)});
  }

  std::shared_ptr<CompiledModule> module_;
};

}  // namespace

std::shared_ptr<backend::Kernel> CompiledModule::kernel(std::size_t index, const HostKernel* origin) {
  const protocol::Kernel& kernel = description().kernels.at(index);
  if (!kernel.refusal.empty()) throw CompileError(kernel.refusal);
  return std::make_shared<CompiledKernel>(shared_from_this(), kernel, origin);
}

}  // namespace heddle::emulation
