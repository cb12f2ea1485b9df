// Floats of 8 bits and fewer. They have no arithmetic, only conversions, and each of their values is a float.

#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace __heddle {

struct TinyFormat {
  // Which codes are not numbers.
  enum Specials { AsIeee, AllOnesIsNan, None, NegativeZeroIsNan };

  int exponentBits;
  int fractionBits;
  Specials specials;

  constexpr unsigned sign() const { return 1 << (exponentBits + fractionBits); }
  constexpr int leastExponent() const { return 2 - (1 << (exponentBits - 1)) - (specials == NegativeZeroIsNan); }
  constexpr unsigned largest() const {
    return sign() - 1 - (specials == AsIeee ? 1 << fractionBits : specials == AllOnesIsNan);
  }
};

__HEDDLE_BOTH double powerOfTwo(int exponent) { return __builtin_bit_cast(double, (exponent + 1023UL) << 52); }

__HEDDLE_BOTH float fromTiny(TinyFormat format, unsigned code) {
  const unsigned magnitude = code & (format.sign() - 1), exponent = magnitude >> format.fractionBits;
  const bool isNegative = code & format.sign();
  if (format.specials == TinyFormat::NegativeZeroIsNan && isNegative && magnitude == 0) return __builtin_nanf("");
  if (format.specials == TinyFormat::AsIeee && magnitude == format.largest() + 1)
    return isNegative ? -__builtin_inff() : __builtin_inff();
  if (magnitude > format.largest()) return __builtin_bit_cast(float, 0x7FFFFFFF);
  const int binade = exponent > 0 ? exponent - 1 : 0;
  const float value =
      (magnitude - (binade << format.fractionBits)) * powerOfTwo(binade + format.leastExponent() - format.fractionBits);
  return isNegative ? -value : value;
}

__HEDDLE_BOTH unsigned toTiny(TinyFormat format, double x, bool saturates, int mode = __HEDDLE_TO_NEAREST) {
  const unsigned long bits = __builtin_bit_cast(unsigned long, x);
  const unsigned sign = bits >> 63 ? format.sign() : 0;
  const bool hasOneZero = format.specials == TinyFormat::NegativeZeroIsNan;
  const unsigned nan = hasOneZero ? format.sign() : format.sign() - 1;
  if (x != x || (hasOneZero && x - x != 0)) return nan;
  const double magnitude = __builtin_fabs(x) < (1 << 30) ? __builtin_fabs(x) : 1 << 30;
  const int own = int(__builtin_bit_cast(unsigned long, magnitude) >> 52) - 1023;
  const int exponent = own > format.leastExponent() ? own : format.leastExponent();
  const double steps = magnitude * powerOfTwo(format.fractionBits - exponent);
  const unsigned whole = steps;
  const double rest = steps - whole;
  const bool roundsUp = mode == __HEDDLE_TO_NEAREST ? rest > 0.5 || (rest == 0.5 && whole % 2 == 1)
                                                    : rest > 0 && mode == (sign ? __HEDDLE_DOWNWARD : __HEDDLE_UPWARD);
  const unsigned code = ((exponent - format.leastExponent()) << format.fractionBits) + whole + roundsUp;
  if (code <= format.largest()) return code == 0 && hasOneZero ? 0 : sign | code;
  if (saturates) return sign | format.largest();
  return hasOneZero ? nan : sign | (format.largest() + 1);
}

template <int ExponentBits, int FractionBits, TinyFormat::Specials Specials>
struct TinyCodec {
  static constexpr int bits = ExponentBits + FractionBits < 4 ? 4 : 8;
  __host__ __device__ static unsigned encode(double x) {
    return toTiny({ExponentBits, FractionBits, Specials}, x, true);
  }
  __host__ __device__ static float decode(unsigned code) {
    return fromTiny({ExponentBits, FractionBits, Specials}, code);
  }
};

template <class Codec, class Storage, int Lanes>
struct Tiny;

template <class Codec, class Storage>
struct Tiny<Codec, Storage, 1> {
  Storage __x;

  Tiny() = default;
  template <class Number, typename std::enable_if<std::is_arithmetic<Number>::value, int>::type = 0>
  __host__ __device__ explicit Tiny(Number x) : __x(Codec::encode(roundedToOdd(x))) {}
  __host__ __device__ explicit Tiny(__half x) : Tiny(float(x)) {}
  __host__ __device__ explicit Tiny(__nv_bfloat16 x) : Tiny(float(x)) {}

  __host__ __device__ explicit operator float() const { return Codec::decode(__x); }
  __host__ __device__ explicit operator double() const { return Codec::decode(__x); }
  __host__ __device__ explicit operator __half() const { return Codec::decode(__x); }
  __host__ __device__ explicit operator __nv_bfloat16() const { return Codec::decode(__x); }
  __host__ __device__ explicit operator bool() const { return Codec::decode(__x) != 0; }
  template <class Integer,
            typename std::enable_if<std::is_integral<Integer>::value && !__is_same(Integer, bool), int>::type = 0>
  __host__ __device__ explicit operator Integer() const {
    return saturated<Integer>(Codec::decode(__x));
  }
};

template <class Codec, class Storage>
struct Tiny<Codec, Storage, 2> {
  Storage __x;

