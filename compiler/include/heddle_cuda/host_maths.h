// The functions that CUDA adds to C's, for the host.

#pragma once

namespace __heddle {

// The x in [-30, 30] at which a falling function passes y, by bisection.
static inline double inverse(long double (*falling)(long double), long double y) {
  long double low = -30, high = 30;
  for (int step = 0; step < 1200 && double(low) != double(high); ++step) {
    const long double middle = (low + high) / 2;
    (falling(middle) > y ? low : high) = middle;
  }
  return low;
}

static inline long double sinPi(long double x) {
  const long double whole = roundl(x);
  return sinl((x - whole) * M_PIl) * (fmodl(whole, 2) == 0 ? 1 : -1);
}

}  // namespace __heddle

#define __HOST_OVERLOAD(name) \
  static inline float name(float x) { return name##f(x); }
#define __HOST_UNARY(name, result)                                 \
  static inline double name(double x) { return result; }           \
  static inline float name##f(float x) { return name(double{x}); } \
  __HOST_OVERLOAD(name)

// C23 has some of them, and so have later versions of glibc.
#if __GLIBC_PREREQ(2, 41)
__HOST_OVERLOAD(sinpi)
__HOST_OVERLOAD(cospi)
#else
__HOST_UNARY(sinpi, __heddle::sinPi(x))
__HOST_UNARY(cospi, __heddle::sinPi(0.5L - fmod(x, 2.0)))
#endif
#if __GLIBC_PREREQ(2, 42)
__HOST_OVERLOAD(rsqrt)
#else
__HOST_UNARY(rsqrt, 1 / sqrtl(x))
#endif
__HOST_UNARY(rcbrt, 1 / cbrtl(x))
__HOST_UNARY(normcdf, erfcl(-x* M_SQRT1_2l) / 2)
__HOST_UNARY(erfinv, fabs(x) < 1 ? __heddle::inverse([](long double t) { return -erfl(t); }, -x) : atanh(x))
__HOST_UNARY(erfcinv, x > 0 && x < 2 ? __heddle::inverse(erfcl, x) : atanh(1 - x))
__HOST_UNARY(normcdfinv, -M_SQRT2* erfcinv(2 * x))
#undef __HOST_UNARY
#undef __HOST_OVERLOAD

static inline void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
static inline void sincospi(double x, double* sine, double* cosine) { *sine = sinpi(x), *cosine = cospi(x); }
static inline void sincospif(float x, float* sine, float* cosine) { *sine = sinpif(x), *cosine = cospif(x); }
static inline void sincospi(float x, float* sine, float* cosine) { sincospif(x, sine, cosine); }
