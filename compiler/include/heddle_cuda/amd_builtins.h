// The built-ins of AMD's compiler that HIP code commonly calls: scoped atomics, lanes, barriers and fences.

#pragma once

#include <heddle_cuda/amd_matrices.h>

#ifndef __HIP_MEMORY_SCOPE_AGENT
#define __HIP_MEMORY_SCOPE_SINGLETHREAD 1
#define __HIP_MEMORY_SCOPE_WAVEFRONT 2
#define __HIP_MEMORY_SCOPE_WORKGROUP 3
#define __HIP_MEMORY_SCOPE_AGENT 4
#define __HIP_MEMORY_SCOPE_SYSTEM 5
#endif

namespace __heddle {

template <int Order, int Scope>
struct ScopedAtomic {
  static constexpr int scope = Scope <= __HIP_MEMORY_SCOPE_WORKGROUP ? __HEDDLE_SCOPE_GROUP : __HEDDLE_SCOPE_DEVICE;
  static constexpr bool acquires = Order != __ATOMIC_RELAXED && Order != __ATOMIC_RELEASE;
  static constexpr bool releases = Order >= __ATOMIC_RELEASE;

  template <class T>
  using Value = std::remove_cv_t<T>;

  static __device__ void fence() {
    if constexpr (acquires || releases)
      __heddle_fence(
          __HEDDLE_FENCE_ALL | (releases ? 0 : __HEDDLE_ONLY_ACQUIRES) | (acquires ? 0 : __HEDDLE_ONLY_RELEASES),
          scope);
  }
  static __device__ void release() { ScopedAtomic<releases ? __ATOMIC_RELEASE : __ATOMIC_RELAXED, Scope>::fence(); }
  static __device__ void acquire() { ScopedAtomic<acquires ? __ATOMIC_ACQUIRE : __ATOMIC_RELAXED, Scope>::fence(); }

  template <class T>
  static __device__ Value<T> load(T* address) {
    Value<T> value;
    __atomic_load(address, &value, __ATOMIC_RELAXED);
    return acquire(), value;
  }

  template <class T>
  static __device__ void store(T* address, Value<T> value) {
    release();
    __atomic_store(address, &value, __ATOMIC_RELAXED);
  }

  template <int Op, class T>
  static __device__ Value<T> update(T* address, Value<T> operand, Value<T> expected = {}) {
    static_assert(sizeof(T) >= 4, "the emulator does not support these atomics on fewer than 32 bits");
    release();
    const Value<T> old = atomic<Op, scope>(const_cast<Value<T>*>(address), operand, expected);
    return acquire(), old;
  }

  template <class T>
  static __device__ bool swap(T* address, Value<T>* expected, Value<T> wanted) {
    const Value<T> before = *expected;
    *expected = update<__HEDDLE_COMPARE_EXCHANGE>(address, wanted, before);
    return toWord(*expected) == toWord(before);
  }
};

constexpr int scopeNamed(const char* name) {
  return name[0] == 'w' || (name[0] == 's' && name[1] == 'i') ? __HIP_MEMORY_SCOPE_WORKGROUP : __HIP_MEMORY_SCOPE_AGENT;
}

// The products of the fields of two words, each signed or not.
template <int Fields>
__HEDDLE_DEVICE long sumOfProducts(bool isFirstSigned, unsigned a, bool isSecondSigned, unsigned b) {
  constexpr int bits = 32 / Fields;
  const auto field = [](bool isSigned, unsigned word, int i) -> long {
    word <<= 32 - bits * (i + 1);
    return isSigned ? long{int(word) >> (32 - bits)} : long{word >> (32 - bits)};
  };
  long sum = 0;
  for (int i = 0; i < Fields; ++i) sum += field(isFirstSigned, a, i) * field(isSecondSigned, b, i);
  return sum;
}

__HEDDLE_DEVICE long clampedIf(bool clamps, long value, long least, long most) {
  return clamps ? min(max(value, least), most) : value;
}

}  // namespace __heddle

