#include <fmt/format.h>

#include <algorithm>

#include "commands.hpp"
#include "report.hpp"

namespace heddle::cli {
namespace {

using Milliseconds = std::chrono::duration<double, std::milli>;

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

Json measure(Workload& workload, const std::function<void()>& restore, unsigned runs) {
  std::vector<double> kernel;
  std::vector<double> wall;
  std::string engine;
  for (unsigned run = 0; run < runs; ++run) {
    restore();
    const auto start = std::chrono::steady_clock::now();
    const Outcome outcome = workload.run([](std::string_view) {});
    wall.push_back(Milliseconds(std::chrono::steady_clock::now() - start).count());
    kernel.push_back(Milliseconds(outcome.duration).count());
    engine = outcome.engine;
    if (hasError(outcome.findings)) throw CheckFailure("a timed run", outcome.findings);
  }
  return {{"device", workload.device().info().id},
          {"engine", engine},
          {"kernel_ms", median(kernel)},
          {"wall_ms", median(wall)},
          {"min_ms", std::ranges::min(kernel)},
          {"max_ms", std::ranges::max(kernel)},
          {"compile_ms", Milliseconds(workload.compileTime()).count()},
          {"runs", runs}};
}

void printTable(const Json& results) {
  fmt::print("{:<12} {:<7} {:>10} {:>10} {:>10} {:>10} {:>11} {:>5}\n", "device", "engine", "kernel ms", "min", "max",
             "wall ms", "compile ms", "runs");
  for (const Json& row : results) {
    const auto number = [&](const char* key) { return row[key].get<double>(); };
    fmt::print("{:<12} {:<7} {:>10.3f} {:>10.3f} {:>10.3f} {:>10.3f} {:>11.1f} {:>5}\n",
               row["device"].get<std::string>(), row["engine"].get<std::string>(), number("kernel_ms"),
               number("min_ms"), number("max_ms"), number("wall_ms"), number("compile_ms"), number("runs"));
  }
}

}  // namespace

int benchCommand(const LaunchOptions& options, unsigned runs) {
  Json answer;
  Json results = Json::array();
  bool failed = false;
  for (const Device& device : devicesOf(options)) {
    Workload workload(options, device, printToStandardError);
    Report report(options, workload);
    const std::function<void()> restore = workload.checkpoint();
    // The warm-up. A kernel that is wrong is not timed.
    report.runAndInspect();
    report.conclude();
    answer = std::move(report.json());
    failed = report.failed();
    if (failed) break;
    results.push_back(measure(workload, restore, runs));
  }
  answer["results"] = results;
  if (options.json) {
    printJson(answer);
  } else if (!results.empty()) {
    printTable(results);
  }
  return failed ? foundError : allIsWell;
}

}  // namespace heddle::cli
