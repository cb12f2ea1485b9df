#pragma once

// The maths functions whose results the standards define to the bit.

#include "floats.hpp"

namespace lib {

template <Float T>
T nearbyint(T x) {
  return rint(x);
}

template <Float T>
T round(T x) {
  const T whole = trunc(x);
  return copysign(fabs(whole) + (fabs(x - whole) >= T(0.5) ? T(1) : T(0)), x);
}

// CPUs disagree on which zero is the greater. Here it is +0, as on GPUs.
template <Float T>
T fmax(T x, T y) {
  return x == y ? fromBits<T>(toBits(x) & toBits(y)) : (x > y || isnan(y) ? x : y);
}

template <Float T>
T fmin(T x, T y) {
  return x == y ? fromBits<T>(toBits(x) | toBits(y)) : (x < y || isnan(y) ? x : y);
}

template <Float T>
T maxmag(T x, T y) {
  return fabs(x) > fabs(y) ? x : (fabs(y) > fabs(x) ? y : fmax(x, y));
}
template <Float T>
T minmag(T x, T y) {
  return fabs(x) < fabs(y) ? x : (fabs(y) < fabs(x) ? y : fmin(x, y));
}
template <Float T>
T fdim(T x, T y) {
  return x <= y ? T(0) : x - y;
}

/// A finite, non-zero magnitude as significand * 2^(exponent - fractionBits), with the significand's top bit set.
template <Float T>
struct Unpacked {
  explicit Unpacked(T x) {
    constexpr int fractionBits = Format<T>::fractionBits;
    const u64 bits = toBits(fabs(x));
    const int field = static_cast<int>(bits >> fractionBits);
    const int shift = field == 0 ? __builtin_clzl(bits | 1) - (63 - fractionBits) : 0;
    significand = ((bits << shift) & ((1UL << fractionBits) - 1)) | (1UL << fractionBits);
    exponent = (field == 0 ? 1 - shift : field) - Format<T>::bias;
  }

