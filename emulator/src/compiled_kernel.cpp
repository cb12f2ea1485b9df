// One kernel of a compiled module: what a launch of it needs, and which variant of its code serves.

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "check/checker.hpp"
#include "compiled_module.hpp"
#include "formula.hpp"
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

KernelInfo toKernelInfo(const protocol::Kernel& kernel, const Limits& limits) {
  KernelInfo info{.name = kernel.name,
                  .staticLocalMemory = kernel.staticLocalBytes,
                  .needsGrid = kernel.needsGrid,
                  .hasIntIds = kernel.takesContext,
                  .limits = limits};
  std::ranges::transform(kernel.parameters, std::back_inserter(info.parameters), toParameter);
  if (const auto& size = kernel.requiredLocalSize; !size.empty()) info.requiredLocalSize = {size[0], size[1], size[2]};
  if (kernel.maxGroupSize > 0) info.maxGroupSize = kernel.maxGroupSize;
  for (const auto& sizes : kernel.assumptions) {
    info.assumptions.push_back(
        {{sizes[0], sizes[1], sizes[2]}, {sizes[3], sizes[4], sizes[5]}, static_cast<unsigned>(sizes[6])});
  }
  return info;
}

bool hasWideIds(const Range& range) {
  constexpr std::uint64_t narrow = std::numeric_limits<std::int32_t>::max();
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (range.offset[axis] + range.global[axis] > narrow) return true;
  }
  return range.global[0] * range.global[1] * range.global[2] > narrow;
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

class CompiledKernel : public RunnableKernel {
 public:
  CompiledKernel(std::shared_ptr<CompiledModule> module, const protocol::Kernel& kernel, const HostKernel* origin)
      : module_(std::move(module)), kernel_(kernel), info_(toKernelInfo(kernel, module_->model().limits)) {
    if (origin == nullptr || origin->captures.empty()) return;
    info_.name = origin->name;
    captures_ = origin->captures;
  }

  [[nodiscard]] const KernelInfo& info() const override { return info_; }

  void prepare(const Range& range, const Launch& launch) override {
    codeFor(range, termsFor(range, launch.arguments), launch);
  }

  [[nodiscard]] std::uint64_t computedLocalMemory(const Range& range,
                                                  const std::vector<Argument>& arguments) const override {
    if (kernel_.localArrays.empty()) return 0;
    const std::vector<std::uint64_t> terms = termsFor(range, arguments);
    std::uint64_t bytes = 0;
    for (const std::uint64_t size : kernel_.localArrays) bytes += terms[size];
    return bytes;
  }

  [[nodiscard]] std::optional<Range> loopRange(const std::vector<Argument>& arguments) const override {
    if (!kernel_.loopsAreKnown) return std::nullopt;
    const Range single{.local = Extent{1, 1, 1}};
    const std::vector<std::uint64_t> terms = termsFor(single, arguments);
    Range longest = single;
    const auto volumeOf = [](const Range& range) {
      return static_cast<long double>(range.global[0]) * range.global[1] * range.global[2];
    };
    for (const std::vector<std::uint64_t>& loop : kernel_.loops) {
      Range range{static_cast<unsigned>(loop.size())};
      for (std::size_t axis = 0; axis < loop.size(); ++axis)
        range.global[axis] = std::max<std::uint64_t>(terms[loop[axis]], 1);
      if (volumeOf(range) > volumeOf(longest)) longest = range;
    }
    return volumeOf(longest) < 0x1p62L ? std::optional(padded(longest)) : std::nullopt;
  }

  std::vector<AccessPattern> accessPatterns(const Range& range, const std::vector<Argument>& arguments) override {
    if (hasWideIds(range)) throw LaunchError("it has more than 2^31 work-items");
    const bool oneTrip = makesOneTrip(range, termsFor(range, arguments));
    const std::scoped_lock lock(mutex_);
    const auto known = patterns_.find(oneTrip);
    if (known != patterns_.end()) return known->second;
    const auto accesses = analyseAccesses(
        {.symbol = kernel_.symbol, .oneTrip = oneTrip, .subGroupSize = info_.limits.subGroupSize}, module_->bitcode());
    std::vector<AccessPattern> patterns;
    for (std::size_t i = 0; i < info_.parameters.size(); ++i)
      patterns.push_back({accesses[numberInCode(i)].bytesPerItem, accesses[numberInCode(i)].written});
    return patterns_[oneTrip] = patterns;
  }

  [[nodiscard]] std::string source() const override {
    return module_->program() != nullptr
               ? module_->program()->text()
               : fmt::format("// '{}' was compiled from C++ when the program was built", info_.name);
  }

