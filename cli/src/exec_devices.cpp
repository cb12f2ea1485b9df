#include "exec_devices.hpp"

namespace heddle::cli {
namespace {

std::vector<Device> devicesNamed(LaunchOptions options, const std::vector<std::string>& ids) {
  options.devices = ids;
  return devicesOf(options);
}

}  // namespace

DeviceRuns::DeviceRuns(const ExecOptions& options, const std::filesystem::path& folder)
    : options_(options), receiver_(folder) {
  if (!options.diffDevices.empty()) diff_.emplace(options.replays, devicesNamed(options.replays, options.diffDevices));
  if (options.benchDevices.empty()) return;
  timed_ = devicesNamed(options.replays, options.benchDevices);
  bench_.emplace(options.replays, options.bench);
}

void DeviceRuns::start() {
  lastWords_.set(
      "heddle: the command was ended; a kernel that writes outside its buffers on a device can do that, and --check "
      "finds where\n");
  served_ = std::async(std::launch::async, [this] {
    try {
      receiver_.serve(std::bind_front(&DeviceRuns::take, this));
    } catch (...) {
      failure_ = std::current_exception();
      // The program must not wait for ever at its next launch.
      receiver_.stop();
      receiver_.serve([](const dropin::SentLaunch&) {});
    }
  });
}

void DeviceRuns::take(dropin::SentLaunch launch) {
  // The program has printed what its kernels print, and a GPU would do so again.
  if (!std::exchange(gotAny_, true)) muteStandardOutput();
  if (bench_ && (timedKernels_.insert(launch.kernel).second || !options_.benchesFirstOnly)) bench_->add(launch, timed_);
  if (diff_) diff_->add(std::move(launch));
}

void DeviceRuns::exitIfBusy(int status) {
  receiver_.stop();
  if (served_.wait_for(std::chrono::seconds(3)) == std::future_status::ready) return;
  printToStandardError("heddle: a launch was still running on a device; --timeout names its kernel\n");
  std::_Exit(status);
}

int DeviceRuns::conclude(const dropin::Tally& tally, Json& answer, std::vector<Finding>& findings) {
  receiver_.stop();
  served_.get();
  if (failure_) std::rethrow_exception(failure_);
  const std::string title = "heddle exec " + options_.program.front();
  std::vector<int> statuses;
  if (diff_) statuses.push_back(diff_->conclude(answer, findings, title, bench_ ? "" : options_.bench.html));
  if (bench_) {
    for (Json& record : bench_->records) {
      const auto count = tally.launchesByKernel.find(record.value(Json::json_pointer("/result/kernel"), ""));
      if (count != tally.launchesByKernel.end()) record["result"]["launches"] = count->second;
    }
    statuses.push_back(bench_->conclude(answer, title));
  }
  if (gotAny_) requireRulesMatched(options_.replays);
  return std::ranges::count(statuses, foundError) > 0 ? foundError : std::ranges::max(statuses);
}

}  // namespace heddle::cli
