#pragma once

#include <type_traits>

namespace heddle {

/// IEEE 754's 16-bit float, for storage. It converts to and from `float`, in which arithmetic is done.
class half {  // NOLINT(readability-identifier-naming): the name that every kernel language gives it.
 public:
  half() = default;

  /// Rounds to nearest.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  constexpr half(Number value) : value_(static_cast<Storage>(value)) {}

  constexpr operator float() const { return static_cast<float>(value_); }

  constexpr half& operator+=(float other) { return *this = *this + other; }
  constexpr half& operator-=(float other) { return *this = *this - other; }
  constexpr half& operator*=(float other) { return *this = *this * other; }
  constexpr half& operator/=(float other) { return *this = *this / other; }

 private:
#ifdef __aarch64__
  using Storage = __fp16;
#else
  using Storage = _Float16;
#endif

  Storage value_;
};

}  // namespace heddle
