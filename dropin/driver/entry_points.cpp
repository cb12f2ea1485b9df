// What follows from the list of the driver's calls: those that a call of a runtime stands for, the twins whose default
// stream is the thread's own, the refusals, and the look-up by name.

#include <bit>

#include "cuda/listed_calls.hpp"
#include "driver/call.hpp"

namespace heddle::dropin {
namespace {

/// Handles, addresses and enumerations have the same bits in both interfaces.
template <class From>
struct SameBits {
  template <class To>
    requires(sizeof(To) == sizeof(From) && std::is_scalar_v<To>)
  operator To() const {               // NOLINT(google-explicit-constructor)
    return std::bit_cast<To>(value);  // NOLINT(bugprone-bitwise-pointer-cast)
  }

  From value;
};

/// An address or a handle names its own context, so it can be given back with none current.
constexpr Needs needsOf(std::string_view call) {
  const bool frees = call == "cuMemFree" || call == "cuMemFreeHost" || call == "cuMemHostUnregister" ||
                     call == "cuStreamDestroy" || call == "cuEventDestroy";
  return frees || call.starts_with("cuDevice") ? Needs::Initialization : Needs::Context;
}

template <const char* Name, class Call, class Declared>
struct AsRuntime;

template <const char* Name, class Call, class... Parameters>
struct AsRuntime<Name, Call, CUresult(Parameters...)> {
  static CUresult call(Parameters... arguments) {
    return asDriver([=] { return static_cast<cudaError_t>(Call()(SameBits<Parameters>{arguments}...)); }, needsOf(Name),
                    Name);
  }
};

CUresult refuseDriverCall(const char* name, const char* topic) {
  return guardDriver([=](Context&) { throw Unsupported{topic}; }, Needs::Nothing, name);
}

struct EntryPoint {
  std::string_view name;
  int since;
  Function call;
  Function onOwnStream;
};

}  // namespace
}  // namespace heddle::dropin

using namespace heddle::dropin;

// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming, readability-named-parameter)

// The list has no names for the parameters, so the loader is given each function's address by an indirect function.
#define HEDDLE_DEFINE_AS(symbol, function)                                                 \
  extern "C" Function resolve_##symbol() { return reinterpret_cast<Function>(&function); } \
  extern "C" void defined_##symbol() __asm__(#symbol) __attribute__((ifunc("resolve_" #symbol)));
#define HEDDLE_TWIN(name, symbol)
#define HEDDLE_TWIN_ptsz(name, symbol) HEDDLE_DEFINE_AS(symbol##_ptsz, OnOwnStream<&name>::call)
#define HEDDLE_TWIN_ptds(name, symbol) HEDDLE_DEFINE_AS(symbol##_ptds, OnOwnStream<&name>::call)

#define __DRIVER(name, version, since, stream, ...) HEDDLE_TWIN##stream(cu##name, cu##name##version)
#define __DRIVER_VARIANT(name, version, since, stream, ...) HEDDLE_TWIN##stream(cu##name##version, cu##name##version)
#define __DRIVER_AS(runtime, name, version, since, stream, ...)                            \
  constexpr char nameOf##name[] = "cu" #name;                                              \
  constexpr auto callOf##name = [](auto... arguments) { return runtime(arguments...); };   \
  using As##name = AsRuntime<nameOf##name, decltype(callOf##name), CUresult(__VA_ARGS__)>; \
  extern "C" auto resolve_cu##name() { return &As##name::call; }                           \
  CUresult cu##name(__VA_ARGS__) __attribute__((ifunc("resolve_cu" #name)));               \
  HEDDLE_TWIN##stream(As##name::call, cu##name##version)
#define __DRIVER_REFUSED(name, version, topic, ...) \
  CUresult cu##name(__VA_ARGS__) { return refuseDriverCall("cu" #name, topic); }
#include <heddle_cuda/api/driver_calls.h>
#undef __DRIVER
#undef __DRIVER_VARIANT
#undef __DRIVER_AS
#undef __DRIVER_REFUSED

// The symbols that programs of CUDA 10 and before have for the same calls.
#define HEDDLE_UNVERSIONED(name, Parameter)                        \
  extern "C" CUresult first_##name(Parameter) __asm__("cu" #name); \
  CUresult first_##name(Parameter argument) { return cu##name(argument); }
HEDDLE_UNVERSIONED(CtxDestroy, CUcontext)
HEDDLE_UNVERSIONED(CtxPushCurrent, CUcontext)
HEDDLE_UNVERSIONED(CtxPopCurrent, CUcontext*)
HEDDLE_UNVERSIONED(StreamDestroy, CUstream)
HEDDLE_UNVERSIONED(EventDestroy, CUevent)
HEDDLE_UNVERSIONED(DevicePrimaryCtxRelease, CUdevice)
HEDDLE_UNVERSIONED(DevicePrimaryCtxReset, CUdevice)

extern "C" CUresult first_MemHostRegister(void*, size_t, unsigned) __asm__("cuMemHostRegister");
CUresult first_MemHostRegister(void* start, size_t bytes, unsigned flags) {
  return AsMemHostRegister::call(start, bytes, flags);
}

