// CUDA's driver API, for C and C++.

#pragma once
#pragma GCC system_header

#include <heddle_cuda/prelude.h>

#include <stdint.h>

#include <heddle_cuda/api/driver_types.h>

#define CUDAAPI
#define CUDA_CB

// The helpers of NVIDIA's samples test for it.
#define __cuda_cuda_h__

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define __HEDDLE_OWN_STREAM(suffix) #suffix
#else
#define __HEDDLE_OWN_STREAM(suffix)
#endif

#define __DRIVER(name, version, since, stream, ...) \
  __LINKAGE __UNMERGED CUresult cu##name(__VA_ARGS__) __asm__("cu" #name #version __HEDDLE_OWN_STREAM(stream));
#define __DRIVER_AS(runtime, ...) __DRIVER(__VA_ARGS__)
#define __DRIVER_VARIANT(name, version, since, stream, ...) __DRIVER(name##version, , since, stream, __VA_ARGS__)
#define __DRIVER_REFUSED(name, version, topic, ...) __DRIVER(name, version, 0, , __VA_ARGS__)
#pragma GCC visibility push(default)
#include <heddle_cuda/api/driver_calls.h>
#pragma GCC visibility pop
#undef __DRIVER
#undef __DRIVER_AS
#undef __DRIVER_VARIANT
#undef __DRIVER_REFUSED
