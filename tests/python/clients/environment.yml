# The Python is that of Debian 12, for which the package is built.
channels: [conda-forge]
dependencies: [python=3.11, cuda-version=12.9, cuda-bindings, cuda-nvcc-impl, cuda-nvrtc, numba, pycuda, triton]
