#include "heddle/comparison.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <vector>

#include "heddle/error.hpp"

namespace heddle {
namespace {

constexpr long double infinite = std::numeric_limits<long double>::infinity();

double defaultShare(ScalarType type) {
  switch (type) {
    case ScalarType::Double: return 1e-12;
    case ScalarType::Float: return 1e-4;
    case ScalarType::Half: return 1e-2;
    default: return 5e-2;
  }
}

/// Of an even sample of the finite elements that are chosen. Empty if there are none.
template <class IsChosen>
std::optional<long double> medianMagnitude(const Elements& elements, IsChosen isChosen) {
  constexpr std::size_t samples = 4096;
  const std::size_t size = elements.size();
  std::size_t chosen = 0;
  for (std::size_t i = 0; i < size; ++i) chosen += isChosen(i) ? 1 : 0;
  std::vector<long double> magnitudes;
  for (std::size_t i = 0, skipped = 0; i < size; ++i) {
    if (!isChosen(i) || skipped-- > 0) continue;
    skipped = (chosen / samples | 1) - 1;
    if (std::isfinite(elements[i])) magnitudes.push_back(std::fabs(elements[i]));
  }
  if (magnitudes.empty()) return std::nullopt;
  const auto median = magnitudes.begin() + static_cast<std::ptrdiff_t>((magnitudes.size() - 1) / 2);
  std::ranges::nth_element(magnitudes, median);
  return *median;
}

/// To two digits, and a little more so that printing it cannot round it down.
double roundedUp(double value) {
  const double unit = std::pow(10, std::floor(std::log10(value)) - 1);
  return std::stod(fmt::format("{:.2g}", std::ceil(value * 1.001 / unit) * unit));
}

/// A float's rank among its type's values, counted from zero. Ranks differ by the distance in ULPs.
long double rankOf(const Elements& floats, std::size_t index) {
  const std::size_t size = sizeOf(floats.type);
  std::uint64_t bits = 0;
  std::memcpy(&bits, &floats.bytes[index * size], size);
  const std::uint64_t sign = 1ULL << (8 * size - 1);
  return (bits & sign) != 0 ? -static_cast<long double>(bits - sign) : bits;
}

std::vector<std::size_t> sortedOrder(const Elements& elements) {
  std::vector<std::size_t> order(elements.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) {
    const long double value = elements[i];
    return std::isnan(value) ? std::tuple(true, 0.0L, false) : std::tuple(false, value, !std::signbit(value));
  });
  return order;
}

std::vector<std::byte> sorted(const Elements& elements) {
  const std::size_t size = sizeOf(elements.type);
  std::vector<std::byte> bytes;
  for (const std::size_t i : sortedOrder(elements)) {
    bytes.insert(bytes.end(), &elements.bytes[i * size], &elements.bytes[i * size] + size);
  }
  return bytes;
}

/// How far apart two elements are, if they disagree.
std::optional<long double> disagreement(const Elements& expected, const Elements& actual, std::size_t i,
                                        const std::optional<Tolerance>& tolerance) {
  const std::size_t size = sizeOf(expected.type);
  if (std::memcmp(&expected.bytes[i * size], &actual.bytes[i * size], size) == 0) return std::nullopt;
  const long double wanted = expected[i];
  const long double got = actual[i];
  if (std::isnan(wanted) && std::isnan(got)) return std::nullopt;
  if (!std::isfinite(wanted) || !std::isfinite(got)) return infinite;
  const long double distance = std::fabs(wanted - got);
  if (tolerance && (distance <= tolerance->absolute || distance <= tolerance->relative * std::fabs(wanted) ||
                    std::fabs(rankOf(expected, i) - rankOf(actual, i)) <= tolerance->ulps)) {
    return std::nullopt;
  }
  return distance;
}

/// `visit` gets the two arrays as they are compared, an index, and the distance there.
template <class Visit>
void visitDifferences(Elements expected, Elements actual, const Rule& rule, Visit visit) {
  if (!isInterchangeable(expected.type, actual.type) || expected.size() != actual.size()) {
    throw Error(fmt::format("cannot compare {}[{}] with the expected {}[{}]; give the same type and size",
                            toString(DataType{actual.type}), actual.size(), toString(DataType{expected.type}),
                            expected.size()));
  }
  if (rule.ignored || expected.bytes.empty() ||
      std::memcmp(expected.bytes.data(), actual.bytes.data(), expected.bytes.size()) == 0)
    return;
  actual.type = expected.type;
  std::array<std::vector<std::byte>, 2> sides;
  if (rule.unordered) {
    sides = {sorted(expected), sorted(actual)};
    expected.bytes = sides[0];
    actual.bytes = sides[1];
  }
  std::optional<Tolerance> tolerance;
  if (isFloatingPoint(expected.type) && !rule.exact)
    tolerance = rule.tolerance ? rule.tolerance : defaultTolerance(expected);
  for (std::size_t i = 0, size = expected.size(); i < size; ++i) {
    if (const std::optional<long double> distance = disagreement(expected, actual, i, tolerance))
      visit(expected, actual, i, *distance);
  }
}

std::string toString(const Difference& difference) {
  return fmt::format("[{}]: {}, expected {}", difference.index, difference.actual, difference.expected);
}

}  // namespace

