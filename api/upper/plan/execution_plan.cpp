#include "heddle/execution_plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/string.hpp>
#include <charconv>

#include "plan/plan.hpp"

namespace heddle {
namespace {

std::uint64_t parseSize(const std::string& text, std::string_view what) {
  double number = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  const std::string unit = boost::to_upper_copy(boost::trim_copy(std::string(end)));
  for (const std::string prefix : {"", "K", "M", "G", "T"}) {
    const bool matches = unit == prefix + "B" || unit == prefix + (prefix.empty() ? "" : "IB");
    if (matches && problem == std::errc() && number >= 1 && number < 0x1p63) return static_cast<std::uint64_t>(number);
    number *= 1024;
  }
  throw Error(fmt::format("the {} '{}' is no size; write a positive number and B, KB, MB, GB or TB, such as \"512MB\"",
                          what, text));
}

}  // namespace

const std::vector<Finding>& ExecutionResult::findings() const { return late_ != nullptr ? late_->settle() : findings_; }

int ExecutionResult::rounds(const std::string& graph) const {
  for (const auto& [name, count] : rounds_) {
    if (name == graph) return count;
  }
  return 0;
}

ExecutionResult& ExecutionResult::fetch(const std::vector<detail::HostData>& arrays) {
  const std::shared_ptr<detail::Plan> plan = plan_.lock();
  if (!plan)
    throw Error(
        "the plan of this result is gone, and its device memory with it; keep the plan until the data is fetched");
  plan->awaitPending();
  plan->fetch(arrays, *this);
  return *this;
}

ExecutionPlan::ExecutionPlan(const std::vector<ImmutableTaskGraph>& graphs)
    : plan_(std::make_shared<detail::Plan>(graphs)) {}

Device ExecutionPlan::getDevice(const std::string& backend, int index) {
  return findDevice(fmt::format("{}:{}", backend, index));
}

Device ExecutionPlan::getDevice(int backend, int index) {
  std::vector<std::string> backends;
  for (const Device& device : devices()) {
    if (backends.empty() || backends.back() != device.info().backend) backends.push_back(device.info().backend);
  }
  if (backend >= 0 && static_cast<std::size_t>(backend) < backends.size()) return getDevice(backends[backend], index);
  throw Error(fmt::format("there is no backend {}; counted from 0, they are: {}", backend, fmt::join(backends, ", ")));
}

detail::Plan& ExecutionPlan::idle() const {
  plan_->awaitPending();
  return *plan_;
}

ExecutionResult ExecutionPlan::execute() {
  idle().beginExecution();
  return plan_->completeExecution();
}

PendingExecution ExecutionPlan::executeAsync() { return idle().executeAsync(); }

ExecutionPlan& ExecutionPlan::swapArrays(const detail::HostData& first, const detail::HostData& second) {
  idle().swapArrays(first, second);
  return *this;
}

ExecutionPlan& ExecutionPlan::map(const detail::HostData& destination, const detail::HostData& source,
                                  std::size_t offset, int fromGraph, int toGraph) {
  idle().map(destination, source, offset, fromGraph, toGraph);
  return *this;
}

std::function<void()> ExecutionPlan::checkpoint() { return idle().checkpoint(true); }

ProfilerResult ExecutionPlan::profile(const PlanDriver& driver) {
  return idle().profile([&] { driver(*this); });
}

std::uint64_t ExecutionPlan::getCurrentDeviceMemoryUsage() const { return idle().deviceMemoryUsage(); }

ExecutionPlan& ExecutionPlan::withDevice(const Device& device) {
  idle().setDevice(device, std::nullopt);
  idle().precompile(false);
  return *this;
}

ExecutionPlan& ExecutionPlan::withDevice(const std::string& task, const Device& device) {
  idle().setDevice(device, task);
  idle().precompile(false);
  return *this;
}

ExecutionPlan& ExecutionPlan::withConcurrentDevices() {
  idle().settings.concurrent = true;
  return *this;
}

ExecutionPlan& ExecutionPlan::withoutConcurrentDevices() {
  idle().settings.concurrent = false;
  return *this;
}

ExecutionPlan& ExecutionPlan::withGridScheduler(const GridScheduler& scheduler) {
  idle().settings.scheduler = scheduler;
  idle().precompile(false);
  return *this;
}

ExecutionPlan& ExecutionPlan::withoutGridScheduler() { return withGridScheduler({}); }

ExecutionPlan& ExecutionPlan::withGraph(int index) {
  idle().selectGraph(index);
  return *this;
}

ExecutionPlan& ExecutionPlan::withAllGraphs() {
  idle().selectGraph(std::nullopt);
  return *this;
}

ExecutionPlan& ExecutionPlan::withPreCompilation() {
  idle().precompile(true);
  return *this;
}

ExecutionPlan& ExecutionPlan::withCompilerFlags(const std::string& backend, const std::string& flags) {
  idle().setCompilerFlags([&](auto& all) { all[backend] = flags; });
  idle().precompile(false);
  return *this;
}

ExecutionPlan& ExecutionPlan::withoutCompilerFlags() {
  idle().setCompilerFlags([](auto& all) { all.clear(); });
  idle().precompile(false);
  return *this;
}

ExecutionPlan& ExecutionPlan::withWarmUpIterations(int rounds) {
  if (rounds < 0) throw Error(fmt::format("{} rounds of warm-up were asked for; give 0 or more", rounds));
  idle().settings.warmUpRounds = rounds;
  return *this;
}

ExecutionPlan& ExecutionPlan::withBatch(const std::string& size) { return withBatch(parseSize(size, "batch size")); }

ExecutionPlan& ExecutionPlan::withBatch(std::uint64_t bytes) {
  if (bytes == 0) throw Error("the batch size is 0; give at least the bytes that one group needs of an array");
  idle().setBatch(bytes);
  return *this;
}

ExecutionPlan& ExecutionPlan::withoutBatch() {
  idle().setBatch(0);
  return *this;
}

ExecutionPlan& ExecutionPlan::withMemoryLimit(const std::string& size) {
  return withMemoryLimit(parseSize(size, "memory limit"));
}

ExecutionPlan& ExecutionPlan::withMemoryLimit(std::uint64_t bytes) {
  idle().setMemoryLimit(bytes);
  return *this;
}

ExecutionPlan& ExecutionPlan::withoutMemoryLimit() {
  idle().setMemoryLimit(std::nullopt);
  return *this;
}

ExecutionPlan& ExecutionPlan::withChecks(const CheckOptions& options) {
  idle().settings.checks = options;
  idle().precompile(false);
  return *this;
}

ExecutionPlan& ExecutionPlan::withAnalysis(const AnalysisOptions& options) {
  idle().settings.analysis = options;
  return *this;
}

ExecutionPlan& ExecutionPlan::withoutAnalysis() {
  idle().settings.analysis.reset();
  return *this;
}

ExecutionPlan& ExecutionPlan::withoutChecks() {
  idle().settings.checks.reset();
  idle().precompile(false);
  return *this;
}

ExecutionPlan& ExecutionPlan::withProfiler(ProfilerMode mode) {
  idle().setProfiling(true);
  idle().settings.printsProfile = mode == ProfilerMode::Console;
  return *this;
}

ExecutionPlan& ExecutionPlan::withoutProfiler() {
  idle().setProfiling(false);
  idle().settings.printsProfile = false;
  return *this;
}

ExecutionPlan& ExecutionPlan::withPrintKernel() {
  idle().settings.printsKernels = true;
  return *this;
}

ExecutionPlan& ExecutionPlan::withoutPrintKernel() {
  idle().settings.printsKernels = false;
  return *this;
}

ExecutionPlan& ExecutionPlan::withThreadInfo() {
  idle().settings.printsThreadInfo = true;
  return *this;
}

ExecutionPlan& ExecutionPlan::withoutThreadInfo() {
  idle().settings.printsThreadInfo = false;
  return *this;
}

ExecutionPlan& ExecutionPlan::freeDeviceMemory() {
  idle().freeDeviceMemory();
  return *this;
}

ExecutionPlan& ExecutionPlan::send(const std::vector<detail::HostData>& arrays) {
  idle().send(arrays);
  return *this;
}

}  // namespace heddle
