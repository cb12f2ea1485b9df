// AMD's floats of 8 bits. They have one zero, one NaN and no infinity.

#pragma once
#pragma GCC system_header

// A C file may include this through a shared header.
#ifdef __cplusplus

#include <heddle_cuda/hip.h>
#include <heddle_cuda/tiny_floats.h>

typedef unsigned char __hip_fp8_storage_t;
typedef unsigned short __hip_fp8x2_storage_t;
typedef unsigned __hip_fp8x4_storage_t;
enum __hip_saturation_t { __HIP_NOSAT, __HIP_SATFINITE };
enum __hip_fp8_interpretation_t { __HIP_E4M3_FNUZ, __HIP_E5M2_FNUZ };

namespace __heddle {

constexpr TinyFormat formatOf(__hip_fp8_interpretation_t kind) {
  return {kind == __HIP_E4M3_FNUZ ? 4 : 5, kind == __HIP_E4M3_FNUZ ? 3 : 2, TinyFormat::NegativeZeroIsNan};
}

}  // namespace __heddle

__HEDDLE_BOTH unsigned char __hip_cvt_double_to_fp8(double x, __hip_saturation_t saturates,
                                                    __hip_fp8_interpretation_t kind) {
  return __heddle::toTiny(__heddle::formatOf(kind), x, saturates);
}
__HEDDLE_TINY_NARROWINGS(__hip, fp8, 8, __hip_saturation_t, __hip_fp8_interpretation_t)
__HEDDLE_TINY_WIDENINGS(__hip, fp8, 8)

__HEDDLE_TINY_TYPES(__hip_fp8, e4m3_fnuz, __heddle::TinyCodec<4, 3, __heddle::TinyFormat::NegativeZeroIsNan>)
__HEDDLE_TINY_TYPES(__hip_fp8, e5m2_fnuz, __heddle::TinyCodec<5, 2, __heddle::TinyFormat::NegativeZeroIsNan>)

#endif
