// The runtime API under both of its names. Clang checks a file's host code even where only its kernels are compiled.

#pragma once

#define CUDART_VERSION 12030
#define CUDA_VERSION 12030
#define CUDART_CB

struct __heddle_event;
struct __heddle_stream;

#define __API(name) cuda##name
#define __DEVICE_PROPERTIES cudaDeviceProp
#include <heddle_cuda/runtime_api.h>
#undef __API
#undef __DEVICE_PROPERTIES

#define __API(name) hip##name
#define __DEVICE_PROPERTIES hipDeviceProp_t
#include <heddle_cuda/runtime_api.h>
#undef __API
#undef __DEVICE_PROPERTIES

// Where the two differ by more than the prefix.
#define __ATTRIBUTES(prefix, multiProcessorCount, sharedBytes)                                                         \
  prefix##MaxThreadsPerBlock, prefix##MaxBlockDimX, prefix##MaxBlockDimY, prefix##MaxBlockDimZ, prefix##MaxGridDimX,   \
      prefix##MaxGridDimY, prefix##MaxGridDimZ, prefix##MaxSharedMemoryPerBlock, prefix##TotalConstantMemory,          \
      prefix##WarpSize, prefix##MaxRegistersPerBlock, prefix##ClockRate, prefix##MemoryClockRate, prefix##L2CacheSize, \
      prefix##MaxThreadsPerMultiProcessor, prefix##ComputeCapabilityMajor, prefix##ComputeCapabilityMinor,             \
      prefix##ManagedMemory, prefix##CooperativeLaunch, prefix##multiProcessorCount, prefix##sharedBytes
enum cudaDeviceAttr { __ATTRIBUTES(cudaDevAttr, MultiProcessorCount, MaxSharedMemoryPerBlockOptin) };
enum hipDeviceAttribute_t { __ATTRIBUTES(hipDeviceAttribute, MultiprocessorCount, SharedMemPerBlockOptin) };
#undef __ATTRIBUTES

using cudaError = cudaError_t;
constexpr hipError_t hipErrorOutOfMemory = hipErrorMemoryAllocation;
enum { hipHostMallocDefault = 0, hipHostMallocPortable = 1, hipHostMallocMapped = 2 };

extern "C" {
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device);
hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device);
hipError_t hipHostMalloc(void** pointer, size_t bytes, unsigned flags = 0);
hipError_t hipHostFree(void* pointer);

// What Clang makes of <<<...>>>.
unsigned __cudaPushCallConfiguration(dim3 blocks, dim3 threads, size_t sharedBytes = 0, void* stream = nullptr);
}

template <class T>
hipError_t hipHostMalloc(T** pointer, size_t bytes, unsigned flags = 0) {
  return hipHostMalloc((void**)pointer, bytes, flags);
}
