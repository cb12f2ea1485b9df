// Complex numbers as vectors of two.

#pragma once

#include <heddle_cuda/prelude.h>

// `f` is the suffix of the functions for float.
#define __COMPLEX(Complex, T, f)                                                                                    \
  using Complex = T##2;                                                                                             \
  __HEDDLE_BOTH Complex make_##Complex(T real, T imaginary) { return {real, imaginary}; }                           \
  __HEDDLE_BOTH T cuCreal##f(Complex a) { return a.x; }                                                             \
  __HEDDLE_BOTH T cuCimag##f(Complex a) { return a.y; }                                                             \
  __HEDDLE_BOTH T cuCabs##f(Complex a) { return hypot##f(a.x, a.y); }                                               \
  __HEDDLE_BOTH Complex cuConj##f(Complex a) { return {a.x, -a.y}; }                                                \
  __HEDDLE_BOTH Complex cuCadd##f(Complex a, Complex b) { return {a.x + b.x, a.y + b.y}; }                          \
  __HEDDLE_BOTH Complex cuCsub##f(Complex a, Complex b) { return {a.x - b.x, a.y - b.y}; }                          \
  __HEDDLE_BOTH Complex cuCmul##f(Complex a, Complex b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }  \
  __HEDDLE_BOTH Complex cuCfma##f(Complex a, Complex b, Complex c) { return cuCadd##f(cuCmul##f(a, b), c); }        \
  __HEDDLE_BOTH Complex cuCdiv##f(Complex a, Complex b) {                                                           \
    const T scale = fabs##f(b.x) + fabs##f(b.y);                                                                    \
    const Complex unit{b.x / scale, b.y / scale}, product = cuCmul##f({a.x / scale, a.y / scale}, cuConj##f(unit)); \
    const T square = unit.x * unit.x + unit.y * unit.y;                                                             \
    return {product.x / square, product.y / square};                                                                \
  }
__COMPLEX(cuFloatComplex, float, f)
__COMPLEX(cuDoubleComplex, double, )
#undef __COMPLEX

using cuComplex = cuFloatComplex;
__HEDDLE_BOTH cuComplex make_cuComplex(float real, float imaginary) { return {real, imaginary}; }
__HEDDLE_BOTH cuDoubleComplex cuComplexFloatToDouble(cuComplex a) { return {a.x, a.y}; }
__HEDDLE_BOTH cuComplex cuComplexDoubleToFloat(cuDoubleComplex a) { return {float(a.x), float(a.y)}; }
