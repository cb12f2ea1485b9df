# Flags and output folders that every target of the project shares.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# The library finds the kernel compiler and its files in this folder beside itself.
set(HEDDLE_RESOURCE_DIR ${PROJECT_BINARY_DIR}/lib/heddle)

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release)
endif()
# -O3 makes the build slower and the runtime no faster: the hot loops are in the kernels.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# For a folder that spends its time in LLVM or in the library.
macro(heddle_optimise_lightly)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")
endmacro()

# For code that runs once in a command, and is mostly other libraries' templates: -Og compiles it in two thirds the time.
function(heddle_optimise_barely)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-Og>)
  endforeach()
endfunction()

# A compile is mostly spent on the same headers and templates, and a unity build meets them once.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# Only what a public header declares is exported.
macro(heddle_hide_symbols)
  set(CMAKE_CXX_VISIBILITY_PRESET hidden)
  set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
endmacro()

# Designated initialisers leave members to their defaults on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${HEDDLE_WERROR}>:-Werror>)
# GCC 12 reports overlapping copies inside std::string that cannot happen (GCC bug 105329).
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
# From version 13 on it takes a reference that a temporary's member function returns for one into the temporary.
add_compile_options($<$<AND:$<CXX_COMPILER_ID:GNU>,$<VERSION_GREATER_EQUAL:$<CXX_COMPILER_VERSION>,13>>:-Wno-dangling-reference>)
# Clang 19 warns of what GCC 12's std::stable_sort does inside.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
add_compile_options(-fno-semantic-interposition)
# Host results must not depend on whether the CPU fuses multiply-adds.
add_compile_options(-ffp-contract=off)
# LD_LIBRARY_PATH must come before a file's own search path, which conda's compilers put first.
add_link_options(LINKER:--enable-new-dtags)

if(HEDDLE_SANITIZE)
  add_compile_options(-O1 -g1 -fno-omit-frame-pointer -fsanitize=${HEDDLE_SANITIZE} -fno-sanitize-recover=all)
  # The instrumentation hides from GCC's flow analysis that a value was set.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  add_link_options(-fsanitize=${HEDDLE_SANITIZE})
endif()

# heddle_use_standard_headers(TARGET...)
#
# Has libraries share one precompiled copy of the standard headers and fmt. Their flags must be the project's own.
function(heddle_use_standard_headers)
  if(NOT TARGET heddle_standard_headers)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
    add_library(heddle_standard_headers OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
    target_link_libraries(heddle_standard_headers PRIVATE fmt::fmt)
    target_precompile_headers(heddle_standard_headers PRIVATE
      <algorithm> <chrono> <deque> <filesystem> <fstream> <functional> <map> <memory> <mutex> <set> <span> <sstream>
      <thread> <unordered_map> <variant> <fmt/format.h> <fmt/ranges.h>)
  endif()
  foreach(target IN LISTS ARGN)
    target_precompile_headers(${target} REUSE_FROM heddle_standard_headers)
  endforeach()
  # From GCC 13 on, -O2 sets these on x86, and a precompiled header serves only a compile that agrees on them.
  include(CheckCXXCompilerFlag)
  check_cxx_compiler_flag(-munroll-only-small-loops HEDDLE_UNROLLS_SMALL_LOOPS)
  if(HEDDLE_UNROLLS_SMALL_LOOPS)
    foreach(target IN ITEMS heddle_standard_headers ${ARGN})
      target_compile_options(${target} PRIVATE -munroll-only-small-loops -mvzeroupper)
    endforeach()
  endif()
endfunction()
