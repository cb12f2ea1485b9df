#pragma once

// The two 16-bit floats. The kernel compiler knows them by this file's name.

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

#pragma GCC visibility push(default)

namespace heddle {

namespace detail {

/// The bits of the nearest 16-bit float that has so many bits of fraction. Ties go to the even one. Not every compiler
/// that reads this header has `_Float16`, so it is done in integers.
template <int Fraction, class Float>
constexpr std::uint16_t roundTo16Bits(Float value) {
  using Bits = std::conditional_t<sizeof(Float) == 8, std::uint64_t, std::uint32_t>;
  constexpr int wide = std::numeric_limits<Float>::digits - 1;
  constexpr int wideBias = std::numeric_limits<Float>::max_exponent - 1;
  constexpr int bias = (1 << (14 - Fraction)) - 1;
  constexpr Bits infinity = Bits{0x7FFF} >> Fraction << Fraction;
  const auto bits = std::bit_cast<Bits>(value);
  const Bits sign = bits >> (8 * sizeof bits - 16) & 0x8000;
  const Bits fraction = bits & ((Bits{1} << wide) - 1);
  const auto field = static_cast<int>(bits << 1 >> (wide + 1));
  if (field == 2 * wideBias + 1 && fraction != 0)
    return static_cast<std::uint16_t>(sign | infinity | 1 << (Fraction - 1) | fraction >> (wide - Fraction));
  const int exponent = (field > 0 ? field : 1) - wideBias + bias;
  const int dropped = wide - Fraction + (exponent > 0 ? 0 : 1 - exponent);
  if (dropped > wide + 1) return static_cast<std::uint16_t>(sign);
  const Bits digits = fraction | Bits{field > 0} << wide;
  const Bits kept = (digits + (Bits{1} << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped;
  // The leading digit, and any carry from rounding, add to the exponent.
  const Bits magnitude = kept + (static_cast<Bits>(exponent > 0 ? exponent - 1 : 0) << Fraction);
  return static_cast<std::uint16_t>(sign | (magnitude < infinity ? magnitude : infinity));
}

// The kernel compiler knows these by name.
extern "C" {
constexpr unsigned heddleToHalf(double value) { return roundTo16Bits<10>(value); }
constexpr float heddleFromHalf(unsigned bits) {
  const unsigned magnitude = bits & 0x7FFF;
  unsigned wide = (magnitude << 13) + (112U << 23);
  if (magnitude < 0x400) wide = std::bit_cast<unsigned>(static_cast<float>(magnitude) * 0x1p-24F);
  if (magnitude >= 0x7C00) wide = magnitude << 13 | (magnitude > 0x7C00 ? 0x7FC00000 : 0x7F800000);
  return std::bit_cast<float>(wide | (bits & 0x8000) << 16);
}
}

}  // namespace detail

// NOLINTBEGIN(readability-identifier-naming): the names that every kernel language gives them.

/// IEEE 754's 16-bit float, for storage. It converts to and from `float`, in which arithmetic is done.
class half {
 public:
  /// Unwritten, as a `float` would be.
  half() = default;

  /// Rounds to nearest.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  constexpr half(Number value) : bits_(static_cast<std::uint16_t>(detail::heddleToHalf(static_cast<double>(value)))) {}

  /// Widening is exact.
  constexpr operator float() const { return detail::heddleFromHalf(bits_); }

  /// Each computes in `float`, and then rounds.
  constexpr half& operator+=(float other) { return *this = *this + other; }
  constexpr half& operator-=(float other) { return *this = *this - other; }
  constexpr half& operator*=(float other) { return *this = *this * other; }
  constexpr half& operator/=(float other) { return *this = *this / other; }

 private:
  std::uint16_t bits_;
};

/// The upper half of a `float`: its range, with 8 bits of precision. It is used as `half` is.
class bfloat16 {
 public:
  bfloat16() = default;

  template <class Number>
    requires std::is_arithmetic_v<Number>
  constexpr bfloat16(Number value)
      : bits_(detail::roundTo16Bits<7>(
            static_cast<std::conditional_t<std::is_same_v<Number, float>, float, double>>(value))) {}

  constexpr operator float() const { return std::bit_cast<float>(std::uint32_t{bits_} << 16); }

  constexpr bfloat16& operator+=(float other) { return *this = *this + other; }
  constexpr bfloat16& operator-=(float other) { return *this = *this - other; }
  constexpr bfloat16& operator*=(float other) { return *this = *this * other; }
  constexpr bfloat16& operator/=(float other) { return *this = *this / other; }

 private:
  std::uint16_t bits_;
};

// NOLINTEND(readability-identifier-naming)

}  // namespace heddle

#pragma GCC visibility pop
