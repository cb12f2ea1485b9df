// The keywords, and the macros by which code tells its target.

#pragma once

// NVTX does nothing here, and CCCL warns of a header that has only a part of it.
#ifndef CCCL_DISABLE_NVTX
#define CCCL_DISABLE_NVTX
#endif

#ifdef __CUDA_ARCH__
#define __HEDDLE_DEVICE_SIDE__ 1
#undef __CUDA_ARCH__
#define __CUDA_ARCH__ __HEDDLE_ARCHITECTURE__
#define __managed__ __device__ __attribute__((section("managed")))
#else
#define __managed__ __device__
#endif

#ifdef __CUDA__
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#if defined(__HEDDLE_ALIGNS_SHARED__)
// Clang refuses an `alignas` after an attribute, and the host's side has no use for this one.
#define __shared__
#elif defined(__HEDDLE_CONSTRUCTS_SHARED__)
// Clang refuses a shared variable with a constructor on the host's side too, where no kernel is emitted.
#define __shared__ thread_local __attribute__((internal_linkage))
#else
#define __shared__ __attribute__((shared))
#endif
#define __constant__ __attribute__((constant))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#else
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __launch_bounds__(...)
#endif
#define __assume(holds) __builtin_assume(holds)
#define __grid_constant__
#define __maxnreg__(count)
#ifdef __HEDDLE_DEVICE_SIDE__
#define __cluster_dims__(...) __attribute__((annotate("heddle.cluster", ##__VA_ARGS__)))
#else
#define __cluster_dims__(...)
#endif
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)

#if defined(__HEDDLE_PROFILE_NVIDIA__) && defined(__CUDA__)
#define __CUDACC__ 1
#define __NVCC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 9
#define __CUDACC_VER_BUILD__ 0
#define __CUDA_ARCH_LIST__ __HEDDLE_ARCHITECTURE__
#else
#undef __CUDA_ARCH__
#undef __NVPTX__
#undef __PTX__
#endif

#ifdef __HEDDLE_PROFILE_AMD__
#define __HIP__ 1
#define __HIPCC__ 1
#undef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__ 1
#undef __HIP_PLATFORM_HCC__
#define __HIP_PLATFORM_HCC__ 1
#ifdef __HEDDLE_DEVICE_SIDE__
#define __HIP_DEVICE_COMPILE__ 1
#define __AMDGCN__ 1
#define __AMDGPU__ 1

#endif
#define __AMDGCN_WAVEFRONT_SIZE __HEDDLE_SUB_GROUP_SIZE__
#define __AMDGCN_WAVEFRONT_SIZE__ __HEDDLE_SUB_GROUP_SIZE__
#endif

// HIP as it is on NVIDIA's GPUs, which is what hipCUB and rocThrust need here.
#ifdef __HEDDLE_HIP_ON_NVIDIA__
#define __HIPCC__ 1
#define __HIP_PLATFORM_NVIDIA__ 1
#undef __HIP_PLATFORM_AMD__
#undef __HIP_PLATFORM_HCC__
#ifdef __HEDDLE_DEVICE_SIDE__
#define __HIP_DEVICE_COMPILE__ 1
#endif
#endif

#define __HEDDLE_DEVICE static inline __device__
#define __HEDDLE_BOTH static inline __host__ __device__
#ifndef __cplusplus
#define __HEDDLE_VALUE static inline
#else
// The host's compiler may read these headers as C++11, in which a constexpr function is one return statement.
#if __cplusplus < 201103L
#error "Heddle's headers need C++11 or later: compile this file with -std=c++11"
#elif __cplusplus < 201402L
#define __HEDDLE_CONSTEXPR
#else
#define __HEDDLE_CONSTEXPR constexpr
#endif
#define __HEDDLE_VALUE __HEDDLE_BOTH __HEDDLE_CONSTEXPR
#define __HEDDLE_INTRINSIC extern "C" __device__
#include <heddle_intrinsics.h>

// The kernel compiler writes calls to these into the source: see source_repair.hpp.
extern "C" __host__ __device__ int __heddle_opaque_zero();
extern "C" __host__ __device__ void __heddle_did_not_compile();

namespace __heddle {

template <class T>
union Unconstructed {
  __device__ Unconstructed() {}
  __device__ ~Unconstructed() {}
  T value;
};

template <class T>
struct Identity {
  using Type = T;
};

// As a parameter's type, it takes no part in deduction.
template <class T>
using Same = typename Identity<T>::Type;

#ifdef __HEDDLE_PROFILE_AMD__
constexpr bool isAmd = true;
#else
constexpr bool isAmd = false;
#endif

#ifdef __HEDDLE_PROFILE_NVIDIA__
constexpr bool isNvidia = true;
#else
constexpr bool isNvidia = false;
#endif

// The type of a vector's lanes, or a scalar's own.
template <class T, class = void>
struct LaneOf : Identity<T> {};
template <class T>
struct LaneOf<T, decltype(void(T::x))> : Identity<decltype(T::x)> {};

}  // namespace __heddle

#endif
