// Defines a 16-bit float and its pair. cuda_fp16.h and cuda_bf16.h each include it, with these macros:
//   __T, __T2        the types, which the kernel compiler knows by their names and this file's
//   __NAME(a, b)     a function's name, with the type's between a and b
//   __WIDEN(bits), __NARROW(x, mode)
//   __COMPARES_AS_AMD  whether its comparisons are those of ROCm's half
// A double has more than twice the digits of either, so computing in it and rounding once more is exact rounding.

#define __RAW(type) __WITH_SUFFIX(type, _raw)
#define __WITH_SUFFIX(name, suffix) name##suffix

struct __align__(2) __RAW(__T) {
  unsigned short x;
};
struct __align__(4) __RAW(__T2) {
  unsigned short x, y;
};

struct __align__(2) __T {
  union {
    unsigned short __x;
    unsigned short data;  // HIP's name.
  };

  __T() = default;
  constexpr __T(const __RAW(__T) & raw) : __x(raw.x) {}
  template <class Number, typename std::enable_if<std::is_arithmetic<Number>::value, int>::type = 0>
  __host__ __device__ __T(Number x) : __x(__NARROW(__heddle::roundedToOdd(x), __HEDDLE_TO_NEAREST)) {}
  template <class OtherFormat, class = decltype(OtherFormat::__x),
            typename std::enable_if<!__is_same(OtherFormat, __T), int>::type = 0>
  __host__ __device__ explicit __T(const OtherFormat& x) : __T(float{x}) {}

  template <class Self, typename std::enable_if<__is_same(Self, volatile __T) || __is_same(Self, const volatile __T),
                                                int>::type = 0>
  __host__ __device__ __T(Self& x) : __x(x.__x) {}

  template <class Value>
  __host__ __device__ __T& operator=(const Value& x) {
    return __x = __T(x).__x, *this;
  }
  template <class Value>
  __host__ __device__ void operator=(const Value& x) volatile {
    __x = __T(x).__x;
  }

  __host__ __device__ operator float() const { return __WIDEN(__x); }
  __host__ __device__ operator float() const volatile { return __WIDEN(__x); }
  template <class Integer,
            typename std::enable_if<std::is_integral<Integer>::value && !__is_same(Integer, bool), int>::type = 0>
  __host__ __device__ explicit operator Integer() const {
    return __heddle::saturated<Integer>(__WIDEN(__x));
  }
  __host__ __device__ operator __RAW(__T)() const { return {__x}; }
  __host__ __device__ operator __RAW(__T)() const volatile { return {__x}; }
};

struct __align__(4) __T2 {
  __T x, y;

  __T2() = default;
  constexpr __T2(__T x, __T y) : x(x), y(y) {}
  constexpr __T2(const __RAW(__T2) & raw) : x(__RAW(__T){raw.x}), y(__RAW(__T){raw.y}) {}
  constexpr operator __RAW(__T2)() const { return {x.__x, y.__x}; }
};

__HEDDLE_BOTH unsigned short __NAME(__, _as_ushort)(__T x) { return x.__x; }
__HEDDLE_BOTH short __NAME(__, _as_short)(__T x) { return x.__x; }
__HEDDLE_BOTH __T __NAME(__ushort_as_, )(unsigned short bits) { return __builtin_bit_cast(__T, bits); }
__HEDDLE_BOTH __T __NAME(__short_as_, )(short bits) { return __builtin_bit_cast(__T, bits); }

__HEDDLE_BOTH float __NAME(__, 2float)(__T x) { return x; }
__HEDDLE_BOTH __T __NAME(__float2, )(float x) { return x; }
__HEDDLE_BOTH __T __NAME(__double2, )(double x) { return x; }
__HEDDLE_BOTH __T2 __NAME(__float2, 2_rn)(float x) { return {x, x}; }
__HEDDLE_BOTH __T2 __NAME(__floats2, 2_rn)(float x, float y) { return {x, y}; }
__HEDDLE_BOTH __T2 __NAME(__float22, 2_rn)(float2 v) { return {v.x, v.y}; }
__HEDDLE_BOTH float2 __NAME(__, 22float2)(__T2 v) { return {v.x, v.y}; }
__HEDDLE_BOTH __T2 __NAME(make_, 2)(__T x, __T y) { return {x, y}; }
__HEDDLE_BOTH __T2 __NAME(__halves2, 2)(__T x, __T y) { return {x, y}; }
__HEDDLE_BOTH __T __NAME(__low2, )(__T2 v) { return v.x; }
__HEDDLE_BOTH __T __NAME(__high2, )(__T2 v) { return v.y; }
__HEDDLE_BOTH __T2 __NAME(__low2, 2)(__T2 v) { return {v.x, v.x}; }
__HEDDLE_BOTH __T2 __NAME(__high2, 2)(__T2 v) { return {v.y, v.y}; }
__HEDDLE_BOTH __T2 __NAME(__lows2, 2)(__T2 a, __T2 b) { return {a.x, b.x}; }
__HEDDLE_BOTH __T2 __NAME(__highs2, 2)(__T2 a, __T2 b) { return {a.y, b.y}; }
__HEDDLE_BOTH __T2 __lowhigh2highlow(__T2 v) { return {v.y, v.x}; }
__HEDDLE_BOTH float __low2float(__T2 v) { return v.x; }
__HEDDLE_BOTH float __high2float(__T2 v) { return v.y; }