  Tiny() = default;
  __host__ __device__ explicit Tiny(double2 v) : __x(Codec::encode(v.x) | Codec::encode(v.y) << Codec::bits) {}
  __host__ __device__ explicit Tiny(float2 v) : Tiny(double2{v.x, v.y}) {}
  __host__ __device__ explicit Tiny(__half2 v) : Tiny(float2{v.x, v.y}) {}
  __host__ __device__ explicit Tiny(__nv_bfloat162 v) : Tiny(float2{v.x, v.y}) {}

  __host__ __device__ explicit operator float2() const {
    return {Codec::decode(__x), Codec::decode(__x >> Codec::bits)};
  }
  __host__ __device__ explicit operator __half2() const {
    return {Codec::decode(__x), Codec::decode(__x >> Codec::bits)};
  }
  __host__ __device__ explicit operator __nv_bfloat162() const {
    return {Codec::decode(__x), Codec::decode(__x >> Codec::bits)};
  }
};

template <class Codec, class Storage>
struct Tiny<Codec, Storage, 4> {
  using Pair = Tiny<Codec, Storage, 2>;

  Storage __x;

  Tiny() = default;
  __host__ __device__ explicit Tiny(double4 v) : Tiny(Pair(double2{v.x, v.y}), Pair(double2{v.z, v.w})) {}
  __host__ __device__ explicit Tiny(float4 v) : Tiny(double4{v.x, v.y, v.z, v.w}) {}
  __host__ __device__ explicit Tiny(__half2 low, __half2 high) : Tiny(Pair(low), Pair(high)) {}
  __host__ __device__ explicit Tiny(__nv_bfloat162 low, __nv_bfloat162 high) : Tiny(Pair(low), Pair(high)) {}
  __host__ __device__ explicit Tiny(Pair low, Pair high) : __x(low.__x | high.__x << 2 * Codec::bits) {}

  __host__ __device__ explicit operator float4() const {
    return {Codec::decode(__x), Codec::decode(__x >> Codec::bits), Codec::decode(__x >> 2 * Codec::bits),
            Codec::decode(__x >> 3 * Codec::bits)};
  }
};

}  // namespace __heddle

// The structs of one format, such as __nv_fp8_e4m3, __nv_fp8x2_e4m3 and __nv_fp8x4_e4m3.
#define __HEDDLE_TINY_TYPE(prefix, suffix, lanes, ...)                                \
  struct prefix##_##suffix : __heddle::Tiny<__VA_ARGS__, prefix##_storage_t, lanes> { \
    using Tiny::Tiny;                                                                 \
  };
#define __HEDDLE_TINY_TYPES(prefix, suffix, ...)         \
  __HEDDLE_TINY_TYPE(prefix, suffix, 1, __VA_ARGS__)     \
  __HEDDLE_TINY_TYPE(prefix##x2, suffix, 2, __VA_ARGS__) \
  __HEDDLE_TINY_TYPE(prefix##x4, suffix, 4, __VA_ARGS__)

// The conversions of one width that follow from its conversion of a double. A and B are the types of its options.
#define __HEDDLE_TINY_NARROWINGS(vendor, fp, bits, A, B)                                                    \
  __HEDDLE_TINY_NARROWING(vendor, fp, bits, A, B, float, float, float2, float2)                             \
  __HEDDLE_TINY_NARROWING(vendor, fp, bits, A, B, halfraw, __half, halfraw2, __half2)                       \
  __HEDDLE_TINY_NARROWING(vendor, fp, bits, A, B, bfloat16raw, __nv_bfloat16, bfloat16raw2, __nv_bfloat162) \
  __HEDDLE_BOTH vendor##_##fp##x2_storage_t vendor##_cvt_double2_to_##fp##x2(double2 v, A a, B b) {         \
    return vendor##_cvt_double_to_##fp(v.x, a, b) | vendor##_cvt_double_to_##fp(v.y, a, b) << bits;         \
  }
#define __HEDDLE_TINY_NARROWING(vendor, fp, bits, A, B, name, T, pairName, Pair)                        \
  __HEDDLE_BOTH unsigned char vendor##_cvt_##name##_to_##fp(T x, A a, B b) {                            \
    return vendor##_cvt_double_to_##fp(float(x), a, b);                                                 \
  }                                                                                                     \
  __HEDDLE_BOTH vendor##_##fp##x2_storage_t vendor##_cvt_##pairName##_to_##fp##x2(Pair v, A a, B b) {   \
    return vendor##_cvt_##name##_to_##fp(v.x, a, b) | vendor##_cvt_##name##_to_##fp(v.y, a, b) << bits; \
  }
#define __HEDDLE_TINY_WIDENINGS(vendor, fp, bits)                                                                   \
  __HEDDLE_BOTH __half_raw vendor##_cvt_##fp##_to_halfraw(unsigned char x, vendor##_##fp##_interpretation_t kind) { \
    return __half(__heddle::fromTiny(__heddle::formatOf(kind), x));                                                 \
  }                                                                                                                 \
  __HEDDLE_BOTH __half2_raw vendor##_cvt_##fp##x2_to_halfraw2(vendor##_##fp##x2_storage_t x,                        \
                                                              vendor##_##fp##_interpretation_t kind) {              \
    return {vendor##_cvt_##fp##_to_halfraw(x, kind).x, vendor##_cvt_##fp##_to_halfraw(x >> bits, kind).x};          \
  }
