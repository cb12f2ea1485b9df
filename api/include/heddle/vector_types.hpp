#pragma once

// The short vectors, laid out as OpenCL's: one of three lanes takes the room of four. The kernel compiler knows a
// vector by this file's name.

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "heddle/detail/primitives.hpp"
#include "heddle/half.hpp"

namespace heddle {
namespace detail {

/// Shows the checks a subscript of a vector whose lanes are no array. The host's own code is not checked.
constexpr std::int64_t checkedLane(int lane, [[maybe_unused]] std::size_t lanes) {
#ifdef __HEDDLE__
  if (!std::is_constant_evaluated()) return heddleCheckIndex(nullptr, lane, lanes, "", 0);
#endif
  return lane;
}

/// Whether OpenCL has a vector of so many lanes. Any other is a struct to a device.
constexpr bool isDeviceVector(int lanes) { return (lanes >= 2 && lanes <= 4) || lanes == 8 || lanes == 16; }

}  // namespace detail

// Calls find these functions by their arguments. In `heddle` they would make a kernel that a program calls `normalize`
// or `clamp` ambiguous.
namespace vectors {

/// Those of two to four lanes have the members x, y, z and w. All have `[]`, and arithmetic lane by lane.
template <class T, int Lanes>
struct alignas(detail::isDeviceVector(Lanes) ? sizeof(T) * Lanes : alignof(T)) Vector {
  static_assert(Lanes > 0, "a vector has at least one lane");
  T lanes[Lanes];

  constexpr T& operator[](int lane) { return lanes[lane]; }
  constexpr T operator[](int lane) const { return lanes[lane]; }
};

template <class T>
struct alignas(sizeof(T) * 2) Vector<T, 2> {
  T x, y;

  constexpr T& operator[](int lane) { return detail::checkedLane(lane, 2) == 0 ? x : y; }
  constexpr T operator[](int lane) const { return detail::checkedLane(lane, 2) == 0 ? x : y; }
};

template <class T>
struct alignas(sizeof(T) * 4) Vector<T, 3> {
  T x, y, z;

  constexpr T& operator[](int lane) { return detail::checkedLane(lane, 3) == 0 ? x : (lane == 1 ? y : z); }
  constexpr T operator[](int lane) const { return detail::checkedLane(lane, 3) == 0 ? x : (lane == 1 ? y : z); }
};

template <class T>
struct alignas(sizeof(T) * 4) Vector<T, 4> {
  T x, y, z, w;

