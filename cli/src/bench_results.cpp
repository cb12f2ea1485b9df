#include "bench_results.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include "exchange/settings.hpp"

namespace heddle::cli {
namespace {

/// With three digits or more, and never an exponent.
std::string figure(double value) {
  return fmt::format("{:.{}f}", value,
                     value > 0 ? std::clamp(2 - static_cast<int>(std::floor(std::log10(value))), 0, 6) : 0);
}

std::string notesOf(const Json& row) {
  // Each note is due if its key has that value.
  constexpr std::array<std::tuple<const char*, bool, const char*>, 7> notes{{{"best", true, "best"},
                                                                             {"tie", true, "tie"},
                                                                             {"same_results", false, "other-results"},
                                                                             {"has_finding", true, "finding"},
                                                                             {"regression", true, "regression"},
                                                                             {"stable", false, "unstable"},
                                                                             {"verified", false, "unverified"}}};
  std::vector<std::string> due;
  for (const auto& [key, value, note] : notes) {
    if (row.value(key, !value) == value) due.emplace_back(note);
  }
  return fmt::to_string(fmt::join(due, " "));
}

std::vector<std::pair<const char*, std::string>> cellsOf(const Json& row) {
  const auto number = [&](const char* key) { return row.contains(key) ? figure(row[key].get<double>()) : ""; };
  const std::string engine = row["engine"];
  return {{"device", row["device"]},
          {"code", (row["translated"] ? "translated" : "native") + (engine.empty() ? "" : ", " + engine)},
          {"kernel", row.contains("launch_number")
                         ? dropin::briefName(row["kernel"]) +
                               (row["launch_number"] != 1 ? " #" + row["launch_number"].dump() : "")
                         : ""},
          {"launches", row.contains("launches") ? row["launches"].dump() : ""},
          {"configuration", row["configuration"]},
          {"kernel ms", number("kernel_ms")},
          {"spread", fmt::format("{:.1f}%", 100 * row["spread"].get<double>())},
          {"wall ms", number("wall_ms")},
          {"GB/s", number("gb_per_s")},
          {"of peak", row.contains("peak_share") ? figure(100 * row["peak_share"].get<double>()) + "%" : ""},
          {"GFLOP/s", number("gflop_per_s")},
          {"compile ms", number("compile_ms")},
          {"write ms", number("write_ms")},
          {"read ms", number("read_ms")},
          {"runs", row["runs"].dump()},
          {"baseline ms", number("baseline_ms")},
          {"speed-up", row.contains("speedup") ? fmt::format("{:.2f}x", row["speedup"].get<double>()) : ""},
          {"notes", notesOf(row)}};
}

/// As RFC 4180 says. A spreadsheet would run a text that starts like a formula, unless an apostrophe comes first.
std::string csvField(const Json& value) {
  if (!value.is_string()) return value.is_null() ? "" : value.dump();
  std::string field = "\"";
  const std::string text = value;
  if (text.find_first_of("=+-@\t\r") == 0) field += '\'';
  for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
  return field + "\"";
}

}  // namespace

std::pair<double, double> noiseOf(const Json& row) {
  // Half of the interquartile range, or with few runs the median's confidence interval, as a box plot's notch has it.
  const double reach =
      std::max(0.01, row["spread"].get<double>() * std::max(0.5, 1.57 / std::sqrt(row["runs"].get<double>())));
  const double time = row["kernel_ms"];
  return {time / (1 + reach), time * (1 + reach)};
}

bool isEligible(const Json& row) { return row.value("same_results", true) && !row.value("has_finding", false); }

Json resultsIn(const Json& records) {
  Json results = Json::array();
  for (const Json& record : records) {
    if (!record.contains("result")) continue;
    Json& row = results.emplace_back(record["result"]);
    if (record.contains("findings")) row["has_finding"] = !record["findings"].empty();
  }
  std::map<std::pair<std::string, std::string>, Json*> bests;
  const auto keyOf = [](const Json& row) {
    return std::pair(row["device"].get<std::string>(), row.value("problem", ""));
  };
  for (Json& row : results) {
    if (row["configuration"].get<std::string>().empty()) continue;
    Json*& best = bests[keyOf(row)];
    row["best"] = row["tie"] = false;
    if (isEligible(row) && (best == nullptr || row["kernel_ms"] < best->at("kernel_ms"))) best = &row;
  }
  for (Json& row : results) {
    const Json* best = bests[keyOf(row)];
    if (best == nullptr || !isEligible(row)) continue;
    row[best == &row ? "best" : "tie"] = noiseOf(row).first <= noiseOf(*best).second;
  }
  return results;
}

Table tableOf(const Json& results) {
  std::vector<std::vector<std::pair<const char*, std::string>>> rows;
  std::transform(results.begin(), results.end(), std::back_inserter(rows), cellsOf);
  Table table(rows.size() + 1);
  for (std::size_t column = 0; !rows.empty() && column < rows.front().size(); ++column) {
    if (std::ranges::all_of(rows, [&](const auto& row) { return row[column].second.empty(); })) continue;
    table.front().emplace_back(rows.front()[column].first);
    for (std::size_t i = 0; i < rows.size(); ++i) table[i + 1].push_back(rows[i][column].second);
  }
  return table;
}

std::string toText(const Table& table) {
  std::vector<std::size_t> widths(table.front().size());
  for (const std::vector<std::string>& row : table) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  std::string text;
  for (const std::vector<std::string>& row : table) {
    for (std::size_t column = 0; column < row.size(); ++column)
      text += fmt::format("{:<{}}  ", row[column], widths[column]);
    text.erase(text.find_last_not_of(' ') + 1) += "\n";
  }
  return text;
}

std::string toCsv(const Json& results) {
  constexpr std::array keys{
      "device",      "device_name",   "kernel",      "configuration", "translated", "engine",       "verified",
      "kernel_ms",   "wall_ms",       "min_ms",      "max_ms",        "spread",     "runs",         "stable",
      "cold_cache",  "compile_ms",    "write_ms",    "read_ms",       "bytes",      "operations",   "gb_per_s",
      "gflop_per_s", "best",          "baseline_ms", "speedup",       "tie",        "same_results", "has_finding",
      "regression",  "peak_gb_per_s", "peak_share",  "launch_number"};
  std::string text = fmt::format("{}\r\n", fmt::join(keys, ","));
  for (const Json& row : results) {
    std::vector<std::string> fields;
    std::ranges::transform(keys, std::back_inserter(fields),
                           [&](const char* key) { return csvField(row.value(key, Json())); });
    text += fmt::format("{}\r\n", fmt::join(fields, ","));
  }
  return text;
}

}  // namespace heddle::cli
