// The types and the calls of CUDA's driver API that NVIDIA's own headers name. The emulator has those that tensor maps
// need. Any other fails the build where a program makes it.

#pragma once
#pragma GCC system_header

#include <heddle_cuda/prelude.h>

#include <stdint.h>

#define CUDAAPI
#define CUDA_CB

// clang-format off
typedef uint32_t cuuint32_t;
typedef uint64_t cuuint64_t;
typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef cudaStream_t CUstream;
typedef cudaEvent_t CUevent;
typedef cudaGraph_t CUgraph;
typedef cudaGraphNode_t CUgraphNode;
typedef cudaMemPool_t CUmemoryPool;
typedef cudaFunction_t CUfunction;
typedef cudaKernel_t CUkernel;
typedef struct CUctx_st* CUcontext;
typedef struct CUgreenCtx_st* CUgreenCtx;
typedef struct CUlib_st* CUlibrary;
typedef struct CUdevResourceDesc_st* CUdevResourceDesc;
typedef struct CUDA_KERNEL_NODE_PARAMS_v2_st CUDA_KERNEL_NODE_PARAMS;
typedef struct CUlaunchConfig_st CUlaunchConfig;
typedef struct CUmemAccessDesc_st CUmemAccessDesc;
typedef struct CUmemPoolProps_st CUmemPoolProps;
typedef cudaLaunchAttribute CUlaunchAttribute;
typedef union CUlaunchAttributeValue_union CUkernelNodeAttrValue;
typedef struct __align__(64) CUtensorMap_st { cuuint64_t opaque[16]; } CUtensorMap;

__ENUM(CUresult, CUDA_SUCCESS, CUDA_ERROR_INVALID_VALUE, CUDA_ERROR_NOT_SUPPORTED = 801, CUDA_ERROR_UNKNOWN = 999);
__ENUM(CUdevice_attribute, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1, CU_DEVICE_ATTRIBUTE_MAX = 255);
__ENUM(CUfunction_attribute, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
  CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8);
__ENUM(CUjit_option, CU_JIT_MAX_REGISTERS);
__ENUM(CUlibraryOption, CU_LIBRARY_HOST_UNIVERSAL_FUNCTION_AND_DATA_TABLE);
__ENUM(CUkernelNodeAttrID, CU_LAUNCH_ATTRIBUTE_IGNORE);
__ENUM(CUmemPool_attribute, CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES = 1);
__ENUM(CUevent_wait_flags, CU_EVENT_WAIT_DEFAULT, CU_EVENT_WAIT_EXTERNAL);
__ENUM(CUgreenCtxCreate_flags, CU_GREEN_CTX_DEFAULT_STREAM = 1);
__ENUM(CUmemorytype, CU_MEMORYTYPE_HOST = 1, CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_ARRAY, CU_MEMORYTYPE_UNIFIED);
__ENUM(CUmemLocationType, CU_MEM_LOCATION_TYPE_INVALID, CU_MEM_LOCATION_TYPE_DEVICE, CU_MEM_LOCATION_TYPE_HOST);
__STRUCT(CUmemLocation, CUmemLocationType type; int id;);
__ENUM(CUmemAccess_flags, CU_MEM_ACCESS_FLAGS_PROT_NONE, CU_MEM_ACCESS_FLAGS_PROT_READ,
  CU_MEM_ACCESS_FLAGS_PROT_READWRITE = 3);
__ENUM(CUpointer_attribute, CU_POINTER_ATTRIBUTE_CONTEXT = 1, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
  CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_HOST_POINTER, CU_POINTER_ATTRIBUTE_IS_MANAGED = 8,
  CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_MAPPED = 13, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE = 17);
