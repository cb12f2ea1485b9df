heddle_optimise_lightly()

add_executable(heddle-compiler
  src/checks/access_kinds.cpp
  src/checks/add_checks.cpp
  src/checks/arithmetic_checks.cpp
  src/checks/call_checks.cpp
  src/checks/check_calls.cpp
  src/checks/check_table.cpp
  src/checks/choices.cpp
  src/checks/direct_calls.cpp
  src/checks/exposure.cpp
  src/checks/memory_checks.cpp
  src/checks/promotion.cpp
  src/checks/provenance.cpp
  src/checks/screen.cpp
  src/checks/screen_objects.cpp
  src/checks/source_marks.cpp
  src/checks/taints.cpp
  src/cpp/discovery.cpp
  src/cpp/exceptions.cpp
  src/cpp/formula.cpp
  src/cpp/launch_plan.cpp
  src/cpp/launcher.cpp
  src/cpp/normal_form.cpp
  src/cpp/parameters.cpp
  src/cpp/primitives.cpp
  src/front/c_library.cpp
  src/front/clang.cpp
  src/front/declarations.cpp
  src/front/flush_denormals.cpp
  src/front/front_stage.cpp
  src/front/kernel_code.cpp
  src/front/linking.cpp
  src/front/local_addresses.cpp
  src/front/mangled_names.cpp
  src/front/narrow_vector_access.cpp
  src/front/opencl_builtins.cpp
  src/front/opencl_conversions.cpp
  src/front/opencl_memory.cpp
  src/front/refusals.cpp
  src/front/signatures.cpp
  src/front/source_repair.cpp
  src/intrinsics.cpp
  src/ir_tools.cpp
  src/main.cpp
  src/native/abi_access.cpp
  src/native/access_stage.cpp
  src/native/atomic_order.cpp
  src/native/code_generation.cpp
  src/native/debug_variables.cpp
  src/native/defined_results.cpp
  src/native/entry.cpp
  src/native/exit_slice.cpp
  src/native/futile_waits.cpp
  src/native/global_ids.cpp
  src/native/ids.cpp
  src/native/inlining.cpp
  src/native/library.cpp
  src/native/locate_stage.cpp
  src/native/memory_layout.cpp
  src/native/native_stage.cpp
  src/native/retarget.cpp
  src/native/service_calls.cpp
  src/native/sites.cpp
  src/native/undefined_operands.cpp
  src/native/work_counts.cpp
  src/toolchain.cpp
  src/translate/c_accesses.cpp
  src/translate/c_arithmetic.cpp
  src/translate/c_calls.cpp
  src/translate/c_intrinsics.cpp
  src/translate/c_kernel.cpp
  src/translate/c_values.cpp
  src/translate/c_wide_integers.cpp
  src/translate/flattening.cpp
  src/translate/memories.cpp
  src/translate/translate_stage.cpp
  src/vector/addresses.cpp
  src/vector/admission.cpp
  src/vector/flow.cpp
  src/vector/geometry.cpp
  src/vector/group_loops.cpp
  src/vector/item_function.cpp
  src/vector/lanes.cpp
  src/vector/masked_moves.cpp
  src/vector/meetings.cpp
  src/vector/private_memory.cpp
  src/vector/region_ends.cpp
  src/vector/regions.cpp
  src/vector/row_loads.cpp
  src/vector/screen_lowering.cpp
  src/vector/shapes.cpp
  src/vector/strides.cpp
  src/vector/vector_entry.cpp
  src/vector/widen_accesses.cpp
  src/vector/widen_control.cpp
  src/vector/widen_lane_operations.cpp
  src/vector/widen_operations.cpp
  src/vector/widening.cpp
  src/watchdog.cpp)
# A unity build for each folder, so that the cores share the work.
set_target_properties(heddle-compiler PROPERTIES UNITY_BUILD_MODE GROUP)
get_target_property(sources heddle-compiler SOURCES)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()
target_include_directories(heddle-compiler PRIVATE src)
target_include_directories(heddle-compiler SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(heddle-compiler PRIVATE heddle_abi fmt::fmt-header-only LLVM)
target_compile_definitions(heddle-compiler PRIVATE HEDDLE_CLANG="${HEDDLE_CLANG}")
# GCC 12 takes the operands that LLVM keeps before each instruction for a bad delete.
target_compile_options(heddle-compiler PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-mismatched-new-delete>)
set_target_properties(heddle-compiler PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${HEDDLE_RESOURCE_DIR})

# The built-in functions of all kernel languages, as bitcode, with what they take from libclc.
set(HEDDLE_INTRINSICS ${PROJECT_SOURCE_DIR}/emulator/abi/heddle_intrinsics.h)
file(GLOB library_files CONFIGURE_DEPENDS library/*)
add_custom_command(
  OUTPUT ${HEDDLE_RESOURCE_DIR}/builtins.bc
  COMMAND ${HEDDLE_CLANG} -x c++ -std=c++20 --target=nvptx64-unknown-nvidiacl --cuda-path=/nonexistent -nogpulib
          -nostdinc -ffreestanding -fno-exceptions -ffp-contract=off -fno-math-errno -O2 -Wall -Wextra -Werror
          -I ${PROJECT_SOURCE_DIR}/emulator/abi -Xclang -mlink-builtin-bitcode -Xclang ${HEDDLE_LIBCLC}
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
endfunction()
heddle_alias_headers(heddle_cuda/prelude.h
  builtin_types.h cuda.h cuda_profiler_api.h cuda_runtime.h cuda_runtime_api.h device_atomic_functions.h
  device_functions.h device_launch_parameters.h driver_types.h math_functions.h vector_functions.h vector_types.h)
heddle_alias_headers(heddle_cuda/hip.h
  hip/device_functions.h hip/hip_runtime.h hip/hip_runtime_api.h hip/hip_vector_types.h hip/math_functions.h)
heddle_alias_headers(cuda_fp16.h hip/hip_fp16.h)
heddle_alias_headers(cuda_bf16.h hip/hip_bf16.h hip/hip_bfloat16.h)
heddle_alias_headers(cooperative_groups.h hip/hip_cooperative_groups.h)
heddle_alias_headers(cooperative_groups/scan.h cooperative_groups/reduce.h)