// An order or a scope that is no constant is taken for the strongest.
#define __HEDDLE_SCOPED(order, scope)                                                   \
  __heddle::ScopedAtomic<(__builtin_constant_p(order) ? int(order) : __ATOMIC_SEQ_CST), \
                         (__builtin_constant_p(scope) ? int(scope) : __HIP_MEMORY_SCOPE_SYSTEM)>
#define __HEDDLE_UPDATE(op, address, value, order, scope) \
  __HEDDLE_SCOPED(order, scope)::template update<op>(address, value)
#define __hip_atomic_load(address, order, scope) __HEDDLE_SCOPED(order, scope)::load(address)
#define __hip_atomic_store(address, value, order, scope) __HEDDLE_SCOPED(order, scope)::store(address, value)
#define __hip_atomic_exchange(...) __HEDDLE_UPDATE(__HEDDLE_EXCHANGE, __VA_ARGS__)
#define __hip_atomic_fetch_add(...) __HEDDLE_UPDATE(__HEDDLE_ADD, __VA_ARGS__)
#define __hip_atomic_fetch_sub(...) __HEDDLE_UPDATE(__HEDDLE_SUB, __VA_ARGS__)
#define __hip_atomic_fetch_and(...) __HEDDLE_UPDATE(__HEDDLE_AND, __VA_ARGS__)
#define __hip_atomic_fetch_or(...) __HEDDLE_UPDATE(__HEDDLE_OR, __VA_ARGS__)
#define __hip_atomic_fetch_xor(...) __HEDDLE_UPDATE(__HEDDLE_XOR, __VA_ARGS__)
#define __hip_atomic_fetch_min(...) __HEDDLE_UPDATE(__HEDDLE_MIN, __VA_ARGS__)
#define __hip_atomic_fetch_max(...) __HEDDLE_UPDATE(__HEDDLE_MAX, __VA_ARGS__)
#define __hip_atomic_compare_exchange_strong(address, expected, wanted, order, onFailure, scope)                  \
  __HEDDLE_SCOPED((onFailure) == __ATOMIC_RELAXED || (order) != __ATOMIC_RELEASE ? int(order) : __ATOMIC_ACQ_REL, \
                  scope)::swap(address, expected, wanted)
#define __hip_atomic_compare_exchange_weak __hip_atomic_compare_exchange_strong

#define __builtin_amdgcn_fence(order, scope, ...) __heddle::ScopedAtomic<order, __heddle::scopeNamed(scope)>::fence()

// AMD's barriers order no memory by themselves. But programs rely on it where the hardware happens to, so these do.
__HEDDLE_DEVICE void __builtin_amdgcn_s_barrier() { __syncthreads(); }
__HEDDLE_DEVICE void __builtin_amdgcn_wave_barrier() {
  __heddle::subGroupCollective<__HEDDLE_SYNC>(~0ULL, __HEDDLE_FENCE_ALL);
}
__HEDDLE_DEVICE void __builtin_amdgcn_s_sleep(int) { __heddle_sleep(); }

// These only steer the scheduler.
__HEDDLE_DEVICE void __builtin_amdgcn_s_waitcnt(int) {}
__HEDDLE_DEVICE void __builtin_amdgcn_s_setprio(short) {}
__HEDDLE_DEVICE void __builtin_amdgcn_sched_barrier(int) {}
__HEDDLE_DEVICE void __builtin_amdgcn_sched_group_barrier(int, int, int) {}
__HEDDLE_DEVICE void __builtin_amdgcn_iglp_opt(int) {}

#define __IDS(axis)                                                                           \
  __HEDDLE_DEVICE unsigned __builtin_amdgcn_workitem_id_##axis() { return threadIdx.axis; }   \
  __HEDDLE_DEVICE unsigned __builtin_amdgcn_workgroup_id_##axis() { return blockIdx.axis; }   \
  __HEDDLE_DEVICE unsigned __builtin_amdgcn_workgroup_size_##axis() { return blockDim.axis; } \
  __HEDDLE_DEVICE unsigned __builtin_amdgcn_grid_size_##axis() { return gridDim.axis * blockDim.axis; }
