heddle_hide_symbols()

add_library(heddle_gpus OBJECT
  gpu/gpu_device.cpp
  gpu/gpu_kernel.cpp
  gpu/gpu_module.cpp
  gpu/shared_library.cpp
  hip/hip_backend.cpp
  hip/hip_program.cpp
  hip/hip_queue.cpp
  hip/nvidia_api.cpp
  opencl/opencl_api.cpp
  opencl/opencl_backend.cpp
  opencl/opencl_drivers.cpp
  opencl/opencl_images.cpp
  opencl/opencl_memory.cpp
  opencl/opencl_program.cpp
  opencl/opencl_queue.cpp
  opencl/opencl_sub_groups.cpp)
target_include_directories(heddle_gpus PUBLIC .)
target_include_directories(heddle_gpus SYSTEM PRIVATE ${HEDDLE_OPENCL_INCLUDE_DIR})
target_compile_definitions(heddle_gpus PRIVATE CL_TARGET_OPENCL_VERSION=120)
if(HEDDLE_HIP_INCLUDE_DIR)
  target_sources(heddle_gpus PRIVATE hip/amd_api.cpp)
  target_include_directories(heddle_gpus SYSTEM PRIVATE ${HEDDLE_HIP_INCLUDE_DIR})
  target_compile_definitions(heddle_gpus PRIVATE __HIP_PLATFORM_AMD__ __HIP_DISABLE_CPP_FUNCTIONS__)
else()
  target_sources(heddle_gpus PRIVATE hip/amd_left_out.cpp)
endif()
target_link_libraries(heddle_gpus PRIVATE heddle_toolchain heddle_os fmt::fmt ${CMAKE_DL_LIBS})
heddle_check_layer(heddle_gpus heddle_toolchain heddle_device)

# The list of devices, which alone names the emulator.
add_library(heddle_device_list OBJECT registry.cpp)
target_link_libraries(heddle_device_list PRIVATE heddle_emulator heddle_gpus heddle_os fmt::fmt)
