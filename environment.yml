# What building and testing Heddle need, from conda-forge, on any Linux and with no root. docs/installing.md says how to use it.
name: heddle
channels:
  - conda-forge
  - nodefaults
dependencies:
  # To build.
  - binutils
  - cccl=3.2
  - clangxx=19.1.7
  - cli11=2.4  # Later versions wrap the examples in the help.
  - cmake
  - dlpack
  - eigen
  - fmt
  - gxx=14
  - libboost-devel
  - libclc=19.1.7
  - llvmdev=19.1.7
  - make
  - ninja
  - nlohmann_json
  - opencl-headers
  - pybind11
  - python=3.12
  - sysroot_linux-64=2.34
  - tbb-devel
  - xxhash
  - zlib
  # To test.
  - benchmark
  - clinfo
  - gdb
  - git
  - gmock
  - lit
  - mpfr
  - numpy
  - pocl-cpu
  - procps-ng
  - pytest
  - rapidcheck
