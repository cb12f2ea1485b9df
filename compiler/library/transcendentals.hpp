#pragma once

// The functions that come from libclc. It is raw material: where it misses OpenCL's bounds or special values, as
// tests/maths shows, the fault is worked round here.

#include "elementary_relatives.hpp"

// These have the mangled names of libclc's scalar overloads.
#define LIBCLC_UNARY(name) \
  f32 name(f32);           \
  f64 name(f64);
#define LIBCLC_BINARY(name, Second) \
  f32 name(f32, Second(f32));       \
  f64 name(f64, Second(f64));
#define SAME(type) type
#define INT(type) int

#define FROM_LIBCLC(name, result)  \
  LIBCLC_UNARY(name)               \
  namespace lib {                  \
  template <Float T>               \
  T name(T x) {                    \
    return static_cast<T>(result); \
  }                                \
  }                                \
  EXPORT_UNARY(name)

#define DIRECT(name) FROM_LIBCLC(name, ::name(x))
#define KEEPING_MINUS_ZERO(name) FROM_LIBCLC(name, x == 0 ? x : ::name(x))

namespace lib {

/// A zero result takes this sign.
template <Float T>
T signZero(T result, T sign) {
  return result == 0 ? copysign(T(0), sign) : result;
}

template <Float T>
bool isOdd(T whole) {
  return whole / 2 != floor(whole / 2);
}

}  // namespace lib

DIRECT(acos)
DIRECT(acosh)
DIRECT(acospi)
DIRECT(asin)
DIRECT(asinh)
DIRECT(asinpi)
DIRECT(atanh)
DIRECT(cbrt)
DIRECT(cos)
DIRECT(cosh)
DIRECT(erfc)
DIRECT(exp10)
DIRECT(log)
DIRECT(log10)
DIRECT(log1p)
DIRECT(log2)
DIRECT(sinh)
DIRECT(tanh)
KEEPING_MINUS_ZERO(atan)
KEEPING_MINUS_ZERO(atanpi)
KEEPING_MINUS_ZERO(erf)
KEEPING_MINUS_ZERO(expm1)
KEEPING_MINUS_ZERO(sin)
KEEPING_MINUS_ZERO(tan)
FROM_LIBCLC(cospi, signZero(::cospi(x), T(1)))
FROM_LIBCLC(lgamma, isinf(x) ? infinity<T> : ::lgamma(x))
FROM_LIBCLC(sinpi, signZero(::sinpi(x), x))
FROM_LIBCLC(tanpi, signZero(::tanpi(x), isOdd(x) ? -x : x))

f64 exp(f64);
f64 exp2(f64);

namespace lib {

inline f64 exp(f64 x) { return ::exp(x); }
inline f64 exp2(f64 x) { return ::exp2(x); }

}  // namespace lib

EXPORT_UNARY(exp)
EXPORT_UNARY(exp2)

LIBCLC_BINARY(atan2, SAME)
LIBCLC_BINARY(atan2pi, SAME)
LIBCLC_BINARY(pow, SAME)
LIBCLC_BINARY(powr, SAME)
LIBCLC_BINARY(pown, INT)
LIBCLC_BINARY(rootn, INT)

namespace lib {

template <Float T>
T atan2(T y, T x) {
  return ::atan2(y, x);
}
template <Float T>
T atan2pi(T y, T x) {
  return ::atan2pi(y, x);
}
template <Float T>
T pow(T x, T y) {
  return ::pow(x, y);
}
template <Float T>
T powr(T x, T y) {
  return ::powr(x, y);
}
template <Float T>
T pown(T x, int n) {
  return ::pown(x, n);
}
template <Float T>
T rootn(T x, int n) {
  return static_cast<T>(::rootn(f64{x}, n));
}
template <Float T>
T rsqrt(T x) {
  return 1 / sqrt(x);
}

template <Float T>
T sincos(T x, T* cosine) {
  *cosine = cos(x);
  return sin(x);
}

}  // namespace lib

EXPORT_UNARY(rsqrt)
EXPORT_BINARY(atan2)
EXPORT_BINARY(atan2pi)
EXPORT_BINARY(pow)
EXPORT_BINARY(powr)
EXPORT_FLOATS(pown, (T x, int n), (x, n))
EXPORT_FLOATS(rootn, (T x, int n), (x, n))
EXPORT_FLOATS(sincos, (T x, T* cosine), (x, cosine))
