"""Runs Triton's kernels on the emulator, on NumPy arrays and CPU tensors.

    import heddle.triton
    heddle.triton.activate()

Triton compiles each kernel as it would for that NVIDIA GPU, and the emulator runs the PTX.
"""

import dataclasses
import functools
import importlib
import re
import struct
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase
from triton.runtime import driver
from triton.runtime.autotuner import Autotuner
from triton.runtime.cache import get_cache_manager
from triton.runtime.jit import JITFunction

from . import Checks, Emulator, Error, Finding, Kernel, _native, compile, strided

__all__ = ["Driver", "activate", "deactivate"]

_WARP = 32
_ARCHITECTURES = 80, 86, 89, 90
_FLOATS = "fp16", "fp32", "f32", "fp64"


class _Array:
    """A NumPy array, with the methods that Triton asks of a tensor."""

    def __init__(self, array: Any) -> None:
        self.array = array

    def data_ptr(self) -> int:
        return int(self.array.__array_interface__["data"][0])

    def zero_(self) -> None:
        self.array.fill(0)

    def clone(self) -> "_Array":
        return _Array(self.array.copy())

    def copy_(self, other: "_Array") -> None:
        self.array[...] = other.array

    def __getattr__(self, name: str) -> Any:
        return getattr(self.array, name)


def _for_triton(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_for_triton, value))
    is_array = hasattr(value, "__array_interface__") and not hasattr(value, "data_ptr")
    if is_array and not hasattr(value, "__len__"):
        return value.item()
    return _Array(value) if is_array else value


def _parameters(name: str, kind: Any, value: Any) -> Iterator[tuple[str, object]]:
    """The name and the argument of each PTX parameter that Triton makes of one of Python's."""
    if isinstance(kind, tuple):
        for index, (part, member) in enumerate(zip(kind, value)):
            yield from _parameters(f"{name}_{index}", part, member)
    elif kind.startswith("*"):
        # Triton's `reinterpret` keeps the tensor as its base.
        array = value.array if isinstance(value, _Array) else value if hasattr(value, "__dlpack__") else value.base
        yield name, strided(array)
    elif kind in _FLOATS:
        yield name, float(value)
    elif re.fullmatch(r"[iu]\d+", kind):
        yield name, int(value)
    elif kind != "constexpr":
        raise Error(f"the emulator cannot pass Triton's {kind} for '{name}'; give a tensor and its strides")


def _is_replicated_store(finding: Finding) -> bool:
    """Where several threads hold one element, Triton's own code has each of them store it to shared memory."""
    return (finding.kind == "race" and "shared 'global_smem" in finding.message
            and any(site.note.endswith("with the same value") for site in finding.sites))


def _in_tritons_terms(findings: list[Finding]) -> list[Finding]:
    def reworded(text: str) -> str:
        return text.replace("__syncthreads()", "tl.debug_barrier()").replace("guard the access", "give the access a mask")

    return [dataclasses.replace(finding, help=reworded(finding.help), text=reworded(finding.text))
            for finding in findings if not _is_replicated_store(finding)]


