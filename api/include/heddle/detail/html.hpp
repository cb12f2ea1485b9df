#pragma once

// The parts that Heddle's pages are made of. Not for users.

#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)

namespace heddle::detail {

/// Any text, made safe for an element's contents or a quoted attribute.
std::string escaped(std::string_view text);

struct Bar {
  std::string label;
  double length = 0;
  std::string caption;
  bool isMarked = false;
  bool isFaint = false;
  double low = 0;  ///< The ends of a whisker, if `high` is not 0.
  double high = 0;
};

/// To one scale, from 0.
std::string barChart(const std::vector<Bar>& bars);

/// Cells of text, the headings first.
using Table = std::vector<std::vector<std::string>>;
std::string tableElement(const Table& table);

/// The body under a title and a command that can be pasted.
std::string page(const std::string& title, const std::string& command, const std::string& body);

}  // namespace heddle::detail

#pragma GCC visibility pop
