#include "experiment.hpp"

#include <cmath>

#include "gpu_timeout.hpp"

namespace heddle::cli {
namespace {

/// In scalars, for a buffer that has a shape, or an element for each work-item of a launch in several dimensions.
std::uint64_t rowLengthOf(const ArrayData& layout, const Range& range) {
  if (layout.shape.size() > 1) return layout.shape.back() * layout.type.lanes;
  const std::uint64_t rows = range.global[1] * range.global[2];
  return rows > 1 && layout.count() % (rows * range.global[0]) == 0 ? layout.count() / rows * layout.type.lanes : 0;
}

std::vector<ResultBuffer> resultsOf(const LaunchOptions& options, Workload& workload) {
  const Rules rules(options, workload);
  std::vector<ResultBuffer> results;
  for (const NamedBuffer& named : workload.results()) {
    results.push_back({.name = named.name,
                       .buffer = named.buffer,
                       .declaration = named.declaration,
                       .type = named.layout.type.scalar,
                       .lanes = named.layout.type.lanes,
                       .stride = named.stride != named.layout.elementBytes() ? named.stride : 0,
                       // A part before or after a pointer has a note in parentheses after that pointer's name.
                       .rule = rules.of(named.name.substr(0, named.name.find(" ("))),
                       .before = named.before,
                       .rowLength = rowLengthOf(named.layout, workload.launch().range)});
  }
  return results;
}

Json describeDifference(const Difference& difference) {
  return {{"index", difference.index}, {"expected", difference.expected}, {"actual", difference.actual}};
}

Json describeError(const ArrayError& error) {
  const ErrorSize& size = error.size;
  const std::optional<Tolerance> passing = size.passingTolerance();
  return {{"buffer", error.name},
          {"absolute", size.absolute},
          {"relative", size.relative},
          {"ulps", size.ulps},
          {"passing_tolerance", passing ? Json(toString(*passing)) : Json()}};
}

}  // namespace

Observation observe(const LaunchOptions& options, Workload& workload, Outcome outcome) {
  std::vector<Buffer> pointees;
  for (const NamedBuffer& named : workload.buffers()) pointees.push_back(named.buffer);
  for (const Symbol& variable : workload.symbols()) pointees.push_back(variable.buffer);
  return {observeResults(workload.queue(), resultsOf(options, workload), pointees), std::move(outcome),
          workload.kernel().info().approximations};
}

Experiment experimentOf(const LaunchOptions& options, BuildStore* store) {
  return [&options, store](const Device& device, const Probe& probe) {
    const auto ignore = [](std::string_view) {};
    LaunchDescription probed = options;
    probed.checks = probe.checks;
    Workload workload(probed, device, ignore, store);
    applyProbe(probe, resultsOf(options, workload), workload.launch());
    return observe(options, workload, runWithinTimeout(workload, ignore));
  };
}

Json toJson(const DeviceComparison& comparison) {
  Json entry{{"device", comparison.device}, {"agrees", comparison.agrees()}, {"translated", comparison.isTranslated}};
  const bool isOfSeries = !comparison.launch.kernel.empty();
  if (isOfSeries)
    entry.update({{"kernel", comparison.launch.kernel},
                  {"launches", comparison.launches},
                  {"differing_launches", comparison.differingLaunches}});
  if (!comparison.translationReason.empty()) entry["translation_reason"] = comparison.translationReason;
  entry["largest_errors"] = Json::array();
  for (const ArrayError& error : comparison.errors) entry["largest_errors"].push_back(describeError(error));
  if (comparison.agrees()) return entry;
  if (isOfSeries) entry.update({{"launch", comparison.launch.number}, {"sequence", comparison.launch.sequence}});
  if (!comparison.failure.empty()) entry["failure"] = comparison.failure;
  if (comparison.isRefused) entry["refused"] = true;
  entry["mismatches"] = entry["findings"] = Json::array();
  for (const auto& [expected, actual, mismatch] : comparison.divergences) {
    entry["mismatches"].push_back({{"buffer", expected.name},
                                   {"count", mismatch.count},
                                   {"size", mismatch.size},
                                   {"first", describeDifference(mismatch.first)},
                                   {"worst", describeDifference(mismatch.worst)}});
  }
  if (comparison.writer) entry["writer"] = toJson(*comparison.writer);
  entry["cause"] = toString(comparison.cause);
  entry["explanation"] = comparison.explanation;
  entry["hints"] = hintsFor(comparison);
  for (const Finding& finding : comparison.findings) entry["findings"].push_back(toJson(finding));
  return entry;
}

}  // namespace heddle::cli
