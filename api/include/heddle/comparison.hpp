#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "heddle/elements.hpp"

#pragma GCC visibility push(default)

namespace heddle {

/// Two finite floats agree if they are within any one of these. Integers must always be equal.
struct Tolerance {
  double absolute = 0;
  double relative = 0;  ///< A share of the expected value.
  std::uint64_t ulps = 0;
};

/// How one array is compared. A NaN agrees with any NaN, and an infinity only with itself.
struct Rule {
  std::optional<Tolerance> tolerance;  ///< If empty, one that passes a correct sum in another order.
  bool exact = false;                  ///< Demands equal bits, whatever the tolerance.
  bool ignored = false;
  bool unordered = false;  ///< Both sides are sorted first.
};

/// One element that differs. In an unordered array, the index is that after sorting.
struct Difference {
  std::size_t index = 0;
  std::string expected;
  std::string actual;
};

/// How two arrays differ.
struct Mismatch {
  std::size_t count = 0;
  std::size_t size = 0;
  Difference first;
  Difference worst;
};

/// Empty if they agree. Throws `Error` unless they have one type and size.
std::optional<Mismatch> findMismatch(const Elements& expected, const Elements& actual, const Rule& rule = {});

/// How far two arrays lie apart, whether they agree or not. Each figure is the greatest over all elements.
struct ErrorSize {
  double absolute = 0;
  double relative = 0;  ///< A share of the expected value; infinite if that is 0.
  std::uint64_t ulps = 0;
  bool isUnbounded = false;  ///< An integer differs, or one side alone is a NaN or an infinity.

  /// Takes the greater of each figure.
  void include(const ErrorSize& other);

  /// The one bound that says most, rounded up, under which the arrays agree. Empty if there is none.
  [[nodiscard]] std::optional<Tolerance> passingTolerance() const;
};

/// Of the rule, it heeds only `ignored` and `unordered`.
ErrorSize largestError(const Elements& expected, const Elements& actual, const Rule& rule = {});

/// What a rule with no tolerance gives floats. With `before`, which are the same elements before a launch, only those
/// that it changed set the scale.
Tolerance defaultTolerance(const Elements& expected, std::span<const std::byte> before = {});

/// Calls `visit` for each element that differs, with its index, its expected value and its actual one.
void forEachDifference(const Elements& expected, const Elements& actual, const Rule& rule,
                       const std::function<void(std::size_t, long double, long double)>& visit);

/// Such as "2 of 8 elements differ; the first is [3]: 5, expected 4".
std::string toString(const Mismatch& mismatch);

/// As --tolerance takes it, such as "abs:1e-06,ulp:4".
std::string toString(const Tolerance& tolerance);

}  // namespace heddle

#pragma GCC visibility pop
