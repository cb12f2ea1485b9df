#pragma once

// OpenCL's integer functions. Most compute exactly in a type of twice the width.

#include "common_functions.hpp"

namespace lib {

template <class T>
constexpr int widthOf = 8 * sizeof(T);

template <class T>
using Unsigned = __make_unsigned(T);

template <class T>
auto widen(T x) {
  if constexpr (sizeof(T) < 8) {
    if constexpr (__is_signed(T))
      return i64{x};
    else
      return u64{x};
  } else {
    if constexpr (__is_signed(T))
      return static_cast<__int128>(x);
    else
      return static_cast<unsigned __int128>(x);
  }
}

template <class T, class Wider>
T saturate(Wider x) {
  constexpr T most = static_cast<T>(static_cast<Unsigned<T>>(-1) >> (__is_signed(T) ? 1 : 0));
  return static_cast<T>(clamp<Wider>(x, static_cast<T>(~most), most));
}

template <class T>
Unsigned<T> abs_diff(T x, T y) {
  return static_cast<Unsigned<T>>(max(x, y)) - static_cast<Unsigned<T>>(min(x, y));
}

template <class T>
Unsigned<T> abs(T x) {
  return abs_diff(x, T{0});
}
template <class T>
T add_sat(T x, T y) {
  return saturate<T>(widen(x) + y);
}
template <class T>
T sub_sat(T x, T y) {
  return !__is_signed(T) && x < y ? 0 : saturate<T>(widen(x) - y);
}
template <class T>
T hadd(T x, T y) {
  return static_cast<T>((widen(x) + y) >> 1);
}
template <class T>
T rhadd(T x, T y) {
  return static_cast<T>((widen(x) + y + 1) >> 1);
}
template <class T>
T mul_hi(T x, T y) {
  return static_cast<T>(widen(x) * y >> widthOf<T>);
}
template <class T>
T mad_hi(T x, T y, T z) {
  return static_cast<T>(widen(mul_hi(x, y)) + z);
}
template <class T>
T mad_sat(T x, T y, T z) {
  return saturate<T>(widen(x) * y + z);
}
template <class T>
T clz(T x) {
  return static_cast<T>(__builtin_clzg(static_cast<Unsigned<T>>(x), widthOf<T>));
}
template <class T>
T ctz(T x) {
  return static_cast<T>(__builtin_ctzg(static_cast<Unsigned<T>>(x), widthOf<T>));
}
template <class T>
T popcount(T x) {
  return static_cast<T>(__builtin_popcountg(static_cast<Unsigned<T>>(x)));
}

template <class T>
T rotate(T x, T count) {
  const auto bits = static_cast<Unsigned<T>>(x);
  const unsigned left = count & (widthOf<T> - 1);
  return static_cast<T>(bits << left | bits >> (-left & (widthOf<T> - 1)));
}

/// Only the low 24 bits of the factors count, as on GPUs.
template <class T>
T mad24(T x, T y, T z) {
  const auto low24 = [](T value) { return static_cast<u32>(static_cast<T>(static_cast<u32>(value) << 8) >> 8); };
  return static_cast<T>(low24(x) * low24(y) + static_cast<u32>(z));
}

template <class T>
T mul24(T x, T y) {
  return mad24(x, y, T{0});
}

/// The caller narrows it to twice the width of T.
template <class T>
u64 upsample(T high, Unsigned<T> low) {
  return static_cast<u64>(high) << widthOf<T> | low;
}

}  // namespace lib

#define EXPORT_WIDTH(name, bits, parameters, arguments)    \
  EXPORT_AS(name, i##bits, i##bits, parameters, arguments) \
  EXPORT_AS(name, u##bits, u##bits, parameters, arguments)
#define EXPORT_NARROW(name, parameters, arguments) \
  EXPORT_WIDTH(name, 8, parameters, arguments)     \
  EXPORT_WIDTH(name, 16, parameters, arguments) EXPORT_WIDTH(name, 32, parameters, arguments)
#define EXPORT_INTEGERS(name, parameters, arguments) \
  EXPORT_NARROW(name, parameters, arguments) EXPORT_WIDTH(name, 64, parameters, arguments)

EXPORT_INTEGERS(abs, (T x), (x))
EXPORT_INTEGERS(clz, (T x), (x))
EXPORT_INTEGERS(ctz, (T x), (x))
EXPORT_INTEGERS(popcount, (T x), (x))
EXPORT_INTEGERS(abs_diff, (T x, T y), (x, y))
EXPORT_INTEGERS(add_sat, (T x, T y), (x, y))
EXPORT_INTEGERS(hadd, (T x, T y), (x, y))
EXPORT_INTEGERS(max, (T x, T y), (x, y))
EXPORT_INTEGERS(min, (T x, T y), (x, y))
EXPORT_INTEGERS(mul_hi, (T x, T y), (x, y))
EXPORT_INTEGERS(rhadd, (T x, T y), (x, y))
EXPORT_INTEGERS(rotate, (T x, T y), (x, y))
EXPORT_INTEGERS(sub_sat, (T x, T y), (x, y))
EXPORT_INTEGERS(clamp, (T x, T y, T z), (x, y, z))
EXPORT_INTEGERS(mad_hi, (T x, T y, T z), (x, y, z))
EXPORT_INTEGERS(mad_sat, (T x, T y, T z), (x, y, z))
EXPORT_WIDTH(mul24, 32, (T x, T y), (x, y))
EXPORT_WIDTH(mad24, 32, (T x, T y, T z), (x, y, z))
EXPORT_NARROW(upsample, (T high, lib::Unsigned<T> low), (high, low))
