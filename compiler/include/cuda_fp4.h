// NVIDIA's floats of 6 and of 4 bits. They have no infinity and no NaN, so they always saturate.

#pragma once
#pragma GCC system_header

// A C file may include this through a shared header.
#ifdef __cplusplus

#include <cuda_fp8.h>

typedef unsigned char __nv_fp6_storage_t, __nv_fp4_storage_t, __nv_fp4x2_storage_t;
typedef unsigned short __nv_fp6x2_storage_t, __nv_fp4x4_storage_t;
typedef unsigned __nv_fp6x4_storage_t;
enum __nv_fp6_interpretation_t { __NV_E2M3, __NV_E3M2 };
enum __nv_fp4_interpretation_t { __NV_E2M1 };

namespace __heddle {

constexpr TinyFormat formatOf(__nv_fp4_interpretation_t) { return {2, 1, TinyFormat::None}; }
constexpr TinyFormat formatOf(__nv_fp6_interpretation_t kind) {
  return kind == __NV_E2M3 ? TinyFormat{2, 3, TinyFormat::None} : TinyFormat{3, 2, TinyFormat::None};
}

}  // namespace __heddle

#define __WIDTH(fp, bits)                                                                          \
  __HEDDLE_BOTH unsigned char __nv_cvt_double_to_##fp(double x, __nv_##fp##_interpretation_t kind, \
                                                      cudaRoundMode mode) {                        \
    return __heddle::toTiny(__heddle::formatOf(kind), x, true, mode);                              \
  }                                                                                                \
  __HEDDLE_TINY_NARROWINGS(__nv, fp, bits, __nv_##fp##_interpretation_t, cudaRoundMode)            \
  __HEDDLE_TINY_WIDENINGS(__nv, fp, bits)
__WIDTH(fp6, 8)
__WIDTH(fp4, 4)
#undef __WIDTH

__HEDDLE_TINY_TYPES(__nv_fp6, e2m3, __heddle::TinyCodec<2, 3, __heddle::TinyFormat::None>)
__HEDDLE_TINY_TYPES(__nv_fp6, e3m2, __heddle::TinyCodec<3, 2, __heddle::TinyFormat::None>)
__HEDDLE_TINY_TYPES(__nv_fp4, e2m1, __heddle::TinyCodec<2, 1, __heddle::TinyFormat::None>)

#endif
