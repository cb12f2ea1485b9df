// Tests of where a pointer leads, and conversions to and from the addresses of one space.

#pragma once

extern "C" __device__ unsigned __heddle_is_constant(unsigned long address);

__HEDDLE_DEVICE unsigned __isShared(const void* pointer) {
  return __heddle_space_of((size_t)pointer) == __HEDDLE_IN_LOCAL;
}
__HEDDLE_DEVICE unsigned __isCtaShared(const void* pointer) { return __isShared(pointer); }
__HEDDLE_DEVICE unsigned __isClusterShared(const void* pointer) {
  return __isShared(pointer) || __heddle_space_of((size_t)pointer) == __HEDDLE_IN_CLUSTER;
}
__HEDDLE_DEVICE unsigned __isLocal(const void* pointer) {
  return __heddle_space_of((size_t)pointer) == __HEDDLE_IN_PRIVATE;
}
__HEDDLE_DEVICE unsigned __isConstant(const void* pointer) { return __heddle_is_constant((size_t)pointer); }
// Each thread has its own copy of a `__grid_constant__` parameter.
__HEDDLE_DEVICE unsigned __isGridConstant(const void* /*pointer*/) { return 0; }
__HEDDLE_DEVICE unsigned __isGlobal(const void* pointer) {
  return __heddle_space_of((size_t)pointer) == __HEDDLE_IN_GLOBAL && !__isConstant(pointer);
}

// An address of shared memory fits in 32 bits, which programs rely on. No array starts at 0.
#define __SHARED_WINDOW (__heddle_local_memory() - __HEDDLE_FIRST_SHARED_ADDRESS)
__HEDDLE_DEVICE size_t __cvta_generic_to_shared(const void* pointer) { return (size_t)pointer - __SHARED_WINDOW; }
__HEDDLE_DEVICE void* __cvta_shared_to_generic(size_t address) { return (void*)(unsigned(address) + __SHARED_WINDOW); }
extern "C" inline __device__ unsigned __nvvm_get_smem_pointer(void* pointer) {
  return __cvta_generic_to_shared(pointer);
}
#undef __SHARED_WINDOW

#define __UNCONVERTED(space)                                                                        \
  __HEDDLE_DEVICE size_t __cvta_generic_to_##space(const void* pointer) { return (size_t)pointer; } \
  __HEDDLE_DEVICE void* __cvta_##space##_to_generic(size_t address) { return (void*)address; }
__UNCONVERTED(global)
__UNCONVERTED(constant)
__UNCONVERTED(local)
#undef __UNCONVERTED
