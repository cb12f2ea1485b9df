#include "bench_session.hpp"

#include <fmt/format.h>

#include <thread>
#include "bench_page.hpp"
#include "bench_results.hpp"
#include "os/files.hpp"
#include "sarif.hpp"
#include "timing.hpp"

namespace heddle::cli {
namespace {

/// A stray access may end a GPU's context, and with it the whole sweep.
bool mayFault(const Json& findings) {
  return std::ranges::any_of(findings.get_ref<const Json::array_t&>(), [](const Json& finding) {
    return finding["kind"] != "race" && finding["kind"] != "uninitialized";
  });
}

}  // namespace

bool BenchSession::passesChecks(const Configuration& configuration, Json& record, bool insists) {
  const std::vector<Finding>* errors = verifier_.errorsOf(configuration, insists);
  if (errors == nullptr) return true;
  record["findings"] = Json::array();
  for (const Finding& error : *errors)
    record["findings"].emplace_back(toJson(error))["configuration"] = configuration.label;
  if (!errors->empty()) record["failed"] = true;
  return errors->empty();
}

void BenchSession::keepForSarif(const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    if (isNew(finding, findings_)) findings_.push_back(finding);
  }
}

void BenchSession::saveSarif() {
  if (options_.sarif.empty()) return;
  // A record may come from an earlier run, through --resume.
  for (const Json& record : records) {
    for (const Json& finding : record.value("findings", Json::array())) keepForSarif({findingOf(finding)});
  }
  writeSarif(options_.sarif, findings_, options_.file);
}

/// Empty if the launch is wrong on its device.
std::optional<Observation> BenchSession::runOnce(const Configuration& configuration, Workload& workload, Json& record) {
  const LaunchOptions& options = configuration.options;
  const Device& device = workload.device();
  Report report(options, workload);
  std::optional<Observation> seen;
  const auto run = [&] {
    Outcome outcome = report.runAndInspect();
    const bool isNeeded = bench_.verifies ? !device.info().capabilities.isReference : !configuration.label.empty();
    return seen.emplace(isNeeded ? observe(options, workload, std::move(outcome)) : Observation{});
  };
  if (!bench_.verifies || device.info().capabilities.isReference) {
    run();
  } else {
    // The launch that will be timed is the one that is compared. Only a diagnosis needs others.
    const Experiment experiment = [&](const Device& on, const Probe& probe) {
      return !seen && on == device ? run() : experimentOf(options)(on, probe);
    };
    DeviceComparison comparison =
        compare(experiment, verifier_.referenceFor(configuration), {device}, {.emulator = options.emulator})
            .devices.front();
    comparison.translationReason.clear();
    (record["comparison"] = toJson(comparison))
        .update({{"configuration", configuration.label}, {"kernel", workload.kernelName()}});
    keepForSarif(comparison.findings);
    if (!comparison.agrees()) {
      const std::string subject = configuration.label.empty()
                                      ? (options.matchedRules ? "in '" + workload.kernelName() + "', " : "")
                                      : "with " + configuration.label + ", ";
      printToStandardError(fmt::format("{}{}  so it is not timed; --no-verify times it all the same\n", subject,
                                       toString(comparison, options.usesColor())));
      return std::nullopt;
    }
  }
  report.sumUp();
  keepForSarif(report.findings());
  if (!hasFailedReport_) lastReport = std::move(report.json());
  hasFailedReport_ = hasFailedReport_ || report.failed();
  return report.failed() ? std::nullopt : std::move(seen);
}

Json BenchSession::attempt(const Configuration& configuration, const Device& device, const Json& further) {
  const LaunchOptions& options = configuration.options;
  const bool isSwept = !configuration.label.empty();
  // Build for the device before the reference runs, so that the compile is not served from the reference's cache
  // entries.
  Workload workload(options, device, printToStandardError);
  if (options.printsKernel) printKernel(workload);
  Json record{{"device", device.info().id}, {"configuration", configuration.label}, {"failed", false}};
  Json row{{"device", device.info().id},      {"device_name", device.info().name},
           {"kernel", workload.kernelName()}, {"configuration", configuration.label},
           {"verified", bench_.verifies},     {"launch", identityOf(workload)}};
  row.update(further);
  if (!configuration.problem.empty()) row["problem"] = configuration.problem;
  baseline_.requireSameLaunch(row);

  const bool setsStandard = isSwept && !verifier_.hasStandard(configuration.problem);
  // With --check, the first run on the device is the checked one.
  const bool isClean =
      !isSwept || !bench_.verifies || options.checks || passesChecks(configuration, record, setsStandard);
  const std::function<void()> restore = workload.checkpoint();
  const bool isSafe = isClean || device.info().capabilities.isReference || !mayFault(record["findings"]);
  const std::optional<Observation> seen = isSafe ? runOnce(configuration, workload, record) : std::nullopt;
  if (!seen) {
    record["failed"] = true;
    return record;
  }
  const Observation& results = bench_.verifies ? verifier_.referenceFor(configuration) : *seen;
  if (setsStandard && isClean) verifier_.setStandard(configuration, results);
  record["is_standard"] = setsStandard && isClean;
  if (isSwept && verifier_.hasStandard(configuration.problem))
    row["same_results"] = verifier_.givesSameResults(configuration, results);
  if (bench_.verifies && !row.value("same_results", true)) record["failed"] = true;
  const std::optional<Work> work = bench_.verifies ? std::optional(results.outcome.work) : std::nullopt;
  row.update(measure(workload, restore, bench_, work));
  // A busy moment slows all the runs of one measurement, so its spread does not show it. A true regression lasts.
  for (int retry = 1; retry <= 3 && baseline_.regresses(row); ++retry) {
    std::this_thread::sleep_for(std::chrono::milliseconds(150 * retry));
    if (const Json again = measure(workload, restore, bench_, work); again["kernel_ms"] < row["kernel_ms"])
      row.update(again);
  }
  if (bench_.verifies) addPeakShare(device, row);
  record["result"] = row;
  return record;
}

