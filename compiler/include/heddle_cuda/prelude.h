// What every CUDA or HIP file sees before its first line, in place of a vendor's headers.

#pragma once
#pragma GCC system_header

#ifndef __CUDA__

// A plain C or C++ file, which may call the runtime.
// clang-format off
#include <stddef.h>
#include <heddle_cuda/language.h>
#include <heddle_cuda/vector_types.h>
#include <heddle_cuda/runtime.h>
// clang-format on

#else

// The order matters: the standard headers take the device's overloads into std only if those come first.
// clang-format off
#include <heddle_cuda/language.h>
#include <heddle_cuda/c_library.h>
#include <heddle_cuda/maths.h>

#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <initializer_list>
#include <new>

#include <heddle_cuda/host_maths.h>
#include <heddle_cuda/vector_types.h>
#include <heddle_cuda/ids.h>
#include <heddle_cuda/intrinsics.h>
#include <heddle_cuda/atomics.h>
#include <heddle_cuda/warps.h>
#include <heddle_cuda/runtime.h>
#include <heddle_cuda/textures.h>
#include <heddle_cuda/simd.h>
#include <heddle_cuda/address_spaces.h>
#include <heddle_cuda/clusters.h>
// clang-format on

#if defined(__HEDDLE_PROFILE_AMD__) || defined(__HEDDLE_HIP_ON_NVIDIA__)
#include <heddle_cuda/hip.h>
#endif

// Clang registers a file only if it has a kernel or a variable, and other files may need its functions.
#if defined(__CUDACC_RDC__) && !defined(__HEDDLE_DEVICE_SIDE__)
static __device__ __attribute__((used)) char __heddle_anchor;
#endif

#endif
