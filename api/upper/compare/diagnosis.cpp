// Finds why a device differs, by running the launch again with one thing changed at a time.

#include "compare/diagnosis.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "heddle/error.hpp"

namespace heddle {
namespace {

using Verdict = std::optional<std::pair<Cause, std::string>>;

bool isUndefinedConversion(const Finding& finding) {
  return finding.message.find(detail::undefinedConversionPhrase) != std::string::npos;
}

class Diagnosis {
 public:
  Diagnosis(const Inquiry& inquiry, std::size_t array, DeviceComparison& result, std::vector<Finding> warnings)
      : inquiry_(inquiry),
        array_(array),
        result_(result),
        divergence_(result.divergences.front()),
        undefined_(std::move(warnings)) {
    std::erase_if(undefined_, [](const Finding& finding) { return finding.kind != FindingKind::Arithmetic; });
  }

  [[nodiscard]] Verdict bySchedule() const {
    for (unsigned number = 0; number < 4; ++number) {
      if (differsOn(emulator(withSchedule(inquiry_.settings, number))))
        return {{Cause::Schedule, dependenceOnSchedule(number)}};
    }
    return std::nullopt;
  }

  /// An OpenCL driver may pick a size for each kernel, so every size is tried.
  [[nodiscard]] Verdict bySubGroupSize() const {
    Verdict verdict;
    for (const unsigned size : {32, 64, 16, 8}) {
      EmulatorOptions settings = inquiry_.settings;
      settings.subGroupSize = size;
      const std::optional<ObservedArray> other = arrayOn(emulator(settings));
      if (!other || isLike(divergence_.expected, *other)) continue;
      const std::string cause =
          "the result depends on the sub-group size: with --subgroup-size " + std::to_string(size);
      if (isLike(*other, divergence_.actual)) return {{Cause::SubGroupSize, cause + ", the emulator agrees"}};
      if (size == inquiry_.device.info().limits.subGroupSize)
        verdict = {Cause::SubGroupSize, cause + ", which is the device's, the emulator's own changes"};
    }
    return verdict;
  }

  [[nodiscard]] Verdict byCode() const {
    EmulatorOptions settings = inquiry_.settings;
    settings.fuse = !settings.fuse;
    const std::optional<ObservedArray> fused = arrayOn(emulator(settings));
    if (fused && isLike(*fused, divergence_.actual))
      return {{Cause::FusedMultiplyAdd,
               fmt::format("fused multiply-adds: {} --fuse, the emulator agrees", settings.fuse ? "with" : "without")}};
    if (exact_ == inquiry_.device || !agreesOn(exact_)) return isNative() ? byNativeSource() : std::nullopt;
    if (Verdict verdict = byFunctions()) return verdict;
    if (fused && !isLike(divergence_.expected, *fused))
      return {{Cause::FusedMultiplyAdd,
               "fused multiply-adds: --fuse changes the emulator's result, and with --exact the device agrees"}};
    return {{Cause::Approximation,
             "with --exact the device agrees, so it makes fused multiply-adds across statements, approximates a "
             "division or a square root, or orders a sum otherwise"}};
  }

 private:
  [[nodiscard]] bool isNative() const {
    return !result_.isTranslated && !inquiry_.device.info().capabilities.isReference;
  }

  /// For a launch that agrees on the exact device, which leaves no function to the vendor.
  [[nodiscard]] Verdict byFunctions() const {
    const std::vector<std::string>& functions = inquiry_.reference.approximations;
    const auto culprits = [&](bool translates) {
      std::vector<std::string> found = functions;
      std::erase_if(found, [&](const std::string& name) {
        return !differsOn(exact_, {.translates = translates, .vendorFunctions = std::vector{name}});
      });
      return found;
    };
    std::vector<std::string> found = culprits(true);
    if (found.empty() && !functions.empty() && isNative()) {
      // The exact device ran a translation, so its agreeing says nothing of the native source.
      if (differsOn(exact_, {.vendorFunctions = std::vector<std::string>()})) {
        const bool isSlight =
            largestError(divergence_.expected.elements(), divergence_.actual.elements()).relative < 1e-3;
        if (!isSlight || !isFloatingPoint(divergence_.expected.type)) return byNativeSource();
        return {{Cause::Approximation, fmt::format("the device approximates {}{}; with --exact it agrees",
                                                   functions.size() > 1 ? "one of " : "", fmt::join(functions, ", "))}};
      }
      found = culprits(false);
    }
    if (found.empty()) return std::nullopt;
    return {{Cause::Approximation,
             fmt::format("the device approximates {}; with --exact it agrees", fmt::join(found, " and "))}};
  }

