#pragma once

// A helper for Google Benchmark. Link benchmark::benchmark beside heddle::heddle.

#include <benchmark/benchmark.h>
#include <chrono>
#include <map>

#include "heddle/heddle.hpp"

namespace heddle {

/// How `benchmarkGraph` and `benchmarkPlan` run.
struct BenchmarkOptions {
  bool verify = true;  ///< Compares with the emulator first, which also counts the work for the rates.
  CompareOptions comparison;
  int warmUpIterations = 3;
};

namespace detail {

/// Builds the plan for the device, and returns how long that took. Call it before comparing, which builds the same
/// kernels and would leave them in the cache.
inline std::chrono::duration<double> compileFor(ExecutionPlan& plan, const Device& device,
                                                const BenchmarkOptions& options) {
  plan.withDevice(options.comparison.rule.exact ? device.exact() : device);
  const auto start = std::chrono::steady_clock::now();
  plan.withPreCompilation();
  return std::chrono::steady_clock::now() - start;
}

/// `iterate` gives the profile of one iteration, whose work the comparison has counted if it has any device.
template <class Iterate>
void timeIterations(benchmark::State& state, const Comparison& comparison, const Iterate& iterate) {
  constexpr double nanosecond = 1e-9;
  std::map<std::string, double> seconds;
  for ([[maybe_unused]] auto iteration : state) {
    const ProfilerResult profile = iterate();
    state.SetIterationTime(nanosecond * static_cast<double>(profile.getDeviceKernelTime()));
    for (const auto& [name, time] : {std::pair{"kernel", profile.getDeviceKernelTime()},
                                     {"wall", profile.getTotalTime()},
                                     {"write", profile.getDeviceWriteTime()},
                                     {"read", profile.getDeviceReadTime()}}) {
      seconds[name] += nanosecond * static_cast<double>(time);
    }
  }
  const auto iterations = static_cast<double>(state.iterations());
  for (const auto& [name, total] : seconds) state.counters[name + "_ms"] = 1e3 * total / iterations;
  if (comparison.devices.empty() || seconds["kernel"] == 0) return;
  const double scale = 1e-9 * iterations / comparison.trials / seconds["kernel"];
  state.counters["GB/s"] = scale * static_cast<double>(comparison.work.bytes);
  state.counters["GFLOP/s"] = scale * static_cast<double>(comparison.work.operations);
}

}  // namespace detail

/// The body of a benchmark that executes a graph once in each iteration. With `UseManualTime()`, its time is that of
/// the kernels by the device's clock. A device that differs from the emulator is not timed, and the row says why.
inline void benchmarkGraph(benchmark::State& state, const ImmutableTaskGraph& graph, const GridScheduler& scheduler,
                           const Device& device, BenchmarkOptions options = {}) try {
  ExecutionPlan plan(graph);
  const auto compileTime = detail::compileFor(plan.withGridScheduler(scheduler), device, options);
  options.comparison.countsWork = true;
  const Comparison comparison = options.verify ? compare(graph, scheduler, {device}, options.comparison) : Comparison{};
  if (!comparison.agrees()) return state.SkipWithError(toString(comparison).c_str());
  plan.withProfiler(ProfilerMode::Silent).withWarmUpIterations(options.warmUpIterations);
  state.SetLabel(device.info().id + (plan.execute().isTranslated() ? ", translated" : ", native"));
  state.counters["compile_ms"] = 1e3 * compileTime.count();
  detail::timeIterations(state, comparison, [&] { return plan.execute().getProfilerResult(); });
} catch (const Error& problem) {
  state.SkipWithError(problem.what());
}

/// The same for all that a driver executes. The plan's arrays are put back before each iteration, outside the timing,
/// and afterwards. The plan stays on the device.
inline void benchmarkPlan(benchmark::State& state, ExecutionPlan& plan, const PlanDriver& driver, const Device& device,
                          BenchmarkOptions options = {}) try {
  const auto compileTime = detail::compileFor(plan, device, options);
  const std::function<void()> restore = plan.checkpoint();
  options.comparison.countsWork = true;
  const Comparison comparison = options.verify ? compare(plan, driver, {device}, options.comparison) : Comparison{};
  restore();
  if (!comparison.agrees()) return state.SkipWithError(toString(comparison).c_str());
  for (int round = 0; round < options.warmUpIterations; ++round) {
    driver(plan);
    restore();
  }
  state.SetLabel(device.info().id);
  state.counters["compile_ms"] = 1e3 * compileTime.count();
  detail::timeIterations(state, comparison, [&] {
    ProfilerResult profile = plan.profile(driver);
    state.PauseTiming();
    restore();
    state.ResumeTiming();
    state.counters["launches"] =
        static_cast<double>(std::ranges::count(profile.getEvents(), ProfilerEvent::Kind::Kernel, &ProfilerEvent::kind));
    return profile;
  });
} catch (const Error& problem) {
  state.SkipWithError(problem.what());
}

}  // namespace heddle
