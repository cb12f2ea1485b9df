// The verb `analyze`, on one launch or on a folder of captures.

#include "analysis_report.hpp"
#include "series.hpp"

namespace heddle::cli {

int analyzeCommand(LaunchOptions options, const AnalyzeOptions& analyze) {
  const AnalysisReport analysisReport(analyze, options);
  options.analysis = analyze.analysis;
  if (options.json) reserveStandardOutput();
  std::vector<Analysis> analyses;
  std::vector<Finding> findings;
  Json answer{{"findings", Json::array()}};
  bool hasFailed = false;
  const auto run = [&](const LaunchOptions& launch, Workload& workload) {
    Report report(launch, workload);
    const Outcome outcome = report.runAndInspect();
    if (outcome.analysis != nullptr) addAnalysis(analyses, *outcome.analysis);
    findings.insert(findings.end(), outcome.findings.begin(), outcome.findings.end());
    hasFailed = hasFailed || report.failed();
    return report.json();
  };
  if (isFolderOfCaptures(options)) {
    Replays replays(options);
    forEachCapture(options, [&](dropin::SentLaunch launch, const std::string& /*file*/) {
      const LaunchOptions ofLaunch = replays.optionsFor(std::move(launch));
      Workload workload(ofLaunch, replays.emulatorFor(ofLaunch), printToStandardError, &replays.store);
      run(ofLaunch, workload);
    });
    for (const Finding& finding : findings) answer["findings"].push_back(toJson(finding));
  } else {
    const std::vector<Device> devices = devicesOf(options);
    if (devices.size() > 1) throw Error("an analysis has one device, the emulator");
    Workload workload(options, devices.front(), printToStandardError);
    if (options.printsKernel) printKernel(workload);
    answer = run(options, workload);
  }
  hasFailed = analysisReport.conclude(analyses, findings, answer) || hasFailed;
  if (options.json) printJson(answer);
  return hasFailed ? foundError : allIsWell;
}

}  // namespace heddle::cli
