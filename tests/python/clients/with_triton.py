# Triton compiles the annotations of a kernel, so these have only its own.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-untyped-decorators
import warnings

import numpy as np
import triton
import triton.language as tl

import heddle.triton

heddle.triton.activate()


@triton.jit
def normalise(source, target, width, BLOCK: tl.constexpr, MASKS: tl.constexpr):
    column = tl.arange(0, BLOCK)
    at = tl.program_id(0) * width + column
    row = tl.load(source + at, mask=(column < width) | (not MASKS), other=0.0)  # the defect
    tl.store(target + at, row / tl.sum(row), mask=column < width)


@triton.autotune([triton.Config({"STEP": 32}, num_stages=3), triton.Config({"STEP": 16}, num_stages=1)], key=["depth"],
                 reset_to_zero=["c"])
@triton.jit
def product(a, b, c, depth, b_row, b_column, STEP: tl.constexpr):
    side, along = tl.arange(0, 64), tl.arange(0, STEP)
    total = tl.zeros((64, 64), tl.float32)
    for k in range(0, depth, STEP):
        left = tl.load(a + side[:, None] * depth + k + along[None, :])
        right = tl.load(b + (k + along[:, None]) * b_row + side[None, :] * b_column)
        total = tl.dot(left, right, total)
    tl.atomic_add(c + side[:, None] * 64 + side[None, :], total)


warnings.simplefilter("error", heddle.CheckWarning)
random = np.random.default_rng(1)
for arch in 80, 90:
    heddle.triton.activate(arch)
    a, b = random.integers(-4, 5, (2, 64, 128)).astype(np.float16)
    c = np.zeros((64, 64), np.float32)
    product[(1,)](a, b.T, c, 128, 1, 128)
    assert (c == a @ b.T).all()

    source, target = random.random((2, 3, 200), np.float32)
    normalise[(3,)](source, target, 200, 256, True)
    assert np.allclose(target, source / source.sum(axis=1, keepdims=True))
    try:
        normalise[(3,)](source, target, 200, 256, False)
    except heddle.CheckFailure as failure:
        finding = failure.findings[0]
        name = finding.message.split("'")[1].split("[")[0]
        print(f"sm_{arch}: {finding.kind} of '{name}' at line {finding.sites[0].line}")
