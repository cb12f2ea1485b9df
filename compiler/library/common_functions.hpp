#pragma once

// OpenCL's "common" and relational functions, by the formulas of its specification.

#include "exact_functions.hpp"

namespace lib {

template <class T>
T max(T x, T y) {
  return x < y ? y : x;
}
template <class T>
T min(T x, T y) {
  return y < x ? y : x;
}
template <class T>
T clamp(T x, T low, T high) {
  return min(max(x, low), high);
}
template <Float T>
T clamp(T x, T low, T high) {
  return fmin(fmax(x, low), high);
}

template <Float T>
T degrees(T x) {
  return x * T(57.295779513082320877);
}
template <Float T>
T radians(T x) {
  return x * T(0.017453292519943295769);
}
template <Float T>
T mix(T x, T y, T share) {
  return x + (y - x) * share;
}
template <Float T>
T step(T edge, T x) {
  return x < edge ? T(0) : T(1);
}
template <Float T>
T sign(T x) {
  return isnan(x) ? T(0) : (x == 0 ? x : copysign(T(1), x));
}
template <Float T>
T divide(T x, T y) {
  return x / y;
}
template <Float T>
T recip(T x) {
  return 1 / x;
}

template <Float T>
T smoothstep(T low, T high, T x) {
  const T t = clamp((x - low) / (high - low), T(0), T(1));
  return t * t * (3 - 2 * t);
}

template <Float T>
bool isequal(T x, T y) {
  return x == y;
}
template <Float T>
bool isnotequal(T x, T y) {
  return x != y;
}
template <Float T>
bool isgreater(T x, T y) {
  return x > y;
}
template <Float T>
bool isgreaterequal(T x, T y) {
  return x >= y;
}
template <Float T>
bool isless(T x, T y) {
  return x < y;
}
template <Float T>
bool islessequal(T x, T y) {
  return x <= y;
}
template <Float T>
bool islessgreater(T x, T y) {
  return x < y || x > y;
}
template <Float T>
bool isunordered(T x, T y) {
  return isnan(x) || isnan(y);
}
template <Float T>
bool isordered(T x, T y) {
  return !isunordered(x, y);
}

}  // namespace lib

EXPORT_UNARY(degrees)
EXPORT_UNARY(radians)
EXPORT_UNARY(recip)
EXPORT_UNARY(sign)
EXPORT_BINARY(divide)
EXPORT_BINARY(max)
EXPORT_BINARY(min)
EXPORT_BINARY(step)
EXPORT_TERNARY(clamp)
EXPORT_TERNARY(mix)
EXPORT_TERNARY(smoothstep)

EXPORT_UNARY(isfinite)
EXPORT_UNARY(isinf)
EXPORT_UNARY(isnan)
EXPORT_UNARY(isnormal)
EXPORT_UNARY(signbit)
EXPORT_BINARY(isequal)
EXPORT_BINARY(isgreater)
EXPORT_BINARY(isgreaterequal)
EXPORT_BINARY(isless)
EXPORT_BINARY(islessequal)
EXPORT_BINARY(islessgreater)
EXPORT_BINARY(isnotequal)
EXPORT_BINARY(isordered)
EXPORT_BINARY(isunordered)
