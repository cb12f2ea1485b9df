#pragma once

#include <limits>

#include "heddle/detail/primitives.hpp"

namespace heddle {

namespace detail {

/// Integers wrap.
template <class T>
using Wrapping = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>, std::type_identity<T>>::type;

template <class T>
inline constexpr T greatest =
    std::numeric_limits<T>::has_infinity ? std::numeric_limits<T>::infinity() : std::numeric_limits<T>::max();

}  // namespace detail

/// The operators of `Reduce`, and of a sub-group's reductions and scans. `Min` and `Max` pass over a NaN.
struct Sum {
  static constexpr int code = detail::Add;
  template <class T>
  static constexpr T identity = 0;
  template <class T>
  static constexpr T apply(T a, T b) {
    return static_cast<T>(detail::Wrapping<T>(a) + detail::Wrapping<T>(b));
  }
};

struct Product {
  static constexpr int code = detail::Multiply;
  template <class T>
  static constexpr T identity = 1;
  template <class T>
  static constexpr T apply(T a, T b) {
    return static_cast<T>(detail::Wrapping<T>(a) * detail::Wrapping<T>(b));
  }
};

struct Min {
  static constexpr int code = detail::Least;
  template <class T>
  static constexpr T identity = detail::greatest<T>;
  template <class T>
  static constexpr T apply(T a, T b) {
    return b < a ? b : a;
  }
};

struct Max {
  static constexpr int code = detail::Greatest;
  template <class T>
  static constexpr T identity = std::is_integral_v<T> ? std::numeric_limits<T>::lowest() : -detail::greatest<T>;
  template <class T>
  static constexpr T apply(T a, T b) {
    return a < b ? b : a;
  }
};

/// A kernel's parameter that combines what all work-items give it into element 0 of an array. Each execution starts
/// from the operator's identity.
template <class T, class Op>
class Reduce {
  static_assert(detail::Word<T>, "a Reduce is of int, long, float or double");

 public:
  /// The runtime supplies the work-item's own running result.
  explicit Reduce(T& partial) : partial_(&partial) {}

  /// Gives it one more value.
  void combine(T value) const { *partial_ = Op::apply(*partial_, value); }

  /// Each is `combine`, for its own operator.
  void operator+=(T value) const
    requires std::is_same_v<Op, Sum>
  {
    combine(value);
  }
  void operator*=(T value) const
    requires std::is_same_v<Op, Product>
  {
    combine(value);
  }
  void min(T value) const
    requires std::is_same_v<Op, Min>
  {
    combine(value);
  }
  void max(T value) const
    requires std::is_same_v<Op, Max>
  {
    combine(value);
  }

 private:
  T* partial_;
};

}  // namespace heddle
