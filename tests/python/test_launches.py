"""Programs and launches: arguments, findings, and what happens around a running kernel."""

import array
import os
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import heddle

SOURCE = r"""
struct Affine { float factor; short offset; const float* bias; };
__device__ int calls;
__device__ int* counter;
__constant__ float weights[2];

__global__ void scale(float* data, int n, float factor) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) data[i] *= factor;
}
__global__ void copy(const float* from, float* to) { to[threadIdx.x] = from != nullptr ? from[threadIdx.x] : -1; }
__global__ void gather(const float* from, float* to, long stride) { to[threadIdx.x] = from[threadIdx.x * stride]; }
__global__ void apply(float* data, Affine by, int2 at) { data[at.x + at.y] = by.factor + by.offset + *by.bias; }
__global__ void mirror(int* data) {
  extern __shared__ int stage[];
  stage[threadIdx.x] = data[threadIdx.x];
  data[threadIdx.x] = stage[blockDim.x - 1 - threadIdx.x];
}
__global__ void shift(int* data, int by) { *data <<= by; }
__global__ void greet(unsigned char value) { printf("hello %d\n", value); }
__global__ void grind(volatile int* flags, unsigned long steps) {
  unsigned x = flags[0] = 1;
  while (steps-- > 0) x = x * x + 7;
  flags[1] = x;
}
__global__ void point() { counter = &calls; }
__global__ void pairs(Affine* all, float2 value) {}
template <class T, int N> __global__ void count(T* out) { *out = N * weights[1] + ++*counter; }
"""


@pytest.fixture(scope="module")
def program() -> heddle.Program:
    return heddle.compile(SOURCE)


def iota(count: int = 8) -> Any:
    return np.arange(count, dtype=np.float32)


class Tensor:
    """An array that has DLPack alone."""

    def __init__(self, values: Any) -> None:
        self.__dlpack__ = values.__dlpack__


def test_arrays_of_any_kind_are_updated_in_place(program: heddle.Program) -> None:
    plain, tensor, builtin = iota(), iota(), array.array("f", range(8))
    for given in plain, Tensor(tensor), builtin:
        assert program.scale[2, 4](given, np.int64(8), 2) == []
    assert list(plain) == list(tensor) == list(builtin) == list(2 * iota())


@pytest.mark.parametrize("wrap", [lambda values: values, Tensor])
def test_a_view_is_given_in_the_order_of_its_elements(program: heddle.Program, wrap: Any) -> None:
    matrix = iota(12).reshape(3, 4)
    program.scale[1, 4](wrap(matrix.T[::2]), 4, -1)
    assert matrix.tolist() == [[0, 1, -2, 3], [-4, 5, 6, 7], [-8, 9, 10, 11]]


def test_a_strided_array_is_given_as_it_lies(program: heddle.Program) -> None:
    out = iota(4)
    program.gather[1, 4](heddle.strided(iota()[::-2]), out, -2)
    assert out.tolist() == [7, 5, 3, 1]


def test_none_is_null_and_tuples_are_structs(program: heddle.Program) -> None:
    out = iota(4)
    program.copy[1, 2](None, out)
    program.apply[1, 1](out, (0.5, -3, iota()[7:]), (1, 2))
    assert out.tolist() == [-1, -1, 2, 4.5]


@pytest.mark.parametrize("arguments, kind, words", [
    ((np.zeros(8), 8, 2), TypeError, r"argument 1 of 'scale' \(float ?\* data\): it is an array of double"),
    ((iota().astype(">f4"), 8, 2), TypeError, "big-endian"),
    ((np.zeros(8, "i2,i2"), 8, 2), TypeError, "structs of 4 bytes"),
    ((np.zeros(8, object), 8, 2), TypeError, "no type for its elements"),
    (([1.0], 1, 2), TypeError, "list; give an array"),
    ((iota(), 8.0, 2), TypeError, "float; give an integer"),
    ((iota(), 8, iota(1)), TypeError, "give a number"),
    ((iota(), 1 << 31, 2), OverflowError, "2147483648 is not between"),
    ((iota(), 8, 1e300), OverflowError, "too large for a float"),
    ((iota(), 8), TypeError, "takes 3 argument"),
])
def test_arguments_are_held_to_the_signature(program: heddle.Program, arguments: Any, kind: Any, words: str) -> None:
    with pytest.raises(kind, match=words):
        program.scale[1, 8](*arguments)


