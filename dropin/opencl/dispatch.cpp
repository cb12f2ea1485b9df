// The table that the ICD loader calls through, and the calls for what the device lacks.

#include <cstring>

#include "opencl/objects.hpp"

namespace heddle::dropin::cl {
namespace {

/// A call that makes an object has its status last.
template <class Tag, class Result, class... Parameters>
void refuse(Result (*&entry)(Parameters...), Tag /*ownToEachCall*/, const char* name, Status status,
            const char* feature) {
  static const std::tuple reason{name, status, feature};
  entry = [](Parameters... parameters) -> Result {
    const cl_int code = call(std::get<0>(reason), [] {
      require(false, std::get<1>(reason), "the emulator has no {}", std::get<2>(reason));
    });
    const auto last = std::get<sizeof...(Parameters) - 1>(std::tuple(parameters...));
    if constexpr (std::is_pointer_v<Result> && std::is_same_v<decltype(last), cl_int* const>) {
      if (last != nullptr) *last = code;
    }
    if constexpr (std::is_same_v<Result, cl_int>) return code;
    return Result();
  };
}

void addRefusals(cl_icd_dispatch& table) {
#define HEDDLE_LACKS_WITH(status, feature, name) refuse(table.name, [] {}, #name, HEDDLE_CL(status), feature)
#define HEDDLE_LACKS(feature, name) HEDDLE_LACKS_WITH(INVALID_OPERATION, feature, name)
  HEDDLE_LACKS("shared virtual memory", clSVMAlloc);
  HEDDLE_LACKS("shared virtual memory", clSVMFree);
  HEDDLE_LACKS("shared virtual memory", clEnqueueSVMFree);
  HEDDLE_LACKS("shared virtual memory", clEnqueueSVMMemcpy);
  HEDDLE_LACKS("shared virtual memory", clEnqueueSVMMemFill);
  HEDDLE_LACKS("shared virtual memory", clEnqueueSVMMap);
  HEDDLE_LACKS("shared virtual memory", clEnqueueSVMUnmap);
  HEDDLE_LACKS("shared virtual memory", clEnqueueSVMMigrateMem);
  HEDDLE_LACKS("shared virtual memory", clSetKernelArgSVMPointer);
  HEDDLE_LACKS("shared virtual memory", clSetKernelExecInfo);
  HEDDLE_LACKS("pipes", clCreatePipe);
  HEDDLE_LACKS("SPIR-V", clCreateProgramWithIL);
  HEDDLE_LACKS("SPIR-V", clSetProgramSpecializationConstant);
  HEDDLE_LACKS("native kernels", clEnqueueNativeKernel);
  HEDDLE_LACKS("device queues", clSetDefaultDeviceCommandQueue);
  HEDDLE_LACKS("timer beside the host's", clGetDeviceAndHostTimer);
  HEDDLE_LACKS("timer beside the host's", clGetHostTimer);
  HEDDLE_LACKS("destructors of programs", clSetProgramReleaseCallback);
  HEDDLE_LACKS("way to change a queue", clSetCommandQueueProperty);
  HEDDLE_LACKS("sharing with OpenGL", clCreateFromGLBuffer);
  HEDDLE_LACKS("sharing with OpenGL", clCreateFromGLTexture);
  HEDDLE_LACKS("sharing with OpenGL", clCreateFromGLTexture2D);
  HEDDLE_LACKS("sharing with OpenGL", clCreateFromGLTexture3D);
  HEDDLE_LACKS("sharing with OpenGL", clCreateFromGLRenderbuffer);
  HEDDLE_LACKS("sharing with OpenGL", clGetGLObjectInfo);
  HEDDLE_LACKS("sharing with OpenGL", clGetGLTextureInfo);
  HEDDLE_LACKS("sharing with OpenGL", clEnqueueAcquireGLObjects);
  HEDDLE_LACKS("sharing with OpenGL", clEnqueueReleaseGLObjects);
  HEDDLE_LACKS("sharing with OpenGL", clGetGLContextInfoKHR);
  HEDDLE_LACKS("sharing with OpenGL", clCreateEventFromGLsyncKHR);
  HEDDLE_LACKS("sharing with EGL", clCreateFromEGLImageKHR);
  HEDDLE_LACKS("sharing with EGL", clCreateEventFromEGLSyncKHR);
  HEDDLE_LACKS("sharing with EGL", clEnqueueAcquireEGLObjectsKHR);
  HEDDLE_LACKS("sharing with EGL", clEnqueueReleaseEGLObjectsKHR);
  HEDDLE_LACKS_WITH(INVALID_VALUE, "sub-devices", clCreateSubDevicesEXT);
  HEDDLE_LACKS_WITH(INVALID_MEM_OBJECT, "pipes", clGetPipeInfo);
  HEDDLE_LACKS_WITH(INVALID_VALUE, "sub-devices", clCreateSubDevices);
  HEDDLE_LACKS_WITH(INVALID_VALUE, "built-in kernels", clCreateProgramWithBuiltInKernels);
#undef HEDDLE_LACKS
#undef HEDDLE_LACKS_WITH
}

void* extensionFunction(const char* name) {
  const std::string_view wanted = name != nullptr ? name : "";
  if (wanted == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(clIcdGetPlatformIDsKHR);
  return wanted == "clGetKernelSubGroupInfoKHR" ? reinterpret_cast<void*>(dispatchTable().clGetKernelSubGroupInfoKHR)
                                                : nullptr;
}

}  // namespace

const cl_icd_dispatch& dispatchTable() {
  static const cl_icd_dispatch table = [] {
    cl_icd_dispatch filled{};
    for (const auto add :
         {addDeviceCalls, addContextCalls, addQueueCalls, addEventCalls, addBufferCalls, addTransferCalls, addMapCalls,
          addImageCalls, addSamplerCalls, addProgramCalls, addKernelCalls, addLaunchCalls, addRefusals})
      add(filled);
    filled.clGetExtensionFunctionAddress = extensionFunction;
    filled.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id, const char* name) {
      return extensionFunction(name);
    };
    return filled;
  }();
  return table;
}

}  // namespace heddle::dropin::cl

// What loaders look up by name.

using heddle::dropin::cl::dispatchTable;

cl_int clIcdGetPlatformIDsKHR(cl_uint room, cl_platform_id* platforms, cl_uint* count) try {
  return dispatchTable().clGetPlatformIDs(room, platforms, count);
} catch (const heddle::Error& problem) {
  std::fprintf(stderr, "heddle: error: %s\n", problem.what());
  return CL_PLATFORM_NOT_FOUND_KHR;
}

void* clGetExtensionFunctionAddress(const char* name) { return dispatchTable().clGetExtensionFunctionAddress(name); }

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info what, size_t room, void* value, size_t* size) {
  return dispatchTable().clGetPlatformInfo(platform, what, room, value, size);
}
