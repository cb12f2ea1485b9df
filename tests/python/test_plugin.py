"""The plugin of pytest, with a client that calls the driver through ctypes."""

import os
import subprocess
import sys
from pathlib import Path

from heddle import _native

TESTS = """
from ctypes import *
cuda, context, module, function, data = CDLL("libcuda.so.1"), c_void_p(), c_void_p(), c_void_p(), c_uint64()
assert cuda.cuInit(0) == cuda.cuCtxCreate_v2(byref(context), 0, 0) == cuda.cuModuleLoad(byref(module), {module!r}) == 0
assert cuda.cuModuleGetFunction(byref(function), module, b"stray") == cuda.cuMemAlloc_v2(byref(data), 16) == 0

def store_at(offset):
    offset = c_int(offset)
    arguments = (c_void_p * 2)(addressof(data), addressof(offset))
    assert cuda.cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, None, arguments, None) == 0

def test_before(): store_at(0)
def test_strays(): store_at(16)
def test_strays_again(): store_at(16)
def test_after(): store_at(12)
"""


def test_only_the_tests_that_made_an_error_fail(tmp_path: Path) -> None:
    module = bytes(Path(__file__).parents[1] / "command/data/module.ptx")
    (tmp_path / "test_client.py").write_text(TESTS.format(module=module))
    ran = subprocess.run([_native.command(), "exec", "--check", "--", sys.executable, "-m", "pytest", "-rA"],
                         cwd=tmp_path, env={**os.environ, "PYTHONPATH": ""}, capture_output=True, text=True)
    verdicts = [line.split(" - ")[0] for line in ran.stdout.splitlines() if line.startswith(("PASSED", "FAILED"))]
    assert verdicts == ["PASSED test_client.py::test_before", "PASSED test_client.py::test_after",
                        "FAILED test_client.py::test_strays", "FAILED test_client.py::test_strays_again"], ran.stderr
    assert "out-of-bounds write of global 'first[4]'" in ran.stdout
