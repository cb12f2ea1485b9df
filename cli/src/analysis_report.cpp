#include "analysis_report.hpp"

#include <fmt/format.h>

#include <heddle/detail/text.hpp>

#include "os/files.hpp"
#include "sarif.hpp"

namespace heddle::cli {
namespace {

constexpr int analysisFormat = 1;

/// The counts that a kernel could do without. A baseline holds these down.
constexpr std::array wasteNames{"excess_sectors", "local_load_conflicts", "local_store_conflicts", "atomic_conflicts",
                                "divergent_branches"};

void addCounts(Json& object, const Counts& counts) {
  for (const auto& [name, count] : countNames()) object[std::string(name)] = counts.*count;
  object["excess_sectors"] = counts.excessSectors();
}

Json rowOf(const Analysis& analysis, const std::vector<Advice>& all) {
  Json row{{"kernel", analysis.kernel},           {"architecture", analysis.architecture},
           {"launches", analysis.launches},       {"work_items", analysis.workItems},
           {"groups", analysis.groups},           {"counted_groups", analysis.countedGroups},
           {"sector_bytes", analysis.sectorBytes}};
  addCounts(row, analysis.total());
  row["distinct_bytes"] = analysis.distinctBytes;
  row["arithmetic_intensity"] = analysis.arithmeticIntensity();
  const Occupancy& occupancy = analysis.occupancy;
  row["occupancy"] = {{"groups", occupancy.groups},
                      {"sub_groups", occupancy.subGroups},
                      {"most_sub_groups", occupancy.mostSubGroups},
                      {"local_bytes", occupancy.localBytes},
                      {"limit", occupancy.limit}};
  row["lines"] = row["advice"] = Json::array();
  for (const LineCost& line : analysis.lines())
    addCounts(row["lines"].emplace_back(Json{{"file", line.place.file}, {"line", line.place.line}}), line.counts);
  for (const Advice& advice : all)
    row["advice"].push_back(
        {{"kind", advice.kind}, {"message", advice.message}, {"site", toJson(advice.place)}, {"help", advice.help}});
  return row;
}

/// The line that has the most of this count, beyond what it had in the baseline's row.
FindingSite lineWithMost(const std::string& name, const Json& row, const Json& before, const Analysis& analysis) {
  const Json earlier = before.value("lines", Json::array());
  const auto growthOf = [&](const Json& line) {
    const auto same = std::find_if(earlier.begin(), earlier.end(),
                                   [&](const Json& one) { return one.value("line", 0U) == line["line"]; });
    return line[name].get<double>() - (same != earlier.end() ? same->value(name, 0.0) : 0);
  };
  const Json& lines = row["lines"];
  const auto most = std::max_element(
      lines.begin(), lines.end(), [&](const Json& one, const Json& other) { return growthOf(one) < growthOf(other); });
  FindingSite place = analysis.lines().at(most - lines.begin()).place;
  place.column = 0;
  place.note = fmt::format("{} here", (*most)[name].get<std::uint64_t>());
  return place;
}

}  // namespace

AnalysisReport::AnalysisReport(AnalyzeOptions options, const LaunchOptions& launch)
    : options_(std::move(options)), launch_(launch) {
  Json known;
  addCounts(known, {});
  for (const std::string& text : options_.limits) {
    const auto [name, most] = detail::splitNamed(text, "--limit");
    if (!known.contains(name))
      throw Error(
          fmt::format("--limit: '{}' is no count; give one that each line has in the JSON, such as "
                      "local_load_conflicts or excess_sectors",
                      name));
    limits_.emplace_back(name, detail::parseCount(most));
  }
  if (options_.baseline.empty()) return;
  try {
    const Json saved = Json::parse(os::readFile(options_.baseline));
    if (saved.at("analysis_format").get<int>() > analysisFormat) throw Error("a later version of Heddle saved it");
    for (const Json& row : saved.at("analysis")) {
      baseline_.push_back(row);
      std::ignore = row.at("kernel").get<std::string>();
      if (row.at("work_items").get<std::uint64_t>() == 0) throw Error("a kernel has no work-items");
      for (const char* name : wasteNames) std::ignore = row.at(name).get<std::uint64_t>();
    }
  } catch (const std::exception& problem) {
    throw Error(fmt::format("cannot use '{}' as a baseline: {}; save one with `heddle analyze --json`",
                            options_.baseline, problem.what()));
  }
}

void AnalysisReport::compare(const Json& row, std::vector<Advice>& excesses, const Analysis& analysis) const {
  for (const auto& [name, most] : limits_) {
    if (row[name] <= most) continue;
    excesses.push_back({"limit",
                        fmt::format("'{}' has {} {}, and the limit is {}", analysis.kernel,
                                    row[name].get<std::uint64_t>(), name, most),
                        lineWithMost(name, row, Json::object(), analysis)});
  }
  if (options_.baseline.empty()) return;
  const auto before =
      std::find_if(baseline_.begin(), baseline_.end(), [&](const Json& one) { return one["kernel"] == row["kernel"]; });
  if (before == baseline_.end())
    return printToStandardError(fmt::format("note: the baseline has no kernel '{}'\n", analysis.kernel));
  if (before->value("sector_bytes", Json()) != row["sector_bytes"])
    throw Error(
        fmt::format("the baseline '{}' was counted by another vendor's rules; give its --profile", options_.baseline));
  for (const char* name : wasteNames) {
    // For each work-item, so that a larger input alone is no regression.
    const auto rateOf = [&](const Json& one) { return one[name].get<double>() / one["work_items"].get<double>(); };
    if (rateOf(row) <= rateOf(*before) * options_.maxGrowth) continue;
    excesses.push_back({"baseline",
                        fmt::format("'{}' has {} {} in {} work-items, and had {} in {}", analysis.kernel,
                                    row[name].get<std::uint64_t>(), name, analysis.workItems,
                                    (*before)[name].get<std::uint64_t>(), (*before)["work_items"].get<std::uint64_t>()),
                        lineWithMost(name, row, *before, analysis)});
  }
}

bool AnalysisReport::conclude(const std::vector<Analysis>& analyses, const std::vector<Finding>& findings,
                              Json& answer) const {
  answer["analysis_format"] = analysisFormat;
  answer["analysis"] = Json::array();
  std::vector<Advice> allAdvice;
  std::vector<Advice> excesses;
  for (const Analysis& analysis : analyses) {
    const std::vector<Advice> own = adviceFor(analysis);
    printToStandardError(toString(analysis));
    for (const Advice& advice : own) printToStandardError(toString(advice, launch_.usesColor()));
    allAdvice.insert(allAdvice.end(), own.begin(), own.end());
    compare(answer["analysis"].emplace_back(rowOf(analysis, own)), excesses, analysis);
  }
  for (const Advice& excess : excesses) {
    printToStandardError(toString(Finding{.message = excess.message, .sites = {excess.place}}, launch_.usesColor()));
    answer["excesses"].push_back({{"kind", excess.kind}, {"message", excess.message}, {"site", toJson(excess.place)}});
  }
  printToStandardError(fmt::format("{} of advice for {}\n", detail::plural(allAdvice.size(), "piece"),
                                   detail::plural(analyses.size(), "kernel")));
  if (!options_.html.empty()) os::saveFile(options_.html, {toHtml(analyses, launch_.commandLine)});
  if (!launch_.sarif.empty()) writeSarif(launch_.sarif, findings, launch_.file, allAdvice, excesses);
  const auto isInBaseline = [&](const Analysis& analysis) {
    return std::any_of(baseline_.begin(), baseline_.end(),
                       [&](const Json& row) { return row["kernel"] == analysis.kernel; });
  };
  if (!options_.baseline.empty() && !analyses.empty() && std::ranges::none_of(analyses, isInBaseline))
    throw Error(fmt::format("the baseline '{}' has none of the kernels that ran", options_.baseline));
  return !excesses.empty() || (options_.failsOnAdvice && !allAdvice.empty());
}

}  // namespace heddle::cli
