find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_library(HEDDLE_MPFR mpfr REQUIRED)

# One precompiled header serves all test programs only if their flags are the same.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)

add_library(heddle_test_support STATIC support/command.cpp support/kernel_run.cpp support/scratch.cpp)
target_include_directories(heddle_test_support PUBLIC .)
target_link_libraries(heddle_test_support
  PUBLIC heddle_annotated heddle_os fmt::fmt GTest::gmock_main nlohmann_json::nlohmann_json rapidcheck)
target_compile_definitions(heddle_test_support
  PUBLIC HEDDLE_COMMAND="$<TARGET_FILE:heddle_cli>" HEDDLE_BINARY_DIR="${PROJECT_BINARY_DIR}"
         HEDDLE_PYTHON="${HEDDLE_PYTHON}"
         HEDDLE_AMD_STAND_IN="$<$<BOOL:${HEDDLE_HIP_INCLUDE_DIR}>:${CMAKE_CURRENT_BINARY_DIR}/libamd_stand_in.so>")
# The tests spend their time in kernels, and GoogleTest's macros are slow to optimise.
target_compile_options(heddle_test_support PUBLIC -O0)
target_precompile_headers(heddle_test_support PRIVATE
  <gmock/gmock.h> <nlohmann/json.hpp> <rapidcheck.h> <fmt/format.h> <fstream> <regex> <thread> <heddle/heddle.hpp>)

add_library(heddle_fuzzed STATIC fuzz/parsers.cpp ../dropin/driver/rtc_options.cpp ../emulator/src/run/kernel_printf.cpp)
foreach(source IN ITEMS front/declarations front/directives front/launch_syntax ptx/module_parser ptx/parser ptx/scanner)
  target_sources(heddle_fuzzed PRIVATE ${PROJECT_SOURCE_DIR}/compiler/src/${source}.cpp)
endforeach()
target_include_directories(heddle_fuzzed PUBLIC . PRIVATE ../emulator/src ../toolchain/abi)
target_link_libraries(heddle_fuzzed PRIVATE heddle_command heddle_front_headers heddle_llvm heddle_ptx_headers nlohmann_json::nlohmann_json)
target_compile_options(heddle_fuzzed PRIVATE -O0)
if(HEDDLE_SANITIZE MATCHES fuzzer)
  add_executable(heddle-fuzzer fuzz/fuzzer.cpp)
  target_link_libraries(heddle-fuzzer PRIVATE heddle_fuzzed heddle_os -fsanitize=fuzzer)
endif()

# What the quick tier needs. The slow tier needs everything.
add_custom_target(quick-tests)
add_dependencies(quick-tests heddle_cli matrix_product)
get_property(layer_checks GLOBAL PROPERTY HEDDLE_LAYER_CHECKS)
if(layer_checks)
  add_dependencies(quick-tests ${layer_checks})
endif()

# Every checked launch of every test is judged by both checkers, unless the test asks for one.
# With the usual limit on a compile, a busy machine would leave large kernels on the fibers.
set(test_environment HEDDLE_CACHE=${PROJECT_BINARY_DIR}/kernel-cache HEDDLE_CHECKER=both HEDDLE_COMPILE_SECONDS=3000
  RC_PARAMS=seed=1)

# heddle_add_suite(NAME PROGRAM [QUICK SHARDS] [SLOW SHARDS] [FILTER PATTERN] [ENVIRONMENT VARIABLE...])
#
# Adds a program's tests to each tier, in so many shards. Those of the slow tier have names that begin with "Slow", and
# only `ctest -C slow` runs them. With no quick shards, all are slow.
function(heddle_add_suite name program)
  cmake_parse_arguments(suite "" "QUICK;SLOW;FILTER" ENVIRONMENT ${ARGN})
  set(QUICK_filter "*${suite_FILTER}-Slow*")
  set(SLOW_filter "*${suite_FILTER}")
  if(suite_QUICK)
    set(SLOW_filter "Slow${SLOW_filter}")
    add_dependencies(quick-tests ${program})
  endif()
  set(SLOW_options CONFIGURATIONS slow)
  foreach(tier QUICK SLOW)
    if(NOT suite_${tier})
      continue()
    endif()
    string(TOLOWER ${tier} label)
    foreach(number RANGE 1 ${suite_${tier}})
      math(EXPR shard "${number} - 1")
      set(test ${name}/${label}-${number})
      add_test(NAME ${test} COMMAND ${program} --gtest_brief=1 --gtest_filter=${${tier}_filter} ${${tier}_options})
      set_tests_properties(${test} PROPERTIES LABELS ${label} ENVIRONMENT
        "${test_environment};GTEST_TOTAL_SHARDS=${suite_${tier}};GTEST_SHARD_INDEX=${shard};${suite_ENVIRONMENT}")
    endforeach()
  endforeach()
endfunction()

