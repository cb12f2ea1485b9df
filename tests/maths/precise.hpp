#pragma once

// Numbers of higher precision, against which a kernel's results are judged.

#include <mpfr.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <numbers>
#include <random>
#include <vector>

namespace heddle::test {

class Precise {
 public:
  explicit Precise(double value = 0) {
    mpfr_init2(value_, 128);
    mpfr_set_d(value_, value, MPFR_RNDN);
  }
  Precise(const Precise&) = delete;
  Precise& operator=(const Precise&) = delete;
  ~Precise() { mpfr_clear(value_); }

  [[nodiscard]] mpfr_ptr get() { return value_; }

  template <class T>
  [[nodiscard]] T rounded(mpfr_rnd_t mode = MPFR_RNDN) const {
    return static_cast<T>(sizeof(T) == 4 ? mpfr_get_flt(value_, mode) : mpfr_get_d(value_, mode));
  }

  /// The error of a result, in units of the last place. Special values and the sign of an exact zero must be the same.
  template <class T>
  [[nodiscard]] double ulpsTo(T result) const {
    using Limits = std::numeric_limits<T>;
    constexpr double wrong = std::numeric_limits<double>::infinity();
    const T nearest = rounded<T>();
    if (std::isnan(nearest) || std::isnan(result)) return std::isnan(nearest) && std::isnan(result) ? 0 : wrong;
    if (result == 0 && std::signbit(result) != std::signbit(nearest)) return wrong;
    if (result == nearest) return 0;
    if (mpfr_regular_p(value_) == 0) return wrong;
    Precise error(result);
    // An overflow counts as the next value after the greatest.
    if (std::isinf(result)) mpfr_set_si_2exp(error.get(), result > 0 ? 1 : -1, Limits::max_exponent, MPFR_RNDN);
    mpfr_sub(error.get(), error.get(), value_, MPFR_RNDN);
    mpfr_mul_2si(error.get(), error.get(), Limits::digits - std::max<long>(mpfr_get_exp(value_), Limits::min_exponent),
                 MPFR_RNDN);
    return std::fabs(error.rounded<double>());
  }

 private:
  mpfr_t value_;
};

/// Zeros, denormals, infinities, a NaN, and the places where functions change their ways.
template <class T>
std::vector<T> specialValues() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values{Limits::quiet_NaN()};
  for (const T magnitude : std::initializer_list<T>{0,
                                                    Limits::denorm_min(),
                                                    Limits::min() / 3,
                                                    Limits::min(),
                                                    Limits::epsilon(),
                                                    0.25,
                                                    0.5,
                                                    1 - Limits::epsilon() / 2,
                                                    1,
                                                    1 + Limits::epsilon(),
                                                    1.5,
                                                    2,
                                                    2.5,
                                                    3,
                                                    std::numbers::pi_v<T> / 2,
                                                    std::numbers::pi_v<T>,
                                                    10,
                                                    1 / Limits::epsilon() + 1,
                                                    0x1p63,
                                                    Limits::max(),
                                                    Limits::infinity()}) {
    values.insert(values.end(), {magnitude, -magnitude});
  }
  return values;
}

/// Seeded. HEDDLE_MATHS_SAMPLES asks for more than the quick default.
template <class T>
std::vector<T> randomValues(std::uint64_t seed) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  const char* asked = std::getenv("HEDDLE_MATHS_SAMPLES");
  std::vector<T> values(asked != nullptr ? std::stoul(asked) : 2048);
  std::mt19937_64 engine(seed);
  for (T& value : values) {
    const double unit = static_cast<double>(engine()) * 0x1p-63 - 1;
    const T scales[] = {
        1, 4, 30, 160, 1100, std::ldexp(T(1), -static_cast<int>(engine() % 60)), std::numeric_limits<T>::min() * 2};
    const std::uint64_t kind = engine() % 10;
    value =
        kind < std::size(scales) ? static_cast<T>(unit) * scales[kind] : std::bit_cast<T>(static_cast<Bits>(engine()));
  }
  return values;
}

/// Every pair of special values, and then random ones.
template <class T>
std::pair<std::vector<T>, std::vector<T>> operandPairs() {
  std::pair operands{randomValues<T>(1), randomValues<T>(2)};
  for (const T x : specialValues<T>()) {
    for (const T y : specialValues<T>()) {
      operands.first.push_back(x);
      operands.second.push_back(y);
    }
  }
  return operands;
}

}  // namespace heddle::test
