#include "series_diff.hpp"

#include "commands.hpp"
#include "experiment.hpp"
#include "os/files.hpp"

namespace heddle::cli {

void SeriesDiff::add(dropin::SentLaunch launch) {
  isEmpty_ = false;
  const LaunchPlace place{launch.kernel, false, launch.number, launch.sequence};
  LaunchOptions options;
  Experiment experiment = experimentOf(options, &replays_.store);
  Observation reference;
  try {
    options = replays_.optionsFor(std::move(launch));
    reference = experiment(replays_.emulatorFor(options), {});
  } catch (const Error& problem) {
    // The launch counts as refused on every device.
    experiment = [cause = std::string(problem.what())](const Device&, const Probe&) -> Observation {
      throw Error(cause);
    };
  }
  series_.add(place, experiment, reference, options.emulator);
}

int SeriesDiff::conclude(Json& answer, std::vector<Finding>& findings, const std::string& title,
                         const std::string& html) const {
  const LaunchOptions& options = replays_.options();
  const Comparison comparison = series_.result();
  if (!isEmpty_) printToStandardError(toString(comparison, options.usesColor()));
  answer["comparisons"] = Json::array();
  const DeviceComparison* first = nullptr;
  for (const DeviceComparison& row : comparison.kernels) {
    answer["comparisons"].push_back(toJson(row));
    findings.insert(findings.end(), row.findings.begin(), row.findings.end());
    if (row.differingLaunches > 0 && (first == nullptr || row.launch.sequence < first->launch.sequence)) first = &row;
  }
  if (first != nullptr) {
    answer["first_difference"] = {{"kernel", first->launch.kernel},
                                  {"device", first->device},
                                  {"launch", first->launch.number},
                                  {"sequence", first->launch.sequence},
                                  {"cause", toString(first->cause)}};
  }
  if (!html.empty() && !isEmpty_) os::saveFile(html, {toHtml(comparison, {title, options.commandLine})});
  return first != nullptr ? foundError : (comparison.agrees() && !isEmpty_ ? allIsWell : couldNotRun);
}

}  // namespace heddle::cli