  constexpr T& operator[](int lane) {
    return detail::checkedLane(lane, 4) < 2 ? (lane == 0 ? x : y) : (lane == 2 ? z : w);
  }
  constexpr T operator[](int lane) const {
    return detail::checkedLane(lane, 4) < 2 ? (lane == 0 ? x : y) : (lane == 2 ? z : w);
  }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the parameters are operators and names.
#define HEDDLE_VECTOR_OPERATOR(op)                                                               \
  template <class T, int Lanes>                                                                  \
  constexpr Vector<T, Lanes>& operator op##=(Vector<T, Lanes>& a, const Vector<T, Lanes>& b) {   \
    for (int lane = 0; lane < Lanes; ++lane) a[lane] op## = b[lane];                             \
    return a;                                                                                    \
  }                                                                                              \
  template <class T, int Lanes>                                                                  \
  constexpr Vector<T, Lanes>& operator op##=(Vector<T, Lanes>& a, std::type_identity_t<T> b) {   \
    for (int lane = 0; lane < Lanes; ++lane) a[lane] op## = b;                                   \
    return a;                                                                                    \
  }                                                                                              \
  template <class T, int Lanes>                                                                  \
  constexpr Vector<T, Lanes> operator op(const Vector<T, Lanes>& a, const Vector<T, Lanes>& b) { \
    auto result = a;                                                                             \
    return result op## = b;                                                                      \
  }                                                                                              \
  template <class T, int Lanes>                                                                  \
  constexpr Vector<T, Lanes> operator op(const Vector<T, Lanes>& a, std::type_identity_t<T> b) { \
    auto result = a;                                                                             \
    return result op## = b;                                                                      \
  }                                                                                              \
  template <class T, int Lanes>                                                                  \
  constexpr Vector<T, Lanes> operator op(std::type_identity_t<T> a, const Vector<T, Lanes>& b) { \
    auto result = b;                                                                             \
    for (int lane = 0; lane < Lanes; ++lane) result[lane] = a op b[lane];                        \
    return result;                                                                               \
  }
HEDDLE_VECTOR_OPERATOR(+)
HEDDLE_VECTOR_OPERATOR(-)
HEDDLE_VECTOR_OPERATOR(*)
HEDDLE_VECTOR_OPERATOR(/)
#undef HEDDLE_VECTOR_OPERATOR
// NOLINTEND(bugprone-macro-parentheses)

/// Negates each lane.
template <class T, int Lanes>
constexpr Vector<T, Lanes> operator-(const Vector<T, Lanes>& a) {
  return a * T(-1);
}

/// Whether all lanes are equal.
template <class T, int Lanes>
constexpr bool operator==(const Vector<T, Lanes>& a, const Vector<T, Lanes>& b) {
  bool equal = true;
  for (int lane = 0; lane < Lanes; ++lane) equal = equal && a[lane] == b[lane];
  return equal;
}

/// The sum of the lanes' products, from the first lane on.
template <class T, int Lanes>
constexpr T dot(const Vector<T, Lanes>& a, const Vector<T, Lanes>& b) {
  T sum = a[0] * b[0];
  for (int lane = 1; lane < Lanes; ++lane) sum += a[lane] * b[lane];
  return sum;
}

/// It overflows only if the length itself does.
template <class T, int Lanes>
T length(const Vector<T, Lanes>& a) {
  static_assert(!std::is_integral_v<T>, "only a vector of floats has a length");
  using Wide = std::conditional_t<std::is_same_v<T, double>, double, float>;
  const auto scaledBy = [&](Wide scale) {
    Wide squares = 0;
    for (int lane = 0; lane < Lanes; ++lane) squares += (a[lane] * scale) * (a[lane] * scale);
    if constexpr (std::is_same_v<T, double>)
      return __builtin_sqrt(squares) / scale;
    else
      return __builtin_sqrtf(squares) / scale;
  };
  // Powers of two bring the squares into range, and change no digit.
  constexpr auto huge = static_cast<Wide>(std::is_same_v<T, double> ? 0x1p480 : 0x1p48);
  constexpr auto step = static_cast<Wide>(std::is_same_v<T, double> ? 0x1p600 : 0x1p90);
  const Wide plain = scaledBy(1);
  if (plain > huge) return scaledBy(1 / step);
  return plain < 1 / huge ? scaledBy(step) : plain;
}

template <class T, int Lanes>
T distance(const Vector<T, Lanes>& a, const Vector<T, Lanes>& b) {
  return length(a - b);
}

/// A vector of length 0 stays as it is, as in OpenCL.
template <class T, int Lanes>
Vector<T, Lanes> normalize(const Vector<T, Lanes>& a) {
  const T size = length(a);
  return size == 0 ? a : a / size;
}

template <class T>
constexpr Vector<T, 3> cross(const Vector<T, 3>& a, const Vector<T, 3>& b) {
  return {T(a.y * b.z - a.z * b.y), T(a.z * b.x - a.x * b.z), T(a.x * b.y - a.y * b.x)};
}

/// These three work lane by lane, as their namesakes in `std` do on one value. A bound may be one value for all lanes.
template <class T, int Lanes>
constexpr Vector<T, Lanes> min(const Vector<T, Lanes>& a, const Vector<T, Lanes>& b) {
  auto least = a;
  for (int lane = 0; lane < Lanes; ++lane) least[lane] = b[lane] < a[lane] ? b[lane] : a[lane];
  return least;
}
template <class T, int Lanes>
constexpr Vector<T, Lanes> max(const Vector<T, Lanes>& a, const Vector<T, Lanes>& b) {
  auto greatest = a;
  for (int lane = 0; lane < Lanes; ++lane) greatest[lane] = a[lane] < b[lane] ? b[lane] : a[lane];
  return greatest;
}
template <class T, int Lanes>
constexpr Vector<T, Lanes> clamp(const Vector<T, Lanes>& a, const Vector<T, Lanes>& low, const Vector<T, Lanes>& high) {
  return min(max(a, low), high);
}
template <class T, int Lanes>
constexpr Vector<T, Lanes> min(const Vector<T, Lanes>& a, std::type_identity_t<T> b) {
  return min(a, Vector<T, Lanes>{} + b);
}
template <class T, int Lanes>
constexpr Vector<T, Lanes> max(const Vector<T, Lanes>& a, std::type_identity_t<T> b) {
  return max(a, Vector<T, Lanes>{} + b);
}
template <class T, int Lanes>
constexpr Vector<T, Lanes> clamp(const Vector<T, Lanes>& a, std::type_identity_t<T> low, std::type_identity_t<T> high) {
  return min(max(a, low), high);
}

}  // namespace vectors

using vectors::dot;
using vectors::Vector;

/// A shorter name, for code that is generic in the type or the number of lanes.
template <class T, int Lanes>
using Vec = Vector<T, Lanes>;

/// `Float4`, `Int2` and so on.
#define HEDDLE_VECTOR_NAMES(Name, T) \
  using Name##2 = Vector<T, 2>;      \
  using Name##3 = Vector<T, 3>;      \
  using Name##4 = Vector<T, 4>;      \
  using Name##8 = Vector<T, 8>;      \
  using Name##16 = Vector<T, 16>;
HEDDLE_VECTOR_NAMES(Byte, std::int8_t)
HEDDLE_VECTOR_NAMES(Short, std::int16_t)
HEDDLE_VECTOR_NAMES(Int, std::int32_t)
HEDDLE_VECTOR_NAMES(Long, std::int64_t)
HEDDLE_VECTOR_NAMES(Half, half)
HEDDLE_VECTOR_NAMES(Float, float)
HEDDLE_VECTOR_NAMES(Double, double)
#undef HEDDLE_VECTOR_NAMES

}  // namespace heddle
