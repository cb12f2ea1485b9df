#pragma once

// What the rest of the library needs to treat float and double alike.

using i8 = signed char;
using u8 = unsigned char;
using i16 = short;
using u16 = unsigned short;
using i32 = int;
using u32 = unsigned;
using i64 = long;
using u64 = unsigned long;
using f32 = float;
using f64 = double;

// Exports a template of namespace `lib` for one type. In `parameters`, T is that type.
#define EXPORT_AS(name, suffix, type, parameters, arguments)                              \
  namespace exported_##suffix {                                                           \
    using T = type;                                                                       \
    extern "C" auto __heddle_##name##_##suffix parameters { return lib::name arguments; } \
  }
#define EXPORT_FLOATS(name, parameters, arguments) \
  EXPORT_AS(name, f32, f32, parameters, arguments) EXPORT_AS(name, f64, f64, parameters, arguments)
#define EXPORT_UNARY(name) EXPORT_FLOATS(name, (T x), (x))
#define EXPORT_BINARY(name) EXPORT_FLOATS(name, (T x, T y), (x, y))
#define EXPORT_TERNARY(name) EXPORT_FLOATS(name, (T x, T y, T z), (x, y, z))

namespace lib {

template <class T>
struct Format;

template <>
struct Format<f32> {
  using Bits = u32;
  static constexpr int fractionBits = 23;
  static constexpr int bias = 127;
};

template <>
struct Format<f64> {
  using Bits = u64;
  static constexpr int fractionBits = 52;
  static constexpr int bias = 1023;
};

template <class T>
concept Float = __is_floating_point(T);

template <Float T>
using BitsOf = typename Format<T>::Bits;

template <Float T>
BitsOf<T> toBits(T x) {
  return __builtin_bit_cast(BitsOf<T>, x);
}

template <Float T>
T fromBits(BitsOf<T> bits) {
  return __builtin_bit_cast(T, bits);
}

template <Float T>
constexpr T infinity = static_cast<T>(__builtin_inf());

template <Float T>
constexpr T notANumber = static_cast<T>(__builtin_nan(""));

/// For an exponent in the normal range.
template <Float T>
T powerOfTwo(int exponent) {
  return fromBits<T>(static_cast<BitsOf<T>>(exponent + Format<T>::bias) << Format<T>::fractionBits);
}

// IEEE 754 defines these exactly, so the CPU's own instructions serve.
template <Float T>
T fabs(T x) {
  return __builtin_elementwise_abs(x);
}
template <Float T>
T copysign(T x, T y) {
  return __builtin_elementwise_copysign(x, y);
}
template <Float T>
T sqrt(T x) {
  return __builtin_elementwise_sqrt(x);
}
template <Float T>
T fma(T x, T y, T z) {
  return __builtin_elementwise_fma(x, y, z);
}
template <Float T>
T floor(T x) {
  return __builtin_elementwise_floor(x);
}
template <Float T>
T ceil(T x) {
  return __builtin_elementwise_ceil(x);
}
template <Float T>
T trunc(T x) {
  return __builtin_elementwise_trunc(x);
}
template <Float T>
T rint(T x) {
  return __builtin_elementwise_rint(x);
}

template <Float T>
bool isnan(T x) {
  return __builtin_isnan(x);
}
template <Float T>
bool isinf(T x) {
  return __builtin_isinf(x);
}
template <Float T>
bool isfinite(T x) {
  return __builtin_isfinite(x);
}
template <Float T>
bool isnormal(T x) {
  return __builtin_isnormal(x);
}
template <Float T>
bool signbit(T x) {
  return toBits(x) >> (8 * sizeof(T) - 1);
}

/// A number held as the sum of two doubles, the second below the first's last bit.
struct Wide {
  f64 high;
  f64 low;
};

inline Wide exactSum(f64 x, f64 y) {
  const f64 sum = x + y;
  const f64 part = sum - x;
  return {sum, (x - (sum - part)) + (y - part)};
}

inline Wide exactProduct(f64 x, f64 y) { return {x * y, fma(x, y, -(x * y))}; }

}  // namespace lib
