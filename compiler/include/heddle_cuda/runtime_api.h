// What CUDA's and HIP's runtimes share. runtime.h includes it once for each prefix.

enum __API(Error_t) {
  __API(Success) = 0,
  __API(ErrorInvalidValue) = 1,
  __API(ErrorMemoryAllocation) = 2,
  __API(ErrorInitializationError) = 3,
  __API(ErrorInvalidConfiguration) = 9,
  __API(ErrorInvalidPitchValue) = 12,
  __API(ErrorInvalidSymbol) = 13,
  __API(ErrorInvalidDevicePointer) = 17,
  __API(ErrorInvalidMemcpyDirection) = 21,
  __API(ErrorInsufficientDriver) = 35,
  __API(ErrorInvalidDeviceFunction) = 98,
  __API(ErrorNoDevice) = 100,
  __API(ErrorInvalidDevice) = 101,
  __API(ErrorInvalidResourceHandle) = 400,
  __API(ErrorNotReady) = 600,
  __API(ErrorIllegalAddress) = 700,
  __API(ErrorLaunchOutOfResources) = 701,
  __API(ErrorAssert) = 710,
  __API(ErrorLaunchFailure) = 719,
  __API(ErrorNotSupported) = 801,
  __API(ErrorUnknown) = 999
};

enum __API(MemcpyKind) {
  __API(MemcpyHostToHost),
  __API(MemcpyHostToDevice),
  __API(MemcpyDeviceToHost),
  __API(MemcpyDeviceToDevice),
  __API(MemcpyDefault)
};
enum __API(FuncCache) {
  __API(FuncCachePreferNone),
  __API(FuncCachePreferShared),
  __API(FuncCachePreferL1),
  __API(FuncCachePreferEqual)
};
enum __API(FuncAttribute) {
  __API(FuncAttributeMaxDynamicSharedMemorySize) = 8,
  __API(FuncAttributePreferredSharedMemoryCarveout)
};
enum __API(Limit) { __API(LimitStackSize), __API(LimitPrintfFifoSize), __API(LimitMallocHeapSize) };
enum { __API(CpuDeviceId) = -1 };
enum { __API(EventDefault), __API(EventBlockingSync), __API(EventDisableTiming) };
enum { __API(StreamDefault), __API(StreamNonBlocking) };
enum { __API(HostAllocDefault), __API(HostAllocPortable), __API(HostAllocMapped), __API(HostAllocWriteCombined) = 4 };
enum { __API(HostRegisterDefault), __API(HostRegisterPortable), __API(HostRegisterMapped) };
enum { __API(MemAttachGlobal) = 1, __API(MemAttachHost) };
enum { __API(DeviceScheduleAuto), __API(DeviceScheduleBlockingSync) = 4, __API(DeviceMapHost) = 8 };

using __API(Event_t) = __heddle_event*;
using __API(Stream_t) = __heddle_stream*;

struct __DEVICE_PROPERTIES {
  char name[256], gcnArchName[256];
  size_t totalGlobalMem, totalConstMem, sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor, memPitch,
      textureAlignment;
  int major, minor, warpSize, multiProcessorCount, regsPerBlock, regsPerMultiprocessor;
  int maxThreadsPerBlock, maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor, maxThreadsDim[3], maxGridSize[3];
  int clockRate, memoryClockRate, memoryBusWidth, l2CacheSize, pciBusID, pciDeviceID, pciDomainID;
  int asyncEngineCount, canMapHostMemory, computeMode, concurrentKernels, concurrentManagedAccess, cooperativeLaunch;
  int deviceOverlap, ECCEnabled, integrated, kernelExecTimeoutEnabled, managedMemory, unifiedAddressing;
};

struct __API(FuncAttributes) {
  size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
  int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, maxDynamicSharedSizeBytes;
};

struct __API(Extent) {
  size_t width, height, depth;
};
struct __API(PitchedPtr) {
  void* ptr;
  size_t pitch, xsize, ysize;
};

#define __CALL(name) __API(Error_t) __API(name)
#define __STREAM __API(Stream_t) stream = nullptr
#define __KIND __API(MemcpyKind) kind

