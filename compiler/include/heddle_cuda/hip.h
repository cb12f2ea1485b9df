// What HIP has and CUDA lacks.

#pragma once
#pragma GCC system_header

#include <heddle_cuda/prelude.h>

#include <heddle_cuda/hip_runtime.h>

#ifdef __cplusplus
#include <type_traits>

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z

#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#define HIP_DYNAMIC_SHARED_ATTRIBUTE
#define HIP_KERNEL_NAME(...) __VA_ARGS__
// clang-format off
#define __HEDDLE_LAUNCH(kernel, blocks, threads, sharedBytes, stream, ...) \
  kernel<<<blocks, threads, sharedBytes, stream>>>(__VA_ARGS__)
// clang-format on
#define hipLaunchKernelGGL(kernel, ...) __HEDDLE_LAUNCH((kernel), __VA_ARGS__)

#ifdef __HEDDLE_HIP_ON_NVIDIA__
// rocThrust's names. Thrust's own namespace for each version would hide this one.
#define THRUST_DISABLE_ABI_NAMESPACE
#define THRUST_IGNORE_ABI_NAMESPACE_ERROR
namespace thrust {
namespace cuda {}
namespace hip = cuda;
}  // namespace thrust
#endif

#ifdef __CUDA__
#include <heddle_cuda/amd_builtins.h>

template <class... Parameters, class... Arguments>
__HEDDLE_WRAPPER void hipExtLaunchKernelGGL(void (*kernel)(Parameters...), dim3 blocks, dim3 threads,
                                            unsigned sharedBytes, hipStream_t stream, hipEvent_t start, hipEvent_t stop,
                                            unsigned, Arguments... arguments) {
  if (start) hipEventRecord(start, stream);
  hipLaunchKernelGGL(kernel, blocks, threads, sharedBytes, stream, arguments...);
  if (stop) hipEventRecord(stop, stream);
}

__HEDDLE_DEVICE unsigned __lane_id() { return __heddle::lane(); }

#define __BIT_FIELDS(T, bits)                                                              \
  __HEDDLE_DEVICE T __bitextract_u##bits(T word, unsigned start, unsigned width) {         \
    return word >> start % bits & ((T(1) << width % bits) - 1);                            \
  }                                                                                        \
  __HEDDLE_DEVICE T __bitinsert_u##bits(T word, T field, unsigned start, unsigned width) { \
    const T mask = (T(1) << width % bits) - 1;                                             \
    return (word & ~(mask << start % bits)) | (field & mask) << start % bits;              \
  }
__BIT_FIELDS(unsigned, 32)
__BIT_FIELDS(uint64_t, 64)
#undef __BIT_FIELDS
__HEDDLE_DEVICE unsigned long long __ballot64(int holds) { return __ballot(holds); }
__HEDDLE_DEVICE unsigned long long __lanemask_eq() { return 1ULL << __lane_id(); }
__HEDDLE_DEVICE unsigned long long __lanemask_lt() { return __lanemask_eq() - 1; }
__HEDDLE_DEVICE unsigned long long __lanemask_gt() { return (~0ULL >> (64 - warpSize)) & (~1ULL << __lane_id()); }
#endif

// Vectors have operators. These are templates, so that a program's own are preferred.
namespace __heddle {

template <class Vector>
using IfVector = typename std::enable_if<(lanesOf<Vector> > 0), Vector>::type;

template <class Vector>
using ElementOf = decltype(IfVector<Vector>::x);

template <class Vector, class Operation>
__HEDDLE_CONSTEXPR Vector eachLane(Vector a, Vector b, Operation apply) {
  a.x = apply(a.x, b.x);
  if constexpr (lanesOf<Vector> > 1) a.y = apply(a.y, b.y);
  if constexpr (lanesOf<Vector> > 2) a.z = apply(a.z, b.z);
  if constexpr (lanesOf<Vector> > 3) a.w = apply(a.w, b.w);
  return a;
}

}  // namespace __heddle

#define __OPERATOR(op)                                                                          \
  template <class V>                                                                            \
  __HEDDLE_CONSTEXPR __heddle::IfVector<V> operator op(V a, V b) {                              \
    return __heddle::eachLane(a, b, [](decltype(V::x) x, decltype(V::x) y) { return x op y; }); \
  }                                                                                             \
  template <class V>                                                                            \
  __HEDDLE_CONSTEXPR V operator op(V a, __heddle::ElementOf<V> b) {                             \
    return __heddle::eachLane(a, a, [b](decltype(V::x) x, decltype(V::x)) { return x op b; });  \
  }                                                                                             \
  template <class V>                                                                            \
  __HEDDLE_CONSTEXPR V operator op(__heddle::ElementOf<V> a, V b) {                             \
    return __heddle::eachLane(b, b, [a](decltype(V::x) y, decltype(V::x)) { return a op y; });  \
  }                                                                                             \
  template <class V, class Other>                                                               \
  __HEDDLE_CONSTEXPR __heddle::IfVector<V>& operator op##=(V & a, Other b) {                    \
    return a = a op b;                                                                          \
  }
__OPERATOR(+)
__OPERATOR(-)
__OPERATOR(*)
__OPERATOR(/)
__OPERATOR(%)
__OPERATOR(&)
__OPERATOR(|)
__OPERATOR(^)
__OPERATOR(<<)
__OPERATOR(>>)
#undef __OPERATOR

template <class V>
__HEDDLE_CONSTEXPR __heddle::IfVector<V> operator-(V a) {
  return __heddle::eachLane(a, a, [](decltype(V::x) x, decltype(V::x)) { return -x; });
}
template <class V>
__HEDDLE_CONSTEXPR __heddle::IfVector<V> operator~(V a) {
  return __heddle::eachLane(a, a, [](decltype(V::x) x, decltype(V::x)) { return ~x; });
}
template <class V, class = __heddle::IfVector<V>>
__HEDDLE_CONSTEXPR bool operator==(V a, V b) {
  bool equal = true;
  __heddle::eachLane(a, b, [&](decltype(V::x) x, decltype(V::x) y) { return equal = equal && x == y; });
  return equal;
}
template <class V, class = __heddle::IfVector<V>>
__HEDDLE_CONSTEXPR bool operator!=(V a, V b) {
  return !(a == b);
}

#endif