__IDS(x)
__IDS(y)
__IDS(z)
#undef __IDS

__HEDDLE_DEVICE unsigned __builtin_amdgcn_wavefrontsize() { return warpSize; }
__HEDDLE_DEVICE unsigned long __builtin_amdgcn_s_memtime() { return __heddle_clock(); }
__HEDDLE_DEVICE unsigned long __builtin_amdgcn_s_memrealtime() { return __heddle_clock(); }
__HEDDLE_DEVICE unsigned long __builtin_amdgcn_read_exec() { return __activemask(); }
__HEDDLE_DEVICE unsigned __builtin_amdgcn_read_exec_lo() { return __builtin_amdgcn_read_exec(); }
__HEDDLE_DEVICE unsigned __builtin_amdgcn_read_exec_hi() { return __builtin_amdgcn_read_exec() >> 32; }
__HEDDLE_DEVICE unsigned long __builtin_amdgcn_ballot_w64(bool holds) { return __ballot(holds); }
__HEDDLE_DEVICE unsigned __builtin_amdgcn_ballot_w32(bool holds) { return __ballot(holds); }

// Each adds to `base` the bits of its half of a mask that belong to lower lanes.
__HEDDLE_DEVICE unsigned __builtin_amdgcn_mbcnt_lo(unsigned mask, unsigned base) {
  return base + __popc(mask & unsigned((1ULL << __heddle::lane()) - 1));
}
__HEDDLE_DEVICE unsigned __builtin_amdgcn_mbcnt_hi(unsigned mask, unsigned base) {
  return base + __popc(mask & unsigned(((1ULL << __heddle::lane()) - 1) >> 32));
}

__HEDDLE_DEVICE int __builtin_amdgcn_readlane(int value, int lane) { return __shfl(value, lane); }
__HEDDLE_DEVICE int __builtin_amdgcn_readfirstlane(int value) { return __shfl(value, __ffsll(__activemask()) - 1); }

// A lane that takes no part gives 0.
__HEDDLE_DEVICE int __builtin_amdgcn_ds_bpermute(int byteAddress, int value) {
  const int lane = byteAddress >> 2 & (warpSize - 1);
  const bool isActive = (__builtin_amdgcn_read_exec() >> lane & 1) != 0;
  const int found = __shfl(value, isActive ? lane : __heddle::lane());
  return isActive ? found : 0;
}

// With the top bit, the pattern permutes each four lanes. Without, it has masks to and, or and xor the lane with.
__HEDDLE_DEVICE int __builtin_amdgcn_ds_swizzle(int value, int pattern) {
  if ((pattern & 0xC000) == 0xC000)
    __heddle_stop(__HEDDLE_STOP_MISUSE, "the emulator does not support ds_swizzle's rotations and FFT patterns");
  const int lane = __heddle::lane();
  const int source = (pattern & 0x8000) != 0 ? (lane & ~3) | (pattern >> 2 * (lane & 3) & 3)
                                             : (lane & 32) | (((lane & pattern) | pattern >> 5) ^ pattern >> 10) & 31;
  return __builtin_amdgcn_ds_bpermute(4 * source, value);
}

// Each lane sends its value. The highest sender wins, and a lane that gets none has 0.
__HEDDLE_DEVICE int __builtin_amdgcn_ds_permute(int byteAddress, int value) {
  const int own = __heddle::lane();
  int received = 0;
  for (unsigned long senders = __builtin_amdgcn_read_exec(); senders != 0; senders &= senders - 1) {
    const int sender = __builtin_ctzl(senders), target = __shfl(byteAddress >> 2 & (warpSize - 1), sender);
    const int sent = __shfl(value, sender);
    if (target == own) received = sent;
  }
  return received;
}

__HEDDLE_DEVICE int __hip_ds_bpermute(int byteAddress, int value) {
  return __builtin_amdgcn_ds_bpermute(byteAddress, value);
}
__HEDDLE_DEVICE int __hip_ds_permute(int byteAddress, int value) {
  return __builtin_amdgcn_ds_permute(byteAddress, value);
}

