# The conda package, for rattler-build. docs/installing.md has the command.
package:
  name: heddle
  version: 0.1.0

source:
  path: ../..

build:
  script:
    - cmake -G Ninja -B build-conda $CMAKE_ARGS -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$PREFIX"
      -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_PREFIX_PATH="$PREFIX" -DHEDDLE_PYTHON="$PYTHON"
      -DHEDDLE_BUILD_TESTS=OFF -DHEDDLE_BUILD_BENCHMARKS=OFF
    - cmake --build build-conda --target heddle-python --parallel "$CPU_COUNT"
    - cmake --install build-conda --strip
    - cmake --install build-conda --strip --component wheel --prefix "$SP_DIR"
    - cp -r build-conda/python/pytest_heddle.dist-info "$SP_DIR"

requirements:
  build:
    - cmake
    - gxx_linux-64 14.*
    - ninja
    - sysroot_linux-64 2.34.*
  host:
    - clang 19.1.7.*
    - cli11 2.4.*
    - dlpack
    - eigen
    - fmt
    - libboost-devel
    - libclc 19.1.7.*
    - llvmdev 19.1.7.*
    - nlohmann_json
    - opencl-headers
    - pybind11
    - python 3.12.*
    - tbb-devel
    - xxhash
    - zlib
  run:
    # Each compile of a kernel needs these.
    - binutils
    - cccl 3.2.*
    - clangxx 19.1.7.*
    - gxx 14.*
    - libllvm19 19.1.7.*
    - sysroot_linux-64 2.34.*
    - python

tests:
  - script:
      - heddle doctor
      - python -c "import heddle"
      - heddle cc examples/cuda_project/sum.cu -o sum
      - heddle exec --check -- ./sum 2>&1 | grep "error:"
    files:
      source:
        - examples/cuda_project/sum.cu

about:
  summary: Runs GPU kernels on a CPU, exactly and deterministically
  license: MIT AND Apache-2.0 WITH LLVM-exception AND MPL-2.0
  license_file: LICENSE
