import numpy as np
from numba import cuda, int32


def mirror(data, waits):  # type: ignore[no-untyped-def]
    stage = cuda.shared.array(64, int32)
    stage[cuda.threadIdx.x] = data[cuda.threadIdx.x]
    if waits:
        cuda.syncthreads()
    data[cuda.threadIdx.x] = stage[63 - cuda.threadIdx.x]  # the defect


kernel = cuda.jit(lineinfo=True)(mirror)
data = np.arange(64, dtype=np.int32)
kernel[1, 64](data, True)
if list(data) == list(range(63, -1, -1)):
    print("the sound kernel is right")
kernel[1, 64](data, False)
cuda.close()