namespace __heddle {

// The lane that a data-parallel primitive (DPP) reads, or -1 for none. A row has 16 lanes.
__HEDDLE_DEVICE int sourceOfDpp(int control, int lane) {
  const int row = lane & ~15, place = lane & 15, count = control & 15;
  if (control < 0x100) return (lane & ~3) | (control >> 2 * (lane & 3) & 3);
  switch (control & ~15) {
    case 0x100: return place + count < 16 ? lane + count : -1;
    case 0x110: return place >= count ? lane - count : -1;
    case 0x120: return row | (place - count & 15);
    case 0x150: return row | count;
    case 0x160: return lane ^ count;
  }
  switch (control) {
    case 0x130: return lane + 1 < warpSize ? lane + 1 : -1;
    case 0x134: return (lane + 1) % warpSize;
    case 0x138: return lane - 1;
    case 0x13C: return (lane + warpSize - 1) % warpSize;
    case 0x140: return lane ^ 15;
    case 0x141: return lane ^ 7;
    case 0x142: return row - 1;
    case 0x143: return lane >= 32 ? 31 : -1;
  }
  __heddle_stop(__HEDDLE_STOP_MISUSE, "that is no control of a data-parallel primitive");
  return -1;
}

}  // namespace __heddle

// A lane keeps `old` if the masks leave out its row or its bank of four, or if it has no source and is not to read 0.
template <class Old, class T>
__HEDDLE_DEVICE T __builtin_amdgcn_update_dpp(Old old, T value, int control, int rows, int banks, bool readsZero) {
  const int lane = __heddle::lane(), source = __heddle::sourceOfDpp(control, lane);
  const unsigned long active = __builtin_amdgcn_read_exec();
  const bool hasSource = source >= 0 && (active >> source & 1) != 0;
  const T found = __shfl(value, hasSource ? source : lane);
  if ((rows >> lane / 16 & banks >> lane / 4 % 4 & 1) == 0) return old;
  return hasSource ? found : T(readsZero ? 0 : old);
}

template <class T>
__HEDDLE_DEVICE T __builtin_amdgcn_mov_dpp(T value, int control, int rows, int banks, bool readsZero) {
  return __builtin_amdgcn_update_dpp(0, value, control, rows, banks, readsZero);
}

#define __DOT_PRODUCTS(fields)                                                                                     \
  __HEDDLE_DEVICE int __builtin_amdgcn_sudot##fields(bool isFirstSigned, int a, bool isSecondSigned, int b, int c, \
                                                     bool clamps) {                                                \
    return __heddle::clampedIf(clamps, c + __heddle::sumOfProducts<fields>(isFirstSigned, a, isSecondSigned, b),   \
                               INT_MIN, INT_MAX);                                                                  \
  }                                                                                                                \
  __HEDDLE_DEVICE int __builtin_amdgcn_sdot##fields(int a, int b, int c, bool clamps) {                            \
    return __builtin_amdgcn_sudot##fields(true, a, true, b, c, clamps);                                            \
  }                                                                                                                \
  __HEDDLE_DEVICE unsigned __builtin_amdgcn_udot##fields(unsigned a, unsigned b, unsigned c, bool clamps) {        \
    return __heddle::clampedIf(clamps, c + __heddle::sumOfProducts<fields>(false, a, false, b), 0, UINT_MAX);      \
  }
__DOT_PRODUCTS(4)
__DOT_PRODUCTS(8)
#undef __DOT_PRODUCTS

// The approximate instructions are the accurate functions here.
__HEDDLE_DEVICE float __builtin_amdgcn_rcpf(float x) { return 1 / x; }
__HEDDLE_DEVICE float __builtin_amdgcn_sqrtf(float x) { return sqrtf(x); }
__HEDDLE_DEVICE float __builtin_amdgcn_rsqf(float x) { return rsqrtf(x); }
__HEDDLE_DEVICE float __builtin_amdgcn_exp2f(float x) { return exp2f(x); }
__HEDDLE_DEVICE float __builtin_amdgcn_logf(float x) { return log2f(x); }
