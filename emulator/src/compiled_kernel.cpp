#include "compiled_kernel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "heddle/host_kernel.hpp"

namespace heddle::emulation {
namespace {

using toolchain::Slot;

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

}  // namespace

void ArgumentBlock::addLocal(std::uint64_t size) {
  locals.emplace_back(alignLocal(localBytes), size);
  addWord(alignLocal(localBytes));
  localBytes = alignLocal(localBytes) + size;
}

CompiledKernel::CompiledKernel(const std::shared_ptr<CompiledModule>& module, const protocol::Kernel& kernel,
                               const HostKernel* hostKernel)
    : DescribedKernel(kernel, *module, module->profile().limits, hostKernel), module_(module) {
  allowUnevenGroups();
}

void CompiledKernel::prepare(const Range& range, const Launch& launch) {
  const Call call{range, launch, termsFor(range, launch.arguments)};
  if (!launch.checks || fastCodeFor(call, fastVariantFor(call)).code == nullptr) codeFor(call, false);
}

std::string CompiledKernel::source() const {
  return module_->program() != nullptr
             ? module_->program()->text()
             : fmt::format("// '{}' was compiled from C++ when the program was built", info().name);
}

Outcome CompiledKernel::run(const Range& range, const Launch& launch) {
  Explanation explanation;
  const Call call{range, launch, termsFor(range, launch.arguments),
                  module_->core().options.explains ? &explanation : nullptr};
  if (call.explanation != nullptr) {
    if (const auto time = module_->takeFrontTime(); time.count() > 0)
      explanation.add("getting the source compiled", time);
  }
  Outcome outcome = launch.checks ? runChecked(call) : (launch.analysis ? runAnalysed(call) : runUnchecked(call));
  if (call.explanation != nullptr) explain(explanation, outcome);
  return outcome;
}

/// A program may launch a kernel a million times, so only its first launch and each change are explained.
void CompiledKernel::explain(const Explanation& explanation, const Outcome& outcome) {
  const std::string verdict = Explanation::verdictOn(outcome);
  const std::scoped_lock lock(module_->core().memory->definednessMutex);
  ++explainedLaunches_;
  if (std::exchange(lastVerdict_, verdict) != verdict) explanation.print(info().name, explainedLaunches_, verdict);
}

ArgumentBlock CompiledKernel::beginUnchecked(const NativeCode& code, const Call& call) {
  assumeResultsWritten(module_->core(), info(), call.launch,
                       !module_->symbolAllocations().empty() || code.description().followsPointers);
  return pack(code, call.launch, call.terms);
}

Outcome CompiledKernel::runUnchecked(const Call& call) {
  using Clock = std::chrono::steady_clock;
  Choice choice = codeFor(call, false);
  const protocol::NativeReply& traits = choice.code->description();
  const ArgumentBlock block = beginUnchecked(*choice.code, call);
  LaunchPlan plan = planFor(*choice.code, call.range, call.launch, block);

  std::atomic<Clock::time_point> lastAsked;
  std::once_flag planned;
  std::optional<LaunchPlan> faster;
  if (choice.awaited != nullptr) {
    lastAsked = Clock::now();
    plan.otherPlan = [&](GroupSpan& /*span*/) -> const LaunchPlan* {
      const NativeCode* code = choice.awaited->ifReady();
      if (code == nullptr) {
        const Clock::time_point now = Clock::now();
        choice.awaited->noteTimeLost(std::max(now - lastAsked.exchange(now), Clock::duration()));
        return nullptr;
      }
      std::call_once(planned, [&] {
        const protocol::NativeReply& own = code->description();
        const bool fits =
            own.declinedFor.empty() && canShareLaunch(own, traits) && areSeparate(call.launch, own.separateBuffers);
        if (fits) faster = planFor(*code, call.range, call.launch, block);
      });
      return faster ? &*faster : nullptr;
    };
  }
  Outcome outcome = runLaunch(module_->core(), plan);
  if (choice.awaited != nullptr) choice.awaited->noteTimeLost(Clock::now() - lastAsked.load());
  if (faster) outcome.engine = "vector";
  if (!faster) outcome.engineReason = std::move(choice.reason);
  if (call.explanation != nullptr)
    call.explanation->add(faster ? "running, on fibers until the vector code was compiled" : "running",
                          outcome.duration);
  return outcome;
}

LaunchPlan CompiledKernel::planFor(const NativeCode& code, const Range& range, const Launch& launch,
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
          .hasClusterBarrier = traits.hasClusterBarrier,
          .cluster = clusterOf(info(), launch),
          .hasParallelLoops = !described().needsGrid};
}

ArgumentBlock CompiledKernel::pack(const NativeCode& code, const Launch& launch,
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

std::shared_ptr<backend::Kernel> CompiledModule::kernel(std::size_t index, const HostKernel* hostKernel) {
  const protocol::Kernel& kernel = description().kernels.at(index);
  if (!kernel.refusal.empty()) throw toolchain::compileError(kernel.refusal, kernel.refusalCause);
  return std::make_shared<CompiledKernel>(shared_from_this(), kernel, hostKernel);
}

}  // namespace heddle::emulation
