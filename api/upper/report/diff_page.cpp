#include <fmt/format.h>

#include <cmath>

#include <map>

#include "heddle/detail/html.hpp"
#include "heddle/differential.hpp"

namespace heddle {
namespace {

using detail::Bar;
using detail::escaped;

std::uint64_t dividedUp(std::uint64_t count, std::uint64_t size) { return (count + size - 1) / size; }

/// Counts differences in cells, each a rectangle of a buffer's elements.
class ErrorMap {
 public:
  /// A buffer with no rows of its own is wrapped, like text.
  ErrorMap(std::uint64_t size, std::uint64_t rowLength)
      : size_(size),
        rowLength_(rowLength != 0 ? rowLength : std::min(size, side * dividedUp(size, side * side / 4))),
        width_(dividedUp(rowLength_, side)),
        height_(dividedUp(dividedUp(size, rowLength_), side)) {}

  void add(std::uint64_t index) {
    ++cells_.try_emplace({index / rowLength_ / height_, index % rowLength_ / width_}, Cell{index}).first->second.count;
  }

  [[nodiscard]] std::string draw() const {
    const std::uint64_t rows = dividedUp(size_, rowLength_);
    std::string picture = fmt::format(
        "<p>Where they lie: {0} rows of {1} elements, from the top left. A cell is {2} by {3}; the darker, the more "
        "differ.</p>\n"
        "<svg viewBox='0 0 {4} {5}' shape-rendering=crispEdges preserveAspectRatio='xMinYMin' role=img aria-label='A "
        "map of the errors'>"
        "<rect class=ground width={4} height={5} />\n",
        rows, rowLength_, width_, height_, dividedUp(rowLength_, width_), dividedUp(rows, height_));
    for (const auto& [place, cell] : cells_) {
      picture += fmt::format("<rect x={} y={} width=1 height=1 opacity={:.2f}><title>{} from [{}]</title></rect>\n",
                             place.second, place.first,
                             0.4 + 0.6 * static_cast<double>(cell.count) / static_cast<double>(width_ * height_),
                             cell.count, cell.first);
    }
    return picture + "</svg>\n";
  }

 private:
  struct Cell {
    std::uint64_t first;
    std::uint64_t count = 0;
  };

  static constexpr std::uint64_t side = 128;
  std::uint64_t size_;
  std::uint64_t rowLength_;
  std::uint64_t width_;
  std::uint64_t height_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, Cell> cells_;
};

/// Counts differences by their power of ten: a share of the greater value for floats, and a distance for integers.
class ErrorHistogram {
 public:
  explicit ErrorHistogram(bool ofFloats) : ofFloats_(ofFloats) {}

  void add(long double expected, long double actual) {
    const long double error =
        std::fabs(expected - actual) / (ofFloats_ ? std::max(std::fabs(expected), std::fabs(actual)) : 1);
    if (std::isfinite(error) && error > 0) {
      ++decades_[static_cast<int>(std::floor(std::log10(error)))];
    } else {
      ++others_[expected == actual ? "the sign of a zero" : "a NaN or an infinity on one side"];
    }
  }

  [[nodiscard]] std::string draw() const {
    std::vector<Bar> bars;
    const auto addBar = [&](const std::string& label, std::uint64_t count) {
      bars.push_back({label, static_cast<double>(count), std::to_string(count)});
    };
    if (!decades_.empty()) {
      for (int power = decades_.begin()->first; power <= decades_.rbegin()->first; ++power)
        addBar(fmt::format("{:g} to {:g}", std::pow(10, power), std::pow(10, power + 1)),
               decades_.contains(power) ? decades_.at(power) : 0);
    }
    for (const auto& [label, count] : others_) addBar(label, count);
    return fmt::format("<p>How large they are: elements by their {} error.</p>\n{}",
                       ofFloats_ ? "relative" : "absolute", detail::barChart(bars));
  }

