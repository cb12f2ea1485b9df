// The types of the driver's calls that a program can get from `cudaGetDriverEntryPoint`.

#pragma once

#include <cuda.h>

// clang-format off
#define __TENSOR_MAP_HEAD CUtensorMap*, CUtensorMapDataType, cuuint32_t, void*, const cuuint64_t*, const cuuint64_t*
#define __TENSOR_MAP_TAIL const cuuint32_t*, CUtensorMapInterleave, CUtensorMapSwizzle, CUtensorMapL2promotion, CUtensorMapFloatOOBfill
typedef CUresult (*PFN_cuTensorMapEncodeTiled_v12000)(__TENSOR_MAP_HEAD, const cuuint32_t*, __TENSOR_MAP_TAIL);
typedef CUresult (*PFN_cuTensorMapEncodeIm2col_v12000)(__TENSOR_MAP_HEAD, const int*, const int*, cuuint32_t, cuuint32_t, __TENSOR_MAP_TAIL);
typedef CUresult (*PFN_cuTensorMapReplaceAddress_v12000)(CUtensorMap*, void*);
#undef __TENSOR_MAP_HEAD
#undef __TENSOR_MAP_TAIL
// clang-format on

#define PFN_cuTensorMapEncodeTiled PFN_cuTensorMapEncodeTiled_v12000
#define PFN_cuTensorMapEncodeIm2col PFN_cuTensorMapEncodeIm2col_v12000
#define PFN_cuTensorMapReplaceAddress PFN_cuTensorMapReplaceAddress_v12000
