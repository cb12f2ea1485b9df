cmake_minimum_required(VERSION 3.25)
project(heddle VERSION 0.1.0 DESCRIPTION "Runs GPU kernels on a CPU, exactly and deterministically" LANGUAGES C CXX)

option(HEDDLE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(HEDDLE_BUILD_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(HEDDLE_WERROR "Treat compiler warnings as errors" OFF)
set(HEDDLE_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize= takes them")

include(cmake/BuildSettings.cmake)
include(cmake/Dependencies.cmake)
include(cmake/HeddleKernels.cmake)
include(cmake/Layers.cmake)
include(GNUInstallDirs)
set_property(GLOBAL PROPERTY HEDDLE_KERNEL_COMPILER ${HEDDLE_RESOURCE_DIR}/heddle-compiler)

add_subdirectory(api)
add_subdirectory(os)
add_subdirectory(toolchain)
add_subdirectory(emulator)
add_subdirectory(backends)
add_subdirectory(compiler)

add_library(heddle SHARED)
add_library(heddle::heddle ALIAS heddle)
target_link_libraries(heddle PRIVATE heddle_device heddle_toolchain heddle_emulator heddle_gpus heddle_device_list heddle_upper
  heddle_workload)
target_include_directories(heddle PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/api/include>)
target_compile_features(heddle PUBLIC cxx_std_20)
set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
target_link_options(heddle PRIVATE LINKER:-Bsymbolic-functions LINKER:--version-script=${exports})
# The number goes up whenever a public type changes its layout, so that an old binary cannot load the wrong library.
set_target_properties(heddle PROPERTIES SOVERSION 1 LINK_DEPENDS ${exports} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# conda's libraries may need a later C++ library than the one that the compiler links, and get it at run time.
if(EXISTS ${LLVM_INSTALL_PREFIX}/conda-meta)
  target_link_options(heddle INTERFACE LINKER:--allow-shlib-undefined)
endif()
# The fuzzers compile no kernel.
if(NOT HEDDLE_SANITIZE MATCHES fuzzer)
  add_dependencies(heddle heddle-compiler heddle_device_files)
endif()

add_subdirectory(dropin)
add_subdirectory(cli)
add_subdirectory(python)
include(cmake/Package.cmake)
heddle_use_standard_headers(heddle_os heddle_device heddle_upper heddle_workload heddle_toolchain heddle_emulator heddle_gpus
  heddle_device_list heddle_exchange heddle_session heddle-cuda heddle-opencl heddle_command)

if(PROJECT_IS_TOP_LEVEL)
  enable_testing()
  add_subdirectory(examples)
endif()
if(HEDDLE_BUILD_TESTS OR HEDDLE_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
if(HEDDLE_BUILD_TESTS)
  add_subdirectory(tests)
endif()
