// The verbs `run` and `check`, which differ only in their options.

#include <fmt/format.h>
#include <heddle/detail/text.hpp>
#include "commands.hpp"
#include "debugger.hpp"
#include "exploration.hpp"
#include "report.hpp"
#include "sarif.hpp"
#include "series.hpp"

namespace heddle::cli {
namespace {

Device onlyDeviceOf(const LaunchOptions& options) {
  const std::vector<Device> devices = devicesOf(options);
  if (devices.size() > 1) throw Error("a run has one device; name only one with --device");
  return devices.front();
}

/// Which findings follow from others is known only at the end, so it takes a whole run to tell which is the first.
std::optional<Finding> firstFindingOf(const LaunchOptions& options) {
  const auto ignore = [](std::string_view) {};
  const std::vector<Finding> findings = Workload(options, onlyDeviceOf(options), ignore).run(ignore).findings;
  if (findings.empty()) return std::nullopt;
  const auto error = std::ranges::find(findings, Severity::Error, &Finding::severity);
  return error != findings.end() ? *error : findings.front();
}

int checkFolder(const LaunchOptions& options) {
  if (options.json) reserveStandardOutput();
  Replays replays(options);
  dropin::Tally tally;
  std::vector<std::string> firstFiles;
  forEachCapture(options, [&](dropin::SentLaunch launch, const std::string& file) {
    const LaunchOptions ofLaunch = replays.optionsFor(std::move(launch));
    Workload workload(ofLaunch, replays.emulatorFor(ofLaunch), printToStandardError, &replays.store);
    for (Finding finding : workload.run(nullptr).findings) {
      finding.message += fmt::format(", in '{}'", file);
      if (tally.add(finding)) firstFiles.push_back(file);
    }
    ++tally.checked;
  });
  Json answer{{"findings", Json::array()}, {"checked", tally.checked}};
  for (std::size_t i = 0; i < tally.findings.size(); ++i) {
    printToStandardError(toString(tally.findings[i], options.usesColor()));
    answer["findings"].emplace_back(toJson(tally.findings[i]))["capture"] = firstFiles[i];
  }
  const auto errors = std::ranges::count(tally.findings, Severity::Error, &Finding::severity);
  printToStandardError(fmt::format("{}, {}; {} checked\n", detail::plural(errors, "error"),
                                   detail::plural(tally.findings.size() - errors, "warning"),
                                   detail::plural(tally.checked, "capture")));
  if (!options.sarif.empty()) writeSarif(options.sarif, tally.findings, options.file);
  if (options.json) printJson(answer);
  return errors > 0 ? foundError : allIsWell;
}

}  // namespace

int runCommand(LaunchOptions options, const std::vector<std::string>& words) {
  if (isFolderOfCaptures(options)) return checkFolder(options);
  const std::optional<Finding> awaited = options.breaks ? firstFindingOf(options) : std::nullopt;
  if (awaited && !isBeingDebugged()) becomeDebugger(words, true);
  if (options.json) reserveStandardOutput();
  options.emulator.debug = options.emulator.debug || awaited;

  Workload workload(options, onlyDeviceOf(options), printToStandardError);
  if (options.printsKernel) printKernel(workload);
  if (awaited) {
    workload.launch().onFinding = [&, hasStopped = false](const Finding& finding) mutable {
      if (isSameDefect(finding, *awaited) && !std::exchange(hasStopped, true)) breakAt(*awaited);
    };
  }
  Report report(options, workload);
  report.runAndInspect();
  if (options.explore > 0) explore(options, workload, report);
  report.conclude();
  if (options.json) printJson(report.json());
  return report.failed() ? foundError : allIsWell;
}

}  // namespace heddle::cli