def test_structs_and_vectors_take_no_numbers_of_another_type(program: heddle.Program) -> None:
    program.pairs[1, 1](np.zeros(16, np.uint8), iota(2))
    for arguments in (np.zeros(2), (1, 2)), (None, np.array([1, 2], np.int32)), (None, np.float64(1)):
        with pytest.raises(TypeError):
            program.pairs[1, 1](*arguments)


def test_copied_views_that_share_elements_are_one_array_or_are_refused(program: heddle.Program) -> None:
    data = iota()
    program.copy[1, 4](data[::2], data[1::2])
    assert data.tolist() == [0, 0, 2, 2, 4, 4, 6, 6]
    with pytest.raises(heddle.CheckFailure, match="data race"):
        program.gather[1, 4](data[::2], data[::2], 0)
    with pytest.raises(TypeError, match="shares elements"):
        program.copy[1, 4](data[::2], data)


def test_bad_sizes_and_names_are_refused(program: heddle.Program) -> None:
    sizes: Any
    for sizes in (0, 1), (1, 2.0), ((1, 1, 1, 1), 1), (1, 1, -4):
        with pytest.raises(ValueError):
            program.scale[sizes]
    with pytest.raises(heddle.LaunchError, match="limit of 1024"):
        program.scale[1, 2048](iota(), 8, 2)
    with pytest.raises(AttributeError, match="scale"):
        program.skale
    with pytest.raises(heddle.CompileError, match="undeclared identifier 'y'"):
        heddle.compile("__global__ void k(int* x) { *x = y; }")


def test_an_error_is_raised_at_its_line_of_python(program: heddle.Program) -> None:
    with pytest.raises(heddle.CheckFailure) as raised:
        program.mirror[1, 64, 256](np.arange(64, dtype=np.int32))
    race = pickle.loads(pickle.dumps(raised.value)).findings[0]
    assert race.kind == "race"
    lines = Path(race.sites[0].file).read_text().splitlines()
    assert all("stage[" in lines[site.line - 1] for site in race.sites)
    assert f"test_launches.py:{race.sites[0].line}:" in str(raised.value)


def test_the_checks_know_each_arrays_bounds_and_owner(program: heddle.Program) -> None:
    whole, frozen = iota(16), iota()
    frozen.flags.writeable = False
    for launch, kind in [(lambda: program.scale[1, 16](whole[:8], 9, 2), "out-of-bounds"),
                         (lambda: program.scale[1, 8](iota(0), 1, 2), "out-of-bounds"),
                         (lambda: program.scale[1, 8](frozen, 8, 2), "out-of-bounds"),
                         (lambda: program.copy[1, 4](whole[1:5], whole[:4]), "race")]:
        with pytest.raises(heddle.CheckFailure) as raised:
            launch()  # type: ignore[no-untyped-call]
        assert raised.value.findings[0].kind == kind
    assert whole[8] == 8
    with pytest.raises(ValueError, match="read-only"):
        heddle.compile(SOURCE, checks=False).scale[1, 8](frozen, 8, 2)
    assert list(frozen) == list(iota())


def test_warnings_are_issued_and_can_be_skipped_or_raised(program: heddle.Program) -> None:
    data = np.ones(1, np.int32)
    with pytest.warns(heddle.CheckWarning, match="shift"):
        assert [finding.kind for finding in program.shift[1, 1](data, 40)] == ["arithmetic"]
    assert heddle.compile(SOURCE, checks=heddle.Checks(skip=["arithmetic"])).shift[1, 1](data, 40) == []
    with pytest.raises(heddle.CheckFailure):
        heddle.compile(SOURCE, checks=heddle.Checks(warnings_as_errors=True)).shift[1, 1](data, 40)


def test_a_comment_of_python_accepts_a_finding(tmp_path: Path) -> None:
    source = tmp_path / "mirror.py"
    source.write_text("\n" * 10 + "out[i] = stage[63 - i]  # heddle: allow(race)\n")
    module = (Path(__file__).parents[1] / "command/data/module.ptx").read_text().replace("mirror.py", str(source))
    assert heddle.compile(module, "ptx", checks=heddle.Checks(skip="uninitialized")).mirror[1, 64](np.zeros(64, np.int32)) == []


def test_instances_of_a_template_share_the_variables() -> None:
    program, whole, real = heddle.compile(SOURCE), np.zeros(1, np.int32), np.zeros(1)
    program.write_variable("weights", np.array([0, 10], np.float32))
    program.point[1, 1]()
    with ThreadPoolExecutor() as pool:
        first, _ = pool.map(program.__getitem__, ["count<int, 2>", "count<int, 5>"])
    first[1, 1](whole)
    program["count<double,3>"][1, 1](real)
    first[1, 1](whole)
    assert (whole[0], real[0], np.frombuffer(program.read_variable("calls"), np.int32)[0]) == (23, 32, 3)