extern "C" {
const char* __API(GetErrorName)(__API(Error_t) error);
const char* __API(GetErrorString)(__API(Error_t) error);
__CALL(GetLastError)();
__CALL(PeekAtLastError)();

__CALL(DeviceGetLimit)(size_t* value, __API(Limit) limit);
__CALL(DeviceReset)();
__CALL(DeviceSetCacheConfig)(__API(FuncCache) preference);
__CALL(DeviceSetLimit)(__API(Limit) limit, size_t value);
__CALL(DeviceSynchronize)();
__CALL(DriverGetVersion)(int* version);
__CALL(GetDevice)(int* device);
__CALL(GetDeviceCount)(int* count);
__CALL(GetDeviceProperties)(__DEVICE_PROPERTIES* properties, int device);
__CALL(ProfilerStart)();
__CALL(ProfilerStop)();
__CALL(RuntimeGetVersion)(int* version);
__CALL(SetDevice)(int device);
__CALL(SetDeviceFlags)(unsigned flags);
__CALL(ThreadExit)();
__CALL(ThreadSynchronize)();

__CALL(Free)(void* pointer);
__CALL(FreeAsync)(void* pointer, __STREAM);
__CALL(FreeHost)(void* pointer);
__CALL(HostAlloc)(void** pointer, size_t bytes, unsigned flags);
__CALL(HostGetDevicePointer)(void** pointer, void* host, unsigned flags);
__CALL(HostRegister)(void* pointer, size_t bytes, unsigned flags);
__CALL(HostUnregister)(void* pointer);
__CALL(Malloc)(void** pointer, size_t bytes);
__CALL(Malloc3D)(__API(PitchedPtr) * pointer, __API(Extent) extent);
__CALL(MallocAsync)(void** pointer, size_t bytes, __STREAM);
__CALL(MallocHost)(void** pointer, size_t bytes);
__CALL(MallocManaged)(void** pointer, size_t bytes, unsigned flags = __API(MemAttachGlobal));
__CALL(MallocPitch)(void** pointer, size_t* pitch, size_t width, size_t height);
__CALL(MemGetInfo)(size_t* free, size_t* total);
__CALL(MemPrefetchAsync)(const void* pointer, size_t bytes, int device, __STREAM);

__CALL(Memcpy)(void* to, const void* from, size_t bytes, __KIND);
__CALL(MemcpyAsync)(void* to, const void* from, size_t bytes, __KIND, __STREAM);
__CALL(Memcpy2D)(void* to, size_t toPitch, const void* from, size_t fromPitch, size_t width, size_t height, __KIND);
__CALL(Memcpy2DAsync)(void* to, size_t toPitch, const void* from, size_t fromPitch, size_t width, size_t height, __KIND,
                      __STREAM);
__CALL(Memset)(void* to, int byte, size_t bytes);
__CALL(MemsetAsync)(void* to, int byte, size_t bytes, __STREAM);
__CALL(Memset2D)(void* to, size_t pitch, int byte, size_t width, size_t height);

__CALL(EventCreate)(__API(Event_t) * event);
__CALL(EventCreateWithFlags)(__API(Event_t) * event, unsigned flags);
__CALL(EventDestroy)(__API(Event_t) event);
__CALL(EventElapsedTime)(float* milliseconds, __API(Event_t) start, __API(Event_t) end);
__CALL(EventQuery)(__API(Event_t) event);
__CALL(EventRecord)(__API(Event_t) event, __STREAM);
__CALL(EventSynchronize)(__API(Event_t) event);
__CALL(StreamCreate)(__API(Stream_t) * stream);
__CALL(StreamCreateWithFlags)(__API(Stream_t) * stream, unsigned flags);
__CALL(StreamDestroy)(__API(Stream_t) stream);
__CALL(StreamQuery)(__API(Stream_t) stream);
__CALL(StreamSynchronize)(__API(Stream_t) stream);
__CALL(StreamWaitEvent)(__API(Stream_t) stream, __API(Event_t) event, unsigned flags = 0);
__CALL(LaunchKernel)(const void* kernel, dim3 blocks, dim3 threads, void** arguments, size_t sharedBytes = 0, __STREAM);
}

template <class T>
__CALL(HostAlloc)(T** pointer, size_t bytes, unsigned flags);
template <class T>
__CALL(HostGetDevicePointer)(T** pointer, void* host, unsigned flags);
template <class T>
__CALL(Malloc)(T** pointer, size_t bytes);
template <class T>
__CALL(MallocAsync)(T** pointer, size_t bytes, __STREAM);
template <class T>
__CALL(MallocHost)(T** pointer, size_t bytes, unsigned flags = 0);
template <class T>
__CALL(MallocManaged)(T** pointer, size_t bytes, unsigned flags = __API(MemAttachGlobal));
template <class T>
__CALL(MallocPitch)(T** pointer, size_t* pitch, size_t width, size_t height);

template <class T>
__CALL(GetSymbolAddress)(void** pointer, const T& symbol);
template <class T>
__CALL(GetSymbolSize)(size_t* bytes, const T& symbol);
template <class T>
__CALL(MemcpyToSymbol)(const T& symbol, const void* from, size_t bytes, size_t offset = 0,
                       __KIND = __API(MemcpyHostToDevice));
template <class T>
__CALL(MemcpyFromSymbol)(void* to, const T& symbol, size_t bytes, size_t offset = 0,
                         __KIND = __API(MemcpyDeviceToHost));
template <class T>
__CALL(MemcpyToSymbolAsync)(const T& symbol, const void* from, size_t bytes, size_t offset = 0,
                            __KIND = __API(MemcpyHostToDevice), __STREAM);
template <class T>
__CALL(MemcpyFromSymbolAsync)(void* to, const T& symbol, size_t bytes, size_t offset = 0,
                              __KIND = __API(MemcpyDeviceToHost), __STREAM);

template <class K>
__CALL(FuncGetAttributes)(__API(FuncAttributes) * attributes, K* kernel);
template <class K>
__CALL(FuncSetAttribute)(K* kernel, __API(FuncAttribute) attribute, int value);
template <class K>
__CALL(FuncSetCacheConfig)(K* kernel, __API(FuncCache) preference);
template <class K>
__CALL(LaunchKernel)(K* kernel, dim3 blocks, dim3 threads, void** arguments, size_t sharedBytes = 0, __STREAM);
template <class K>
__CALL(OccupancyMaxActiveBlocksPerMultiprocessor)(int* blocks, K kernel, int threads, size_t sharedBytes);
template <class K>
__CALL(OccupancyMaxPotentialBlockSize)(int* blocks, int* threads, K kernel, size_t sharedBytes = 0,
                                       int mostThreads = 0);

#undef __CALL
#undef __KIND
#undef __STREAM