  Outcome run(const Range& range, const Launch& launch) override {
    const std::vector<std::uint64_t> terms = termsFor(range, launch.arguments);
    const NativeCode& code = codeFor(range, terms, launch);
    const protocol::NativeReply& traits = code.description();
    ArgumentBlock block = pack(launch.arguments, alignLocal(traits.staticLocalBytes) + launch.sharedBytes);
    for (const std::uint64_t size : kernel_.localArrays) block.addLocal(terms[size]);
    LaunchPlan plan{.kernelName = info_.name,
                    .program = module_->program(),
                    .model = &module_->model(),
                    .range = range,
                    .launch = &launch,
                    .entry = code.entry<abi::Entry>(),
                    .arguments = block.bytes,
                    .symbols = module_->symbolAddresses(),
                    .localBytes = block.localBytes,
                    .stackBytes = stackBytesFor(traits),
                    .runsAsLoops = traits.runsAsLoops,
                    .takesRowsOfGroups = traits.takesRowsOfGroups,
                    .takesTurns = traits.takesTurns,
                    .readsCurrentWorkItem = traits.readsCurrentWorkItem};
    EmulatorCore& core = module_->core();
    if (!launch.checks) {
      assumeResultsWritten(core, info_, launch, !module_->symbolAllocations().empty());
      return runLaunch(core, plan);
    }
    const std::scoped_lock lock(core.memory->definednessMutex);
    plan.makeObserver = [&](LaunchRun& run) {
      return std::make_unique<Checker>(run, core, *code.checkTable(), bindingsFor(launch, block), *launch.checks);
    };
    return runLaunch(core, plan);
  }

 private:
  [[nodiscard]] ArgumentBlock pack(const std::vector<Argument>& arguments, std::uint64_t localBytesInUse) const {
    ArgumentBlock block{captures_, localBytesInUse};
    block.bytes.reserve(256);
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const Parameter& parameter = info_.parameters[i];
      if (const auto* value = std::get_if<ValueArgument>(&arguments[i])) {
        block.addBytes(value->bytes);
      } else if (const auto* array = std::get_if<BufferArgument>(&arguments[i])) {
        block.addWord(array->buffer.address() - array->origin);
        if (parameter.kind != ParameterKind::Span) continue;
        const Extent shape = backend::shapeOf(parameter, *array);
        block.addBytes(std::as_bytes(std::span(shape).first(parameter.rank)));
      } else if (const auto* local = std::get_if<LocalBytes>(&arguments[i])) {
        block.addLocal(local->size);
      } else {
        block.addWord(0);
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
      const Parameter& parameter = info_.parameters[i];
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
    for (std::size_t i = 0; i < kernel_.localArrays.size(); ++i)
      bindings.arguments[numberInCode(launch.arguments.size()) + i] = nextLocal({});
    return bindings;
  }

  /// The compiled kernel takes a lambda's captures first, and each size of a `Span` apart.
  [[nodiscard]] std::size_t numberInCode(std::size_t parameter) const {
    std::size_t number = captures_.empty() ? 0 : 1;
    for (const Parameter& earlier : std::span(info_.parameters).first(parameter))
      number += earlier.kind == ParameterKind::Span ? 1 + earlier.rank : 1;
    return number;
  }

  [[nodiscard]] std::vector<std::uint64_t> termsFor(const Range& range, const std::vector<Argument>& arguments) const {
    if (kernel_.terms.empty()) return {};
    return evaluate(kernel_.terms, range, info_.limits.subGroupSize, pack(arguments, 0).bytes);
  }

  /// Whether each work-item has at most one iteration of each parallel loop, as parallel.hpp shares them out.
  [[nodiscard]] bool makesOneTrip(const Range& range, const std::vector<std::uint64_t>& terms) const {
    const auto fits = [&](const std::vector<std::uint64_t>& loop) {
      Extent items = range.global;
      for (std::size_t axis = loop.size(); axis < 3; ++axis) items[loop.size() - 1] *= items[axis];
      return std::equal(loop.begin(), loop.end(), items.begin(),
                        [&](auto count, auto room) { return terms[count] <= room; });
    };
    return kernel_.loopsAreKnown && !kernel_.loops.empty() && std::ranges::all_of(kernel_.loops, fits);
  }

  /// A range within the device's limits, which covers this one if any does.
  [[nodiscard]] Range padded(Range range) const {
    const Extent local{std::min<std::uint64_t>(range.global[0], 256), 1, 1};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      range.global[axis] =
          std::min((range.global[axis] + local[axis] - 1) / local[axis], info_.limits.groupCount[axis]) * local[axis];
    }
    range.local = local;
    return range;
  }

  const NativeCode& codeFor(const Range& range, const std::vector<std::uint64_t>& terms, const Launch& launch) {
    return module_->codeFor(kernel_, hasWideIds(range), makesOneTrip(range, terms), launch.checks);
  }

  std::shared_ptr<CompiledModule> module_;
  const protocol::Kernel& kernel_;
  KernelInfo info_;
  std::vector<std::byte> captures_;
  std::mutex mutex_;
  std::map<bool, std::vector<AccessPattern>> patterns_;
};

}  // namespace

std::shared_ptr<backend::Kernel> CompiledModule::kernel(std::size_t index, const HostKernel* origin) {
  const protocol::Kernel& kernel = form_.description.kernels.at(index);
  if (!kernel.refusal.empty()) throw CompileError(kernel.refusal);
  return std::make_shared<CompiledKernel>(shared_from_this(), kernel, origin);
}

}  // namespace heddle::emulation