def test_printf_goes_to_pythons_output(program: heddle.Program, capsys: Any) -> None:
    program.greet[1, 1](200)
    assert capsys.readouterr().out == "hello 200\n"


@pytest.mark.parametrize("checks", [True, False])
def test_other_threads_run_meanwhile_and_ctrl_c_ends_a_kernel(checks: bool, capsys: Any) -> None:
    program, flags = heddle.compile(SOURCE, checks=checks), np.zeros(3, np.int32)

    def interrupt() -> None:
        while flags[0] == 0:
            os.sched_yield()
        os.kill(os.getpid(), signal.SIGINT)

    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        program.grind[1, 1](flags, 1 << 62)
    signal.signal(signal.SIGINT, earlier)
    assert "kernel 'grind' was interrupted" in capsys.readouterr().err
    data = iota()
    program.scale[1, 8](data, 8, 2)
    assert data[7] == 14


def test_other_languages() -> None:
    data = iota(4)
    text = "kernel void k(global float* p, local float* t) { *t = STEP; p[get_global_id(0)] += *t; }"
    heddle.compile(text, "opencl", defines={"STEP": 1}).k[4, 1](data, 4)
    heddle.load(Path(__file__).parents[1] / "command/data/module.ptx").scale[1, 4](data, 3)
    assert data.tolist() == [3, 6, 9, 4]


def test_an_extension_of_pytorch_loads_without_its_host_code(tmp_path: Path) -> None:
    (tmp_path / "add.cu").write_text("""
        #include <torch/extension.h>
        #include <ATen/cuda/CUDAContext.h>
        template <typename scalar_t> __global__ void add_kernel(scalar_t* a, scalar_t b) { a[threadIdx.x] += b; }
        torch::Tensor add(torch::Tensor a, double b) {
          TORCH_CHECK(a.is_cuda(), "on the GPU");
          AT_DISPATCH_FLOATING_TYPES(a.scalar_type(), "add", [&] {
            add_kernel<scalar_t><<<1, a.numel(), 0, at::cuda::getCurrentCUDAStream()>>>(a.data_ptr<scalar_t>(), b);
          });
          return a;
        }
        PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("add", &add); }""")
    data = iota(2)
    program = heddle.load(tmp_path / "add.cu")
    with pytest.raises(AttributeError, match="name an instance, such as 'add_kernel<float>'"):
        program.add_kernel
    with pytest.raises(heddle.CompileError, match="ad_kernel") as wrong:
        program["ad_kernel<float>"]
    assert str(wrong.value).count("error:") == 1
    program["add_kernel<float>"][1, 2](data, 5)
    assert data.tolist() == [5, 6]


def test_a_launch_and_the_command_describe_a_finding_alike(program: heddle.Program) -> None:
    launch = program.gather[1, 32]
    with pytest.raises(heddle.CheckFailure) as own:
        launch(iota(256), iota(32), 9)
    with pytest.raises(heddle.CheckFailure) as commands:
        launch.diff(iota(256), iota(32), 9, device="emulator")
    assert [replace(one, text="") for one in own.value.findings] == [
        replace(one, text="") for one in commands.value.findings]


def test_triton_is_told_the_shared_memory_of_its_architecture() -> None:
    assert [heddle._native.most_shared_bytes(f"sm_{arch}") >> 10 for arch in (80, 86, 89, 90)] == [163, 99, 99, 227]


def test_reports_are_objects_with_pages_and_leave_the_arrays_alone(program: heddle.Program) -> None:
    data, out = iota(256), iota(32)
    launch = program.gather[1, 32]
    analysis = launch.analyze(data, out, 8)
    assert analysis.counts["global_load_sectors"] == 32
    assert launch.diff(data, out, 8, device="emulator").agrees
    assert "in 3 runs" in repr(launch.bench(data, out, 8, runs=3))
    with pytest.raises(heddle.CheckFailure, match="out-of-bounds"):
        launch.diff(data, out, 9, device="emulator")
    assert list(out) == list(iota(32))
    assert "gather" in analysis.html and (analysis._repr_html_() or "").count("<") == 2
    with pytest.raises(heddle.Error, match="--no-such"):
        launch.diff(data, out, 8, no_such=True)
