"""PyOpenCL's arrays, reductions, scans and random numbers, each against NumPy."""

import numpy
import pyopencl
import pyopencl.array as arrays
from pyopencl import clmath, clrandom
from pyopencl.algorithm import copy_if
from pyopencl.scan import ExclusiveScanKernel, InclusiveScanKernel

context = pyopencl.create_some_context(interactive=False)
queue = pyopencl.CommandQueue(context)
print(context.devices[0].platform.name)

generator = numpy.random.default_rng(1)
reals = generator.random(50_001, dtype=numpy.float32)
counts = generator.integers(0, 100, 50_001, dtype=numpy.int32)
x, n = arrays.to_device(queue, reals), arrays.to_device(queue, counts)

assert numpy.array_equal((x * x + x).get(), reals * reals + reals)
assert numpy.allclose(clmath.sin(x).get(), numpy.sin(reals))
assert numpy.array_equal(arrays.arange(queue, 1000, dtype=numpy.int32)[100:300].get(), numpy.arange(100, 300))

assert arrays.sum(n).get() == counts.sum()
assert arrays.max(x).get() == reals.max()
assert numpy.isclose(arrays.dot(x, x).get(), numpy.dot(reals, reals))

sums = numpy.cumsum(counts)
assert numpy.array_equal(InclusiveScanKernel(context, numpy.int32, "a+b", "0")(n.copy()).get(), sums)
assert numpy.array_equal(ExclusiveScanKernel(context, numpy.int32, "a+b", "0")(n.copy()).get(), sums - counts)
kept, length, _ = copy_if(n, "ary[i] > 89")
assert numpy.array_equal(kept.get()[: length.get()], counts[counts > 89])

for kind in clrandom.PhiloxGenerator, clrandom.ThreefryGenerator:
    uniform = kind(context, seed=7).uniform(queue, 40_000, numpy.float32).get()
    assert 0 <= uniform.min() and uniform.max() <= 1 and abs(uniform.mean() - 0.5) < 0.01
    assert abs(uniform.std() - 12**-0.5) < 0.01
normal = clrandom.PhiloxGenerator(context, seed=7).normal(queue, 40_000, numpy.float64).get()
assert abs(normal.mean()) < 0.03 and abs(normal.std() - 1) < 0.03
print("ok")
