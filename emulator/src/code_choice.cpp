// Which variant of a kernel's code serves a launch, and whether the launch waits for it.

#include <fmt/format.h>

#include <algorithm>

#include "compiled_kernel.hpp"
#include "heddle/error.hpp"

namespace heddle::emulation {
namespace {

using protocol::Instrumentation;

constexpr std::string_view declinedOpening = "the kernel has ";

Instrumentation instrumentationFor(const Launch& launch) {
  if (launch.analysis) return Instrumentation::Meters;
  if (!launch.checks) return launch.countsWork ? Instrumentation::WorkCounts : Instrumentation::None;
  return launch.checks->nonFinite ? Instrumentation::FullChecksAndNonFinite : Instrumentation::FullChecks;
}

/// A timeout must not depend on the compiler's speed.
bool alwaysWaits(const EmulatorOptions& options) {
  return options.waitsForCompiler || options.engine == Engine::Vector || options.timeout.count() > 0;
}

bool hasClusters(const KernelInfo& kernel, const Launch& launch) {
  return volumeOf(clusterOf(kernel, launch).value_or(Extent{1, 1, 1})) > 1;
}

const char* reasonForFibers(const EmulatorOptions& options) {
  if (options.debug) return "debugging needs them";
  return options.engine == Engine::Fibers ? "they were asked for" : "the schedule needs them";
}

std::string describeCode(const protocol::Variant& variant) {
  const char* checks =
      variant.hasFullChecks() ? " with the full checks" : (variant.hasFastChecks() ? " with the fast checks" : "");
  return fmt::format("code for {}{}{}", variant.vector ? "the vector engine" : "fibers", checks,
                     variant.watched.empty() ? "" : " and the race detector");
}

}  // namespace

CompiledKernel::Choice CompiledKernel::fastCodeFor(const Call& call, const protocol::Variant& variant) {
  // The full checker cannot hand over within a launch, and takes longer than any compile on a large one.
  constexpr std::uint64_t fewestItemsThatWait = 4096;
  const EmulatorOptions& options = module_->core().options;
  if (std::string reason = reasonToSkipFastChecker(options, call.range, call.launch); !reason.empty())
    return {.reason = std::move(reason)};
  if (hasClusters(info(), call.launch)) return {.reason = "the launch has clusters"};
  return suitedCode(call, variant,
                    alwaysWaits(options) || call.launch.checks->checker == Checker::Both ||
                        (variant.watched.empty() && volumeOf(call.range.global) >= fewestItemsThatWait));
}

CompiledKernel::Choice CompiledKernel::codeFor(const Call& call, bool followsFastChecker) {
  const EmulatorOptions& options = module_->core().options;
  protocol::Variant variant = vectorVariantFor(call, instrumentationFor(call.launch));
  if (call.range.isUneven() && options.engine == Engine::Vector)
    throw LaunchError("the vector engine cannot take uneven groups; use the engine 'auto' or 'fibers'");
  if (hasClusters(info(), call.launch) && options.engine == Engine::Vector)
    throw LaunchError("the vector engine cannot take clusters; use the engine 'auto' or 'fibers'");
  Choice choice;
  if (!allowsVectors(options) || call.range.isUneven()) {
    choice.reason = allowsVectors(options) ? "its groups are uneven" : reasonForFibers(options);
  } else if (hasClusters(info(), call.launch)) {
    choice.reason = "the launch has clusters";
  } else {
    // Fibers gather a request's lanes one by one, and an analysed launch cannot change its code halfway.
    constexpr std::uint64_t fewestAnalysedItemsThatWait = 4096;
    choice = suitedCode(
        call, variant,
        alwaysWaits(options) || (call.launch.analysis && volumeOf(call.range.global) >= fewestAnalysedItemsThatWait));
    if (choice.code != nullptr) return choice;
    if (options.engine == Engine::Vector && !followsFastChecker) {
      throw LaunchError(
          fmt::format("the vector engine cannot take '{}', which has {}; use the engine 'auto' or 'fibers'",
                      described().name, choice.reason.substr(declinedOpening.size())));
    }
  }
  variant.vector.reset();
  choice.code = suitedCode(call, variant, true).code;
  return choice;
}

/// The variant, or its twin for overlapping buffers if it takes some to be separate that are not.
CompiledKernel::Choice CompiledKernel::suitedCode(const Call& call, protocol::Variant variant, bool mustWait) {
  TieredCode& tiered = module_->codeFor(described(), variant);
  const NativeCode* code = mustWait ? &tiered.wait() : tiered.ifQuick();
  if (const auto time = call.explanation != nullptr ? tiered.takeTimeWaited() : std::chrono::nanoseconds();
      time.count() > 0)
    call.explanation->add((code != nullptr && code->description().declinedFor.empty() ? "getting " : "trying to get ") +
                              describeCode(variant),
                          time);
  if (code == nullptr)
    return {.reason = "the faster code is slow to compile, and has not yet been worth it", .awaited = &tiered};

  const protocol::NativeReply& traits = code->description();
  if (!traits.declinedFor.empty()) return {.reason = std::string(declinedOpening) + traits.declinedFor};
  if (traits.privateBytes > module_->profile().privateMemory) {
    throw LaunchError(fmt::format(
        "cannot launch '{}': its {} bytes of private memory would overflow a work-item's stack of {}; move its large "
        "arrays to global memory (`heddle check` has the same limit)",
        described().name, traits.privateBytes, module_->profile().privateMemory));
  }
  if (areSeparate(call.launch, traits.separateBuffers)) return {code};
  variant.buffersOverlap = true;
  return suitedCode(call, variant, mustWait);
}

bool CompiledKernel::areSeparate(const Launch& launch, std::span<const std::uint64_t> numbers) const {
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

protocol::Variant CompiledKernel::vectorVariantFor(const Call& call, Instrumentation instrumentation) const {
  const bool wideIds = toolchain::hasWideIds(call.range);
  return {.instrumentation = instrumentation,
          .wideIds = wideIds,
          .oneTrip = makesOneTrip(call.range, call.terms),
          .vector = protocol::VectorLaunch{.localSize = call.range.local.value_or(Extent{1, 1, 1}),
                                           .hasOffset = call.range.offset != Extent{},
                                           .wideOffsets = wideIds || module_->core().memory->hasLargeAllocation()}};
}

protocol::Variant CompiledKernel::fastVariantFor(const Call& call) const {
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

}  // namespace heddle::emulation
