#include "exchange/settings.hpp"

#include <fnmatch.h>
#include "exchange/container.hpp"
#include "os/files.hpp"

namespace heddle {

// A program may load the drop-in of another installation than the command's, so newer keys may be missing.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Suppression, kind, file, line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CheckOptions, skipped, nonFinite, warningsAsErrors, suppressions,
                                                checker)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FindingSite, file, line, column, sourceLine, note)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finding, kind, severity, message, count, sites, help)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AnalysisOptions, sample)

// NOLINTBEGIN(readability-identifier-naming)
inline void to_json(nlohmann::json& to, const Counts& from) {
  for (const auto& [name, count] : countNames()) to[std::string(name)] = from.*count;
}
inline void from_json(const nlohmann::json& from, Counts& to) {
  for (const auto& [name, count] : countNames()) to.*count = from.value(std::string(name), 0ULL);
}
// NOLINTEND(readability-identifier-naming)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RequestPattern, offsets, cost, least)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SiteCost, place, kind, isLocal, bytes, counts, lanes, worst, rowLength,
                                                paddedRowLength, addresses)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Occupancy, groups, subGroups, mostSubGroups, localBytes, limit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Analysis, kernel, architecture, speaksCuda, subGroupSize, sectorBytes,
                                                launches, workItems, groups, countedGroups, distinctBytes, occupancy,
                                                sites)

namespace dropin {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Tally, launches, checked, checkedFast, fullCheckerReason, captured,
                                                findings, failure, kernels, cutShort, running, findingsSoFar,
                                                failedTests, launchesByKernel, analyses)

namespace {

constexpr std::string_view settingsMagic = "HEDDLESE";
constexpr std::string_view tallyMagic = "HEDDLETA";

}  // namespace

bool Tally::add(const Finding& finding) {
  const auto known = std::ranges::find_if(findings, [&](const Finding& earlier) {
    return earlier.severity == finding.severity && isSameDefect(earlier, finding);
  });
  if (known != findings.end()) {
    known->count += finding.count;
    return false;
  }
  findings.push_back(finding);
  return true;
}

void writeSettings(const std::filesystem::path& folder, const Settings& settings) {
  const EmulatorOptions& device = settings.emulator;
  const Json fields{orNull(device.profile),
                    orNull(device.subGroupSize),
                    orNull(device.localMemory),
                    device.engine,
                    device.threads,
                    device.schedule,
                    device.seed,
                    device.fuse,
                    device.debug,
                    device.timeout.count(),
                    orNull(settings.checks),
                    settings.kernels,
                    settings.captureFolder,
                    settings.firstCaptured,
                    settings.lastCaptured,
                    settings.breaks,
                    device.lockStep,
                    settings.devices,
                    settings.limitsChecks,
                    settings.firstSent,
                    settings.lastSent,
                    device.explains,
                    orNull(settings.analysis),
                    settings.architecture};
  os::saveFile(folder / "settings", {seal(settingsMagic, fields)});
}

Settings readSettings(const std::filesystem::path& folder) {
  const Json fields = unseal(settingsMagic, os::readFile(folder / "settings"), "the settings of `heddle exec`");
  std::size_t next = 0;
  const auto take = [&](auto&... values) { (fields.at(next++).get_to(values), ...); };
  const auto takeOptional = [&](auto&... values) { (getOptional(fields.at(next++), values), ...); };
  Settings settings;
  EmulatorOptions& device = settings.emulator;
  takeOptional(device.profile, device.subGroupSize, device.localMemory);
  take(device.engine, device.threads, device.schedule, device.seed, device.fuse, device.debug);
  device.timeout = std::chrono::nanoseconds(fields.at(next++).get<std::int64_t>());
  takeOptional(settings.checks);
  take(settings.kernels, settings.captureFolder, settings.firstCaptured, settings.lastCaptured, settings.breaks);
  if (next < fields.size()) take(device.lockStep, settings.devices, settings.limitsChecks);
  if (next < fields.size()) take(settings.firstSent, settings.lastSent);
  if (next < fields.size()) take(device.explains);
  if (next < fields.size()) takeOptional(settings.analysis);
  if (next < fields.size()) take(settings.architecture);
  return settings;
}

std::string briefName(const std::string& kernel) {
  constexpr std::size_t longest = 100;
  const std::size_t arguments = kernel.find('<');
  return kernel.size() <= longest || arguments == std::string::npos ? kernel : kernel.substr(0, arguments) + "<...>";
}

bool matchesKernel(const std::string& pattern, const std::string& kernel) {
  const std::string bare = kernel.substr(0, kernel.find_first_of("<("));
  return pattern == kernel || fnmatch(pattern.c_str(), kernel.c_str(), 0) == 0 ||
         fnmatch(pattern.c_str(), bare.c_str(), 0) == 0 || bare.ends_with("::" + pattern);
}

void writeTally(const std::filesystem::path& folder, const std::string& name, const Tally& tally) {
  os::saveFile(folder / (name + ".tally"), {seal(tallyMagic, tally)});
}

Tally readTallies(const std::filesystem::path& folder) {
  Tally sum;
  for (const auto& path : std::set<std::filesystem::path>(std::filesystem::directory_iterator(folder), {})) {
    if (path.extension() != ".tally") continue;
    const Tally one = unseal(tallyMagic, os::readFile(path), "a process's findings");
    ++sum.processes;
    sum.launches += one.launches;
    sum.checked += one.checked;
    sum.checkedFast += one.checkedFast;
    if (sum.fullCheckerReason.empty()) sum.fullCheckerReason = one.fullCheckerReason;
    sum.captured += one.captured;
    sum.cutShort += one.cutShort;
    sum.kernels.insert(one.kernels.begin(), one.kernels.end());
    for (const auto& [kernel, count] : one.launchesByKernel) sum.launchesByKernel[kernel] += count;
    sum.failedTests.insert(one.failedTests.begin(), one.failedTests.end());
    if (sum.running.empty()) sum.running = one.running;
    for (const Finding& finding : one.findings) sum.add(finding);
    for (const Finding& finding : one.findingsSoFar) sum.add(finding);
    if (sum.failure.empty()) sum.failure = one.failure;
    for (const Analysis& analysis : one.analyses) addAnalysis(sum.analyses, analysis);
  }
  return sum;
}

}  // namespace dropin
}  // namespace heddle
