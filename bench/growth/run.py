"""Prints the CPU time and the memory that each kind of input takes, at one size and at ten times that size.

Usage: python3 bench/growth/run.py, with `heddle` on the PATH. Each command is capped at 60 s and 8 GiB of writable address space.
"""

import os
import resource
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

PROGRAM = Path(__file__).resolve().with_name("program.cu")


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
    resource.setrlimit(resource.RLIMIT_DATA, (8 << 30, 8 << 30))


def measure(words: str) -> str:
    child = subprocess.Popen(["heddle", *words.split()], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, preexec_fn=cap)
    _, status, usage = os.wait4(child.pid, 0)
    return f"{usage.ru_utime + usage.ru_stime:.2f} s, {usage.ru_maxrss >> 10} MiB" if status == 0 else "failed"


def check_module(kernels: int, instructions: int) -> str:
    """Each kernel is one chain of multiply-adds, with a load at every tenth."""
    steps = "".join(f"ld.global.u32 %b, [%p+{i % 64 * 4}];\n" if i % 10 == 0 else f"mad.lo.s32 %a, %a, %b, {i};\n"
                    for i in range(instructions))
    body = f".reg .b32 %a, %b; .reg .b64 %p; ld.param.u64 %p, [p]; mov.u32 %a, %tid.x;\n{steps}st.global.u32 [%p], %a; ret;"
    entries = "".join(f".visible .entry k{i}(.param .u64 p) {{ {body} }}\n" for i in range(kernels))
    Path("module.ptx").write_text(f".version 8.0\n.target sm_80\n.address_size 64\n{entries}")
    return "check module.ptx --kernel k0 --global 1 --arg int[64]=0"


def whole(kind: str) -> Callable[[int], str]:
    return lambda count: f"exec --check -- ./program {kind} {count}"


def analyse(count: int) -> str:
    return f"analyze add.cl --global {count} --arg int[{count}]=0"


CASES: list[tuple[str, int, int, Callable[[int], str]]] = [
    ("Launches on two streams, with no wait", 5_000, 50_000, whole("launches")),
    ("Live allocations", 10_000, 100_000, whole("allocations")),
    ("Streams", 1_000, 10_000, whole("streams")),
    ("Nodes of a graph", 1_000, 10_000, whole("graph")),
    ("Points of an FFT, a prime number", 100_003, 1_000_003, whole("fft")),
    ("MB in a capture", 10, 100, lambda size: f"exec --capture captures -- ./program none {size * 125_000}"),
    ("Work-items under `heddle analyze`", 2_000_000, 20_000_000, analyse),
    ("Kernels in a PTX module", 200, 2_000, lambda count: check_module(count, 20)),
    ("Instructions in one PTX kernel, with no branch", 400, 4_000, lambda count: check_module(1, count)),
]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["HEDDLE_CACHE"] = f"{folder}/cache"
        Path("add.cl").write_text("kernel void add(global int* a) { a[get_global_id(0)] += 1; }")
        subprocess.run(["heddle", "cc", PROGRAM, "-o", "program"], check=True)
        # Only the rows of PTX are to include a compile.
        for words in (whole("launches")(1), "exec -- ./program none 1", analyse(2_000_000)):
            measure(words)
        for name, small, large, command in CASES:
            print(f"| {name} | {small:,} | {measure(command(small))} | {measure(command(large))} |", flush=True)


if __name__ == "__main__":
    main()
