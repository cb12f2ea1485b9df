// The built-ins of AMD's matrix cores. The kernel compiler lowers each by its name.

#pragma once

// Programs pass vector types of their own, which convert to this kind if they are as large.
#define __V(T, count) T __attribute__((vector_size(count * sizeof(T))))

// clang-format off
#define __BUILT_IN(name, Sum, ...) extern "C" __device__ __typeof__(Sum) __builtin_amdgcn_##name(__VA_ARGS__);
#define __MFMA(name, Input, Sum) __BUILT_IN(mfma_##name, Sum, Input, Input, Sum, int, int, int)

// One type's five shapes, by their k: three with several blocks, and two with one.
#define __MFMAS(sum, Sum, type, Input, blocked, large, small) \
  __MFMA(sum##_32x32x##blocked##type, Input, __V(Sum, 32)) \
  __MFMA(sum##_16x16x##blocked##type, Input, __V(Sum, 16)) \
  __MFMA(sum##_4x4x##blocked##type, Input, __V(Sum, 4)) \
  __MFMA(sum##_32x32x##large##type, Input, __V(Sum, 16)) \
  __MFMA(sum##_16x16x##small##type, Input, __V(Sum, 4))
#define __MFMAS_OF_BYTES(sum, Sum, type) \
  __MFMA(sum##_32x32x16_##type, long, __V(Sum, 16)) \
  __MFMA(sum##_16x16x32_##type, long, __V(Sum, 4))

__MFMAS(f32, float, f32, float, 1, 2, 4)
__MFMAS(f32, float, f16, __V(_Float16, 4), 4, 8, 16)
__MFMAS(f32, float, bf16, __V(short, 2), 2, 4, 8)
__MFMAS(f32, float, bf16_1k, __V(short, 4), 4, 8, 16)
__MFMAS(i32, int, i8, int, 4, 8, 16)
__MFMA(f64_16x16x4f64, double, __V(double, 4))
__MFMA(f64_4x4x4f64, double, double)
__MFMA(f32_32x32x4_xf32, __V(float, 2), __V(float, 16))
__MFMA(f32_16x16x8_xf32, __V(float, 2), __V(float, 4))
__MFMAS_OF_BYTES(i32, int, i8)
__MFMAS_OF_BYTES(f32, float, fp8_fp8)
__MFMAS_OF_BYTES(f32, float, fp8_bf8)
__MFMAS_OF_BYTES(f32, float, bf8_fp8)
__MFMAS_OF_BYTES(f32, float, bf8_bf8)

#define __WMMA(name, Input, Sum, ...) __BUILT_IN(wmma_##name, Sum, Input, Input, Sum, ##__VA_ARGS__)
#define __INTEGER_WMMA(name, Input, Sum) __BUILT_IN(wmma_i32_##name, Sum, bool, Input, bool, Input, Sum, bool)

// RDNA 3, for wavefronts that give each lane `sums` results.
#define __WMMAS(wave, sums) \
  __WMMA(f32_16x16x16_f16_##wave, __V(_Float16, 16), __V(float, sums)) \
  __WMMA(f32_16x16x16_bf16_##wave, __V(short, 16), __V(float, sums)) \
  __WMMA(f16_16x16x16_f16_##wave, __V(_Float16, 16), __V(_Float16, 2 * sums), bool) \
  __WMMA(f16_16x16x16_f16_tied_##wave, __V(_Float16, 16), __V(_Float16, 2 * sums), bool) \
  __WMMA(bf16_16x16x16_bf16_##wave, __V(short, 16), __V(short, 2 * sums), bool) \
  __WMMA(bf16_16x16x16_bf16_tied_##wave, __V(short, 16), __V(short, 2 * sums), bool) \
  __INTEGER_WMMA(16x16x16_iu8_##wave, __V(int, 4), __V(int, sums)) \
  __INTEGER_WMMA(16x16x16_iu4_##wave, __V(int, 2), __V(int, sums))
__WMMAS(w32, 8)
__WMMAS(w64, 4)

// RDNA 4.
__WMMA(f32_16x16x16_f16_w32_gfx12, __V(_Float16, 8), __V(float, 8))
__WMMA(f32_16x16x16_bf16_w32_gfx12, __V(short, 8), __V(float, 8))
__WMMA(f16_16x16x16_f16_w32_gfx12, __V(_Float16, 8), __V(_Float16, 8))
__WMMA(bf16_16x16x16_bf16_w32_gfx12, __V(short, 8), __V(short, 8))
__WMMA(f32_16x16x16_fp8_fp8_w32_gfx12, __V(int, 2), __V(float, 8))
__WMMA(f32_16x16x16_fp8_bf8_w32_gfx12, __V(int, 2), __V(float, 8))
__WMMA(f32_16x16x16_bf8_fp8_w32_gfx12, __V(int, 2), __V(float, 8))
__WMMA(f32_16x16x16_bf8_bf8_w32_gfx12, __V(int, 2), __V(float, 8))
__INTEGER_WMMA(16x16x16_iu8_w32_gfx12, __V(int, 2), __V(int, 8))
__INTEGER_WMMA(16x16x16_iu4_w32_gfx12, int, __V(int, 8))
// clang-format on

#undef __V
#undef __BUILT_IN
#undef __MFMA
#undef __MFMAS
#undef __MFMAS_OF_BYTES
#undef __WMMA
#undef __INTEGER_WMMA
#undef __WMMAS
