heddle_optimise_lightly()

add_subdirectory(src)

# The built-in functions of all kernel languages, as bitcode, with what they take from libclc.
set(HEDDLE_INTRINSICS ${PROJECT_SOURCE_DIR}/toolchain/abi/heddle_intrinsics.h)
file(GLOB library_files CONFIGURE_DEPENDS library/*)
add_custom_command(
  OUTPUT ${HEDDLE_RESOURCE_DIR}/builtins.bc
  COMMAND ${HEDDLE_CLANG} -x c++ -std=c++20 --target=nvptx64-unknown-nvidiacl --cuda-path=/nonexistent -nogpulib
          -nostdinc -ffreestanding -fno-exceptions -ffp-contract=off -fno-math-errno -O2 -Wall -Wextra -Werror
          -I ${PROJECT_SOURCE_DIR}/toolchain/abi -Xclang -mlink-builtin-bitcode -Xclang ${HEDDLE_LIBCLC}
          -Wno-linker-warnings -Wno-return-type-c-linkage -emit-llvm -c ${CMAKE_CURRENT_SOURCE_DIR}/library/builtins.cpp
          -o ${HEDDLE_RESOURCE_DIR}/builtins.bc
  DEPENDS ${library_files} ${HEDDLE_INTRINSICS}
  VERBATIM)
add_custom_target(heddle_device_files DEPENDS ${HEDDLE_RESOURCE_DIR}/builtins.bc)

configure_file(portable/prelude.in ${HEDDLE_RESOURCE_DIR}/prelude.in COPYONLY)

# The headers that kernels see. They lie in Heddle's own folder, where they can hide no vendor's.
file(GLOB_RECURSE kernel_headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} include/*)
foreach(header IN LISTS kernel_headers)
  configure_file(${header} ${HEDDLE_RESOURCE_DIR}/${header} COPYONLY)
endforeach()
configure_file(${HEDDLE_INTRINSICS} ${HEDDLE_RESOURCE_DIR}/include/heddle_intrinsics.h COPYONLY)
configure_file(${PROJECT_SOURCE_DIR}/toolchain/abi/heddle_tensor_map.h ${HEDDLE_RESOURCE_DIR}/include COPYONLY)

# The public headers too, for C++ files that the command compiles, and for <heddle/grid.hpp> in CUDA and HIP.
file(GLOB_RECURSE public_headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/api ${PROJECT_SOURCE_DIR}/api/include/*)
foreach(header IN LISTS public_headers)
  configure_file(${PROJECT_SOURCE_DIR}/api/${header} ${HEDDLE_RESOURCE_DIR}/${header} COPYONLY)
endforeach()

# Vendors' header names whose contents another header has.
function(heddle_alias_headers real)
  foreach(header IN LISTS ARGN)
    file(CONFIGURE OUTPUT ${HEDDLE_RESOURCE_DIR}/include/${header} CONTENT "#include <${real}>\n")
  endforeach()
  set(aliases ${aliases} ${ARGN} PARENT_SCOPE)
endfunction()
heddle_alias_headers(heddle_cuda/prelude.h
  builtin_types.h cuda_profiler_api.h cuda_runtime.h cuda_runtime_api.h device_atomic_functions.h
  device_functions.h device_launch_parameters.h driver_types.h math_functions.h vector_functions.h vector_types.h
  channel_descriptor.h common_functions.h cuda_device_runtime_api.h cuda_surface_types.h cuda_texture_types.h
  device_types.h driver_functions.h host_defines.h library_types.h surface_functions.h surface_types.h
  texture_fetch_functions.h texture_types.h cudaProfiler.h cuda_occupancy.h cuda_stdint.h device_double_functions.h
  host_config.h sm_20_atomic_functions.h sm_20_intrinsics.h sm_30_intrinsics.h sm_32_atomic_functions.h
  sm_32_intrinsics.h sm_35_atomic_functions.h sm_35_intrinsics.h sm_60_atomic_functions.h sm_61_intrinsics.h
  surface_indirect_functions.h texture_indirect_functions.h crt/common_functions.h crt/device_functions.h
  crt/host_config.h crt/host_defines.h crt/math_functions.h)
heddle_alias_headers(heddle_cuda/hip.h
  hip/device_functions.h hip/hip_runtime.h hip/hip_runtime_api.h hip/hip_vector_types.h hip/math_functions.h
  hip/channel_descriptor.h hip/driver_types.h hip/hip_common.h hip/hip_ext.h hip/hip_gl_interop.h hip/hip_profile.h hip/hip_texture_types.h
  hip/hip_version.h hip/library_types.h hip/surface_types.h hip/texture_types.h)
heddle_alias_headers(nvtx3/nvToolsExt.h
  nvToolsExt.h nvToolsExtCuda.h nvToolsExtCudaRt.h nvtx3/nvToolsExtCuda.h nvtx3/nvToolsExtCudaRt.h nvtx3/nvtx3.hpp
  roctx.h roctracer/roctx.h)
heddle_alias_headers(cuda_fp4.h cuda_fp6.h)
heddle_alias_headers(cuda_fp16.h cuda_fp16.hpp hip/hip_fp16.h)
heddle_alias_headers(cuda_bf16.h cuda_bf16.hpp hip/hip_bf16.h hip/hip_bfloat16.h)
heddle_alias_headers(cooperative_groups.h hip/hip_cooperative_groups.h)
heddle_alias_headers(cooperative_groups/scan.h cooperative_groups/reduce.h)
heddle_alias_headers(cuda_pipeline.h cuda_pipeline_helpers.h cuda_pipeline_primitives.h)
heddle_alias_headers(cuda_awbarrier_primitives.h cuda_awbarrier.h cuda_awbarrier_helpers.h)
heddle_alias_headers(cublas_v2.h cublas_api.h)
heddle_alias_headers(cufft.h cufftXt.h)
heddle_alias_headers(cusparse.h cusparse_v2.h)
foreach(library IN ITEMS hipblas hipblaslt hipfft hiprand hipsparse)
  heddle_alias_headers(${library}/${library}.h ${library}.h)
endforeach()
heddle_alias_headers(hiprand/hiprand_kernel.h hiprand_kernel.h)
heddle_alias_headers(thrust/execution_policy.h thrust/system/hip/execution_policy.h thrust/system/hip/detail/par.h)
foreach(header IN ITEMS
    block/block_adjacent_difference block/block_discontinuity block/block_exchange block/block_histogram
    block/block_load block/block_merge_sort block/block_radix_rank block/block_radix_sort block/block_reduce
    block/block_scan block/block_shuffle block/block_store config device/device_adjacent_difference
    device/device_histogram device/device_merge_sort device/device_partition device/device_radix_sort
    device/device_reduce device/device_run_length_encode device/device_scan device/device_segmented_radix_sort
    device/device_segmented_reduce device/device_segmented_sort device/device_select
    iterator/constant_input_iterator iterator/counting_input_iterator iterator/transform_input_iterator
    thread/thread_operators util_allocator util_ptx util_type warp/warp_exchange warp/warp_load warp/warp_merge_sort
    warp/warp_reduce warp/warp_scan warp/warp_store)
  heddle_alias_headers(hipcub/hipcub.hpp hipcub/${header}.hpp)
endforeach()

# The libraries that the emulator lacks. A file may include their headers, and fails only if it uses one.
heddle_alias_headers(heddle_cuda/absent_library.h
  cublas.h cudnn.h cusolverDn.h cusolverSp.h nccl.h npp.h nvjpeg.h nvml.h  hipsolver/hipsolver.h
  rccl/rccl.h rocblas/rocblas.h rocfft/rocfft.h rocrand/rocrand.h rocrand/rocrand_kernel.h rocsolver/rocsolver.h
  rocsparse/rocsparse.h)

# A header that an earlier build left here would hide the real one.
file(GLOB_RECURSE stale_headers RELATIVE ${HEDDLE_RESOURCE_DIR} ${HEDDLE_RESOURCE_DIR}/include/*)
list(TRANSFORM aliases PREPEND include/)
list(REMOVE_ITEM stale_headers ${aliases} ${kernel_headers} ${public_headers} include/heddle_intrinsics.h
  include/heddle_tensor_map.h)
foreach(header IN LISTS stale_headers)
  file(REMOVE ${HEDDLE_RESOURCE_DIR}/${header})
endforeach()
