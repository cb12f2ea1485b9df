# Everything comes from the system: scripts/install-dependencies names the Debian packages.

find_package(Boost 1.74 REQUIRED COMPONENTS context)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(TBB REQUIRED)
find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)

find_path(HEDDLE_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(HEDDLE_KISSFFT_INCLUDE_DIR kissfft/kissfft.hh REQUIRED)
find_program(HEDDLE_CLANG clang PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)
find_file(HEDDLE_LIBCLC nvptx64--nvidiacl.bc PATHS /usr/lib/clc /usr/share/clc REQUIRED)

# The system's, which has Debian's NumPy.
find_program(HEDDLE_PYTHON python3 HINTS /usr/bin)

# Only their headers: the libraries are loaded when a device is asked for.
find_path(HEDDLE_OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)
find_path(HEDDLE_HIP_INCLUDE_DIR hip/hiprtc.h REQUIRED)
