// An analysis as a page: the source with its costs, its worst requests, and a roofline.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "analysis/wording.hpp"
#include "heddle/detail/html.hpp"
#include "os/files.hpp"

namespace heddle {
namespace {

using detail::escaped;

constexpr const char* analysisStyle = R"(<style>
.source td { padding: 0 .5rem; border: 0; text-align: right; white-space: nowrap; font-size: 13px; }
.source th { text-align: right; font-size: 13px; } .source .code { text-align: left; white-space: pre; font-family: monospace; }
.source .costly { background: color-mix(in srgb, var(--bad) 14%, transparent); }
.figure { max-width: 56rem; max-height: none; display: block; } .figure text { fill: var(--faint); font-size: 11px; }
.figure .lane { fill: var(--bar); } .figure .late { fill: var(--bad); } .figure .in { fill: #fff; text-anchor: middle; font-size: 10px; }
.figure line { stroke: var(--faint); stroke-width: .6; } .figure polyline { fill: none; stroke: var(--ink); stroke-width: 2; }
</style>
)";

constexpr double figureWidth = 896;

std::string box(double x, double y, double width, double height, const char* style, const std::string& label = "") {
  return fmt::format("<rect class={} x={:.1f} y={:.1f} width={:.1f} height={:.1f} />", style, x, y, width, height) +
         (label.empty()
              ? ""
              : fmt::format("<text class=in x={:.1f} y={:.1f}>{}</text>", x + width / 2, y + height - 4, label));
}

std::string figure(double height, const std::string& label, const std::string& contents) {
  return fmt::format("<svg class=figure role=img aria-label='{}' viewBox='0 0 {} {:.0f}'>{}</svg>\n", label,
                     figureWidth, height, contents);
}

/// The lanes above, each with a line to its bytes in the sectors below. The gaps between sectors are left out.
std::string sectorFigure(const SiteCost& site, std::int64_t sectorBytes) {
  const std::vector<std::int64_t>& offsets = site.worst.offsets;
  std::set<std::int64_t> sectors;
  for (const std::int64_t offset : offsets) {
    if (offset != RequestPattern::idle) sectors.insert(offset / sectorBytes);
  }
  const double laneWidth = figureWidth / static_cast<double>(offsets.size());
  const double sectorWidth = std::min(figureWidth / static_cast<double>(sectors.size()), 160.0);
  const double byteWidth = (sectorWidth - 3) / static_cast<double>(sectorBytes);
  std::string contents;
  for (std::size_t i = 0; i < sectors.size(); ++i)
    contents += box(static_cast<double>(i) * sectorWidth, 70, sectorWidth - 3, 22, "ground");
  for (std::size_t lane = 0; lane < offsets.size(); ++lane) {
    const double x = static_cast<double>(lane) * laneWidth;
    const bool isIdle = offsets[lane] == RequestPattern::idle;
    contents += box(x, 0, laneWidth - 2, 16, isIdle ? "ground" : "lane", std::to_string(lane));
    if (isIdle) continue;
    const double start =
        static_cast<double>(std::distance(sectors.begin(), sectors.find(offsets[lane] / sectorBytes))) * sectorWidth +
        static_cast<double>(offsets[lane] % sectorBytes) * byteWidth;
    contents += box(start, 70, site.bytes * byteWidth, 22, "lane") +
                fmt::format("<line x1={:.1f} y1=16 x2={:.1f} y2=70 />", x + laneWidth / 2 - 1,
                            start + site.bytes * byteWidth / 2);
  }
  return figure(110, "lanes over sectors",
                contents + fmt::format("<text x=0 y=106>Each grey box is a sector of {} bytes that is moved whole. "
                                       "Only the blue bytes are wanted.</text>",
                                       sectorBytes));
}

/// A column for each bank, with a box for each word that it must give, under the first lane that wants it.
std::string bankFigure(const SiteCost& site) {
  constexpr std::size_t banks = 32;
  constexpr double width = figureWidth / banks;
  constexpr double height = 15;
  std::map<std::int64_t, std::size_t> lanesByWord;
  for (std::size_t lane = 0; lane < site.worst.offsets.size(); ++lane) {
    const std::int64_t offset = site.worst.offsets[lane];
    for (std::int64_t at = offset; offset != RequestPattern::idle && at < offset + site.bytes; at += 4)
      lanesByWord.emplace(at / 4, lane);
  }
  std::array<std::uint64_t, banks> depths{};
  std::string contents;
  for (std::size_t bank = 0; bank < banks; ++bank) {
    const double x = static_cast<double>(bank) * width;
    contents += box(x, 14, width - 2, height - 1, "ground") + fmt::format("<text x={:.1f} y=10>{}</text>", x + 6, bank);
  }
  for (const auto& [word, lane] : lanesByWord) {
    const std::uint64_t depth = depths.at(word % banks)++;
    contents += box(static_cast<double>(word % banks) * width, 14 + static_cast<double>(depth) * height, width - 2,
                    height - 1, depth < site.worst.least ? "lane" : "late", std::to_string(lane));
  }
  const double bottom = 28 + static_cast<double>(std::ranges::max(depths)) * height;
  return figure(bottom + 4, "lanes over banks",
                contents + fmt::format("<text x=0 y={:.0f}>Each column is a bank, counted from the lowest address, and "
                                       "gives one word in a pass. The boxes name the lanes.</text>",
                                       bottom));
}

std::string costlyRequests(const Analysis& analysis) {
  constexpr std::size_t mostFigures = 12;
  const auto wasteOf = [](const SiteCost* site) { return site->counts.excessSectors() + site->counts.conflicts(); };
  std::vector<const SiteCost*> sites;
  for (const SiteCost& site : analysis.sites) {
    if (wasteOf(&site) > 0) sites.push_back(&site);
  }
  std::ranges::stable_sort(sites, std::greater(), wasteOf);
  sites.resize(std::min(sites.size(), mostFigures));
  std::string html;
  for (const SiteCost* site : sites) {
    html += fmt::format("<h3>Line {}: <code>{}</code></h3><p>Its worst {} takes {} {}, where {} would do.</p>\n",
                        site->place.line, escaped(detail::expressionAt(*site)),
                        site->kind == SiteCost::Kind::Load ? "load" : "store", site->worst.cost,
                        site->isLocal ? "passes" : "sectors", site->worst.least);
    html += site->isLocal ? bankFigure(*site) : sectorFigure(*site, analysis.sectorBytes);
  }
  return html;
}

std::string sourceRow(const Analysis& analysis, const LineCost& line) {
  const Counts& counts = line.counts;
  const std::vector<std::string> cells = detail::cellsOf(counts);
  const std::vector<std::string> totals = detail::cellsOf(analysis.total());
  std::string row =
      counts.excessSectors() + counts.conflicts() + counts.atomicConflicts > 0 ? "<tr class=costly>" : "<tr>";
  for (std::size_t i = 0; i < cells.size(); ++i) row += totals[i].empty() ? "" : "<td>" + escaped(cells[i]);
  return row + fmt::format("<td>{}<td class=code>{}\n", line.place.line, escaped(line.place.sourceLine));
}

std::string sourceTable(const Analysis& analysis) {
  constexpr unsigned longestGap = 12;
  const std::vector<std::string> headings = detail::headingsOfCosts(analysis);
  const std::vector<std::string> totals = detail::cellsOf(analysis.total());
  std::string html;
  std::string text;
  FindingSite last;
  for (const LineCost& line : analysis.lines()) {
    if (line.place.file != last.file) {
      html += "<tr>";
      for (std::size_t i = 0; i < headings.size(); ++i) html += totals[i].empty() ? "" : "<th>" + headings[i];
      html += "<th><th class=code>" + escaped(line.place.file) + "\n";
      text = os::tryReadFile(line.place.file).value_or("");
    } else if (line.place.line - last.line <= longestGap) {
      for (unsigned number = last.line + 1; number < line.place.line; ++number)
        html += sourceRow(analysis, {{last.file, number, 0, os::lineOf(text, number)}, {}});
    }
    html += sourceRow(analysis, line);
    last = line.place;
  }
  return "<div class=wide><table class=source>\n" + html + "</table></div>\n";
}

/// The peak rates of a card of the architecture, as its maker gives them.
struct Card {
  const char* name;
  double teraflops;  ///< Of floats, without the tensor cores.
  double terabytesPerSecond;
};

Card cardFor(const std::string& architecture) {
  if (architecture.starts_with("gfx")) return {"an MI210", 22.6, 1.6};
  return architecture == "sm_90" ? Card{"an H100 SXM", 67, 3.35} : Card{"an A100 of 40 GB", 19.5, 1.555};
}

std::string roofline(const Analysis& analysis) {
  const Counts total = analysis.total();
  if (total.floatingPointOperations() == 0 || total.sectors() == 0) return "";
  constexpr double leastPower = -6;
  constexpr double powers = 16;
  const Card card = cardFor(analysis.architecture);
  const auto xOf = [](double intensity) {
    return 40 + (figureWidth - 80) * std::clamp((std::log2(intensity) - leastPower) / powers, 0.0, 1.0);
  };
  const auto yOf = [&](double intensity) {
    return 30 - 17 * std::log2(std::min(
                         std::max(intensity, std::exp2(leastPower)) * card.terabytesPerSecond / card.teraflops, 1.0));
  };
  const auto point = [&](double intensity) { return fmt::format("{:.1f},{:.1f} ", xOf(intensity), yOf(intensity)); };
  std::string contents =
      fmt::format("<polyline points='{}{}{}' /><text x={:.0f} y=22 text-anchor=end>{} TFLOP/s</text>",
                  point(std::exp2(leastPower)), point(card.teraflops / card.terabytesPerSecond),
                  point(std::exp2(leastPower + powers)), figureWidth - 40, card.teraflops);
  for (int power = static_cast<int>(leastPower); power <= leastPower + powers; power += 2)
    contents +=
        fmt::format("<text x={:.1f} y=235 text-anchor=middle>{:.4g}</text>", xOf(std::exp2(power)), std::exp2(power));
  double labelY = 190;
  for (const auto& [intensity, label] :
       {std::pair{analysis.arithmeticIntensity(), "if each distinct byte moves once"},
        {detail::ratio(total.floatingPointOperations(), total.sectors() * analysis.sectorBytes),
         "if no cache saves a sector"}}) {
    contents += fmt::format(
        "<line x1={0:.1f} y1={1:.1f} x2={0:.1f} y2=222 /><circle class=lane cx={0:.1f} cy={1:.1f} r=5 /><text "
        "x={2:.1f} y={3:.0f} text-anchor={6}>{4:.3g}, {5}</text>",
        xOf(intensity), yOf(intensity), xOf(intensity) + (intensity > 32 ? -8 : 8), labelY += 14, intensity, label,
        intensity > 32 ? "end" : "start");
  }
  return fmt::format(
             "<h3>Roofline</h3><p>The most that {} could do at each number of operations for a byte, with floats and "
             "without its tensor cores. "
             "Under the slope memory is the limit, and under the flat part arithmetic. It is no prediction.</p>\n",
             card.name) +
         figure(240, "roofline", contents);
}

}  // namespace

std::string toHtml(const std::vector<Analysis>& analyses, const std::string& command) {
  std::string body = analysisStyle;
  for (const Analysis& analysis : analyses) {
    body += fmt::format("<h2>{}</h2>\n", escaped(analysis.kernel));
    for (const std::string& sentence : detail::summaryOf(analysis)) body += "<p>" + escaped(sentence) + "</p>\n";
    const std::vector<Advice> all = adviceFor(analysis);
    for (const Advice& advice : all) body += "<pre>" + escaped(toString(advice)) + "</pre>\n";
    if (all.empty()) body += "<p class=good>No advice.</p>\n";
    body += sourceTable(analysis) + costlyRequests(analysis) + roofline(analysis);
  }
  return detail::page("Analysis", command, body);
}

}  // namespace heddle
