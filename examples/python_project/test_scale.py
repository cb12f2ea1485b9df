"""Tests scale.cu against NumPy. docs/guides/python.md finds its bug."""

import numpy as np

import heddle

program = heddle.load("scale.cu")


def check_doubling(n: int) -> None:
    data = np.arange(n, dtype=np.float32)
    program.scale[(n + 31) // 32, 32](data, n, 2.0)
    assert np.array_equal(data, 2 * np.arange(n))


def test_whole_blocks() -> None:
    check_doubling(64)


def test_a_partial_block() -> None:
    check_doubling(50)
