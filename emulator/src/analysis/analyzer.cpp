#include "analysis/analyzer.hpp"

#include <fmt/format.h>

#include <atomic>

#include "run/launch_run.hpp"
#include "run/terms.hpp"

namespace heddle::emulation {
namespace {

thread_local Meters* runningMeters = nullptr;

std::uint64_t nextSerial() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

void addAccess(const SiteCost& site, const abi::Meter& meter, Counts& counts) {
  const bool loads = site.kind == SiteCost::Kind::Load;
  if (site.kind == SiteCost::Kind::Atomic) {
    counts.atomicRequests = meter.requests;
    counts.atomicConflicts = meter.cost - meter.least;
  } else if (site.isLocal) {
    (loads ? counts.localLoadRequests : counts.localStoreRequests) = meter.requests;
    (loads ? counts.localLoadConflicts : counts.localStoreConflicts) = meter.cost - meter.least;
  } else {
    (loads ? counts.globalLoadRequests : counts.globalStoreRequests) = meter.requests;
    (loads ? counts.globalLoadSectors : counts.globalStoreSectors) = meter.cost;
    (loads ? counts.globalLoadLeastSectors : counts.globalStoreLeastSectors) = meter.least;
  }
}

void addComputation(const protocol::MeteredSite& site, const abi::Meter& meter, Counts& counts) {
  counts.instructions = meter.requests * site.instructions;
  counts.activeLanes = meter.lanes * site.instructions;
  counts.halfOperations = meter.lanes * site.operations.halves;
  counts.floatOperations = meter.lanes * site.operations.floats;
  counts.doubleOperations = meter.lanes * site.operations.doubles;
  counts.integerOperations = meter.lanes * site.operations.integers;
  counts.functionOperations = meter.lanes * site.operations.functions;
  counts.matrixOperations = meter.lanes * site.operations.matrix;
}

}  // namespace

Analyzer::Analyzer(LaunchRun& run, const protocol::NativeReply& code)
    : run_(run), code_(code), rules_(*run.plan().profile), serial_(nextSerial()) {}

void Analyzer::groupStarts(ResidentGroup& group) {
  runningMeters = nullptr;
  if (&group.plan() != &run_.plan()) return;
  if (group.analysisSerial != serial_) {
    const std::scoped_lock lock(mutex_);
    group.analysis = all_.emplace_back(std::make_unique<Meters>(code_, rules_, group)).get();
    group.meters = group.analysis->meters.data();
    group.analysisSerial = serial_;
  }
  runningMeters = group.analysis;
  ++runningMeters->groups;
}

void Analyzer::groupResumes(ResidentGroup& group) {
  runningMeters = &group.plan() == &run_.plan() ? group.analysis : nullptr;
}

void Analyzer::groupStops(bool hasEnded) {
  if (hasEnded && runningMeters != nullptr) runningMeters->endGroup();
}

Outcome Analyzer::conclude(std::vector<DatedFinding> ofEngine) {
  Outcome outcome{.findings = findingsOfUnchecked(std::move(ofEngine))};
  const ResidentGroup none;
  Meters sum(code_, rules_, none);
  for (const std::unique_ptr<Meters>& one : all_) {
    sum.merge(*one);
    countedGroups_ += one->groups;
  }
  outcome.analysis = std::make_shared<Analysis>(analysisOf(sum));
  return outcome;
}

std::uint64_t Analyzer::scaled(std::uint64_t count) const {
  if (run_.isCutShort() || countedGroups_ == 0) return count;
  return static_cast<std::uint64_t>((__uint128_t{count} * run_.groupCount() + countedGroups_ / 2) / countedGroups_);
}

Analysis Analyzer::analysisOf(const Meters& sum) const {
  const LaunchPlan& plan = run_.plan();
  const DeviceProfile& profile = *plan.profile;
  const abi::Launch& launch = run_.abiLaunch();
  Analysis analysis{.kernel = std::string(plan.kernelName),
                    .architecture = rules_.isAmd
                                        ? profile.gcnArchitecture
                                        : (profile.profile == Profile::Nvidia
                                               ? fmt::format("sm_{}{}", profile.majorVersion, profile.minorVersion)
                                               : "sm_80"),
                    .speaksCuda = speaksCuda(plan.program),
                    .subGroupSize = rules_.lanes,
                    .sectorBytes = rules_.sectorBytes,
                    .workItems = std::min(volumeOf(launch.globalSize), run_.groupCount() * volumeOf(launch.localSize)),
                    .groups = run_.groupCount(),
                    .countedGroups = countedGroups_,
                    .distinctBytes = scaled(sum.touched.size()),
                    .occupancy = occupancyOf(profile, volumeOf(launch.localSize), plan.localBytes)};
  for (const protocol::MeteredSite& site : code_.meteredSites) {
    if (sum.meters[site.meter].requests > 0) analysis.add(costOf(site, sum));
  }
  Finding lines;
  for (const LineCost& line : analysis.lines()) lines.sites.push_back(line.place);
  addSourceLines(lines, plan.program);
  auto line = lines.sites.begin();
  for (SiteCost& site : analysis.sites) {
    if (site.place.line != line->line || site.place.file != line->file) ++line;
    site.place.sourceLine = line->sourceLine;
  }
  return analysis;
}

SiteCost Analyzer::costOf(const protocol::MeteredSite& site, const Meters& sum) const {
  const abi::Meter& meter = sum.meters[site.meter];
  const Meters::Detail& detail = sum.details[site.meter];
  SiteCost cost{.place = {site.place.file, site.place.line, site.place.column},
                .kind = static_cast<SiteCost::Kind>(site.kind),
                .isLocal = site.isLocal,
                .bytes = site.bytes,
                .lanes = scaled(meter.lanes),
                .rowLength = site.rowLength,
                .addresses = detail.addresses.size()};
  if (cost.kind == SiteCost::Kind::Computation) {
    addComputation(site, meter, cost.counts);
  } else if (cost.kind == SiteCost::Kind::Barrier) {
    cost.counts.barriers = meter.requests;
  } else if (cost.kind == SiteCost::Kind::Branch) {
    cost.counts.branches = meter.requests;
    cost.counts.divergentBranches = meter.cost;
    cost.worst = detail.worst;
  } else {
    addAccess(cost, meter, cost.counts);
    cost.worst = detail.worst;
    if (site.isLocal && cost.kind != SiteCost::Kind::Atomic)
      cost.paddedRowLength = rules_.paddedRowLength(cost, site.elementBytes);
  }
  for (const auto& [name, count] : countNames()) cost.counts.*count = scaled(cost.counts.*count);
  return cost;
}

std::vector<std::uint64_t> sampleOf(std::uint64_t groups, std::uint64_t size) {
  const auto startOf = [=](std::uint64_t stretch) {
    return static_cast<std::uint64_t>(__uint128_t{stretch} * groups / size);
  };
  std::vector<std::uint64_t> ordinals(size);
  for (std::uint64_t i = 0; i < size; ++i) ordinals[i] = startOf(i) + Random(i).next() % (startOf(i + 1) - startOf(i));
  return ordinals;
}

}  // namespace heddle::emulation
