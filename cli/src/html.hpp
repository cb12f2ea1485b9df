#pragma once

// The parts that both pages are made of.

#include <string>
#include <vector>

#include "launch_options.hpp"

namespace heddle::cli {

/// Any text, made safe for an element's contents or a quoted attribute.
std::string escaped(std::string_view text);

struct Bar {
  std::string label;
  double length = 0;
  std::string caption;
  bool isMarked = false;
};

/// To one scale, from 0.
std::string barChart(const std::vector<Bar>& bars);

/// Saves the body under a heading that names the verb and the launch.
void savePage(const std::string& path, std::string_view verb, const LaunchOptions& options, const std::string& body);

}  // namespace heddle::cli
