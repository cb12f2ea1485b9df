#pragma once

// The functions that come from libclc. It is raw material: where it misses OpenCL's bounds or special values, as
// tests/maths shows, the fault is worked round here.

#include "exact_functions.hpp"

// These have the mangled names of libclc's scalar overloads.
#define LIBCLC_UNARY(name) f32 name(f32); f64 name(f64);
#define LIBCLC_BINARY(name, Second) f32 name(f32, Second(f32)); f64 name(f64, Second(f64));
#define SAME(type) type
#define INT(type) int

// libclc's function is right as it stands.
#define DIRECT(name)                                \
  LIBCLC_UNARY(name)                                \
  namespace lib {                                   \
  template <Float T> T name(T x) { return ::name(x); } \
  }                                                 \
  EXPORT_UNARY(name)

// Its float version is not, so that is the double one rounded.
#define THROUGH_DOUBLE(name)                                             \
  LIBCLC_UNARY(name)                                                     \
  namespace lib {                                                        \
  template <Float T> T name(T x) { return static_cast<T>(::name(f64{x})); } \
  }                                                                      \
  EXPORT_UNARY(name)

DIRECT(acos)
DIRECT(acosh)
DIRECT(acospi)
DIRECT(asin)
DIRECT(asinh)
DIRECT(asinpi)
DIRECT(atan)
DIRECT(atanh)
DIRECT(atanpi)
DIRECT(cbrt)
DIRECT(cos)
DIRECT(cosh)
DIRECT(cospi)
DIRECT(erf)
DIRECT(erfc)
DIRECT(exp)
DIRECT(exp10)
DIRECT(exp2)
DIRECT(expm1)
DIRECT(lgamma)
DIRECT(log)
DIRECT(log10)
DIRECT(log1p)
DIRECT(log2)
DIRECT(sin)
DIRECT(sinh)
DIRECT(sinpi)
DIRECT(tan)
DIRECT(tanh)
DIRECT(tanpi)

LIBCLC_BINARY(atan2, SAME)
LIBCLC_BINARY(atan2pi, SAME)
LIBCLC_BINARY(pow, SAME)
LIBCLC_BINARY(powr, SAME)
LIBCLC_BINARY(pown, INT)
LIBCLC_BINARY(rootn, INT)

namespace lib {

template <Float T> T atan2(T y, T x) { return ::atan2(y, x); }
template <Float T> T atan2pi(T y, T x) { return ::atan2pi(y, x); }
template <Float T> T pow(T x, T y) { return ::pow(x, y); }
template <Float T> T powr(T x, T y) { return ::powr(x, y); }
template <Float T> T pown(T x, int n) { return ::pown(x, n); }
template <Float T> T rootn(T x, int n) { return ::rootn(x, n); }
template <Float T> T rsqrt(T x) { return 1 / sqrt(x); }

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