 private:
  bool ofFloats_;
  std::map<int, std::uint64_t> decades_;
  std::map<std::string, std::uint64_t> others_;
};

std::string sectionOf(const Divergence& divergence) {
  const ObservedArray& expected = divergence.expected;
  ErrorMap map(divergence.mismatch.size, expected.rule.unordered ? 0 : expected.rowLength);
  ErrorHistogram histogram(isFloatingPoint(expected.type));
  forEachDifference(expected.elements(), divergence.actual.elements(), expected.rule,
                    [&](std::size_t index, long double wanted, long double got) {
                      map.add(index);
                      histogram.add(wanted, got);
                    });
  return fmt::format("<h3>{}{}: {} of {} elements differ</h3>\n{}{}", escaped(expected.name),
                     expected.rule.unordered || expected.isSorted ? ", sorted" : "", divergence.mismatch.count,
                     divergence.mismatch.size, map.draw(), histogram.draw());
}

/// The columns for kernels are left out where one launch stands alone.
detail::Table errorTable(const std::vector<const DeviceComparison*>& rows) {
  detail::Table table{{"kernel", "launches", "verdict", "array", "absolute", "relative", "ULPs"}};
  for (const DeviceComparison* row : rows) {
    const std::string verdict = row->isRefused
                                    ? "not compared"
                                    : (row->agrees() ? "agrees" : fmt::format("differs in {}", row->differingLaunches));
    std::vector<std::string> head{row->launch.kernel, std::to_string(row->launches), verdict};
    if (row->errors.empty()) table.push_back(head);
    for (const auto& [name, whole, size] : row->errors) {
      std::vector<std::string>& cells = table.emplace_back(std::exchange(head, {"", "", ""}));
      const bool isOfFloats = size.ulps > 0 || !size.isUnbounded;
      cells.insert(
          cells.end(),
          {name,
           size.isUnbounded && (isOfFloats || size.absolute == 0) ? "a NaN or an infinity"
                                                                  : fmt::format("{:.3g}", size.absolute),
           isOfFloats ? fmt::format("{:.3g}", size.relative) : "", isOfFloats ? std::to_string(size.ulps) : ""});
    }
  }
  for (std::vector<std::string>& cells : table) {
    if (rows.front()->launch.kernel.empty()) cells.erase(cells.begin(), cells.begin() + 3);
  }
  return table;
}

}  // namespace

std::string toHtml(const Comparison& comparison, const PageHeading& heading) {
  std::string body;
  if (!heading.problems.empty())
    body += "<h2 class=bad>The emulator</h2>\n<pre>" + escaped(heading.problems) + "</pre>\n";
  for (const DeviceComparison& sum : comparison.devices) {
    body += fmt::format("<h2 class={}>{} {}</h2>\n<p>{}</p>\n", sum.agrees() ? "good" : "bad", escaped(sum.device),
                        sum.agrees() ? "agrees" : (sum.isRefused ? "was not fully compared" : "differs"),
                        escaped(sum.deviceName));
    if (sum.agrees()) body += "<pre>" + escaped(toString(sum)) + "</pre>\n";
    std::vector<const DeviceComparison*> rows;
    for (const DeviceComparison& row : comparison.kernels) {
      if (row.device == sum.device) rows.push_back(&row);
    }
    if (rows.empty()) rows = {&sum};
    if (const detail::Table table = errorTable(rows); table.size() > 1 && !table.back().empty())
      body += "<h3>The largest errors</h3>\n" + detail::tableElement(table);
    std::ranges::stable_sort(rows, {}, [](const DeviceComparison* row) { return row->launch.sequence; });
    for (const DeviceComparison* row : rows) {
      if (!row->agrees()) body += "<pre>" + escaped(toString(*row)) + "</pre>\n";
      for (const Divergence& divergence : row->divergences) body += sectionOf(divergence);
    }
  }
  return detail::page(heading.title, heading.command, body);
}

}  // namespace heddle