// Bindings do not load unless they find these, though few programs call them.
// clang-format off
#define HEDDLE_UNDECLARED(each) \
  each(IpcCloseMemHandle, __IPC) each(IpcGetEventHandle, __IPC) each(IpcGetMemHandle, __IPC) \
  each(IpcOpenEventHandle, __IPC) each(IpcOpenMemHandle, __IPC) each(IpcOpenMemHandle_v2, __IPC) \
  each(GLCtxCreate, __GRAPHICS) each(GraphicsGLRegisterBuffer, __GRAPHICS) each(GraphicsGLRegisterImage, __GRAPHICS) \
  each(GraphicsMapResources, __GRAPHICS) each(GraphicsResourceGetMappedPointer_v2, __GRAPHICS) \
  each(GraphicsResourceSetMapFlags, __GRAPHICS) each(GraphicsSubResourceGetMappedArray, __GRAPHICS) \
  each(GraphicsUnmapResources, __GRAPHICS) each(GraphicsUnregisterResource, __GRAPHICS) \
  each(MemcpyDtoDAsync, "addresses of 32 bits") \
  each(DeviceGetProperties, "") each(ProfilerInitialize, "") each(MipmappedArrayCreate, "") \
  each(MipmappedArrayDestroy, "") each(MipmappedArrayGetLevel, "") \
  HEDDLE_OF_REFERENCES(each, __TEXTURE_REFERENCES)
#define HEDDLE_OF_REFERENCES(each, topic) \
  each(ModuleGetSurfRef, topic) each(ModuleGetTexRef, topic) each(ParamSetTexRef, topic) each(SurfRefGetArray, topic) \
  each(SurfRefSetArray, topic) each(TexRefCreate, topic) each(TexRefDestroy, topic) each(TexRefGetAddressMode, topic) \
  each(TexRefGetAddress_v2, topic) each(TexRefGetArray, topic) each(TexRefGetFilterMode, topic) \
  each(TexRefGetFlags, topic) each(TexRefGetFormat, topic) each(TexRefSetAddress2D_v2, topic) \
  each(TexRefSetAddress2D_v3, topic) each(TexRefSetAddressMode, topic) each(TexRefSetAddress_v2, topic) \
  each(TexRefSetArray, topic) each(TexRefSetFilterMode, topic) each(TexRefSetFlags, topic) each(TexRefSetFormat, topic)
// clang-format on
#define HEDDLE_REFUSE(name, topic)                          \
  extern "C" CUresult refused_##name() __asm__("cu" #name); \
  CUresult refused_##name() { return refuseDriverCall("cu" #name, topic); }
HEDDLE_UNDECLARED(HEDDLE_REFUSE)

extern "C" CUresult first_GetProcAddress(const char*, void**, int, cuuint64_t) __asm__("cuGetProcAddress");
CUresult first_GetProcAddress(const char* name, void** function, int version, cuuint64_t flags) {
  const CUresult code = cuGetProcAddress(name, function, version, flags, nullptr);
  return code == CUDA_SUCCESS && *function == nullptr ? CUDA_ERROR_NOT_FOUND : code;
}

#define HEDDLE_ENTRY(name, since, function)                            \
  EntryPoint{"cu" #name, since, reinterpret_cast<Function>(&function), \
             reinterpret_cast<Function>(&OnOwnStream<&function>::call)},
#define __DRIVER(name, version, since, ...) HEDDLE_ENTRY(name, since, cu##name)
#define __DRIVER_VARIANT(name, version, since, ...) HEDDLE_ENTRY(name, since, cu##name##version)
#define __DRIVER_AS(runtime, name, version, since, ...) HEDDLE_ENTRY(name, since, As##name::call)
#define __DRIVER_REFUSED(name, ...) HEDDLE_ENTRY(name, 0, cu##name)

/// A name's versions are listed from the oldest.
CUresult cuGetProcAddress(const char* name, void** function, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult* status) {
  static const auto entries = std::to_array({HEDDLE_ENTRY(GetProcAddress, 0, first_GetProcAddress)
#include <heddle_cuda/api/driver_calls.h>
  });
  if (name == nullptr || function == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *function = nullptr;
  auto found = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  for (const EntryPoint& entry : entries) {
    if (entry.name != name) continue;
    const bool isOwnStream = (flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) != 0;
    if (entry.since <= version) *function = reinterpret_cast<void*>(isOwnStream ? entry.onOwnStream : entry.call);
    found = *function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
  }
  giveIfWanted(status, found);
  return CUDA_SUCCESS;
}

// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming, readability-named-parameter)

/// NVIDIA's runtime and libraries begin with this call, and what it gives is not documented.
CUresult cuGetExportTable(const void** /*table*/, const CUuuid* /*id*/) {
  Context::get().session.journal.fail(
      "the program has NVIDIA's own CUDA runtime, as CuPy and PyTorch do, which needs undocumented parts of the "
      "driver; the emulator runs programs that `heddle cc` built, and those that use only the driver API");
  return CUDA_ERROR_NOT_SUPPORTED;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** function, unsigned version,
                                             unsigned long long flags, cudaDriverEntryPointQueryResult* status) {
  return guardQuery([=](Context&) {
    cuGetProcAddress(&given(symbol), &result(function), static_cast<int>(version), flags, nullptr);
    if (*function == nullptr) throw Unsupported{fmt::format("the driver API's {}", symbol)};
    giveIfWanted(status, cudaDriverEntryPointSuccess);
  });
}

cudaError_t cudaGetDriverEntryPoint(const char* symbol, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* status) {
  return cudaGetDriverEntryPointByVersion(symbol, function, CUDART_VERSION, flags, status);
}
