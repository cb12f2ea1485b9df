#include <fmt/format.h>

#include <algorithm>

#include "commands.hpp"
#include "experiment.hpp"
#include "os/files.hpp"
#include "sarif.hpp"
#include "series_diff.hpp"

namespace heddle::cli {
namespace {

/// Notes elements that still hold the fill pattern: they agree on every device, and may yet be a missing write.
void noteUnwritten(Workload& workload, const Observation& reference) {
  for (const ObservedArray& array : reference.arrays) {
    const auto named = std::ranges::find(workload.buffers(), array.name, &NamedBuffer::name);
    if (named == workload.buffers().end() || named->hasData || !isFloatingPoint(array.type) || array.rule.ignored)
      continue;
    const std::size_t size = sizeOf(array.type);
    std::size_t left = 0;
    for (std::size_t at = 0; at < array.bytes.size(); at += size)
      left += std::ranges::count(std::span(array.bytes).subspan(at, size), std::byte{0xFF}) / size;
    if (left > 0)
      printToStandardError(fmt::format(
          "note: the kernel leaves {} of the {} elements of '{}' unwritten, or computes them from unwritten memory\n",
          left, array.elements().size(), array.name));
  }
}

struct DiffTrial {
  Json json;
  Comparison comparison;

  bool passes = false;
};

DiffTrial runTrial(const LaunchOptions& options, const std::vector<Device>& devices, const Device& reference,
                   BuildStore& store, bool isFirst) {
  Workload workload(options, reference, printToStandardError, &store);
  Report report(options, workload);
  const Observation expected = observe(options, workload, report.runAndInspect());
  if (isFirst && !hasError(expected.outcome.findings)) noteUnwritten(workload, expected);
  for (const Device& device : devices) {
    if (isFirst && options.printsKernel) printKernel(Workload(options, device, [](std::string_view) {}, &store));
  }
  DiffTrial trial{.comparison =
                      compare(experimentOf(options, &store), expected, devices, {.emulator = options.emulator})};
  for (const DeviceComparison& one : trial.comparison.devices) {
    report.json()["comparisons"].push_back(toJson(one));
    report.addForSarif(one.findings);
  }
  report.conclude();
  trial.json = std::move(report.json());
  trial.passes = !report.failed() && trial.comparison.agrees();
  return trial;
}

/// The largest errors are those of all trials.
void includeErrors(const Comparison& earlier, DiffTrial& latest) {
  for (std::size_t i = 0; i < earlier.devices.size(); ++i) {
    DeviceComparison& device = latest.comparison.devices[i];
    for (std::size_t array = 0; array < device.errors.size(); ++array)
      device.errors[array].size.include(earlier.devices[i].errors.at(array).size);
    latest.json["comparisons"][i] = toJson(device);
  }
  latest.comparison.kernels.clear();
}

int diffFolder(const LaunchOptions& options, const std::vector<Device>& devices, const DiffOptions& diff) {
  SeriesDiff series(options, devices);
  forEachCapture(options,
                 [&](dropin::SentLaunch launch, const std::string& /*file*/) { series.add(std::move(launch)); });
  Json answer{{"findings", Json::array()}};
  std::vector<Finding> findings;
  const int status = series.conclude(answer, findings, "heddle diff " + options.file, diff.html);
  if (!options.sarif.empty()) writeSarif(options.sarif, findings, options.file);
  requireRulesMatched(options);
  if (options.json) printJson(answer);
  return status;
}

}  // namespace

int diffCommand(LaunchOptions options, const DiffOptions& diff) {
  const std::vector<Device> devices = devicesOf(options, otherDevices);
  requireDevicesToCompare(devices);
  if (isFolderOfCaptures(options)) return diffFolder(options, devices, diff);
  const Device reference = emulator(options.emulator);
  BuildStore store;
  DiffTrial trial = runTrial(options, devices, reference, store, true);
  unsigned trials = 1;
  for (; trial.passes && trials < diff.trials; ++trials) {
    ++options.dataSeed;
    const Comparison earlier = std::exchange(trial, runTrial(options, devices, reference, store, false)).comparison;
    includeErrors(earlier, trial);
  }

  std::string replay;
  if (diff.trials > 1) {
    replay = trial.passes ? fmt::format("all {} trials pass\n", trials)
                          : fmt::format("trial {} of {} fails; replay with: --data-seed {}\n", trials, diff.trials,
                                        options.dataSeed);
  }
  printToStandardError(toString(trial.comparison, options.usesColor()) + replay);
  trial.json["trials"] = trials;
  trial.json["data_seed"] = options.dataSeed;
  const PageHeading heading{"heddle diff " + options.file,
                            options.commandLine + (replay.empty() ? "" : "\n# " + replay),
                            problemsOnTheEmulator(trial.json)};
  if (!diff.html.empty()) os::saveFile(diff.html, {toHtml(trial.comparison, heading)});
  if (options.json) printJson(trial.json);
  return trial.passes ? allIsWell : foundError;
}

}  // namespace heddle::cli
