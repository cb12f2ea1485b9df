add_library(heddle_backends OBJECT
  gpu/gpu_device.cpp
  gpu/gpu_kernel.cpp
  gpu/gpu_module.cpp
  gpu/shared_library.cpp
  hip/amd_api.cpp
  hip/hip_backend.cpp
  hip/hip_program.cpp
  hip/hip_queue.cpp
  hip/nvidia_api.cpp
  opencl/opencl_api.cpp
  opencl/opencl_backend.cpp
  opencl/opencl_memory.cpp
  opencl/opencl_program.cpp
  opencl/opencl_queue.cpp
  registry.cpp)
# The GPUs learn a program's kernels from the emulator's front end, and share its cache.
target_include_directories(heddle_backends PRIVATE . ${PROJECT_SOURCE_DIR}/emulator/src)
target_include_directories(heddle_backends SYSTEM PRIVATE ${HEDDLE_OPENCL_INCLUDE_DIR} ${HEDDLE_HIP_INCLUDE_DIR})
target_compile_definitions(heddle_backends PRIVATE CL_TARGET_OPENCL_VERSION=120 __HIP_PLATFORM_AMD__ __HIP_DISABLE_CPP_FUNCTIONS__)
target_link_libraries(heddle_backends PRIVATE heddle_api heddle_emulator heddle_abi heddle_os Boost::headers fmt::fmt ${CMAKE_DL_LIBS})
