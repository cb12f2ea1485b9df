heddle_hide_symbols()
heddle_optimise_lightly()

# What the kernel compiler and the library agree on: the protocol, the ABI of a compiled kernel, and Clang.
add_library(heddle_abi STATIC abi/clang_installation.cpp abi/collectives.cpp abi/compiler_protocol.cpp abi/matrices.cpp)
target_include_directories(heddle_abi PUBLIC abi)
target_link_libraries(heddle_abi PRIVATE heddle_error_headers heddle_os nlohmann_json::nlohmann_json)
heddle_optimise_barely(heddle_abi)
target_compile_definitions(heddle_abi PUBLIC HEDDLE_VERSION="${PROJECT_VERSION}")
# Kernels call it for each sub-group operation.
set_source_files_properties(abi/collectives.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)

# The compiler's client.
add_library(heddle_toolchain OBJECT
  src/compiler_driver.cpp
  src/compiler_process.cpp
  src/described_kernel.cpp
  src/formula.cpp
  src/installation.cpp
  src/kernel_cache.cpp
  src/normal_form.cpp
  src/profiles.cpp)
target_include_directories(heddle_toolchain PUBLIC include)
target_include_directories(heddle_toolchain SYSTEM PRIVATE ${HEDDLE_XXHASH_INCLUDE_DIR})
target_link_libraries(heddle_toolchain
  PUBLIC heddle_abi heddle_device_headers Boost::headers PRIVATE heddle_os fmt::fmt ${CMAKE_DL_LIBS})
heddle_check_layer(heddle_toolchain heddle_device)
