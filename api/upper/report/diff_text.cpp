// A comparison as people read it.

#include <fmt/format.h>

#include <algorithm>

#include "heddle/detail/text.hpp"
#include "heddle/differential.hpp"

namespace heddle {
namespace {

std::string describeWriter(const DeviceComparison& comparison) {
  const Divergence& first = comparison.divergences.front();
  const std::string element = fmt::format("{}[{}]", first.expected.name, first.mismatch.first.index);
  if (!comparison.writer) return "";
  const FindingSite& site = *comparison.writer;
  if (site.line == 0) return fmt::format("  on the emulator, '{}' is {}\n", element, site.note);
  return fmt::format("  on the emulator, '{}' is {}, at {}:{}:{}\n{}", element, site.note, site.file, site.line,
                     site.column,
                     site.sourceLine.empty() ? "" : fmt::format("{:>5} | {}\n", site.line, site.sourceLine));
}

/// Empty for a launch that stands alone.
std::string describePlace(const DeviceComparison& comparison) {
  const LaunchPlace& place = comparison.launch;
  const std::string task = comparison.divergences.empty() ? "" : comparison.divergences.front().expected.task;
  if (place.kernel.empty()) return task.empty() ? "" : "task '" + task + "'";
  return fmt::format("{} '{}', at its launch {}, which is launch {} of all", place.isTask ? "task" : "kernel",
                     place.kernel, place.number, place.sequence);
}

std::string toleranceHint(const std::string& array, const Tolerance& tolerance, bool isOfPlan) {
  if (!isOfPlan) return fmt::format("--tolerance {}={} would pass it", array, toString(tolerance));
  const std::string bound = tolerance.absolute > 0   ? fmt::format(".absolute = {}", tolerance.absolute)
                            : tolerance.relative > 0 ? fmt::format(".relative = {}", tolerance.relative)
                                                     : fmt::format(".ulps = {}", tolerance.ulps);
  return fmt::format("a rule for '{}' with .tolerance = Tolerance{{{}}} would pass it", array, bound);
}

bool agreesOnceSorted(const Divergence& one) {
  Rule sorted = one.expected.rule;
  return !std::exchange(sorted.unordered, true) && !one.expected.isSorted &&
         !findMismatch(one.expected.elements(), one.actual.elements(), sorted);
}

}  // namespace

std::string_view toString(Cause cause) {
  constexpr std::array names{"finding",       "schedule", "subgroup-size", "fused-multiply-add",
                             "approximation", "unknown",  "native-source", "undefined-conversion"};
  return names.at(static_cast<std::size_t>(cause));
}

std::vector<std::string> hintsFor(const DeviceComparison& comparison) {
  std::vector<std::string> hints;
  std::vector<std::string> done;
  const bool isOfPlan = comparison.launch.isTask;
  for (const Divergence& one : comparison.divergences) {
    const std::string& array = one.expected.wholeName.empty() ? one.expected.name : one.expected.wholeName;
    // A defect wants mending, and not passing.
    if (comparison.cause == Cause::Finding || std::ranges::count(done, array) > 0) continue;
    done.push_back(array);
    ErrorSize size;
    for (const ArrayError& error : comparison.errors) {
      if (error.wholeName == array || error.name == array) size.include(error.size);
    }
    const auto isSortable = [&](const Divergence& other) {
      return other.expected.wholeName != array || agreesOnceSorted(other);
    };
    if (agreesOnceSorted(one) && std::ranges::all_of(comparison.divergences, isSortable)) {
      hints.push_back(fmt::format("'{}' has the same values in another order; {} compares it after sorting", array,
                                  isOfPlan ? "a rule with .unordered = true" : "--unordered " + array));
    } else if (const std::optional<Tolerance> passing = size.passingTolerance()) {
      hints.push_back(toleranceHint(array, *passing, isOfPlan));
    } else if (one.expected.type == ScalarType::Opaque) {
      hints.push_back(fmt::format(
          "the type of '{}' is unknown, or has a union or a bit-field, so its bytes are compared, with no tolerance",
          array));
    }
  }
  return hints;
}

std::string toString(const DeviceComparison& comparison, bool inColor) {
  const bool isExplored = comparison.device == "emulator" && !comparison.launch.kernel.empty();
  const std::string subject =
      comparison.device +
      (isExplored ? " (other settings)" : (comparison.isTranslated ? " (translated)" : " (native)"));
  const std::string place = describePlace(comparison);
  std::string text;
  if (!comparison.translationReason.empty())
    text = fmt::format("note: to be exact, {} runs a translation, since {}\n", comparison.device,
                       comparison.translationReason);
  if (comparison.agrees()) {
    return fmt::format("{}{} agrees with the emulator{}{}\n", text, subject,
                       comparison.launches > 1 ? fmt::format(" in {} launches", comparison.launches) : "",
                       comparison.errors.empty() && comparison.launches == 1
                           ? ", but no buffer was compared: each is const or ignored"
                           : "");
  }
  if (comparison.failure.empty()) {
    text += fmt::format("{} differs from the emulator{}\n", subject, place.empty() ? "" : ", first in " + place);
    for (const Divergence& one : comparison.divergences)
      text += fmt::format("  '{}': {}\n", one.expected.name, toString(one.mismatch));
    text += describeWriter(comparison);
  } else {
    text += fmt::format("{} gave no result{}: {}\n", comparison.device, place.empty() ? "" : " for " + place,
                        detail::trimmed(comparison.failure));
  }
  if (comparison.isRefused) return text;
  text += "  cause: " + comparison.explanation + "\n";
  for (const std::string& hint : hintsFor(comparison)) text += "  help: " + hint + "\n";
  for (const Finding& finding : comparison.findings) text += toString(finding, inColor);
  return text;
}

std::string toString(const Comparison& comparison, bool inColor) {
  std::string text;
  for (const DeviceComparison& sum : comparison.devices) {
    std::vector<const DeviceComparison*> failed;
    for (const DeviceComparison& row : comparison.kernels) {
      if (row.device == sum.device && !row.agrees()) failed.push_back(&row);
    }
    std::ranges::sort(failed, {},
                      [](const DeviceComparison* row) { return std::pair(row->isRefused, row->launch.sequence); });
    if (failed.size() < 2 || sum.agrees()) failed = {&sum};
    for (const DeviceComparison* row : failed) {
      // Only the earliest difference is the first of all.
      std::string report = toString(*row, inColor);
      if (const std::size_t at = report.find(", first in "); row != failed.front() && at != std::string::npos)
        report.replace(at, 7, ", also");
      text += report;
    }
    if (sum.differingLaunches > 0 && sum.launches > 1)
      text += fmt::format("{}: {} of {} launches {}\n", sum.device, sum.differingLaunches, sum.launches,
                          sum.differingLaunches == 1 ? "differs" : "differ");
    std::uint64_t agreeing = 0;
    for (const DeviceComparison& row : comparison.kernels)
      agreeing += row.device == sum.device && row.agrees() ? row.launches : 0;
    if (sum.isRefused && agreeing > 0)
      text += fmt::format("{}: the other kernels agree, in {}\n", sum.device, detail::plural(agreeing, "launch", "es"));
  }
  if (comparison.trials > 1)
    text += comparison.agrees() ? fmt::format("all {} trials pass\n", comparison.trials)
                                : fmt::format("that is in the trial of number {}\n", comparison.trials - 1);
  return text;
}

}  // namespace heddle
