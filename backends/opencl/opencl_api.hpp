#pragma once

#include <CL/cl.h>

#include <memory>
#include <string_view>
#include <type_traits>

namespace heddle::gpu {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define HEDDLE_OPENCL_FUNCTIONS(each)                                                                               \
  each(clBuildProgram) each(clCreateBuffer) each(clCreateCommandQueue) each(clCreateContext) each(clCreateKernel)   \
      each(clCreateProgramWithBinary) each(clCreateProgramWithSource) each(clCreateSubBuffer)                       \
          each(clEnqueueCopyBuffer) each(clEnqueueFillBuffer) each(clEnqueueMapBuffer) each(clEnqueueNDRangeKernel) \
              each(clEnqueueReadBuffer) each(clEnqueueUnmapMemObject) each(clEnqueueWriteBuffer) each(clFinish)     \
                  each(clFlush) each(clGetDeviceIDs) each(clGetDeviceInfo) each(clGetEventProfilingInfo)            \
                      each(clGetPlatformIDs) each(clGetPlatformInfo) each(clGetProgramBuildInfo)                    \
                          each(clGetProgramInfo) each(clReleaseCommandQueue) each(clReleaseEvent)                   \
                              each(clReleaseKernel) each(clReleaseMemObject) each(clReleaseProgram)                 \
                                  each(clCreateImage) each(clCreateSampler) each(clReleaseSampler)                  \
                                      each(clEnqueueCopyBufferToImage) each(clEnqueueCopyImageToBuffer)             \
                                          each(clSetKernelArg) each(clWaitForEvents)

/// The ICD loader's functions.
struct OpenClApi {
#define HEDDLE_DECLARE(name) decltype(::name)* name;
  HEDDLE_OPENCL_FUNCTIONS(HEDDLE_DECLARE)
#undef HEDDLE_DECLARE

  /// Of OpenCL 2.1, and null in an older loader.
  cl_int (*getKernelSubGroupInfo)(cl_kernel, cl_device_id, cl_uint what, std::size_t inputBytes, const void* input,
                                  std::size_t bytes, void* value, std::size_t* bytesNeeded);
};
// NOLINTEND(bugprone-macro-parentheses)

/// Loads the ICD loader at the first call. Throws `Error` if there is none.
const OpenClApi& openCl();

/// Throws `Error` unless the status is success. `action` goes after "cannot".
void requireOpenCl(cl_int status, std::string_view action);
std::string describeOpenClStatus(cl_int status);

/// One reference to an object of OpenCL's.
template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

/// Calls a function whose last parameter takes its status.
template <class Handle, class... Parameters, class... Arguments>
Owned<Handle> createOpenCl(std::string_view action, cl_int (*release)(Handle), Handle (*create)(Parameters...),
                           Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  Owned<Handle> made(create(arguments..., &status), release);
  requireOpenCl(status, action);
  return made;
}

/// Asks `query(bytes, value, bytesNeeded)` for a string.
template <class Query>
std::string openClText(Query query) {
  std::size_t bytes = 0;
  requireOpenCl(query(0, nullptr, &bytes), "ask the OpenCL driver for a text");
  std::string text(bytes + 1, '\0');
  requireOpenCl(query(text.size(), text.data(), nullptr), "ask the OpenCL driver for a text");
  return text.substr(0, text.find('\0'));
}

}  // namespace heddle::gpu
