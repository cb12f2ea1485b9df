find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_library(HEDDLE_MPFR mpfr REQUIRED)
# The system's, which has Debian's NumPy.
find_program(HEDDLE_PYTHON python3 HINTS /usr/bin REQUIRED)

add_library(heddle_test_support STATIC support/command.cpp support/kernel_run.cpp support/scratch.cpp)
target_include_directories(heddle_test_support PUBLIC .)
target_link_libraries(heddle_test_support
  PUBLIC heddle_annotated fmt::fmt GTest::gmock_main nlohmann_json::nlohmann_json rapidcheck)
target_compile_definitions(heddle_test_support
  PUBLIC HEDDLE_COMMAND="$<TARGET_FILE:heddle_cli>" HEDDLE_BINARY_DIR="${PROJECT_BINARY_DIR}"
         HEDDLE_PYTHON="${HEDDLE_PYTHON}")
# The tests spend their time in kernels, and GoogleTest's macros are slow to optimise.
target_compile_options(heddle_test_support PUBLIC -O0)

add_dependencies(heddle_test_support heddle_cli)

set(test_environment HEDDLE_CACHE=${PROJECT_BINARY_DIR}/kernel-cache RC_PARAMS=seed=1)

add_library(heddle_fuzzed STATIC fuzz/parsers.cpp)
target_include_directories(heddle_fuzzed PUBLIC .)
target_link_libraries(heddle_fuzzed PRIVATE heddle_command)
if(HEDDLE_SANITIZE MATCHES fuzzer)
  add_executable(heddle-fuzzer fuzz/fuzzer.cpp)
  target_link_libraries(heddle-fuzzer PRIVATE heddle_fuzzed heddle_os -fsanitize=fuzzer)
endif()

# One program for each folder.
function(heddle_add_test_folder folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}-tests)
  if(folder MATCHES "cpp|conformance")
    heddle_add_kernels(${folder}-tests ${sources})
  else()
    target_sources(${folder}-tests PRIVATE ${sources})
  endif()
  target_link_libraries(${folder}-tests PRIVATE heddle_test_support ${ARGN})
  add_test(NAME ${folder} COMMAND ${folder}-tests --gtest_brief=1)
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT "${test_environment}")
endfunction()

heddle_add_test_folder(api)
heddle_add_test_folder(checks)
heddle_add_test_folder(command heddle_fuzzed)
heddle_add_test_folder(conformance)
heddle_add_test_folder(cpp)
heddle_add_test_folder(emulator)
heddle_add_test_folder(languages)
heddle_add_test_folder(maths ${HEDDLE_MPFR})
heddle_add_test_folder(vector)

# The longest start first, so that no core idles at the end.
set_tests_properties(vector PROPERTIES COST 990)
set_tests_properties(checks conformance emulator PROPERTIES COST 800)
set_tests_properties(command languages maths PROPERTIES COST 700)

find_library(HEDDLE_OPENCL_LOADER libOpenCL.so.1 REQUIRED)
heddle_add_test_folder(driver ${HEDDLE_OPENCL_LOADER})
set_property(TEST driver APPEND PROPERTY ENVIRONMENT OCL_ICD_VENDORS=$<TARGET_FILE:heddle-opencl>)

# The conformance suite again, where it compiles each kernel for two AMD GPUs.
find_library(HEDDLE_HIPRTC NAMES hiprtc amdhip64 REQUIRED)
add_library(amd_stand_in MODULE support/amd_stand_in.cpp)
target_include_directories(amd_stand_in SYSTEM PRIVATE ${HEDDLE_HIP_INCLUDE_DIR})
target_compile_definitions(amd_stand_in PRIVATE __HIP_PLATFORM_AMD__ __HIP_DISABLE_CPP_FUNCTIONS__)
add_test(NAME conformance/amd COMMAND conformance-tests --gtest_brief=1 --gtest_filter=*hip_0*:*hip_1*)
set_tests_properties(conformance/amd PROPERTIES COST 900 ENVIRONMENT
  "${test_environment};HEDDLE_OPENCL_LIBRARY=none;HEDDLE_HIP_LIBRARY=$<TARGET_FILE:amd_stand_in>;HEDDLE_HIPRTC_LIBRARY=${HEDDLE_HIPRTC}")

# A user's program could not link or load a library that has sanitizers.
if(NOT HEDDLE_SANITIZE)
  heddle_add_test_folder(package)
  set_tests_properties(package PROPERTIES COST 1000)
  heddle_add_test_folder(dropin)
  set_tests_properties(dropin PROPERTIES COST 950)
  add_executable(compute_sort dropin/clients/compute_sort.cpp)
  target_compile_options(compute_sort PRIVATE -O0)
  target_link_libraries(compute_sort PRIVATE Boost::headers ${HEDDLE_OPENCL_LOADER})
endif()
