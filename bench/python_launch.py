"""Prints what one launch of a tiny kernel costs from Python. Usage: PYTHONPATH=build/python python3 THIS"""

import timeit

import numpy as np

import heddle

SOURCE = "__global__ void scale(float* data, int n, float by) { if (threadIdx.x < n) data[threadIdx.x] *= by; }"
LAUNCHES = 20000

for checks in True, False:
    program, data = heddle.compile(SOURCE, checks=checks), np.ones(8, np.float32)
    seconds = min(timeit.repeat(lambda: program.scale[1, 8](data, 8, 1.0), number=LAUNCHES, repeat=7))
    print(f"{'checked' if checks else 'unchecked'}: {seconds / LAUNCHES * 1e6:.1f} us")
