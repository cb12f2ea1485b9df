#include "heddle/differential.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compare/diagnosis.hpp"
#include "heddle/error.hpp"

namespace heddle {
namespace {

void includeError(std::vector<ArrayError>& errors, const ArrayError& more) {
  const auto known = std::ranges::find(errors, more.name, &ArrayError::name);
  known != errors.end() ? known->size.include(more.size) : errors.push_back(more);
}

/// Fills in the divergences of the first task that has any, and returns the index of the first.
std::size_t findDivergences(const Observation& reference, Observation& seen, DeviceComparison& result) {
  std::size_t first = 0;
  for (std::size_t i = 0; i < reference.arrays.size(); ++i) {
    const ObservedArray& expected = reference.arrays[i];
    if (!result.divergences.empty() && expected.task != result.divergences.front().expected.task) break;
    const Elements actual = seen.arrays.at(i).elements();
    const std::optional<Mismatch> mismatch = findMismatch(expected.elements(), actual, expected.rule);
    if (!expected.rule.ignored)
      includeError(result.errors,
                   {expected.name, expected.wholeName, largestError(expected.elements(), actual, expected.rule)});
    if (!mismatch) continue;
    if (result.divergences.empty()) first = i;
    result.divergences.push_back({expected, std::move(seen.arrays[i]), *mismatch});
  }
  return first;
}

/// Runs one launch on a device. `first` gets the index of the first array that differs.
DeviceComparison tryOn(const Inquiry& inquiry, std::size_t& first) {
  DeviceComparison result{.device = inquiry.device.info().id, .deviceName = inquiry.device.info().name, .launches = 1};
  if (hasError(inquiry.reference.outcome.findings)) {
    result.failure = "it was not tried, since the kernel fails on the emulator, and might hang a GPU";
    return result;
  }
  Observation seen = inquiry.experiment(inquiry.device, {});
  result.isTranslated = seen.outcome.isTranslated;
  result.translationReason = seen.outcome.translationReason;
  for (const Finding& finding : seen.outcome.findings) {
    if (finding.severity == Severity::Error) result.failure = finding.message;
  }
  if (result.failure.empty()) first = findDivergences(inquiry.reference, seen, result);
  return result;
}

/// The emulator's first other setting under which the launch differs, or else the last that was tried.
DeviceComparison exploreLaunch(const Inquiry& inquiry, unsigned schedules, bool diagnoses) {
  DeviceComparison result{.device = "emulator", .launches = 1};
  for (unsigned run = 0; run < schedules + 2 && result.agrees(); ++run) {
    EmulatorOptions settings = run < schedules ? withSchedule(inquiry.settings, run) : inquiry.settings;
    if (run >= schedules) settings.subGroupSize = run == schedules ? 32 : 64;
    const Inquiry varied{inquiry.experiment, inquiry.settings, inquiry.reference, emulator(settings)};
    std::size_t first = 0;
    std::vector<ArrayError> errors = result.errors;
    try {
      result = tryOn(varied, first);
    } catch (const Error&) {
      // A kernel may state the size of sub-group that it is for.
      if (run < schedules) throw;
    }
    for (const ArrayError& error : errors) includeError(result.errors, error);
    if (result.agrees() || !diagnoses) continue;
    findDefects(varied, first, result);
    if (!result.findings.empty()) continue;
    result.cause = run < schedules ? Cause::Schedule : Cause::SubGroupSize;
    result.explanation =
        run < schedules ? dependenceOnSchedule(run)
                        : fmt::format("the result depends on the sub-group size: it changes with --subgroup-size {}",
                                      *settings.subGroupSize);
  }
  return result;
}

/// Adds one launch, or one kernel's row, to a sum that keeps the first difference. A difference hides a refusal.
void addTo(DeviceComparison& sum, DeviceComparison more) {
  const auto rank = [](const DeviceComparison& one) {
    return std::pair(one.agrees() ? 2 : int{one.isRefused}, one.launch.sequence);
  };
  if (sum.launches == 0 || rank(more) < rank(sum)) std::swap(sum, more);
  sum.isTranslated = sum.isTranslated || (more.isTranslated && sum.agrees());
  if (sum.translationReason.empty() && sum.agrees()) sum.translationReason = more.translationReason;
  sum.launches += more.launches;
  sum.differingLaunches += more.differingLaunches;
  if (sum.launch.kernel != more.launch.kernel) return;
  for (const ArrayError& error : more.errors) includeError(sum.errors, error);
}

}  // namespace

SeriesComparison::SeriesComparison(std::vector<Device> devices, const CompareOptions& options, bool keepsRefusals)
    : devices_(std::move(devices)),
      explore_(options.explore),
      keepsRefusals_(keepsRefusals),
      hasFailed_(devices_.size()) {
  if (explore_ == 0) requireDevicesToCompare(devices_);
  for (Device& device : devices_) device = options.rule.exact ? device.exact() : device;
}

void SeriesComparison::add(const LaunchPlace& place, const Experiment& experiment, const Observation& reference,
                           const EmulatorOptions& settings) {
  work_ = {work_.bytes + reference.outcome.work.bytes, work_.operations + reference.outcome.work.operations};
  auto row = std::ranges::find(rows_, place.kernel, [](const auto& one) { return one.front().launch.kernel; });
  if (row == rows_.end()) row = rows_.emplace(row, devices_.size() + (explore_ > 0 ? 1 : 0));
  for (std::size_t i = 0; i < row->size(); ++i) {
    DeviceComparison& sum = (*row)[i];
    const bool isExplored = i == devices_.size();
    const Inquiry inquiry{experiment, settings, reference, isExplored ? findDevice("emulator") : devices_[i]};
    const bool diagnoses = sum.differingLaunches == 0;
    DeviceComparison one{.device = inquiry.device.info().id, .deviceName = inquiry.device.info().name, .launches = 1};
    std::size_t first = 0;
    try {
      if (!isExplored && hasFailed_[i]) {
        one.failure = "it was not tried, since an earlier launch failed there";
        one.isRefused = true;
      } else {
        one = isExplored ? exploreLaunch(inquiry, explore_, diagnoses) : tryOn(inquiry, first);
      }
    } catch (const DeviceFailure& failure) {
      one.failure = failure.what();
      hasFailed_.at(i) = true;
    } catch (const Error& refusal) {
      if (!keepsRefusals_) throw;
      one.failure = refusal.what();
      one.isRefused = true;
    }
    one.launch = place;
    one.differingLaunches = one.agrees() || one.isRefused ? 0 : 1;
    if (one.differingLaunches > 0 && diagnoses && !isExplored) diagnose(inquiry, first, one);
    addTo(sum, std::move(one));
  }
}

bool SeriesComparison::agrees() const {
  return std::ranges::all_of(rows_,
                             [](const auto& row) { return std::ranges::all_of(row, &DeviceComparison::agrees); });
}

Comparison SeriesComparison::result() const {
  Comparison comparison{.work = work_};
  for (const Device& device : devices_)
    comparison.devices.push_back({.device = device.info().id, .deviceName = device.info().name});
  if (explore_ > 0) comparison.devices.push_back({"emulator"});
  for (const std::vector<DeviceComparison>& row : rows_) {
    comparison.kernels.insert(comparison.kernels.end(), row.begin(), row.end());
    for (std::size_t i = 0; i < row.size(); ++i) addTo(comparison.devices[i], row[i]);
  }
  return comparison;
}

bool Comparison::agrees() const { return std::ranges::all_of(devices, &DeviceComparison::agrees); }

std::vector<Device> otherDevices() {
  std::vector<Device> others = devices();
  std::erase_if(others, [](const Device& device) { return device.info().capabilities.isReference; });
  return others;
}

void requireDevicesToCompare(const std::vector<Device>& devices) {
  if (!devices.empty()) return;
  std::string reasons;
  for (const auto& [backend, reason] : unavailableBackends()) reasons += fmt::format("\n  {}: {}", backend, reason);
  throw Error("there is no device to compare with the emulator" + reasons);
}

Comparison compare(const Experiment& experiment, const Observation& reference, const std::vector<Device>& devices,
                   const CompareOptions& options) {
  SeriesComparison series(devices, options, false);
  series.add({}, experiment, reference, options.emulator);
  return series.result();
}

}  // namespace heddle
