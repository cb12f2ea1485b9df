#include "opencl/opencl_api.hpp"

#include <CL/cl_ext.h>
#include <fmt/format.h>

#include "gpu/shared_library.hpp"
#include "heddle/error.hpp"

namespace heddle::gpu {

const OpenClApi& openCl() {
  static const OpenClApi api = [] {
    const SharedLibrary loader("HEDDLE_OPENCL_LIBRARY", {"libOpenCL.so.1"});
    OpenClApi functions{};
#define HEDDLE_BIND(name) loader.bind(functions.name, #name);
    HEDDLE_OPENCL_FUNCTIONS(HEDDLE_BIND)
#undef HEDDLE_BIND
    if (loader.has("clGetKernelSubGroupInfo")) loader.bind(functions.getKernelSubGroupInfo, "clGetKernelSubGroupInfo");
    return functions;
  }();
  return api;
}

std::string describeOpenClStatus(cl_int status) {
  switch (status) {
    case -9999: return "NVIDIA's error -9999; a kernel has faulted: try `heddle check`";
#define HEDDLE_NAME(code, hint) \
  case code: return #code hint;
      HEDDLE_NAME(CL_DEVICE_NOT_AVAILABLE, "")
      HEDDLE_NAME(CL_COMPILER_NOT_AVAILABLE, "")
      HEDDLE_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE, "; the device's memory is full")
      HEDDLE_NAME(CL_OUT_OF_RESOURCES, "; the kernel faulted, or its group is too large for it: try `heddle check`")
      HEDDLE_NAME(CL_OUT_OF_HOST_MEMORY, "")
      HEDDLE_NAME(CL_BUILD_PROGRAM_FAILURE, "")
      HEDDLE_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "; the kernel may have faulted: try `heddle check`")
      HEDDLE_NAME(CL_INVALID_VALUE, "")
      HEDDLE_NAME(CL_INVALID_COMMAND_QUEUE, "; a kernel may have faulted: try `heddle check`")
      HEDDLE_NAME(CL_INVALID_BINARY, "")
      HEDDLE_NAME(CL_INVALID_BUILD_OPTIONS, "")
      HEDDLE_NAME(CL_INVALID_KERNEL_NAME, "")
      HEDDLE_NAME(CL_INVALID_ARG_INDEX, "")
      HEDDLE_NAME(CL_INVALID_ARG_SIZE, "")
      HEDDLE_NAME(CL_INVALID_KERNEL_ARGS, "")
      HEDDLE_NAME(CL_INVALID_WORK_GROUP_SIZE, "; use a smaller group")
      HEDDLE_NAME(CL_INVALID_BUFFER_SIZE, "; it is more than the device gives to one buffer")
      HEDDLE_NAME(CL_INVALID_GLOBAL_WORK_SIZE, "")
      HEDDLE_NAME(CL_PLATFORM_NOT_FOUND_KHR, "; /etc/OpenCL/vendors or OCL_ICD_VENDORS lists no driver that has one")
#undef HEDDLE_NAME
    default: return fmt::format("OpenCL error {}", status);
  }
}

void requireOpenCl(cl_int status, std::string_view action) {
  if (status != CL_SUCCESS) throw Error(fmt::format("cannot {}: {}", action, describeOpenClStatus(status)));
}

}  // namespace heddle::gpu