void BenchSession::addPeakShare(const Device& device, Json& row) {
  const auto [peak, isNew] = peaks_.try_emplace(device.info().id);
  try {
    if (isNew) peak->second = peakBandwidthOf(device.configured({.threads = options_.emulator.threads}));
  } catch (const Error& problem) {
    printToStandardError(
        fmt::format("note: cannot measure the peak bandwidth of {}: {}\n", device.info().id, problem.what()));
  }
  if (peak->second > 0)
    row.update({{"peak_gb_per_s", peak->second}, {"peak_share", row["gb_per_s"].get<double>() / peak->second}});
}

void BenchSession::add(dropin::SentLaunch launch, const std::vector<Device>& devices) {
  const Json place{{"kernel", launch.kernel}, {"launch_number", launch.number}};
  std::optional<Configuration> configuration;
  const std::string refusal = launch.refusal;
  if (launch.capture) configuration = {.options = Replays(options_).optionsFor(std::move(launch))};
  verifier_ = {};
  for (const Device& device : devices) {
    try {
      if (!configuration) throw Error(refusal);
      records.push_back(attempt(*configuration, device.configured(configuration->options.emulator), place));
    } catch (const Error& problem) {
      records.push_back({{"device", device.info().id},
                         {"configuration", ""},
                         {"kernel", place["kernel"]},
                         {"refusal", problem.what()}});
    }
  }
}

int BenchSession::conclude(Json& answer, const std::string& title) {
  Json results = resultsIn(records);
  Json comparisons = Json::array();
  Json refusals = Json::array();
  bool failed = false;
  for (const Json& record : records) {
    failed = failed || record.value("failed", false);
    if (record.contains("comparison")) comparisons.push_back(record["comparison"]);
    for (const Json& finding : record.value("findings", Json::array())) {
      if (std::count(answer["findings"].begin(), answer["findings"].end(), finding) == 0)
        answer["findings"].push_back(finding);
    }
    const std::string configuration = record["configuration"];
    if (record.value("failed", false) && !record.contains("result") && !configuration.empty()) {
      answer["failures"].push_back({{"device", record["device"]}, {"configuration", configuration}});
      printToStandardError(fmt::format("error: with {} the launch fails on {}, so it has no time\n", configuration,
                                       record["device"].get<std::string>()));
    }
    if (!record.contains("refusal")) continue;
    if (baseline_.demands(record)) {
      printToStandardError(fmt::format("error: the baseline has a time for {}, which is now refused\n",
                                       record.value("kernel", configuration)));
      failed = true;
    }
    refusals.push_back(
        {{"device", record["device"]}, {"configuration", record["configuration"]}, {"error", record["refusal"]}});
    if (record.contains("kernel")) refusals.back()["kernel"] = record["kernel"];
  }
  const bool isOfSeries = options_.matchedRules != nullptr;
  if (results.empty() && !failed && !isOfSeries) throw Error(refusals.at(0)["error"].get<std::string>());
  for (const Json& refusal : refusals) {
    printToStandardError(fmt::format("note: {} does not take {}: {}\n", refusal["device"].get<std::string>(),
                                     refusal.value("kernel", refusal["configuration"].get<std::string>()),
                                     refusal["error"].get<std::string>()));
  }

  failed = baseline_.judge(results) || failed;
  answer.update({{"format", benchFormat}, {"results", results}, {"refusals", refusals}});
  if (!answer.contains("comparisons")) answer["comparisons"] = comparisons;
  if (!options_.json && !results.empty()) fmt::print(answerStream(), "{}", toText(tableOf(results)));
  if (!bench_.csv.empty()) os::saveFile(bench_.csv, {toCsv(results)});
  if (!bench_.html.empty())
    os::saveFile(bench_.html, {detail::page(title, options_.commandLine, benchPageBody(answer))});
  return failed ? foundError : (isOfSeries && (results.empty() || !refusals.empty()) ? couldNotRun : allIsWell);
}

}  // namespace heddle::cli
