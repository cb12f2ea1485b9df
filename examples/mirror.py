"""Reverses an array through shared memory, and forgets the barrier."""

import numpy as np

import heddle

program = heddle.compile("""
__global__ void mirror(int* data) {
  __shared__ int stage[8];
  stage[threadIdx.x] = data[threadIdx.x];
  data[threadIdx.x] = stage[7 - threadIdx.x];
}
""")

try:
    program.mirror[1, 8](np.arange(8, dtype=np.int32))
except heddle.CheckFailure as failure:
    print(failure)