class _Launcher:
    """What Triton calls for each launch of one compiled kernel."""

    def __init__(self, owner: "Driver", source: Any, metadata: Any) -> None:
        self._owner, self._signature, self._metadata = owner, source.signature, metadata
        if metadata.num_ctas != 1:
            raise Error(f"the emulator runs Triton's kernels only with num_ctas=1, and '{metadata.name}' has more")
        self._kernel: Kernel | None = None

    def _build(self, names: Sequence[str]) -> Kernel:
        name = self._metadata.name
        path = get_cache_manager(self._metadata.hash).get_file(f"{name[:150]}.ptx")

        def python_name(parameter: re.Match[str]) -> str:
            index = int(parameter[1])
            own = names[index] if index < len(names) else ""
            return own if re.fullmatch(r"[A-Za-z]\w*", own, re.ASCII) and own not in (name, "WARP_SZ") else parameter[0]

        ptx = re.sub(rf"\b{re.escape(name)}_param_(\d+)\b", python_name, Path(path).read_text())
        program = compile(ptx, "ptx", name=path, checks=self._owner.checks, emulator=self._owner.emulator)
        program._review = _in_tritons_terms
        return program[name]

    def __call__(self, x: int, y: int, z: int, stream: object, function: object, packed: object, described: object,
                 on_enter: Callable[[object], None] | None, on_exit: Callable[[object], None] | None,
                 *values: object) -> None:
        __tracebackhide__ = True
        given = [(parameter, argument) for (name, kind), value in zip(self._signature.items(), values)
                 for parameter, argument in _parameters(str(name), kind, _for_triton(value))]
        if self._kernel is None:
            self._kernel = self._build([name for name, _ in given])
        # Newer code generators declare a float by its size alone.
        arguments = [struct.pack("f" if kind.endswith("32") else "d" if kind.endswith("64") else "e", argument)
                     if isinstance(argument, float) and ".f" not in kind else argument
                     for (_, argument), (_, kind) in zip(given, self._kernel.parameters)]
        # Triton adds a pointer to scratch memory, and its later versions one more for its profiler.
        if self._metadata.global_scratch_size:
            raise Error(f"'{self._metadata.name}' makes tensor descriptors on the device, which the emulator cannot run")
        arguments += [None] * (len(self._kernel.parameters) - len(arguments))
        if on_enter is not None:
            on_enter(described)
        if x * y * z > 0:
            self._kernel[(x, y, z), self._metadata.num_warps * _WARP, self._metadata.shared](*arguments)
        if on_exit is not None:
            on_exit(described)


class Driver(DriverBase):
    """A GPU for Triton. `activate` makes one."""

    def __init__(self, arch: int, checks: Checks | bool, emulator: Emulator) -> None:
        if arch not in _ARCHITECTURES:
            raise ValueError(f"the emulator runs Triton's code for {', '.join(map(str, _ARCHITECTURES))}, and not {arch!r}")
        self.arch, self.checks, self.emulator = arch, checks, emulator
        self.utils = self
        self.launcher_cls = functools.partial(_Launcher, self)

    @classmethod
    def is_active(cls) -> bool:
        return isinstance(driver.active, cls)

    def get_current_target(self) -> Any:
        return GPUTarget("cuda", self.arch, _WARP)

    def get_current_device(self) -> object:
        # Triton keeps its compiled kernels by device, and those of another driver have other settings.
        return self

    def get_current_stream(self, device: object = None) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        return importlib.import_module("torch").device("cpu")

    def map_python_to_cpp_type(self, kind: str) -> str:
        raise Error("the emulator's launcher is not made of C++")

    def get_device_properties(self, device: object) -> dict[str, int]:
        return {"max_shared_mem": _native.most_shared_bytes(f"sm_{self.arch}"), "max_num_regs": 1 << 16,
                "warpSize": _WARP, "multiprocessor_count": 1}

    def load_binary(self, name: str, cubin: bytes, shared_bytes: int, device: object) -> tuple[object, ...]:
        """A module, a function, its registers and its spills. From Triton 3.4 on, also the most threads."""
        loaded = name, name, 32, 0
        version = tuple(int(part) for part in importlib.import_module("triton").__version__.split(".")[:2])
        return loaded if version < (3, 4) else (*loaded, 1024)

    def unload_module(self, module: object) -> None:
        """A launcher owns its program."""

    def get_benchmarker(self) -> Callable[..., list[float]]:
        def run_once(call: Callable[[], None], *, quantiles: Sequence[float], **_: object) -> list[float]:
            # The emulator's times say nothing of a GPU's. So each configuration is checked, and the first is kept.
            call()
            return [1.0] * len(quantiles)

        return run_once


_RUNS = {launcher: launcher.run for launcher in (JITFunction, Autotuner)}


def _taking_arrays(run: Callable[..., Any]) -> Callable[..., Any]:
    def run_with_arrays(self: Any, *arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        named = {name: value if name == "grid" else _for_triton(value) for name, value in keywords.items()}
        return run(self, *map(_for_triton, arguments), **named)

    return run_with_arrays


def activate(arch: int = 80, *, checks: Checks | bool = True, emulator: Emulator = Emulator()) -> None:
    """Has Triton compile for this compute capability, and launch on the emulator."""
    driver.set_active(Driver(arch, checks, emulator))
    for launcher, run in _RUNS.items():
        launcher.run = _taking_arrays(run)


def deactivate() -> None:
    """Gives Triton its own driver back."""
    for launcher, run in _RUNS.items():
        launcher.run = run
    driver.reset_active()
