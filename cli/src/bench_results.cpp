#include "bench_results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>

namespace heddle::cli {
namespace {

/// With three digits or more, and never an exponent.
std::string figure(double value) {
  return fmt::format("{:.{}f}", value,
                     value > 0 ? std::clamp(2 - static_cast<int>(std::floor(std::log10(value))), 0, 6) : 0);
}

std::vector<std::pair<const char*, std::string>> cellsOf(const Json& row) {
  const auto number = [&](const char* key) { return row.contains(key) ? figure(row[key].get<double>()) : ""; };
  const std::string engine = row["engine"];
  return {{"device", row["device"]},
          {"code", (row["translated"] ? "translated" : "native") + (engine.empty() ? "" : ", " + engine)},
          {"configuration", row["configuration"]},
          {"kernel ms", number("kernel_ms")},
          {"spread", fmt::format("{:.1f}%", 100 * row["spread"].get<double>())},
          {"wall ms", number("wall_ms")},
          {"GB/s", number("gb_per_s")},
          {"GFLOP/s", number("gflop_per_s")},
          {"compile ms", number("compile_ms")},
          {"write ms", number("write_ms")},
          {"read ms", number("read_ms")},
          {"runs", row["runs"].dump()},
          {"baseline ms", number("baseline_ms")},
          {"speed-up", row.contains("speedup") ? fmt::format("{:.2f}x", row["speedup"].get<double>()) : ""},
          {"notes", fmt::format("{}{}{}{}", row.value("best", false) ? "best " : "",
                                row.value("same_results", true) ? "" : "other-results ",
                                row["stable"] ? "" : "unstable ", row["verified"] ? "" : "unverified")}};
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

void markBest(Json& results) {
  for (Json& row : results) {
    if (row["configuration"].get<std::string>().empty()) continue;
    const auto timeOnItsDevice = [&](const Json& other) {
      return other["device"] == row["device"] ? other["kernel_ms"].get<double>() : HUGE_VAL;
    };
    const auto& rows = results.get_ref<const Json::array_t&>();
    row["best"] = &*std::ranges::min_element(rows, {}, timeOnItsDevice) == &row;
  }
}

Json readBaseline(const std::string& path) try {
  std::ifstream file(path);
  if (!file) throw Error(std::generic_category().message(errno));
  const Json saved = Json::parse(file);
  if (saved.at("format").get<int>() > benchFormat) throw Error("a later version of Heddle saved it");
  Json rows = Json::array();
  for (const Json& row : saved.at("results")) {
    rows.push_back({{"device", row.at("device").get<std::string>()},
                    {"configuration", row.at("configuration").get<std::string>()},
                    {"kernel", row.value("kernel", "")},
                    {"kernel_ms", row.at("kernel_ms").get<double>()}});
  }
  return rows;
} catch (const std::exception& problem) {
  throw Error(
      fmt::format("cannot take the baseline '{}': {}; save one with `heddle bench --json`", path, problem.what()));
}

void addBaseline(Json& results, const Json& baseline) {
  for (Json& row : results) {
    const auto saved = std::find_if(baseline.begin(), baseline.end(), [&](const Json& other) {
      return other["device"] == row["device"] && other["configuration"] == row["configuration"];
    });
    if (saved == baseline.end()) {
      printToStandardError(fmt::format("note: the baseline has no row for {} {}\n", row["device"].get<std::string>(),
                                       row["configuration"].get<std::string>()));
      continue;
    }
    if ((*saved)["kernel"] != row["kernel"])
      printToStandardError(
          fmt::format("note: the baseline is of the kernel '{}'\n", (*saved)["kernel"].get<std::string>()));
    row["baseline_ms"] = (*saved)["kernel_ms"];
    row["speedup"] = (*saved)["kernel_ms"].get<double>() / std::max(row["kernel_ms"].get<double>(), 1e-6);
  }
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
  std::string text;
  for (const std::vector<std::string>& row : table) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      std::size_t width = 0;
      for (const std::vector<std::string>& other : table) width = std::max(width, other[column].size());
      text += fmt::format("{:<{}}  ", row[column], width);
    }
    text.erase(text.find_last_not_of(' ') + 1) += "\n";
  }
  return text;
}

std::string toCsv(const Json& results) {
  constexpr std::array keys{"device",     "device_name", "kernel",    "configuration", "translated",
                            "engine",     "verified",    "kernel_ms", "wall_ms",       "min_ms",
                            "max_ms",     "spread",      "runs",      "stable",        "cold_cache",
                            "compile_ms", "write_ms",    "read_ms",   "bytes",         "operations",
                            "gb_per_s",   "gflop_per_s", "best",      "baseline_ms",   "speedup"};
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