# heddle_add_test_folder(FOLDER [WITH_KERNELS] [LIBRARIES LIBRARY...] ...)
#
# Builds one program of the folder. The other arguments are those of heddle_add_suite.
function(heddle_add_test_folder folder)
  cmake_parse_arguments(PARSE_ARGV 1 program WITH_KERNELS "QUICK;SLOW" "LIBRARIES;ENVIRONMENT")
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}-tests)
  if(program_WITH_KERNELS)
    # Files with kernels are kept out of CMake's unity builds, so this is one by hand.
    list(TRANSFORM sources REPLACE ".+" "#include \"\\0\"\n")
    string(CONCAT text ${sources})
    file(CONFIGURE OUTPUT ${folder}_tests.cpp CONTENT "${text}")
    heddle_add_kernels(${folder}-tests ${CMAKE_CURRENT_BINARY_DIR}/${folder}_tests.cpp)
  else()
    target_sources(${folder}-tests PRIVATE ${sources})
    target_precompile_headers(${folder}-tests REUSE_FROM heddle_test_support)
  endif()
  target_link_libraries(${folder}-tests PRIVATE heddle_test_support ${program_LIBRARIES})
  heddle_add_suite(${folder} ${folder}-tests QUICK ${program_QUICK} SLOW ${program_SLOW} ENVIRONMENT ${program_ENVIRONMENT})
endfunction()

# CTest starts them in this order, so the longest come first.
# A user's program could not link or load a library that has sanitizers.
find_library(HEDDLE_OPENCL_LOADER libOpenCL.so.1 REQUIRED)
if(NOT HEDDLE_SANITIZE)
  heddle_add_test_folder(package SLOW 4)
  heddle_add_test_folder(dropin QUICK 2 SLOW 4)
  add_executable(compute_sort dropin/clients/compute_sort.cpp)
  target_compile_options(compute_sort PRIVATE -O0)
  target_link_libraries(compute_sort PRIVATE Boost::headers ${HEDDLE_OPENCL_LOADER})
endif()

heddle_add_test_folder(vector QUICK 2 SLOW 6)
heddle_add_test_folder(checks QUICK 3 SLOW 3)
# No correct checker can be made to disagree with the other, so that test calls the comparison itself.
target_sources(checks-tests PRIVATE ${PROJECT_SOURCE_DIR}/emulator/src/check/checker_choice.cpp)
target_include_directories(checks-tests PRIVATE ${PROJECT_SOURCE_DIR}/emulator/src)
heddle_add_test_folder(conformance WITH_KERNELS LIBRARIES heddle_command ${CMAKE_DL_LIBS} QUICK 1 SLOW 3)

# The conformance suite again, where it compiles each kernel for two AMD GPUs.
if(HEDDLE_HIP_INCLUDE_DIR)
  find_library(HEDDLE_HIPRTC NAMES hiprtc amdhip64 REQUIRED)
  add_library(amd_stand_in MODULE support/amd_stand_in.cpp)
  set_target_properties(amd_stand_in PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(amd_stand_in SYSTEM PRIVATE ${HEDDLE_HIP_INCLUDE_DIR})
  target_compile_definitions(amd_stand_in PRIVATE __HIP_PLATFORM_AMD__ __HIP_DISABLE_CPP_FUNCTIONS__)
  add_dependencies(conformance-tests amd_stand_in)
  heddle_add_suite(conformance-amd conformance-tests QUICK 1 SLOW 3 FILTER hip_* ENVIRONMENT
    HEDDLE_OPENCL_LIBRARY=none HEDDLE_HIP_LIBRARY=$<TARGET_FILE:amd_stand_in> HEDDLE_HIPRTC_LIBRARY=${HEDDLE_HIPRTC})
endif()

heddle_add_test_folder(command LIBRARIES heddle_fuzzed heddle_command QUICK 2 SLOW 1)
if(TARGET amd_stand_in)
  add_dependencies(command-tests amd_stand_in)
endif()
heddle_add_test_folder(emulator QUICK 2 SLOW 2)
heddle_add_test_folder(languages QUICK 2 SLOW 1)
heddle_add_test_folder(maths LIBRARIES ${HEDDLE_MPFR} QUICK 1 SLOW 2)
heddle_add_test_folder(cpp WITH_KERNELS QUICK 1)
heddle_add_test_folder(api QUICK 1 SLOW 1)
heddle_add_test_folder(driver LIBRARIES ${HEDDLE_OPENCL_LOADER} QUICK 1 ENVIRONMENT OCL_ICD_VENDORS=$<TARGET_FILE:heddle-opencl>)

if(TARGET heddle-python)
  add_dependencies(quick-tests heddle-python)
  set(pytest ${HEDDLE_PYTHON} -B -m pytest -q -p no:cacheprovider --basetemp)
  add_test(NAME python/quick COMMAND ${pytest} pytest-quick -k "not slow" ${CMAKE_CURRENT_SOURCE_DIR}/python)
  add_test(NAME python/slow COMMAND ${pytest} pytest-slow -k slow ${CMAKE_CURRENT_SOURCE_DIR}/python CONFIGURATIONS slow)
  foreach(tier IN ITEMS quick slow)
    set_tests_properties(python/${tier} PROPERTIES LABELS ${tier} ENVIRONMENT
      "${test_environment};PYTHONPATH=${PROJECT_BINARY_DIR}/python")
  endforeach()
endif()

# The compiler's passes, each on a small input, through LLVM's lit and FileCheck.
find_program(HEDDLE_LIT NAMES lit.py lit HINTS ${LLVM_INSTALL_PREFIX}/build/utils/lit REQUIRED)
add_test(NAME passes COMMAND ${HEDDLE_PYTHON} -B ${HEDDLE_LIT} -sv ${CMAKE_CURRENT_SOURCE_DIR}/passes
  -Dcompiler=$<TARGET_FILE:heddle-compiler> -Dtools=${LLVM_TOOLS_BINARY_DIR} -Doutput=${CMAKE_CURRENT_BINARY_DIR}/passes)
