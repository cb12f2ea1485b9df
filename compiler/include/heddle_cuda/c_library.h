// The part of the C library, maths aside, that device code may call.

#pragma once

#include <stddef.h>

extern "C" {
__device__ int printf(const char* format, ...);
// ../assert.h keeps the C library's declaration out.
__host__ __device__ void __assert_fail(const char* text, const char* file, unsigned line, const char* function) noexcept
    __attribute__((noreturn));
__device__ void* malloc(size_t bytes);
__device__ void free(void* pointer);

inline __device__ long clock() { return __heddle_clock(); }
}

__HEDDLE_DEVICE long long clock64() { return __heddle_clock(); }
#ifdef __HEDDLE_PROFILE_AMD__
__HEDDLE_DEVICE long long wall_clock64() { return __heddle_clock(); }
#endif

__HEDDLE_DEVICE void* memcpy(void* to, const void* from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }
__HEDDLE_DEVICE void* memset(void* to, int byte, size_t bytes) { return __builtin_memset(to, byte, bytes); }
__HEDDLE_DEVICE void abort() { __builtin_trap(); }

__HEDDLE_DEVICE int abs(int x) { return x < 0 ? 0U - x : x; }
__HEDDLE_DEVICE long labs(long x) { return x < 0 ? 0UL - x : x; }
__HEDDLE_DEVICE long long llabs(long long x) { return labs(x); }
__HEDDLE_DEVICE long abs(long x) { return labs(x); }
__HEDDLE_DEVICE long long abs(long long x) { return labs(x); }

// The constexpr functions of libstdc++, which device code may call, check their preconditions with these.
namespace std {
inline __device__ void __glibcxx_assert_fail() {}
[[noreturn]] inline __device__ void __glibcxx_assert_fail(const char* file, int line, const char* function,
                                                          const char* condition) noexcept {
  __assert_fail(condition, file, line, function);
}
}  // namespace std
