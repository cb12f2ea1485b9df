#include "sweep.hpp"

#include <cmath>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <heddle/detail/text.hpp>
#include <heddle/error.hpp>

namespace heddle::cli {
namespace {

constexpr std::size_t mostCombinations = 1 << 18;
constexpr std::size_t mostWithoutBudget = 4096;

/// The names between square brackets.
std::set<std::string> namesInShapes(std::string_view spec) {
  std::set<std::string> names;
  for (std::size_t open = spec.find('['); open != std::string::npos; open = spec.find('[', open + 1)) {
    if (open > 0 && spec[open - 1] != '=') names.merge(namesIn(spec.substr(open, spec.find(']', open) - open)));
  }
  return names;
}

bool builds(const LaunchOptions& options) try {
  const Device reference = emulator(options.emulator);
  std::ignore = reference.build(programOf(options, reference.info())).kernel(options.kernel);
  return true;
} catch (const Error&) {
  return false;
}

/// The logarithms of the work-items in a group, of the groups, and of all work-items.
std::array<double, 3> logSizesOf(const SearchSpace& space, std::size_t point) try {
  const Range range = rangeOf(space.at(point).options, false).value_or(Range{});
  const auto logOf = [](const Extent& size) { return std::log1p(static_cast<double>(size[0] * size[1] * size[2])); };
  const double group = logOf(range.local.value_or(Extent{}));
  return {group, logOf(range.global) - group, logOf(range.global)};
} catch (const Error&) {
  return {};
}

}  // namespace

SearchSpace::SearchSpace(const LaunchOptions& options, const BenchOptions& bench) : options_(options) {
  for (const std::string& sweep : bench.sweeps) addAxis(sweep);
  for (std::size_t combination = 0; combination < combinations_; ++combination) {
    const NamedValues names = bench.restrictions.empty() ? NamedValues() : namesOf(combination);
    if (std::ranges::all_of(bench.restrictions, [&](const std::string& rule) { return evaluate(rule, names) != "0"; }))
      points_.push_back(combination);
  }
  if (points_.empty()) throw Error("no combination of the sweeps meets every --restrict");
  if (bench.budget.empty() && size() > mostWithoutBudget)
    throw Error(fmt::format("the sweeps make {} combinations; beyond {}, give a --budget or a --restrict", size(),
                            mostWithoutBudget));
  for (std::size_t point = 0; point < std::min(size(), mostWithoutBudget); ++point) rangeOf(at(point).options, false);
  findProblemSizes();
  spareVariables();
}

void SearchSpace::addAxis(const std::string& sweep) {
  const auto [name, list] = detail::splitNamed(sweep, "--sweep");
  const std::vector<std::string_view> values = detail::splitList(list);
  if (values.empty() || std::ranges::count(values, "") > 0)
    throw Error(fmt::format("--sweep '{}' lacks a value; write local=64,128, local=8x8,16x16 or NAME=1,2,4", sweep));
  if (std::ranges::count(axes_, name, &Axis::name) > 0)
    throw Error(fmt::format("--sweep names '{}' twice; give its values in one list", name));
  if (name == "local" && !options_.blocks.empty())
    throw Error("a sweep over local sizes keeps the work-items the same, so give --global in place of --blocks");
  combinations_ *= values.size();
  if (combinations_ > mostCombinations)
    throw Error(fmt::format("the sweeps make more than {} combinations", mostCombinations));
  for (Axis& earlier : axes_) earlier.stride *= values.size();
  axes_.push_back({.name = name, .values = {values.begin(), values.end()}, .isMacro = name != "local"});
}

/// A name in a buffer's size makes another problem, with results of its own. But one that also shapes a group, as for a
/// buffer of partial sums, is being tuned, and so is one that only sizes scratch memory.
void SearchSpace::findProblemSizes() {
  std::set<std::string> ofData;
  std::set<std::string> ofWork = namesIn(options_.global + " " + options_.blocks);
  std::set<std::string> ofGroups = namesIn(options_.local + " " + options_.sharedBytesText);
  for (const std::vector<std::string>* specs : {&options_.arguments, &options_.symbols}) {
    for (const std::string& spec : *specs) {
      const bool isBlank = spec.ends_with("]=0") || spec.ends_with("]=uninit");
      (detail::trimmed(spec).starts_with("local") ? ofGroups : ofData).merge(namesInShapes(spec));
      if (!isBlank) ofWork.merge(namesIn(spec));
    }
  }
  const NamedValues macros = valuesOfMacros(options_);
  for (std::size_t round = 0; round < macros.size(); ++round) {
    for (const auto& [name, value] : macros) {
      for (std::set<std::string>* names : {&ofData, &ofWork, &ofGroups}) {
        if (names->contains(name)) names->merge(namesIn(value));
      }
    }
  }
  for (Axis& axis : axes_)
    axis.sizesData =
        axis.isMacro && ofData.contains(axis.name) && ofWork.contains(axis.name) && !ofGroups.contains(axis.name);
}

/// A kernel may have a parameter `N` and be given `int=N`. It would not compile with N as a macro.
void SearchSpace::spareVariables() {
  const std::set<std::string> passed = namesIn(fmt::to_string(fmt::join(options_.arguments, " ")));
  const auto isPassed = [&](const Axis& axis) { return axis.isMacro && passed.contains(axis.name); };
  if (std::ranges::none_of(axes_, isPassed) || builds(at(0).options)) return;
  const std::vector<Axis> given = axes_;
  for (Axis& axis : axes_) axis.isMacro = axis.isMacro && !axis.sizesData;
  for (Axis& axis : axes_) {
    if (isPassed(axis) && !builds(at(0).options)) axis.isMacro = false;
  }
  if (!builds(at(0).options)) {
    axes_ = given;
    return;
  }
  // Keep every macro that does no harm, since the source may give it a default.
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    if (std::exchange(axes_[i].isMacro, given[i].isMacro) != given[i].isMacro) axes_[i].isMacro = builds(at(0).options);
  }
}

