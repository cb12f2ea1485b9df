#pragma once

// What the advice, the table and the page of an analysis say alike.

#include <optional>
#include <string>

#include "heddle/analysis.hpp"

namespace heddle::detail {

/// The words of the kernel's language.
struct Terms {
  explicit Terms(const Analysis& analysis)
      : workItem(analysis.speaksCuda ? "thread" : "work-item"),
        subGroup(analysis.speaksCuda ? "warp" : "sub-group"),
        group(analysis.speaksCuda ? "block" : "group"),
        local(analysis.speaksCuda ? "shared" : "local"),
        firstId(analysis.speaksCuda ? "threadIdx.x" : "the first dimension's id") {}

  const char* workItem;
  const char* subGroup;
  const char* group;
  const char* local;
  const char* firstId;
};

inline double ratio(std::uint64_t part, std::uint64_t whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

/// The access as the source spells it, such as "tile[x][y]"; or else "this access".
std::string expressionAt(const SiteCost& site);

/// The distance in bytes that most neighbouring lanes have, unless the request is irregular.
std::optional<std::int64_t> usualStride(const RequestPattern& pattern);

/// The cells of a row of the table of lines, and their headings.
std::vector<std::string> headingsOfCosts(const Analysis& analysis);
std::vector<std::string> cellsOf(const Counts& counts);

/// The kernel's size, and then its figures, a sentence each.
std::vector<std::string> summaryOf(const Analysis& analysis);

}  // namespace heddle::detail
