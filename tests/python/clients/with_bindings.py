import ctypes
from typing import Any

import numpy as np
from cuda.bindings import driver, nvrtc

SOURCE = """
extern "C" __global__ void mirror(int* data, int waits) {
  __shared__ int stage[64];
  stage[threadIdx.x] = data[threadIdx.x];
  if (waits) __syncthreads();
  data[threadIdx.x] = stage[63 - threadIdx.x];  // the defect
}
"""


def ok(result: Any) -> Any:
    assert int(result[0]) == 0, result
    return result[-1]


ok(driver.cuInit(0))
ok(driver.cuCtxSetCurrent(ok(driver.cuDevicePrimaryCtxRetain(ok(driver.cuDeviceGet(0))))))
program = ok(nvrtc.nvrtcCreateProgram(SOURCE.encode(), b"mirror.cu", 0, [], []))
ok(nvrtc.nvrtcCompileProgram(program, 1, [b"--gpu-architecture=compute_80"]))
image = b" " * ok(nvrtc.nvrtcGetPTXSize(program))
ok(nvrtc.nvrtcGetPTX(program, image))
mirror = ok(driver.cuModuleGetFunction(ok(driver.cuModuleLoadData(image)), b"mirror"))
data = np.arange(64, dtype=np.int32)
memory = ok(driver.cuMemAlloc(data.nbytes))
ok(driver.cuMemcpyHtoD(memory, data, data.nbytes))
for waits in 1, 0:
    ok(driver.cuLaunchKernel(mirror, 1, 1, 1, 64, 1, 1, 0, 0, ((memory, waits), (None, ctypes.c_int)), 0))
    ok(driver.cuMemcpyDtoH(data, memory, data.nbytes))
    if waits and list(data) == list(range(63, -1, -1)):
        print("the sound kernel is right")
ok(driver.cuMemFree(memory))
