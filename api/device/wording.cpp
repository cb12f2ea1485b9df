#include "device/wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace heddle {
namespace {

std::size_t editDistance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string spell(const Extent& extent, unsigned rank) {
  while (rank < 3 && std::any_of(extent.begin() + rank, extent.end(), [](auto size) { return size > 1; })) ++rank;
  return fmt::format("{}", fmt::join(extent.begin(), extent.begin() + rank, ","));
}

std::string parameterName(const Parameter& parameter, std::size_t index) {
  return parameter.name.empty() ? fmt::format("arg{}", index + 1) : parameter.name;
}

std::string quotedList(const std::vector<std::string>& names) {
  return names.empty() ? "none" : fmt::format("'{}'", fmt::join(names, "', '"));
}

const std::string& nearest(std::string_view name, const std::vector<std::string>& candidates) {
  return *std::ranges::min_element(candidates, {},
                                   [&](const auto& candidate) { return editDistance(name, candidate); });
}

}  // namespace heddle
