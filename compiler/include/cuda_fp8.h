// NVIDIA's floats of 8 bits, and its scale factors.

#pragma once
#pragma GCC system_header

// A C file may include this through a shared header.
#ifdef __cplusplus

#include <heddle_cuda/tiny_floats.h>

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

namespace __heddle {

constexpr TinyFormat formatOf(__nv_fp8_interpretation_t kind) {
  return kind == __NV_E4M3 ? TinyFormat{4, 3, TinyFormat::AllOnesIsNan} : TinyFormat{5, 2, TinyFormat::AsIeee};
}

// A power of two, with no sign and no zero.
struct ScaleCodec {
  static constexpr int bits = 8;

  __host__ __device__ static unsigned encode(double x, bool saturates = true, bool roundsUp = true) {
    if (x != x) return 0xFF;
    const unsigned long magnitude = __builtin_bit_cast(unsigned long, __builtin_fabs(x));
    const int code = int(magnitude >> 52) - 1023 + 127 + (roundsUp && magnitude << 12 != 0);
    return code < 0 ? 0 : (code < 0xFF ? code : 0xFF - saturates);
  }
  __host__ __device__ static float decode(unsigned code) {
    return (code & 0xFF) == 0xFF ? __builtin_bit_cast(float, 0x7FFFFFFF) : float(powerOfTwo(int(code & 0xFF) - 127));
  }
};

}  // namespace __heddle

__HEDDLE_BOTH unsigned char __nv_cvt_double_to_fp8(double x, __nv_saturation_t saturates,
                                                   __nv_fp8_interpretation_t kind) {
  return __heddle::toTiny(__heddle::formatOf(kind), x, saturates);
}
__HEDDLE_TINY_NARROWINGS(__nv, fp8, 8, __nv_saturation_t, __nv_fp8_interpretation_t)
__HEDDLE_TINY_WIDENINGS(__nv, fp8, 8)

typedef unsigned short __nv_e8m0x2_storage_t;
__HEDDLE_BOTH unsigned char __nv_cvt_double_to_e8m0(double x, __nv_saturation_t saturates, cudaRoundMode mode) {
  return __heddle::ScaleCodec::encode(x, saturates, mode == cudaRoundPosInf);
}
__HEDDLE_TINY_NARROWINGS(__nv, e8m0, 8, __nv_saturation_t, cudaRoundMode)
#define __nv_cvt_bfloat162raw_to_e8m0x2 __nv_cvt_bfloat16raw2_to_e8m0x2
__HEDDLE_BOTH __nv_bfloat16_raw __nv_cvt_e8m0_to_bf16raw(unsigned char x) {
  return __nv_bfloat16(__heddle::ScaleCodec::decode(x));
}
__HEDDLE_BOTH __nv_bfloat162_raw __nv_cvt_e8m0x2_to_bf162raw(unsigned short x) {
  return {__nv_cvt_e8m0_to_bf16raw(x).x, __nv_cvt_e8m0_to_bf16raw(x >> 8).x};
}

__HEDDLE_TINY_TYPES(__nv_fp8, e4m3, __heddle::TinyCodec<4, 3, __heddle::TinyFormat::AllOnesIsNan>)
__HEDDLE_TINY_TYPES(__nv_fp8, e5m2, __heddle::TinyCodec<5, 2, __heddle::TinyFormat::AsIeee>)
__HEDDLE_TINY_TYPES(__nv_fp8, e8m0, __heddle::ScaleCodec)

#endif
