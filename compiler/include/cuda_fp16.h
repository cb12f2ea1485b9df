// IEEE 754's binary16.

#pragma once
#pragma GCC system_header

// A C file may include this through a shared header.
#ifdef __cplusplus

#include <heddle_cuda/prelude.h>

#include <heddle_cuda/conversions.h>

extern "C" __host__ __device__ float __heddle_f32_from_half(unsigned bits);
extern "C" __host__ __device__ unsigned __heddle_half_from_f64(double x, int mode);

#define __T __half
#define __T2 __half2
#define __NAME(before, after) before##half##after
#define __WIDEN __heddle_f32_from_half
#define __NARROW __heddle_half_from_f64
#define __COMPARES_AS_AMD __heddle::isAmd
#include <heddle_cuda/small_floats.h>

using half = __half;
using half2 = __half2;
using __nv_half = __half;
using __nv_half2 = __half2;

__HEDDLE_BOTH __half2 __half2half2(__half x) { return {x, x}; }

#define CUDART_INF_FP16 __ushort_as_half(0x7C00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7FFF)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7BFF)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_ONE_FP16 __ushort_as_half(0x3C00)

#endif
