#include "experiment.hpp"

namespace heddle::cli {
namespace {

Observation runOnce(LaunchOptions options, const Device& device, const Probe& probe) {
  const auto ignore = [](std::string_view) {};
  options.checks = probe.checks;
  Workload workload(options, device, ignore);
  workload.launch().countsWork = probe.countsWork;
  if (probe.traced) {
    const NamedBuffer named = workload.results().at(probe.traced->first);
    const DataType type = named.layout.type;
    const std::size_t index = probe.traced->second;
    workload.launch().tracedAddress =
        named.buffer.address() + index / type.lanes * named.stride + index % type.lanes * sizeOf(type.scalar);
  }
  return observe(options, workload, workload.run(ignore));
}

Json describeDifference(const Difference& difference) {
  return {{"index", difference.index}, {"expected", difference.expected}, {"actual", difference.actual}};
}

}  // namespace

Observation observe(const LaunchOptions& options, Workload& workload, Outcome outcome) {
  const Rules rules(options, workload);
  Observation seen{.outcome = std::move(outcome)};
  for (const NamedBuffer& named : workload.results()) {
    seen.arrays.push_back(
        {"", named.name, named.layout.type.scalar, workload.fetch(named).bytes, rules.of(named.name)});
    if (named.layout.type.lanes != 3) seen.arrays.back().clearSpareLanes(named.declaration);
  }
  return seen;
}

DeviceComparison compareWithEmulator(const LaunchOptions& options, const Observation& reference, const Device& device) {
  return compare(std::bind_front(runOnce, options), reference, {device}, {.emulator = options.emulator})
      .devices.front();
}

Json toJson(const DeviceComparison& comparison) {
  Json entry{{"device", comparison.device}, {"agrees", comparison.agrees()}, {"translated", comparison.isTranslated}};
  if (comparison.agrees()) return entry;
  if (!comparison.failure.empty()) entry["failure"] = comparison.failure;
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
  for (const Finding& finding : comparison.findings) entry["findings"].push_back(toJson(finding));
  return entry;
}

}  // namespace heddle::cli
