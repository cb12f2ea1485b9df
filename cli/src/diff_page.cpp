#include <fmt/format.h>

#include <cmath>

#include "html.hpp"
#include "pages.hpp"

namespace heddle::cli {
namespace {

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
                       ofFloats_ ? "relative" : "absolute", barChart(bars));
  }

 private:
  bool ofFloats_;
  std::map<int, std::uint64_t> decades_;
  std::map<std::string, std::uint64_t> others_;
};

std::string sectionOf(const Divergence& divergence, std::uint64_t rowLength) {
  const ObservedArray& expected = divergence.expected;
  ErrorMap map(divergence.mismatch.size, expected.rule.unordered ? 0 : rowLength);
  ErrorHistogram histogram(isFloatingPoint(expected.type));
  forEachDifference(expected.elements(), divergence.actual.elements(), expected.rule,
                    [&](std::size_t index, long double wanted, long double got) {
                      map.add(index);
                      histogram.add(wanted, got);
                    });
  return fmt::format("<h3>{}{}: {} of {} elements differ</h3>\n{}{}", escaped(expected.name),
                     expected.rule.unordered ? ", sorted" : "", divergence.mismatch.count, divergence.mismatch.size,
                     map.draw(), histogram.draw());
}

}  // namespace

void writeDiffPage(const std::string& path, const LaunchOptions& options, const Comparison& comparison,
                   const std::map<std::string, std::uint64_t>& rowLengths, const Json& answer) {
  std::string body = fmt::format("<p>--data-seed {}{}</p>\n", options.dataSeed, options.exact ? " --exact" : "");
  if (const std::string problems = problemsOnTheEmulator(answer); !problems.empty())
    body += "<h2 class=bad>The emulator</h2>\n<pre>" + escaped(problems) + "</pre>\n";
  for (const DeviceComparison& one : comparison.devices) {
    body += fmt::format("<h2 class={}>{} {}</h2>\n<p>{}</p>\n<pre>{}</pre>\n", one.agrees() ? "good" : "bad",
                        escaped(one.device), one.agrees() ? "agrees" : "differs",
                        escaped(findDevice(one.device).info().name), escaped(toString(one)));
    for (const Divergence& divergence : one.divergences)
      body += sectionOf(divergence,
                        rowLengths.contains(divergence.expected.name) ? rowLengths.at(divergence.expected.name) : 0);
  }
  savePage(path, "diff", options, body);
}

}  // namespace heddle::cli