__ENUM(CUdriverProcAddress_flags, CU_GET_PROC_ADDRESS_DEFAULT, CU_GET_PROC_ADDRESS_LEGACY_STREAM,
  CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
__ENUM(CUdriverProcAddressQueryResult, CU_GET_PROC_ADDRESS_SUCCESS, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND,
  CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
#define __TYPE(name) CU_TENSOR_MAP_DATA_TYPE_##name
__ENUM(CUtensorMapDataType, __TYPE(UINT8), __TYPE(UINT16), __TYPE(UINT32), __TYPE(INT32), __TYPE(UINT64), __TYPE(INT64),
  __TYPE(FLOAT16), __TYPE(FLOAT32), __TYPE(FLOAT64), __TYPE(BFLOAT16), __TYPE(FLOAT32_FTZ), __TYPE(TFLOAT32),
  __TYPE(TFLOAT32_FTZ), __TYPE(16U4_ALIGN8B), __TYPE(16U4_ALIGN16B), __TYPE(16U6_ALIGN16B));
#undef __TYPE
__ENUM(CUtensorMapInterleave, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_INTERLEAVE_16B, CU_TENSOR_MAP_INTERLEAVE_32B);
__ENUM(CUtensorMapSwizzle, CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_SWIZZLE_32B, CU_TENSOR_MAP_SWIZZLE_64B,
  CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_SWIZZLE_128B_ATOM_32B, CU_TENSOR_MAP_SWIZZLE_128B_ATOM_32B_FLIP_8B,
  CU_TENSOR_MAP_SWIZZLE_128B_ATOM_64B);
__ENUM(CUtensorMapL2promotion, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_L2_PROMOTION_L2_64B,
  CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_256B);
__ENUM(CUtensorMapFloatOOBfill, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA);

typedef void (*CUhostFn)(void*);
typedef void (*CUstreamCallback)(CUstream, CUresult, void*);

#define __DRIVER(name, ...) __LINKAGE CUresult cu##name(__VA_ARGS__) __attribute__((visibility("default")));
__DRIVER(Init, unsigned)
__DRIVER(DriverGetVersion, int*)
__DRIVER(GetErrorName, CUresult, const char**)
__DRIVER(GetErrorString, CUresult, const char**)
__DRIVER(TensorMapEncodeTiled, CUtensorMap*, CUtensorMapDataType, cuuint32_t, void*, const cuuint64_t*, const cuuint64_t*,
  const cuuint32_t*, const cuuint32_t*, CUtensorMapInterleave, CUtensorMapSwizzle, CUtensorMapL2promotion,
  CUtensorMapFloatOOBfill)
__DRIVER(TensorMapEncodeIm2col, CUtensorMap*, CUtensorMapDataType, cuuint32_t, void*, const cuuint64_t*, const cuuint64_t*,
  const int*, const int*, cuuint32_t, cuuint32_t, const cuuint32_t*, CUtensorMapInterleave, CUtensorMapSwizzle,
  CUtensorMapL2promotion, CUtensorMapFloatOOBfill)
__DRIVER(TensorMapReplaceAddress, CUtensorMap*, void*)
#undef __DRIVER

#define __DRIVER(name, ...) \
  __LINKAGE CUresult cu##name(__VA_ARGS__) __attribute__((error("the emulator does not support CUDA's driver API")));
__DRIVER(GetProcAddress, const char*, void**, int, cuuint64_t, CUdriverProcAddressQueryResult*)
__DRIVER(DeviceGet, CUdevice*, int)
__DRIVER(DeviceGetCount, int*)
__DRIVER(DeviceGetName, char*, int, CUdevice)
__DRIVER(DeviceGetAttribute, int*, CUdevice_attribute, CUdevice)
__DRIVER(DeviceGetDefaultMemPool, CUmemoryPool*, CUdevice)
__DRIVER(DeviceCanAccessPeer, int*, CUdevice, CUdevice)
__DRIVER(DevicePrimaryCtxGetState, CUdevice, unsigned*, int*)
__DRIVER(DevicePrimaryCtxRetain, CUcontext*, CUdevice)
__DRIVER(DevicePrimaryCtxRelease, CUdevice)
__DRIVER(CtxGetCurrent, CUcontext*)
__DRIVER(CtxGetDevice, CUdevice*)
__DRIVER(CtxPushCurrent, CUcontext)
__DRIVER(CtxPopCurrent, CUcontext*)
__DRIVER(CtxFromGreenCtx, CUcontext*, CUgreenCtx)
__DRIVER(GreenCtxCreate, CUgreenCtx*, CUdevResourceDesc, CUdevice, unsigned)
__DRIVER(GreenCtxDestroy, CUgreenCtx)
__DRIVER(MemAllocHost, void**, size_t)
__DRIVER(MemAllocManaged, CUdeviceptr*, size_t, unsigned)
__DRIVER(MemAllocFromPoolAsync, CUdeviceptr*, size_t, CUmemoryPool, CUstream)
__DRIVER(MemFree, CUdeviceptr)
__DRIVER(MemFreeAsync, CUdeviceptr, CUstream)
__DRIVER(MemFreeHost, void*)
__DRIVER(MemPoolCreate, CUmemoryPool*, const CUmemPoolProps*)
__DRIVER(MemPoolDestroy, CUmemoryPool)
__DRIVER(MemPoolTrimTo, CUmemoryPool, size_t)
__DRIVER(MemPoolGetAccess, CUmemAccess_flags*, CUmemoryPool, CUmemLocation*)
__DRIVER(MemPoolSetAccess, CUmemoryPool, const CUmemAccessDesc*, size_t)
__DRIVER(MemPoolGetAttribute, CUmemoryPool, CUmemPool_attribute, void*)
__DRIVER(MemPoolSetAttribute, CUmemoryPool, CUmemPool_attribute, void*)
__DRIVER(MemcpyAsync, CUdeviceptr, CUdeviceptr, size_t, CUstream)
__DRIVER(MemsetD8Async, CUdeviceptr, unsigned char, size_t, CUstream)
__DRIVER(MemsetD16Async, CUdeviceptr, unsigned short, size_t, CUstream)
__DRIVER(MemsetD32Async, CUdeviceptr, unsigned, size_t, CUstream)
__DRIVER(PointerGetAttribute, void*, CUpointer_attribute, CUdeviceptr)
__DRIVER(PointerGetAttributes, unsigned, CUpointer_attribute*, void**, CUdeviceptr)
__DRIVER(StreamCreateWithPriority, CUstream*, unsigned, int)
__DRIVER(StreamDestroy, CUstream)
__DRIVER(StreamGetCtx, CUstream, CUcontext*)
__DRIVER(StreamGetCtx_v2, CUstream, CUcontext*, CUgreenCtx*)
__DRIVER(StreamGetDevice, CUstream, CUdevice*)
__DRIVER(StreamGetId, CUstream, unsigned long long*)
__DRIVER(StreamGetPriority, CUstream, int*)
__DRIVER(StreamQuery, CUstream)
__DRIVER(StreamSynchronize, CUstream)
__DRIVER(StreamWaitEvent, CUstream, CUevent, unsigned)
__DRIVER(StreamAddCallback, CUstream, CUstreamCallback, void*, unsigned)
__DRIVER(EventCreate, CUevent*, unsigned)
__DRIVER(EventDestroy, CUevent)
__DRIVER(EventRecord, CUevent, CUstream)
__DRIVER(EventQuery, CUevent)
__DRIVER(EventSynchronize, CUevent)
__DRIVER(EventElapsedTime, float*, CUevent, CUevent)
__DRIVER(LibraryLoadData, CUlibrary*, const void*, CUjit_option*, void**, unsigned, CUlibraryOption*, void**, unsigned)
__DRIVER(LibraryUnload, CUlibrary)
__DRIVER(LibraryGetKernel, CUkernel*, CUlibrary, const char*)
__DRIVER(LibraryGetGlobal, CUdeviceptr*, size_t*, CUlibrary, const char*)
__DRIVER(LibraryGetManaged, CUdeviceptr*, size_t*, CUlibrary, const char*)
__DRIVER(KernelGetAttribute, int*, CUfunction_attribute, CUkernel, CUdevice)
__DRIVER(KernelGetFunction, CUfunction*, CUkernel)
__DRIVER(KernelGetLibrary, CUlibrary*, CUkernel)
__DRIVER(KernelGetName, const char**, CUkernel)
__DRIVER(FuncLoad, CUfunction)
__DRIVER(FuncGetAttribute, int*, CUfunction_attribute, CUfunction)
__DRIVER(FuncSetAttribute, CUfunction, CUfunction_attribute, int)
__DRIVER(LaunchKernelEx, const CUlaunchConfig*, CUfunction, void**, void**)
__DRIVER(LaunchHostFunc, CUstream, CUhostFn, void*)
__DRIVER(GraphAddKernelNode, CUgraphNode*, CUgraph, const CUgraphNode*, size_t, const CUDA_KERNEL_NODE_PARAMS*)
__DRIVER(GraphKernelNodeSetAttribute, CUgraphNode, CUkernelNodeAttrID, const CUkernelNodeAttrValue*)
#undef __DRIVER
// clang-format on
