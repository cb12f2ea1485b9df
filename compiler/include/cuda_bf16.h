// The top 16 bits of a float.

#pragma once
#pragma GCC system_header

// A C file may include this through a shared header.
#ifdef __cplusplus

#include <heddle_cuda/prelude.h>

#include <heddle_cuda/conversions.h>

extern "C" __host__ __device__ unsigned __heddle_bfloat_from_f64(double x, int mode);

#define __T __nv_bfloat16
#define __T2 __nv_bfloat162
#define __NAME(before, after) before##bfloat16##after
#define __WIDEN(bits) __builtin_bit_cast(float, unsigned{bits} << 16)
#define __NARROW __heddle_bfloat_from_f64
#define __COMPARES_AS_AMD false
#include <heddle_cuda/small_floats.h>

using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;
using hip_bfloat16 = __nv_bfloat16;
using __hip_bfloat16 = __nv_bfloat16;
using __hip_bfloat162 = __nv_bfloat162;

__HEDDLE_BOTH __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 x) { return {x, x}; }

#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7F80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7FFF)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7F7F)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3F80)

#endif
