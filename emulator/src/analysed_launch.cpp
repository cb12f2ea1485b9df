// Runs a launch with its meters on. In a sample, the other groups run the plain code.

#include <algorithm>

#include "analysis/analyzer.hpp"
#include "compiled_kernel.hpp"

namespace heddle::emulation {

Outcome CompiledKernel::runAnalysed(const Call& call) {
  Choice choice = codeFor(call, false);
  const protocol::NativeReply& traits = choice.code->description();
  const ArgumentBlock block = beginUnchecked(*choice.code, call);
  LaunchPlan plan = planFor(*choice.code, call.range, call.launch, block);
  plan.makeObserver = [&](LaunchRun& run) { return std::make_unique<Analyzer>(run, traits); };
  plan.observedWorkers = module_->core().workers.count();

  const std::uint64_t groups = call.launch.window ? call.launch.window->count : volumeOf(call.range.groupCount());
  const std::uint64_t size = call.launch.analysis.value().sample;
  Launch unmetered = call.launch;
  unmetered.analysis.reset();
  LaunchPlan plain;
  if (size > 0 && size < groups) {
    const NativeCode& code = *codeFor({call.range, unmetered, call.terms, call.explanation}, false).code;
    plain = planFor(code, call.range, call.launch, block);
    if (canShareLaunch(code.description(), traits)) {
      plan.otherPlan = [&plain, sample = sampleOf(groups, size)](GroupSpan& span) -> const LaunchPlan* {
        const auto next = std::ranges::lower_bound(sample, span.begin);
        if (next != sample.end()) span.end = std::clamp(*next, span.begin + 1, span.end);
        return next != sample.end() && *next == span.begin ? nullptr : &plain;
      };
    }
  }
  Outcome outcome = runLaunch(module_->core(), plan);
  outcome.engineReason = std::move(choice.reason);
  if (call.explanation != nullptr) call.explanation->add("running with the meters", outcome.duration);
  return outcome;
}

}  // namespace heddle::emulation