const std::string& SearchSpace::valueOf(const Axis& axis, std::size_t combination) {
  return axis.values[combination / axis.stride % axis.values.size()];
}

NamedValues SearchSpace::namesOf(std::size_t combination) const {
  NamedValues names = valuesOfMacros(options_);
  for (const Axis& axis : axes_) {
    std::string& value = names[axis.name] = valueOf(axis, combination);
    if (axis.name != "local") continue;
    std::ranges::replace(value, 'x', ',');
    std::vector<std::string_view> sizes = detail::splitList(value);
    sizes.resize(3, "1");
    for (std::size_t i = 0; i < 3; ++i) names[std::string("local") + "XYZ"[i]] = sizes[i];
    value = "localX*localY*localZ";
  }
  return names;
}

Configuration SearchSpace::at(std::size_t point) const {
  Configuration configuration{labelOf(point), problemOf(point), options_};
  LaunchOptions& options = configuration.options;
  for (const Axis& axis : axes_) {
    const std::string& value = valueOf(axis, points_[point]);
    if (axis.name == "local") std::ranges::replace_copy(value, std::back_inserter(options.local = ""), 'x', ',');
    std::erase_if(options.macros,
                  [&](const std::string& macro) { return macro.substr(0, macro.find('=')) == axis.name; });
    if (axis.isMacro) options.macros.push_back(axis.name + "=" + value);
  }
  doArithmetic(options, namesOf(points_[point]));
  return configuration;
}

std::string SearchSpace::spell(std::size_t point, bool onlyProblem) const {
  std::string label;
  for (const Axis& axis : axes_) {
    if (!onlyProblem || axis.sizesData)
      label += fmt::format("{}{}={}", label.empty() ? "" : " ", axis.name, valueOf(axis, points_[point]));
  }
  return label;
}

std::vector<std::string> SearchSpace::sweepsOf(std::size_t point) const {
  std::vector<std::string> sweeps;
  sweeps.reserve(axes_.size());
  for (const Axis& axis : axes_) sweeps.push_back(axis.name + "=" + valueOf(axis, points_[point]));
  return sweeps;
}

std::vector<std::vector<double>> SearchSpace::coordinatesOf(const std::vector<std::size_t>& points) const {
  // The sizes decide a GPU's occupancy, so they tell more of a time than any one parameter does.
  constexpr double weightOfSizes = 2.5;
  std::vector<std::vector<double>> all;
  for (const std::size_t point : points) {
    std::vector<double>& coordinates = all.emplace_back();
    for (const Axis& axis : axes_)
      coordinates.push_back(static_cast<double>(&valueOf(axis, points_[point]) - axis.values.data()));
    std::ranges::copy(logSizesOf(*this, point), std::back_inserter(coordinates));
  }
  for (std::size_t i = 0; i < all.front().size(); ++i) {
    const auto [low, high] = std::ranges::minmax(all | std::views::transform([i](const auto& one) { return one[i]; }));
    const double scale = high > low + 1e-9 ? (i < axes_.size() ? 1 : weightOfSizes) / (high - low) : 0;
    for (std::vector<double>& coordinates : all) coordinates[i] = (coordinates[i] - low) * scale;
  }
  return all;
}

}  // namespace heddle::cli