  u64 significand;
  int exponent;
};

template <Float T>
T ldexp(T x, int power) {
  if (x == 0 || !isfinite(x)) return x;
  constexpr int bias = Format<T>::bias;
  constexpr int fractionBits = Format<T>::fractionBits;
  const Unpacked parts(x);
  const T unit = copysign(static_cast<T>(static_cast<i64>(parts.significand)) * powerOfTwo<T>(-fractionBits), x);
  const i64 exponent = i64{parts.exponent} + power;
  if (exponent > bias) return copysign(infinity<T>, x);
  if (exponent < -bias - fractionBits - 1) return copysign(T(0), x);
  if (exponent > -bias) return unit * powerOfTwo<T>(static_cast<int>(exponent));
  // Only the second product rounds.
  return unit * powerOfTwo<T>(static_cast<int>(exponent) + bias - 1) * powerOfTwo<T>(1 - bias);
}

template <Float T>
T scalbn(T x, int power) {
  return ldexp(x, power);
}

template <Float T>
T frexp(T x, int* exponent) {
  *exponent = x == 0 || !isfinite(x) ? 0 : Unpacked(x).exponent + 1;
  return ldexp(x, -*exponent);
}

/// FP_ILOGB0 and FP_ILOGBNAN as Clang's OpenCL header has them.
template <Float T>
int ilogb(T x) {
  if (x == 0) return -__INT_MAX__ - 1;
  return isfinite(x) ? Unpacked(x).exponent : __INT_MAX__;
}

template <Float T>
int c_ilogb(T x) {
  return ilogb(isnan(x) ? T(0) : x);
}

template <Float T>
T scalbln(T x, i64 power) {
  return ldexp(x, static_cast<int>(power < -9999 ? -9999 : (power > 9999 ? 9999 : power)));
}

template <Float T>
i64 lrint(T x) {
  if (isnan(x)) return 0;
  return fabs(x) < T(0x1p63) ? static_cast<i64>(rint(x)) : (x > 0 ? __LONG_MAX__ : -__LONG_MAX__ - 1);
}
template <Float T>
i64 llrint(T x) {
  return lrint(x);
}
template <Float T>
i64 lround(T x) {
  return lrint(round(x));
}
template <Float T>
i64 llround(T x) {
  return lround(x);
}

template <Float T>
T logb(T x) {
  if (x == 0) return -infinity<T>;
  return isfinite(x) ? static_cast<T>(Unpacked(x).exponent) : fabs(x);
}

template <Float T>
T modf(T x, T* whole) {
  *whole = trunc(x);
  return copysign(isinf(x) ? T(0) : x - *whole, x);
}

template <Float T>
T fract(T x, T* whole) {
  *whole = floor(x);
  if (isnan(x) || x == 0) return x;
  return isinf(x) ? copysign(T(0), x) : fmin(x - *whole, fromBits<T>(toBits(T(1)) - 1));
}

template <Float T>
T nextafter(T x, T y) {
  if (isnan(x) || isnan(y)) return x + y;
  if (x == y) return y;
  if (x == 0) return copysign(fromBits<T>(1), y);
  return fromBits<T>((x < y) == (x > 0) ? toBits(x) + 1 : toBits(x) - 1);
}

/// The remainder of two magnitudes, and the low bits of the quotient.
template <Float T>
T divideMagnitudes(T x, T y, u32& quotient) {
  quotient = 0;
  if (isnan(y) || y == 0 || !isfinite(x)) return notANumber<T>;
  if (fabs(x) < fabs(y)) return fabs(x);
  // Rounding makes a short quotient at most 1 too great, and either way the fused rest is exact.
  if (const T whole = trunc(fabs(x / y)); whole < 0x1p22F) {
    const T rest = fma(-whole, fabs(y), fabs(x));
    quotient = static_cast<int>(whole) - (rest < 0 ? 1 : 0);
    return rest < 0 ? rest + fabs(y) : rest;
  }
  const Unpacked dividend(x);
  const Unpacked divisor(y);
  constexpr int room = 63 - Format<T>::fractionBits;
  u64 wide = dividend.significand / divisor.significand;
  u64 rest = dividend.significand % divisor.significand;
  for (int left = dividend.exponent - divisor.exponent; left > 0; left -= room) {
    const int step = left < room ? left : room;
    wide = (wide << step) + (rest << step) / divisor.significand;
    rest = (rest << step) % divisor.significand;
  }
  quotient = static_cast<u32>(wide);
  return ldexp(static_cast<T>(static_cast<i64>(rest)), divisor.exponent - Format<T>::fractionBits);
}

template <Float T>
T fmod(T x, T y) {
  u32 quotient = 0;
  return copysign(divideMagnitudes(x, y, quotient), x);
}

/// OpenCL asks for seven bits of the quotient.
template <Float T>
T remquo(T x, T y, int* lowBits) {
  u32 quotient = 0;
  T rest = divideMagnitudes(x, y, quotient);
  const T other = fabs(y) - rest;
  if (rest > other || (rest == other && (quotient & 1) != 0)) {
    rest = -other;
    ++quotient;
  }
  *lowBits = static_cast<int>(quotient & 0x7F) * (signbit(x) == signbit(y) ? 1 : -1);
  return signbit(x) ? -rest : rest;
}

template <Float T>
T remainder(T x, T y) {
  int unused = 0;
  return remquo(x, y, &unused);
}

inline f32 nan(u32 code) { return fromBits<f32>(toBits(notANumber<f32>) | (code & 0x3FFFFF)); }
inline f64 nan(u64 code) { return fromBits<f64>(toBits(notANumber<f64>) | (code & 0x7FFFFFFFFFFFF)); }

}  // namespace lib

EXPORT_UNARY(ceil)
EXPORT_UNARY(fabs)
EXPORT_UNARY(floor)
EXPORT_UNARY(ilogb)
EXPORT_UNARY(c_ilogb)
EXPORT_UNARY(llrint)
EXPORT_UNARY(llround)
EXPORT_UNARY(logb)
EXPORT_UNARY(lrint)
EXPORT_UNARY(lround)
EXPORT_UNARY(nearbyint)
EXPORT_UNARY(rint)
EXPORT_UNARY(round)
EXPORT_UNARY(sqrt)
EXPORT_UNARY(trunc)
EXPORT_BINARY(copysign)
EXPORT_BINARY(fdim)
EXPORT_BINARY(fmax)
EXPORT_BINARY(fmin)
EXPORT_BINARY(fmod)
EXPORT_BINARY(maxmag)
EXPORT_BINARY(minmag)
EXPORT_BINARY(nextafter)
EXPORT_BINARY(remainder)
EXPORT_TERNARY(fma)
EXPORT_FLOATS(ldexp, (T x, int power), (x, power))
EXPORT_FLOATS(scalbn, (T x, int power), (x, power))
EXPORT_FLOATS(scalbln, (T x, i64 power), (x, power))
EXPORT_FLOATS(frexp, (T x, int* exponent), (x, exponent))
EXPORT_FLOATS(fract, (T x, T* whole), (x, whole))
EXPORT_FLOATS(modf, (T x, T* whole), (x, whole))
EXPORT_FLOATS(remquo, (T x, T y, int* lowBits), (x, y, lowBits))
EXPORT_AS(nan, u32, u32, (T code), (code))
EXPORT_AS(nan, u64, u64, (T code), (code))
