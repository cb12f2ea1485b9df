#pragma once

// The gamma function, and CUDA's relatives of the error function. Floats are the double results rounded.

#include "transcendentals.hpp"

namespace lib {

inline Wide times(Wide x, f64 factor) {
  const Wide product = exactProduct(x.high, factor);
  return exactSum(product.high, fma(x.low, factor, product.low));
}

/// The recurrence, in twice a double's precision, brings x to between 1 and 2. There log gamma is so small that its
/// exponential loses nothing.
inline f64 gammaOf(f64 x) {
  if (x == 0) return 1 / x;
  if (isnan(x) || (x < 0 && x == floor(x))) return notANumber<f64>;
  if (x > 172) return infinity<f64>;
  if (x < -190) return fmod(floor(x), 2.0) == 0 ? 0.0 : -0.0;
  if (fabs(x) < 0x1p-60) return 1 / x;

  constexpr int headroom = 500;
  Wide product{powerOfTwo<f64>(-headroom), 0};
  const bool divides = x < 1;
  while (x < 1) product = times(product, x++);
  while (x > 2) product = times(product, x -= 1);
  const f64 core = exp(lgamma(x));
  return divides ? ldexp(core / product.high, -headroom) : ldexp(core * product.high, headroom);
}

template <Float T>
T tgamma(T x) {
  return static_cast<T>(gammaOf(x));
}

template <Float T>
T lgamma_r(T x, int* sign) {
  *sign = x < 0 && fmod(floor(x), T(2)) != 0 ? -1 : 1;
  if (isnan(x) || (x <= 0 && x == floor(x))) *sign = 0;
  return lgamma(x);
}

constexpr f64 twoOverRootPi = 1.1283791670955125739;

inline f64 expOfSquare(f64 x) {
  const Wide square = exactProduct(x, x);
  const f64 power = exp(square.high);
  return isinf(power) ? power : fma(power, square.low, power);
}

/// exp(x * x) * erfc(x)
inline f64 scaledErfc(f64 x) {
  if (x < 20) return expOfSquare(x) * erfc(x);
  // The asymptotic series.
  const f64 ratio = 0.5 / x / x;
  f64 sum = 1;
  for (int odd = 21; odd > 0; odd -= 2) sum = 1 - odd * ratio * sum;
  return twoOverRootPi / 2 * sum / x;
}

/// For |y| up to a half, by Newton's method.
inline f64 invertErfNearZero(f64 y) {
  f64 x = y / twoOverRootPi;
  if (fabs(y) < 0x1p-30) return x;
  for (int step = 0; step < 5; ++step) x -= (erf(x) - y) * exp(x * x) / twoOverRootPi;
  return x;
}

/// For y below a half.
inline f64 invertErfcInTail(f64 y) {
  if (!(y > 0)) return y == 0 ? infinity<f64> : notANumber<f64>;
  // Newton's method on the logarithm, which is concave, from above the root.
  f64 x = sqrt(-log(y));
  for (int step = 0; step < 8; ++step) {
    const f64 scaled = scaledErfc(x);
    const f64 miss = x < 5 ? log(erfc(x) / y) : log(scaled) - fma(x, x, log(y));
    x += miss * scaled / twoOverRootPi;
  }
  return x;
}

inline f64 invertErfc(f64 y) {
  if (y > 1.5) return -invertErfcInTail(2 - y);
  return y >= 0.5 ? invertErfNearZero(1 - y) : invertErfcInTail(y);
}

template <Float T>
T erfcx(T x) {
  return static_cast<T>(scaledErfc(x));
}
template <Float T>
T erfcinv(T y) {
  return static_cast<T>(invertErfc(y));
}

template <Float T>
T erfinv(T y) {
  return static_cast<T>(fabs(y) <= T(0.5) ? invertErfNearZero(y) : copysign<f64>(invertErfc(1 - fabs<f64>(y)), y));
}

template <Float T>
T normcdf(T x) {
  // In the tail erfc magnifies the rounding of its argument, so that is put back through the derivative.
  constexpr Wide rootHalf{0x1.6a09e667f3bcdp-1, -0x1.bdd3413b26456p-55};
  if (!(fabs(x) < 40)) return static_cast<T>(erfc<f64>(-x) / 2);
  const Wide t = times(rootHalf, -x);
  return static_cast<T>((erfc(t.high) - t.low * twoOverRootPi * exp(-t.high * t.high)) / 2);
}

template <Float T>
T normcdfinv(T p) {
  return static_cast<T>(0 - 1.4142135623730950488 * invertErfc(2 * f64{p}));
}
template <Float T>
T rcbrt(T x) {
  const f64 inverse = 1 / cbrt<f64>(x);
  if (x == 0 || !isfinite(x)) return static_cast<T>(inverse);
  // One step of Newton's method takes out the first of the two roundings.
  const Wide cube = times(times(exactProduct(inverse, x), inverse), inverse);
  return static_cast<T>(fma(inverse, (1 - cube.high - cube.low) / 3, inverse));
}

}  // namespace lib

EXPORT_UNARY(erfcinv)
EXPORT_UNARY(erfcx)
EXPORT_UNARY(erfinv)
EXPORT_UNARY(normcdf)
EXPORT_UNARY(normcdfinv)
EXPORT_UNARY(rcbrt)
EXPORT_UNARY(tgamma)
EXPORT_FLOATS(lgamma_r, (T x, int* sign), (x, sign))
