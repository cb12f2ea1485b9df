#pragma once

#include <map>
#include <string>
#include <vector>

namespace heddle::cli {

struct Curve {
  std::string label;
  std::map<double, double> points;  ///< Both coordinates are above 0.
  bool isDashed = false;            ///< A dashed curve has the colour of the one before it.
};

/// An SVG picture with two logarithmic axes, and a legend.
std::string curveChart(const std::vector<Curve>& curves, const std::string& across, const std::string& up);

}  // namespace heddle::cli
