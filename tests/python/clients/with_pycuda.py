import importlib

import numpy as np
from pycuda import driver
from pycuda.compiler import SourceModule

SOURCE = """
extern "C" __global__ void mirror(int* data, int waits) {
  __shared__ int stage[64];
  stage[threadIdx.x] = data[threadIdx.x];
  if (waits) __syncthreads();
  data[threadIdx.x] = stage[63 - threadIdx.x];  // the defect
}
"""

importlib.import_module("pycuda.autoinit")
mirror = SourceModule(SOURCE, no_extern_c=True, cache_dir=False).get_function("mirror")
data = np.arange(64, dtype=np.int32)
mirror(driver.InOut(data), np.int32(1), block=(64, 1, 1))
if list(data) == list(range(63, -1, -1)):
    print("the sound kernel is right")
mirror(driver.InOut(data), np.int32(0), block=(64, 1, 1))
