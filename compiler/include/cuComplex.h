// Complex numbers as vectors of two. Each function rounds in the same steps as NVIDIA's.

#pragma once
#pragma GCC system_header

#include <heddle_cuda/prelude.h>

#include <math.h>

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

// `f` is the suffix of the functions for float.
#define __COMPLEX(Complex, T, f)                                                                         \
  __HEDDLE_BOTH Complex make_##Complex(T real, T imaginary) {                                            \
    const Complex z = {real, imaginary};                                                                 \
    return z;                                                                                            \
  }                                                                                                      \
  __HEDDLE_BOTH T cuCreal##f(Complex a) { return a.x; }                                                  \
  __HEDDLE_BOTH T cuCimag##f(Complex a) { return a.y; }                                                  \
  __HEDDLE_BOTH T cuCabs##f(Complex a) {                                                                 \
    const T x = fabs##f(a.x), y = fabs##f(a.y), larger = x > y ? x : y, smaller = x > y ? y : x;         \
    if (larger == 0 || __builtin_isinf(x) || __builtin_isinf(y)) return x + y;                           \
    const T ratio = smaller / larger;                                                                    \
    return larger * sqrt##f(1 + ratio * ratio);                                                          \
  }                                                                                                      \
  __HEDDLE_BOTH Complex cuConj##f(Complex a) { return make_##Complex(a.x, -a.y); }                       \
  __HEDDLE_BOTH Complex cuCadd##f(Complex a, Complex b) { return make_##Complex(a.x + b.x, a.y + b.y); } \
  __HEDDLE_BOTH Complex cuCsub##f(Complex a, Complex b) { return make_##Complex(a.x - b.x, a.y - b.y); } \
  __HEDDLE_BOTH Complex cuCmul##f(Complex a, Complex b) {                                                \
    return make_##Complex(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);                                 \
  }                                                                                                      \
  __HEDDLE_BOTH Complex cuCfma##f(Complex a, Complex b, Complex c) {                                     \
    return make_##Complex((a.x * b.x + c.x) - a.y * b.y, (a.x * b.y + c.y) + a.y * b.x);                 \
  }                                                                                                      \
  __HEDDLE_BOTH Complex cuCdiv##f(Complex a, Complex b) {                                                \
    const T shrink = 1 / (fabs##f(b.x) + fabs##f(b.y));                                                  \
    const Complex unit = make_##Complex(b.x * shrink, b.y * shrink),                                     \
                  product = cuCmul##f(make_##Complex(a.x * shrink, a.y * shrink), cuConj##f(unit));      \
    const T inverse = 1 / (unit.x * unit.x + unit.y * unit.y);                                           \
    return make_##Complex(product.x * inverse, product.y * inverse);                                     \
  }

__COMPLEX(cuFloatComplex, float, f)
__COMPLEX(cuDoubleComplex, double, )
#undef __COMPLEX

__HEDDLE_BOTH cuComplex make_cuComplex(float real, float imaginary) { return make_cuFloatComplex(real, imaginary); }
__HEDDLE_BOTH cuDoubleComplex cuComplexFloatToDouble(cuComplex a) { return make_cuDoubleComplex(a.x, a.y); }
__HEDDLE_BOTH cuComplex cuComplexDoubleToFloat(cuDoubleComplex a) { return make_cuComplex((float)a.x, (float)a.y); }
