cmake_minimum_required(VERSION 3.25)
project(heddle VERSION 0.1.0 DESCRIPTION "Runs GPU kernels on a CPU, exactly and deterministically" LANGUAGES C CXX)

option(HEDDLE_BUILD_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(HEDDLE_BUILD_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(HEDDLE_WERROR "Treat compiler warnings as errors" OFF)
set(HEDDLE_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize= takes them")

include(cmake/BuildSettings.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(api)
add_subdirectory(emulator)
add_subdirectory(backends)
add_subdirectory(compiler)

add_library(heddle SHARED)
add_library(heddle::heddle ALIAS heddle)
target_link_libraries(heddle PRIVATE heddle_api heddle_emulator heddle_backends)
target_include_directories(heddle PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/api/include>)
target_compile_features(heddle PUBLIC cxx_std_20)
target_link_options(heddle PRIVATE LINKER:-Bsymbolic-functions)
set_target_properties(heddle PROPERTIES SOVERSION 0 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_dependencies(heddle heddle-compiler heddle_device_files)

add_subdirectory(cli)

if(HEDDLE_BUILD_TESTS OR HEDDLE_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
if(HEDDLE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
