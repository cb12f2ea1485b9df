# Everything comes from the system: scripts/install-dependencies names apt's packages, and environment.yml conda-forge's.

# An active conda environment that has LLVM takes the system's place.
file(GLOB conda_llvm "$ENV{CONDA_PREFIX}/conda-meta/llvmdev-19.*.json")
if(conda_llvm)
  list(PREPEND CMAKE_PREFIX_PATH "$ENV{CONDA_PREFIX}")
endif()

find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(TBB REQUIRED)
find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)

find_path(HEDDLE_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(HEDDLE_EIGEN_INCLUDE_DIR unsupported/Eigen/FFT PATH_SUFFIXES eigen3 REQUIRED)
# It builds the library of built-in functions. The Clang for kernels is found at run time.
find_program(HEDDLE_CLANG clang PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)
find_file(HEDDLE_LIBCLC nvptx64--nvidiacl.bc PATHS ${LLVM_INSTALL_PREFIX}/share/clc /usr/lib/clc /usr/share/clc REQUIRED)

# The system's, which has the system's NumPy.
find_program(HEDDLE_PYTHON python3 HINTS /usr/bin)

# Only their headers: the libraries are loaded when a device is asked for.
find_path(HEDDLE_OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)
# The system's folder of headers would bring a second C library into an environment's build.
if(conda_llvm)
  set(hip_search NO_CMAKE_SYSTEM_PATH NO_SYSTEM_ENVIRONMENT_PATH)
endif()
find_path(HEDDLE_HIP_INCLUDE_DIR hip/hiprtc.h PATHS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES include ${hip_search})
if(NOT HEDDLE_HIP_INCLUDE_DIR)
  message(STATUS "HIP on AMD's GPUs is left out: it needs ROCm's headers")
endif()