/// Terms that cancel leave an error in proportion to the terms and not to the result. The array's typical magnitude
/// estimates their size.
Tolerance defaultTolerance(const Elements& expected, std::span<const std::byte> before) {
  const std::size_t size = sizeOf(expected.type);
  long double scale = medianMagnitude(expected, [](std::size_t) { return true; }).value_or(0);
  const auto isChanged = [&](std::size_t i) {
    return std::memcmp(&before[i * size], &expected.bytes[i * size], size) != 0;
  };
  if (const std::optional<long double> ofResults =
          before.empty() ? std::nullopt : medianMagnitude(expected, isChanged)) {
    // In an update, the old values are among the terms. They may also be mere markers, so the array's scale bounds
    // them.
    scale = std::max(*ofResults, std::min(scale, medianMagnitude({expected.type, before}, isChanged).value_or(0)));
  }
  const double share = defaultShare(expected.type);
  return {.absolute = static_cast<double>(share / 10 * scale), .relative = share};
}

void ErrorSize::include(const ErrorSize& other) {
  *this = {std::max(absolute, other.absolute), std::max(relative, other.relative), std::max(ulps, other.ulps),
           isUnbounded || other.isUnbounded};
}

std::optional<Tolerance> ErrorSize::passingTolerance() const {
  if (isUnbounded) return std::nullopt;
  if (ulps <= 64) return Tolerance{.ulps = ulps};
  if (relative <= 1e-2) return Tolerance{.relative = roundedUp(relative)};
  return Tolerance{.absolute = roundedUp(std::clamp(absolute, 1e-300, 1e300))};
}

ErrorSize largestError(const Elements& expected, const Elements& actual, const Rule& rule) {
  ErrorSize largest;
  visitDifferences(
      expected, actual, {.exact = true, .ignored = rule.ignored, .unordered = rule.unordered},
      [&](const Elements& wanted, const Elements& got, std::size_t i, long double distance) {
        const bool isFloat = isFloatingPoint(wanted.type);
        if (std::isinf(distance)) return largest.include({.isUnbounded = true});
        largest.include(
            {static_cast<double>(distance), distance == 0 ? 0 : static_cast<double>(distance / std::fabs(wanted[i])),
             isFloat ? static_cast<std::uint64_t>(std::fabs(rankOf(wanted, i) - rankOf(got, i))) : 0, !isFloat});
      });
  return largest;
}

std::string toString(const Tolerance& tolerance) {
  std::vector<std::string> bounds;
  if (tolerance.absolute > 0) bounds.push_back(fmt::format("abs:{}", tolerance.absolute));
  if (tolerance.relative > 0) bounds.push_back(fmt::format("rel:{}", tolerance.relative));
  if (tolerance.ulps > 0 || bounds.empty()) bounds.push_back(fmt::format("ulp:{}", tolerance.ulps));
  return fmt::to_string(fmt::join(bounds, ","));
}

std::optional<Mismatch> findMismatch(const Elements& expected, const Elements& actual, const Rule& rule) {
  Mismatch mismatch{.size = expected.size()};
  long double farthest = -1;
  visitDifferences(expected, actual, rule,
                   [&](const Elements& wanted, const Elements& got, std::size_t i, long double distance) {
                     ++mismatch.count;
                     if (distance <= farthest) return;
                     farthest = distance;
                     mismatch.worst = {i, wanted.text(i), got.text(i)};
                     if (mismatch.count == 1) mismatch.first = mismatch.worst;
                   });
  return mismatch.count > 0 ? std::optional(mismatch) : std::nullopt;
}

void forEachDifference(const Elements& expected, const Elements& actual, const Rule& rule,
                       const std::function<void(std::size_t, long double, long double)>& visit) {
  visitDifferences(
      expected, actual, rule,
      [&](const Elements& wanted, const Elements& got, std::size_t i, long double) { visit(i, wanted[i], got[i]); });
}

std::string toString(const Mismatch& mismatch) {
  std::string text =
      fmt::format("{} of {} elements differ; the first is {}", mismatch.count, mismatch.size, toString(mismatch.first));
  if (mismatch.worst.index != mismatch.first.index) text += "; the worst is " + toString(mismatch.worst);
  return text;
}

}  // namespace heddle