  [[nodiscard]] Verdict byNativeSource() const {
    if (!agreesOn(exact_, {.translates = true})) return std::nullopt;
    result_.findings = undefined_;
    if (std::ranges::any_of(undefined_, isUndefinedConversion))
      return {{Cause::UndefinedConversion,
               "an undefined conversion: a float does not fit the integer that it is converted to, and each compiler "
               "gives its own result"}};
    return {
        {Cause::NativeSource,
         "the native source differs and its translation agrees: the vendor's compiler reads it otherwise, as it would "
         "with a macro that only one compiler defines, or with undefined behaviour"}};
  }

  /// Empty if the kernel does not run on this device: it may require one sub-group size, or have no translation.
  [[nodiscard]] std::optional<ObservedArray> arrayOn(const Device& device, const Probe& probe = {}) const {
    try {
      Observation seen = inquiry_.experiment(device, probe);
      if (!hasError(seen.outcome.findings)) return std::move(seen.arrays.at(array_));
    } catch (const Error&) {
      return std::nullopt;
    }
    return std::nullopt;
  }

  /// Both are false if it does not run there.
  [[nodiscard]] bool agreesOn(const Device& device, const Probe& probe = {}) const {
    const std::optional<ObservedArray> other = arrayOn(device, probe);
    return other && isLike(divergence_.expected, *other);
  }
  [[nodiscard]] bool differsOn(const Device& device, const Probe& probe = {}) const {
    const std::optional<ObservedArray> other = arrayOn(device, probe);
    return other && !isLike(divergence_.expected, *other);
  }

  static bool isLike(const ObservedArray& expected, const ObservedArray& actual) {
    return !findMismatch(expected.elements(), actual.elements(), expected.rule);
  }

  const Inquiry& inquiry_;
  std::size_t array_;
  DeviceComparison& result_;
  const Divergence& divergence_;
  std::vector<Finding> undefined_;  // The checks' warnings of operations that have no defined result.
  Device exact_ = inquiry_.device.exact();
};

}  // namespace

EmulatorOptions withSchedule(EmulatorOptions settings, unsigned number) {
  settings.engine = Engine::Auto;
  settings.schedule = number == 0 ? Schedule::Reverse : Schedule::Random;
  settings.seed = number;
  return settings;
}

std::string dependenceOnSchedule(unsigned number) {
  return fmt::format("the result depends on the order of work-items: the emulator's own changes with --schedule {}",
                     number == 0 ? "reverse" : fmt::format("random --seed {}", number));
}

std::vector<Finding> findDefects(const Inquiry& inquiry, std::size_t array, DeviceComparison& result) {
  Probe probe{.checks = CheckOptions{.collectOnly = true}};
  const Divergence* first = result.divergences.empty() ? nullptr : &result.divergences.front();
  if (first != nullptr && !first->expected.rule.unordered && !first->expected.isSorted)
    probe.traced = {array, first->mismatch.first.index};
  EmulatorOptions settings = inquiry.settings;
  settings.engine = Engine::Auto;
  Outcome checked = inquiry.experiment(emulator(settings), probe).outcome;
  if (probe.traced) result.writer = checked.lastWriter.value_or(FindingSite{.note = "not written by this launch"});

  const auto later = std::span(inquiry.reference.arrays).subspan(array);
  std::vector<Finding> warnings;
  for (const Finding& finding : checked.findings) {
    // The checks are slower, so it is no defect if only they run out of time. Nor can a later task's defect be the
    // cause.
    const bool isLater = first != nullptr && finding.task != first->expected.task &&
                         std::ranges::count(later, finding.task, &ObservedArray::task) > 0;
    if (finding.kind != FindingKind::Timeout && !isLater)
      (finding.severity == Severity::Error ? result.findings : warnings).push_back(finding);
  }
  if (result.findings.empty() && hasError(inquiry.reference.outcome.findings))
    result.findings = inquiry.reference.outcome.findings;
  if (!result.findings.empty())
    std::tie(result.cause, result.explanation) = std::pair(Cause::Finding, "the checks find a defect in the kernel");
  return warnings;
}

void diagnose(const Inquiry& inquiry, std::size_t array, DeviceComparison& result) {
  const std::vector<Finding> warnings = findDefects(inquiry, array, result);
  if (!result.findings.empty()) return;
  Verdict verdict;
  for (const auto test : {&Diagnosis::bySchedule, &Diagnosis::bySubGroupSize, &Diagnosis::byCode}) {
    if (!verdict && !result.divergences.empty()) verdict = (Diagnosis(inquiry, array, result, warnings).*test)();
  }
  if (!verdict && !warnings.empty()) {
    result.findings = warnings;
    verdict = {Cause::Finding, "probably what the checks warn of, which only some devices allow"};
  }
  std::tie(result.cause, result.explanation) = verdict.value_or(std::pair(
      Cause::Unknown, result.divergences.empty()
                          ? "none that the emulator can tell: the checks find nothing; suspect the driver"
                          : "none that the emulator can tell: the checks find nothing, and neither the schedule, the "
                            "sub-group size nor rounding explains it; suspect the driver"));
}

}  // namespace heddle
