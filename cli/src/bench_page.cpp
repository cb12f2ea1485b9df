#include "bench_page.hpp"

#include <fmt/format.h>

#include "bench_results.hpp"
#include "curve.hpp"
#include "exchange/settings.hpp"

namespace heddle::cli {
namespace {

using detail::Bar;
using detail::escaped;

/// The row's bar, and its baseline's under it.
void addBars(std::vector<Bar>& bars, const Json& row, const std::string& label) {
  const double time = row["kernel_ms"];
  const bool leads = row.value("best", false) || row.value("tie", false);
  const char* note = row.value("best", false) ? ", best" : (leads ? ", tie" : (isEligible(row) ? "" : ", wrong"));
  bars.push_back(
      {label, time, fmt::format("{:.4g} ms{}", time, note), leads, !isEligible(row), row["q1_ms"], row["q3_ms"]});
  if (!row.contains("baseline_ms")) return;
  bars.push_back({.label = "its baseline", .length = row["baseline_ms"], .isFaint = true});
  bars.back().caption =
      fmt::format("{:.4g} ms{}", bars.back().length, row.value("regression", false) ? ": a regression" : "");
}

std::string labelOf(const Json& row) {
  const std::string device =
      fmt::format("{}: {}", row["device"].get<std::string>(), row["device_name"].get<std::string>());
  const std::string configuration = row["configuration"];
  if (row.contains("launch_number"))
    return fmt::format("{} #{} on {}", dropin::briefName(row["kernel"]), row["launch_number"].dump(),
                       row["device"].get<std::string>());
  return configuration.empty() ? device : device + ", with " + configuration;
}

/// The best rows against the first swept size. Any further sizes make further curves.
std::string sizesSection(const Json& results) {
  std::string across;
  std::map<std::string, std::array<Curve, 3>> curves;
  for (const Json& row : results) {
    const std::string problem = row.value("problem", "");
    const std::size_t blank = std::min(problem.find(' '), problem.size());
    if (problem.empty() || !row["best"]) continue;
    across = problem.substr(0, problem.find('='));
    const double size = std::strtod(problem.c_str() + across.size() + 1, nullptr);
    auto& [time, baseline, rate] = curves[row["device"].get<std::string>() + problem.substr(blank)];
    for (const auto& [curve, key] : {std::pair{&time, "kernel_ms"}, {&baseline, "baseline_ms"}, {&rate, "gb_per_s"}}) {
      if (size > 0 && row.value(key, 0.0) > 0) curve->points[size] = row[key];
    }
  }
  std::vector<Curve> times;
  std::vector<Curve> rates;
  for (const auto& [label, three] : curves) {
    times.push_back({label, three[0].points});
    if (!three[1].points.empty()) times.push_back({"its baseline", three[1].points, true});
    rates.push_back({label, three[2].points});
  }
  const std::string charts = curveChart(times, across, "kernel ms") + curveChart(rates, across, "GB/s");
  return charts.empty() ? "" : "<h2>Over the sizes</h2>\n" + charts;
}

/// A chart for each device and size that has several configurations, the fastest first.
std::string sweepSections(const Json& results) {
  std::map<std::string, std::vector<const Json*>> sweeps;
  for (const Json& row : results) {
    if (row.contains("best"))
      sweeps[row["device"].get<std::string>() +
             (row.contains("problem") ? ", with " + row["problem"].get<std::string>() : "")]
          .push_back(&row);
  }
  std::string sections;
  for (auto& [subject, rows] : sweeps) {
    if (rows.size() < 2 && isEligible(*rows.front())) continue;
    std::ranges::stable_sort(rows, {}, [](const Json* row) { return row->at("kernel_ms").get<double>(); });
    std::vector<Bar> bars;
    for (const Json* row : rows) addBars(bars, *row, row->at("configuration"));
    sections += fmt::format("<h2>The sweep on {}</h2>\n{}", escaped(subject), detail::barChart(bars));
  }
  return sections;
}

std::string untimedSection(const Json& answer) {
  std::string lines;
  const auto add = [&](const Json& entry, const std::string& reason) {
    const std::string configuration = entry.value("configuration", "");
    lines += fmt::format("{} {}: {}\n", entry["device"].get<std::string>(),
                         configuration.empty() ? entry.value("kernel", "") : configuration, reason);
  };
  for (const Json& refusal : answer["refusals"]) add(refusal, refusal["error"]);
  for (const Json& comparison : answer["comparisons"]) {
    if (!comparison["agrees"])
      add(comparison, "it differs from the emulator; cause: " + comparison["explanation"].get<std::string>());
  }
  lines += problemsOnTheEmulator(answer);
  return lines.empty() ? "" : "<h2 class=bad>Refused or wrong</h2>\n<pre>" + escaped(lines) + "</pre>\n";
}

}  // namespace

std::string benchPageBody(const Json& answer) {
  const Json& results = answer["results"];
  if (results.empty()) return untimedSection(answer);
  std::vector<Bar> leaders;
  for (const Json& row : results) {
    if (row.value("best", true)) addBars(leaders, row, labelOf(row));
  }
  return fmt::format(
      "<h2>Kernel time</h2>\n<p>Medians, by each device's clock. Shorter is faster. Half of the runs lie within a "
      "whisker.</p>\n{}{}{}{}<h2>All figures</h2>\n{}",
      detail::barChart(leaders), sizesSection(results), sweepSections(results), untimedSection(answer),
      detail::tableElement(tableOf(results)));
}

}  // namespace heddle::cli
