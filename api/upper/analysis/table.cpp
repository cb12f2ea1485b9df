// An analysis as text.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "analysis/wording.hpp"
#include "heddle/detail/text.hpp"

namespace heddle {
namespace detail {
namespace {

bool isInName(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_' || letter == '.'; }

/// Past the names, the members and the brackets that follow each other from `at` on. It serves for both directions.
template <class Iterator>
Iterator endOfExpression(Iterator at, Iterator end, std::string_view opening, std::string_view closing,
                         std::string_view arrow) {
  for (int depth = 0; at != end; ++at) {
    if (opening.find(*at) != std::string_view::npos) {
      ++depth;
    } else if (closing.find(*at) != std::string_view::npos) {
      if (--depth < 0) break;
    } else if (end - at > 1 && std::equal(arrow.begin(), arrow.end(), at)) {
      ++at;
    } else if (depth == 0 && !isInName(*at)) {
      break;
    }
  }
  return at;
}

std::string ofBest(std::uint64_t actual, std::uint64_t least) {
  if (actual == 0) return "";
  return actual == least ? std::to_string(actual) : fmt::format("{} ({:.3g}x)", actual, ratio(actual, least));
}

std::string unlessZero(std::uint64_t count) { return count > 0 ? std::to_string(count) : ""; }

}  // namespace

std::string expressionAt(const SiteCost& site) {
  constexpr std::size_t longest = 70;
  const std::string& line = site.place.sourceLine;
  if (site.place.column == 0 || site.place.column > line.size()) return "this access";
  auto at = line.begin() + site.place.column - 1;
  // Clang puts a store at its operator, and so both sides of a struct's copy. A member's load is at the member's name.
  if (*at == '=' && site.kind == SiteCost::Kind::Load)
    at = std::find_if(at + 1, line.end(), [](char letter) { return letter != ' '; });
  if (at == line.end()) return "this access";
  const bool isAtOperator = !isInName(*at) && *at != '(' && (*at != '*' || at[1] == '=');
  while (isAtOperator && at != line.begin() && std::isspace(static_cast<unsigned char>(at[-1])) != 0) --at;
  const auto end = isAtOperator ? at : endOfExpression(at + (*at == '*' ? 1 : 0), line.end(), "[(", "])", "->");
  auto begin = endOfExpression(std::make_reverse_iterator(at), line.rend(), "])", "[(", ">-").base();
  if (isAtOperator && begin != line.begin() && begin[-1] == '*') --begin;
  const std::string text(begin, end);
  const bool isWhole = std::ranges::count(text, '[') == std::ranges::count(text, ']') &&
                       std::ranges::count(text, '(') == std::ranges::count(text, ')');
  return isWhole && text.size() <= longest && text.find_first_of("[*(>") != std::string::npos ? text : "this access";
}

std::optional<std::int64_t> usualStride(const RequestPattern& pattern) {
  std::map<std::int64_t, std::size_t> strides;
  std::size_t pairs = 0;
  std::int64_t last = RequestPattern::idle;
  for (const std::int64_t offset : pattern.offsets) {
    if (offset == RequestPattern::idle) continue;
    if (last != RequestPattern::idle && offset != last) {
      ++strides[offset - last];
      ++pairs;
    }
    last = offset;
  }
  const auto usual = std::ranges::max_element(strides, {}, [](const auto& entry) { return entry.second; });
  return usual != strides.end() && 2 * usual->second >= pairs ? std::optional(usual->first) : std::nullopt;
}

std::vector<std::string> headingsOfCosts(const Analysis& analysis) {
  return {"loads", "sectors",   "stores",   "sectors", Terms(analysis).local, "conflicts", "atomics",
          "turns", "divergent", "barriers", "lanes"};
}

std::vector<std::string> cellsOf(const Counts& counts) {
  return {unlessZero(counts.globalLoadRequests),
          ofBest(counts.globalLoadSectors, counts.globalLoadLeastSectors),
          unlessZero(counts.globalStoreRequests),
          ofBest(counts.globalStoreSectors, counts.globalStoreLeastSectors),
          unlessZero(counts.localLoadRequests + counts.localStoreRequests),
          unlessZero(counts.conflicts()),
          unlessZero(counts.atomicRequests),
          ofBest(counts.atomicRequests + counts.atomicConflicts, counts.atomicRequests),
          counts.divergentBranches > 0 ? fmt::format("{} of {}", counts.divergentBranches, counts.branches) : "",
          unlessZero(counts.barriers),
          counts.instructions > 0 ? fmt::format("{:.3g}", ratio(counts.activeLanes, counts.instructions)) : ""};
}

std::vector<std::string> summaryOf(const Analysis& analysis) {
  const Terms terms(analysis);
  const Counts total = analysis.total();
  std::vector<std::string> operations;
  for (const auto& [name, count] : countNames()) {
    if (name.ends_with("_operations") && total.*count > 0)
      operations.push_back(fmt::format("{} {}", total.*count, name.substr(0, name.find('_'))));
  }
  const Occupancy& occupancy = analysis.occupancy;
  const std::string limit =
      occupancy.limit == "local memory"
          ? fmt::format("its {} bytes of {} memory", occupancy.localBytes, terms.local)
          : fmt::format("the number of {}s", occupancy.limit == "groups" ? terms.group : terms.workItem);
  return {fmt::format("{} of {}, by the rules of {}{}", plural(analysis.launches, "launch", "es"),
                      plural(analysis.groups, terms.group) + (analysis.launches > 1 ? " in all" : ""),
                      analysis.architecture,
                      analysis.countedGroups < analysis.groups
                          ? fmt::format("; scaled from a sample of {}", analysis.countedGroups)
                          : ""),
          fmt::format("operations: {}", operations.empty() ? "none" : fmt::to_string(fmt::join(operations, ", "))),
          fmt::format("global memory: {} distinct bytes, and {:.3g} floating-point operations for each",
                      analysis.distinctBytes, analysis.arithmeticIntensity()),
          fmt::format("occupancy: at most {} of {} {}s, in {}, limited by {}", occupancy.subGroups,
                      occupancy.mostSubGroups, terms.subGroup, plural(occupancy.groups, terms.group), limit)};
}

}  // namespace detail

std::string toString(const Analysis& analysis) {
  std::vector<std::vector<std::string>> rows{detail::headingsOfCosts(analysis)};
  std::vector<std::string> labels{"line"};
  const auto isFilled = [](const std::string& cell) { return !cell.empty(); };
  for (const LineCost& line : analysis.lines()) {
    std::vector<std::string> cells = detail::cellsOf(line.counts);
    if (std::none_of(cells.begin(), cells.end() - 1, isFilled)) continue;
    rows.push_back(std::move(cells));
    labels.push_back(fmt::format("{}:{}", std::filesystem::path(line.place.file).filename().string(), line.place.line));
  }
  rows.push_back(detail::cellsOf(analysis.total()));
  labels.emplace_back("all");

  const auto widthOf = [](const auto& texts, auto text) {
    return text(std::ranges::max(texts, {}, [&](const auto& one) { return text(one).size(); })).size();
  };
  const std::size_t labelWidth = widthOf(labels, [](const std::string& label) { return label; });
  for (std::string& label : labels) label.resize(labelWidth, ' ');
  for (std::size_t column = 0; column < rows.front().size(); ++column) {
    if (rows.back()[column].empty()) continue;
    const std::size_t width = widthOf(rows, [&](const auto& row) { return row[column]; });
    for (std::size_t row = 0; row < rows.size(); ++row)
      labels[row] += fmt::format("  {:>{}}", rows[row][column], width);
  }
  const std::vector<std::string> summary = detail::summaryOf(analysis);
  return fmt::format("kernel '{}': {}\n  {}\n  {}\n", analysis.kernel, summary.front(), fmt::join(labels, "\n  "),
                     fmt::join(summary.begin() + 1, summary.end(), "\n  "));
}

}  // namespace heddle
