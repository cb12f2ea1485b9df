#include "curve.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <heddle/detail/html.hpp>
#include <set>

namespace heddle::cli {
namespace {

/// From values to places in the picture.
struct LogScale {
  double least;
  double most;
  double from;
  double to;

  double operator()(double value) const {
    return std::lerp(from, to, std::log(value / least) / std::log(most / least));
  }
};

}  // namespace

std::string curveChart(const std::vector<Curve>& curves, const std::string& across, const std::string& up) {
  constexpr std::array colors{"#4c78c8", "#e08a1e", "#1a9f6b", "#c6508f", "#8a63c8", "#8c7b55"};
  std::set<double> xs;
  std::set<double> ys;
  for (const Curve& curve : curves) {
    for (const auto& [x, y] : curve.points) {
      xs.insert(x);
      ys.insert(y);
    }
  }
  if (xs.size() < 2) return "";
  const LogScale x{*xs.begin(), *xs.rbegin(), 80, 680};
  const LogScale y{*ys.begin() / 1.5, *ys.rbegin() * 1.5, 270, 24};
  std::string picture = fmt::format(
      "<svg class=curve viewBox='0 0 720 320' role=img aria-label='{1} against {0}'>\n<text x=380 y=312 "
      "text-anchor=middle>{0}</text><text x=8 y=14>{1}</text>\n",
      detail::escaped(across), detail::escaped(up));
  double lastLabel = 0;
  for (const double value : xs) {
    if (x(value) - lastLabel < 60) continue;
    lastLabel = x(value);
    picture +=
        fmt::format("<line x1={0:.1f} x2={0:.1f} y1=24 y2=270 /><text x={0:.1f} y=288 text-anchor=middle>{1}</text>\n",
                    x(value), value);
  }
  for (auto power = static_cast<int>(std::floor(std::log10(y.least))); std::pow(10, power) < y.most; ++power) {
    for (const int step : {1, 2, 5}) {
      const double value = step * std::pow(10, power);
      if (value < y.least || value > y.most || (step > 1 && y.most > 300 * y.least)) continue;
      picture += fmt::format(
          "<line x1=80 x2=680 y1={0:.1f} y2={0:.1f} /><text x=72 y={0:.1f} dy=4 text-anchor=end>{1:g}</text>\n",
          y(value), value);
    }
  }
  std::string legend;
  std::size_t solid = 0;
  for (const Curve& curve : curves) {
    solid += curve.isDashed ? 0 : 1;
    const char* color = colors.at((solid - 1) % colors.size());
    std::string points;
    for (const auto& [size, value] : curve.points) {
      points += fmt::format("{:.1f},{:.1f} ", x(size), y(value));
      picture += fmt::format("<circle cx={:.1f} cy={:.1f} r=3 fill={}><title>{}: {:.4g}</title></circle>\n", x(size),
                             y(value), color, size, value);
    }
    picture += fmt::format("<polyline points='{}' stroke={} stroke-dasharray='{}' />\n", points, color,
                           curve.isDashed ? "5 4" : "none");
    legend += fmt::format("<span style='color:{}'>{}</span> {} &emsp;", color, curve.isDashed ? "&#x254D;" : "&#x2501;",
                          detail::escaped(curve.label));
  }
  return picture + "</svg>\n<p>" + legend + "</p>\n";
}

}  // namespace heddle::cli
