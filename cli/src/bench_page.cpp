#include <fmt/format.h>

#include "bench_results.hpp"
#include "html.hpp"
#include "pages.hpp"

namespace heddle::cli {
namespace {

Bar barOf(const Json& row, const std::string& label, bool isMarked) {
  const double time = row["kernel_ms"];
  return {label, time, fmt::format("{:.4g} ms{}", time, isMarked ? ", best" : ""), isMarked};
}

std::string tableElement(const Table& table) {
  std::string element = "<div class=wide><table>\n";
  for (const std::vector<std::string>& row : table) {
    element += "<tr>";
    for (const std::string& cell : row)
      element += fmt::format("<{0}>{1}</{0}>", &row == table.data() ? "th" : "td", escaped(cell));
    element += "</tr>\n";
  }
  return element + "</table></div>\n";
}

std::string untimedSection(const Json& answer) {
  std::string lines;
  const auto add = [&](const Json& entry, const std::string& reason) {
    lines += fmt::format("{} {}: {}\n", entry["device"].get<std::string>(), entry["configuration"].get<std::string>(),
                         reason);
  };
  for (const Json& refusal : answer["refusals"]) add(refusal, refusal["error"]);
  for (const Json& comparison : answer["comparisons"]) {
    if (!comparison["agrees"])
      add(comparison, "it differs from the emulator; cause: " + comparison["explanation"].get<std::string>());
  }
  lines += problemsOnTheEmulator(answer);
  return lines.empty() ? "" : "<h2 class=bad>Not timed</h2>\n<pre>" + escaped(lines) + "</pre>\n";
}

}  // namespace

void writeBenchPage(const std::string& path, const LaunchOptions& options, const Json& answer) {
  const Json& results = answer["results"];
  std::vector<Bar> devices;
  std::string sweeps;
  for (const Json& row : results) {
    if (!row.value("best", true)) continue;
    const std::string name =
        fmt::format("{}: {}", row["device"].get<std::string>(), row["device_name"].get<std::string>());
    const std::string configuration = row["configuration"];
    devices.push_back(barOf(row, configuration.empty() ? name : name + ", with " + configuration, false));
    if (row.contains("baseline_ms"))
      devices.push_back(barOf({{"kernel_ms", row["baseline_ms"]}}, "its baseline", false));
    if (configuration.empty()) continue;
    std::vector<Bar> points;
    for (const Json& point : results) {
      if (point["device"] == row["device"]) points.push_back(barOf(point, point["configuration"], point["best"]));
    }
    sweeps += fmt::format("<h2>The sweep on {}</h2>\n{}", escaped(name), barChart(points));
  }
  const std::string timed = fmt::format(
      "<h2>Kernel time</h2>\n<p>Medians, by each device's clock. Shorter is faster.</p>\n{}{}<h2>All figures</h2>\n{}",
      barChart(devices), sweeps, tableElement(tableOf(results)));
  savePage(path, "bench", options, (results.empty() ? "" : timed) + untimedSection(answer));
}

}  // namespace heddle::cli
