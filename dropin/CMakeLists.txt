heddle_optimise_lightly()

# What the drop-ins and the command hand to each other.
add_library(heddle_exchange STATIC
  exchange/capture_file.cpp exchange/cc_options.cpp exchange/launch_channel.cpp exchange/packing.cpp exchange/settings.cpp)
target_include_directories(heddle_exchange PUBLIC .)
target_include_directories(heddle_exchange SYSTEM PRIVATE ${HEDDLE_XXHASH_INCLUDE_DIR})
target_link_libraries(heddle_exchange PUBLIC heddle heddle_os fmt::fmt PRIVATE nlohmann_json::nlohmann_json)

add_library(heddle_session STATIC
  session/capturing.cpp session/journal.cpp session/regions.cpp session/session.cpp session/test_runners.cpp)
target_link_libraries(heddle_session PUBLIC heddle_exchange)

# The drop-ins lie in Heddle's own folder, where they can hide no vendor's library. They export only their C names.
function(heddle_add_dropin name)
  add_library(heddle-${name} SHARED ${ARGN})
  target_link_libraries(heddle-${name} PRIVATE heddle_session)
  target_link_options(heddle-${name} PRIVATE
    LINKER:-Bsymbolic-functions LINKER:-z,nodelete LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  set_target_properties(heddle-${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${HEDDLE_RESOURCE_DIR} BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/..
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endfunction()

heddle_add_dropin(cuda
  cuda/arrays.cpp
  cuda/capture.cpp
  cuda/context.cpp
  cuda/copies.cpp
  cuda/copy_calls.cpp
  cuda/devices.cpp
  cuda/error_names.cpp
  cuda/first_release.cpp
  cuda/graph.cpp
  cuda/graph_calls.cpp
  cuda/heap.cpp
  cuda/hip_calls.cpp
  cuda/kernel_calls.cpp
  cuda/launches.cpp
  cuda/listed_calls.cpp
  cuda/managed.cpp
  cuda/memory.cpp
  cuda/node_calls.cpp
  cuda/pools.cpp
  cuda/programs.cpp
  cuda/properties.cpp
  cuda/python_frames.cpp
  cuda/small_floats.cpp
  cuda/streams.cpp
  cuda/textures.cpp
  cuda/work.cpp
  driver/call.cpp
  driver/contexts.cpp
  driver/entry_points.cpp
  driver/functions.cpp
  driver/linker.cpp
  driver/memory_calls.cpp
  driver/modules.cpp
  driver/rtc.cpp
  driver/rtc_options.cpp
  driver/tensor_maps.cpp)
# They redefine the macros of the headers.
set_source_files_properties(cuda/listed_calls.cpp driver/entry_points.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# With no SONAME a program records its whole path, and so needs no RPATH, whoever links it.
set_target_properties(heddle-cuda PROPERTIES NO_SONAME ON)
target_include_directories(heddle-cuda SYSTEM PRIVATE ${HEDDLE_RESOURCE_DIR}/include)

# `heddle exec` puts this folder first on the loader's path.
set(drivers ${HEDDLE_RESOURCE_DIR}/drivers)
file(MAKE_DIRECTORY ${drivers})
file(CREATE_LINK libcuda.so.1 ${drivers}/libcuda.so SYMBOLIC)
file(CREATE_LINK libnvrtc.so.12 ${drivers}/libnvrtc.so SYMBOLIC)
# It only depends on the drop-in. A symbolic link would become a copy in a wheel, and so a second context.
file(CONFIGURE OUTPUT no_code.cpp CONTENT "")
add_library(heddle-driver SHARED ${CMAKE_CURRENT_BINARY_DIR}/no_code.cpp)
add_dependencies(heddle-driver heddle-cuda)
target_link_options(heddle-driver PRIVATE -L${HEDDLE_RESOURCE_DIR} LINKER:--no-as-needed,-l:libheddle-cuda.so)
set_target_properties(heddle-driver PROPERTIES PREFIX "" OUTPUT_NAME libcuda SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY ${drivers} BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/..)
foreach(major IN ITEMS 12 13)
  add_library(heddle-nvrtc-${major} SHARED driver/nvrtc_proxy.cpp)
  target_include_directories(heddle-nvrtc-${major} SYSTEM PRIVATE ${HEDDLE_RESOURCE_DIR}/include)
  target_compile_options(heddle-nvrtc-${major} PRIVATE -fno-sanitize=all)
  # NVIDIA's library gives its symbols its own name as their version.
  target_link_options(heddle-nvrtc-${major} PRIVATE -fno-sanitize=all LINKER:--as-needed,--default-symver)
  set_target_properties(heddle-nvrtc-${major} PROPERTIES
    PREFIX "" OUTPUT_NAME libnvrtc SUFFIX .so.${major} LIBRARY_OUTPUT_DIRECTORY ${drivers})
endforeach()

# The stand-ins for the vendors' libraries lie in the same file, so that -lcublas and its kin need add nothing.
add_library(heddle_routines OBJECT
  libraries/absent_routines.cpp
  libraries/blas_arguments.cpp
  libraries/blas_calls.cpp
  libraries/blas_handles.cpp
  libraries/blas_lt.cpp
  libraries/blas_matrices.cpp
  libraries/blas_vectors.cpp
  libraries/fft.cpp
  libraries/line_transform.cpp
  libraries/numbers.cpp
  libraries/operands.cpp
  libraries/product.cpp
  libraries/rand.cpp
  libraries/routine.cpp
  libraries/sparse.cpp)
# The first two define macros of their own, and the loops of the others need the vectoriser.
set_source_files_properties(libraries/absent_routines.cpp libraries/blas_calls.cpp libraries/line_transform.cpp libraries/product.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(libraries/line_transform.cpp libraries/product.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
# A result must not depend on whether the host can fuse a multiplication and an addition.
target_compile_options(heddle_routines PRIVATE -ffp-contract=off)
target_include_directories(heddle_routines SYSTEM PRIVATE ${HEDDLE_RESOURCE_DIR}/include ${HEDDLE_EIGEN_INCLUDE_DIR})
target_link_libraries(heddle_routines PRIVATE heddle_session TBB::tbb)
target_link_libraries(heddle-cuda PRIVATE heddle_routines)

heddle_add_dropin(opencl
  opencl/buffers.cpp
  opencl/contexts.cpp
  opencl/device.cpp
  opencl/dispatch.cpp
  opencl/events.cpp
  opencl/images.cpp
  opencl/kernels.cpp
  opencl/launches.cpp
  opencl/maps.cpp
  opencl/objects.cpp
  opencl/programs.cpp
  opencl/queues.cpp
  opencl/samplers.cpp
  opencl/transfers.cpp)
target_include_directories(heddle-opencl SYSTEM PRIVATE ${HEDDLE_OPENCL_INCLUDE_DIR})
target_compile_definitions(heddle-opencl PRIVATE HEDDLE_VERSION="${PROJECT_VERSION}")

# `heddle exec --check` preloads it into programs that have no sanitizer's runtime.
add_library(heddle-heap MODULE heap_blocks/heap_blocks.cpp heap_blocks/transfers.cpp)
target_include_directories(heddle-heap PRIVATE .)
target_compile_options(heddle-heap PRIVATE -O2 -U_FORTIFY_SOURCE -fno-builtin -fno-sanitize=all)
target_link_options(heddle-heap PRIVATE -fno-sanitize=all)
set_target_properties(heddle-heap PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${HEDDLE_RESOURCE_DIR})
add_dependencies(heddle_session heddle-heap)
