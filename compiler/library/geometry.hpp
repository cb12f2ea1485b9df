#pragma once

// OpenCL's geometric functions. A vector has four lanes, of which `lanes` are in use and the rest are zero.

#include "exact_functions.hpp"

namespace lib {

template <class T>
using Vector = T __attribute__((ext_vector_type(4)));

template <Float T>
T dot(int lanes, Vector<T> a, Vector<T> b) {
  T sum = a[0] * b[0];
  for (int i = 1; i < lanes; ++i) sum += a[i] * b[i];
  return sum;
}

template <Float T>
Vector<T> cross(int /*lanes*/, Vector<T> a, Vector<T> b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x, 0};
}

/// A power of two by which the lanes' squares neither overflow nor vanish. A float's never do, in a double.
template <Float T>
f64 safeScale(Vector<T> a) {
  if constexpr (sizeof(T) == 4) return 1;
  const f64 largest = fmax(fmax(fabs<T>(a.x), fabs<T>(a.y)), fmax(fabs<T>(a.z), fabs<T>(a.w)));
  return largest > 0x1p500 ? 0x1p-600 : (largest < 0x1p-400 ? 0x1p700 : 1);
}

template <Float T>
T length(int lanes, Vector<T> a) {
  const f64 scale = safeScale<T>(a);
  const Vector<f64> scaled = __builtin_convertvector(a, Vector<f64>) * scale;
  return static_cast<T>(sqrt(dot<f64>(lanes, scaled, scaled)) / scale);
}

template <Float T>
T distance(int lanes, Vector<T> a, Vector<T> b) {
  return length<T>(lanes, a - b);
}

template <Float T>
Vector<T> normalize(int lanes, Vector<T> a) {
  if (isinf<T>(a.x) || isinf<T>(a.y) || isinf<T>(a.z) || isinf<T>(a.w)) {
    for (int i = 0; i < 4; ++i) a[i] = isinf<T>(a[i]) ? copysign<T>(1, a[i]) : 0 * a[i];
  }
  const Vector<f64> scaled = __builtin_convertvector(a, Vector<f64>) * safeScale<T>(a);
  const f64 squares = dot<f64>(lanes, scaled, scaled);
  return squares == 0 ? a : __builtin_convertvector(scaled / sqrt(squares), Vector<T>);
}

template <Float T>
T hypot(T x, T y) {
  return isinf(x) || isinf(y) ? infinity<T> : length<T>(2, Vector<T>{x, y, 0, 0});
}

}  // namespace lib

#define EXPORT_GEOMETRIC(name, parameters, arguments) EXPORT_FLOATS(name, parameters, <T> arguments)

EXPORT_GEOMETRIC(length, (int lanes, lib::Vector<T> a), (lanes, a))
EXPORT_GEOMETRIC(normalize, (int lanes, lib::Vector<T> a), (lanes, a))
EXPORT_GEOMETRIC(cross, (int lanes, lib::Vector<T> a, lib::Vector<T> b), (lanes, a, b))
EXPORT_GEOMETRIC(distance, (int lanes, lib::Vector<T> a, lib::Vector<T> b), (lanes, a, b))
EXPORT_GEOMETRIC(dot, (int lanes, lib::Vector<T> a, lib::Vector<T> b), (lanes, a, b))
EXPORT_BINARY(hypot)