#define __FROM(r, mode, whole, name, Source)                                  \
  __HEDDLE_BOTH __T __NAME(__##name##2, _##r)(Source x) {                     \
    return __NAME(__ushort_as_, )(__NARROW(__heddle::roundedToOdd(x), mode)); \
  }
#define __INTEGER(r, mode, whole, name, Integer) \
  __FROM(r, mode, whole, name, Integer)          \
  __HEDDLE_BOTH Integer __NAME(__, 2##name##_##r)(__T x) { return __heddle::saturated<Integer>(whole##f(x)); }
__HEDDLE_EACH_MODE(__FROM, float, float)
__HEDDLE_EACH_MODE(__INTEGER, short, short)
__HEDDLE_EACH_MODE(__INTEGER, ushort, unsigned short)
__HEDDLE_EACH_MODE(__INTEGER, int, int)
__HEDDLE_EACH_MODE(__INTEGER, uint, unsigned)
__HEDDLE_EACH_MODE(__INTEGER, ll, long long)
__HEDDLE_EACH_MODE(__INTEGER, ull, unsigned long long)

// Each defines a function for one value and for a pair. In `result`, the operands are doubles.
#define __UNARY(one, pair, result) \
  __HEDDLE_BOTH __T one(__T x) {   \
    const double a = float{x};     \
    return result;                 \
  }                                \
  __HEDDLE_BOTH __T2 pair(__T2 x) { return {one(x.x), one(x.y)}; }
#define __BINARY(one, pair, result)          \
  __HEDDLE_BOTH __T one(__T x, __T y) {      \
    const double a = float{x}, b = float{y}; \
    return result;                           \
  }                                          \
  __HEDDLE_BOTH __T2 pair(__T2 x, __T2 y) { return {one(x.x, y.x), one(x.y, y.y)}; }
#define __TERNARY(one, pair, result)                                        \
  __HEDDLE_BOTH __T one(__T x, __T y, __T z) {                              \
    const double fused = __heddle_fma_to_odd(x, y, z, __HEDDLE_TO_NEAREST); \
    return result;                                                          \
  }                                                                         \
  __HEDDLE_BOTH __T2 pair(__T2 x, __T2 y, __T2 z) { return {one(x.x, y.x, z.x), one(x.y, y.y, z.y)}; }
#define __MATHS(name) __UNARY(h##name, h2##name, __builtin_##name(a))
#define __SATURATED(x) __builtin_fmin(__builtin_fmax(x, 0), 1)

#define __OPERATOR(op, name)                                                                  \
  __BINARY(__h##name, __h##name##2, a op b)                                                   \
  __BINARY(__h##name##_rn, __h##name##2_rn, a op b)                                           \
  __BINARY(__h##name##_sat, __h##name##2_sat, __SATURATED(a op b))                            \
  __HEDDLE_BOTH __T operator op(const __T& x, const __T& y) { return __h##name(x, y); }       \
  __HEDDLE_BOTH __T2 operator op(const __T2& x, const __T2& y) { return __h##name##2(x, y); } \
  __HEDDLE_BOTH __T& operator op##=(__T & x, const __T & y) { return x = x op y; }            \
  __HEDDLE_BOTH __T2& operator op##=(__T2 & x, const __T2 & y) { return x = x op y; }

// The names that end in u hold for a NaN too. Of the others only ROCm's __hne does.
#define __TEST(name, result)                                                                             \
  __HEDDLE_BOTH bool __h##name(__T x, __T y) {                                                           \
    const float a = x, b = y;                                                                            \
    return result;                                                                                       \
  }                                                                                                      \
  __HEDDLE_BOTH __T2 __h##name##2(__T2 x, __T2 y) { return {__h##name(x.x, y.x), __h##name(x.y, y.y)}; } \
  __HEDDLE_BOTH unsigned __h##name##2_mask(__T2 x, __T2 y) {                                             \
    return __h##name(x.x, y.x) * 0xFFFFU | __h##name(x.y, y.y) * 0xFFFF0000U;                            \
  }                                                                                                      \
  __HEDDLE_BOTH bool __hb##name##2(__T2 x, __T2 y) { return __h##name(x.x, y.x) && __h##name(x.y, y.y); }
#define __COMPARISON(op, name, holdsForNan, ofOne, ofPair)         \
  __TEST(name, __builtin_isunordered(a, b) ? holdsForNan : a op b) \
  __TEST(name##u, __builtin_isunordered(a, b) || a op b)           \
  __HEDDLE_BOTH bool operator op(const __T& x, const __T& y) {     \
    return __COMPARES_AS_AMD ? ofOne : float{x} op float{y};       \
  }                                                                \
  __HEDDLE_BOTH bool operator op(const __T2& x, const __T2& y) {   \
    return __COMPARES_AS_AMD ? ofPair : x.x op y.x && x.y op y.y;  \
  }

__OPERATOR(+, add)
__OPERATOR(-, sub)
__OPERATOR(*, mul)
__OPERATOR(/, div)
// ROCm derives !=, <= and >= by negating the other three.
__COMPARISON(==, eq, false, __heq(x, y), __hbeq2(x, y))
__COMPARISON(<, lt, false, __hlt(x, y), __hblt2(x, y))
__COMPARISON(>, gt, false, __hgt(x, y), __hbgt2(x, y))
__COMPARISON(!=, ne, __COMPARES_AS_AMD, !(x == y), !(x == y))
__COMPARISON(<=, le, false, !(x > y), !(x > y))
__COMPARISON(>=, ge, false, !(x < y), !(x < y))
__MATHS(ceil)
__MATHS(cos)
__MATHS(exp)
__MATHS(exp10)
__MATHS(exp2)
__MATHS(floor)
__MATHS(log)
__MATHS(log10)
__MATHS(log2)
__MATHS(rint)
__MATHS(sin)
__MATHS(sqrt)
__MATHS(tanh)
__MATHS(trunc)
__UNARY(hrcp, h2rcp, 1 / a)
__UNARY(hrsqrt, h2rsqrt, 1 / __builtin_sqrt(a))
__UNARY(__habs, __habs2, __builtin_fabs(a))
__UNARY(__hneg, __hneg2, -a)
__BINARY(__hmax, __hmax2, __builtin_fmax(a, b))
__BINARY(__hmin, __hmin2, __builtin_fmin(a, b))
__BINARY(__hmax_nan, __hmax2_nan, __builtin_isunordered(a, b) ? a + b : __builtin_fmax(a, b))
__BINARY(__hmin_nan, __hmin2_nan, __builtin_isunordered(a, b) ? a + b : __builtin_fmin(a, b))
#ifdef __CUDA__
__TERNARY(__hfma, __hfma2, fused)
__TERNARY(__hfma_sat, __hfma2_sat, __SATURATED(fused))
__TERNARY(__hfma_relu, __hfma2_relu, fused <= 0 ? 0 : fused)
#endif

__HEDDLE_BOTH __T2 __h2div(__T2 x, __T2 y) { return x / y; }
__HEDDLE_BOTH bool __hisnan(__T x) { return __builtin_isnan(float{x}); }
__HEDDLE_BOTH __T2 __hisnan2(__T2 v) { return {__hisnan(v.x), __hisnan(v.y)}; }
__HEDDLE_BOTH int __hisinf(__T x) {
  return __COMPARES_AS_AMD ? __builtin_isinf(float{x}) : __builtin_isinf_sign(float{x});
}

#define __SIGNS_AND_STEPS(Type, negate, one)                        \
  __HEDDLE_BOTH Type operator+(const Type& x) { return x; }         \
  __HEDDLE_BOTH Type operator-(const Type& x) { return negate(x); } \
  __HEDDLE_BOTH Type& operator++(Type& x) { return x += one; }      \
  __HEDDLE_BOTH Type& operator--(Type& x) { return x -= one; }      \
  __HEDDLE_BOTH Type operator++(Type& x, int) {                     \
    const Type old = x;                                             \
    return ++x, old;                                                \
  }                                                                 \
  __HEDDLE_BOTH Type operator--(Type& x, int) {                     \
    const Type old = x;                                             \
    return --x, old;                                                \
  }
__SIGNS_AND_STEPS(__T, __hneg, __T(1))
__SIGNS_AND_STEPS(__T2, __hneg2, __T2(1, 1))

#ifdef __CUDA__
__HEDDLE_DEVICE __T atomicAdd(__T* address, __T operand) {
  unsigned short* bits = &address->__x;
  unsigned short expected = 0;
  while (true) {
    const unsigned short old = atomicCAS(bits, expected, (__NAME(__ushort_as_, )(expected) + operand).__x);
    if (old == expected) return __NAME(__ushort_as_, )(old);
    expected = old;
  }
}

// Each half of a pair is atomic by itself, as on a GPU.
__HEDDLE_DEVICE __T2 atomicAdd(__T2* address, __T2 operand) {
  return {atomicAdd(&address->x, operand.x), atomicAdd(&address->y, operand.y)};
}
#endif

#undef __BINARY
#undef __COMPARES_AS_AMD
#undef __COMPARISON
#undef __FROM
#undef __INTEGER
#undef __MATHS
#undef __NAME
#undef __NARROW
#undef __OPERATOR
#undef __RAW
#undef __SATURATED
#undef __SIGNS_AND_STEPS
#undef __T
#undef __T2
#undef __TERNARY
#undef __TEST
#undef __UNARY
#undef __WIDEN
#undef __WITH_SUFFIX
