"""Programs, their kernels, and launches."""

import linecache
import os
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Literal, NoReturn, SupportsIndex

from . import _native
from ._findings import CheckFailure, CheckWarning, CompileError, Error, Finding, finding_of
from ._reports import Analysis, Benchmark, Comparison, R, report_of, run_command
from ._settings import Checks, Emulator, chosen, listed

Language = Literal["cuda", "hip", "opencl", "ptx", "cpp"]
PathName = str | os.PathLike[str]
Sizes = SupportsIndex | Sequence[SupportsIndex]


class Launch:
    """A kernel with its blocks and threads. Calling it runs the kernel, and updates the arrays in place."""

    __slots__ = ("_kernel", "_configuration")

    def __init__(self, kernel: "Kernel", configuration: _native.Configuration) -> None:
        self._kernel = kernel
        self._configuration = configuration

    def __call__(self, *arguments: object) -> list[Finding]:
        """Raises `CheckFailure` for an error. Warnings are issued as `CheckWarning`, and returned."""
        __tracebackhide__ = True
        built, kernel = self._kernel._resolve()
        found = built.launch(kernel, self._configuration, arguments)
        if not found:
            return []
        findings = self._kernel._program._review([finding_of(finding) for finding in found])
        errors = sum(finding.severity == "error" for finding in findings)
        if errors:
            heading = f"{errors} error{'s' if errors > 1 else ''} in kernel '{kernel.name}'\n"
            raise CheckFailure(heading + "".join(map(str, findings)).rstrip(), findings)
        for finding in findings:
            warnings.warn(str(finding).rstrip(), CheckWarning, stacklevel=2)
        return findings

    def capture(self, path: PathName, *arguments: object) -> None:
        """Saves the launch as a file that the command replays. The kernel does not run."""
        built, kernel = self._kernel._resolve()
        built.capture(kernel, self._configuration, arguments, os.fsencode(path))

    def _report(self, kind: type[R], command: str, arguments: Sequence[object], options: Mapping[str, object]) -> R:
        program = self._kernel._program
        emulator = {name: value for name, value in asdict(program._emulator).items() if value}
        with tempfile.TemporaryDirectory(prefix="heddle-") as folder:
            path = Path(folder, "launch.heddle")
            self.capture(path, *arguments)
            if program._checks:
                run_command("check", path, emulator | asdict(program._checks))
            return report_of(kind, command, path, {**emulator, **options})

    def diff(self, *arguments: object, **options: object) -> Comparison:
        """As `heddle diff`, with its options as keywords. The arrays do not change."""
        return self._report(Comparison, "diff", arguments, options)

    def bench(self, *arguments: object, **options: object) -> Benchmark:
        """As `heddle bench`, with its options as keywords. The arrays do not change."""
        return self._report(Benchmark, "bench", arguments, options)

    def analyze(self, *arguments: object, **options: object) -> Analysis:
        """As `heddle analyze`, with its options as keywords. The arrays do not change."""
        return self._report(Analysis, "analyze", arguments, options)


class Kernel:
    """`kernel[blocks, threads]` is a launch. A third value is the bytes of dynamic shared memory."""

    def __init__(self, program: "Program", name: str) -> None:
        self._program = program
        self._name = name
        self._resolved = program._built, program._built.kernel(name)

    def _resolve(self) -> tuple[_native.BuiltProgram, _native.Kernel]:
        built = self._program._built
        if self._resolved[0] is not built:
            self._resolved = built, built.kernel(self._resolved[1].name)
        return self._resolved

    @property
    def name(self) -> str:
        return self._resolved[1].name

    @property
    def parameters(self) -> list[tuple[str, str]]:
        """The name and the type of each."""
        return self._resolved[1].parameters

    def __getitem__(self, sizes: tuple[Sizes, Sizes] | tuple[Sizes, Sizes, int]) -> Launch:
        if not isinstance(sizes, tuple) or len(sizes) not in (2, 3):
            raise TypeError(f"write {self._name}[blocks, threads] or {self._name}[blocks, threads, shared_bytes]")
        blocks, threads, shared_bytes = (*sizes, 0)[:3]
        if not hasattr(shared_bytes, "__index__") or shared_bytes.__index__() < 0:
            raise ValueError(f"a launch cannot have {shared_bytes!r} bytes of shared memory")
        return Launch(self, _native.Configuration(blocks, threads, shared_bytes.__index__()))

    def __call__(self, *arguments: object) -> NoReturn:
        raise TypeError(f"give the sizes first, as in {self._name}[blocks, threads](...)")

    def __repr__(self) -> str:
        return f"<kernel {self.name}({', '.join(f'{kind} {name}' for name, kind in self.parameters)})>"


def _hash_variables(built: _native.BuiltProgram) -> dict[str, int]:
    return {name: hash(built.read(name)) for name in built.variable_names()}


class Program:
    """Compiled kernels: `program.scale`, or `program["reduce<float, 256>"]`. `compile` and `load` make one."""

    def __init__(self, source: _native.Source, defines: Mapping[str, object], includes: Sequence[PathName],
                 options: Sequence[str], checks: Checks | bool, emulator: Emulator) -> None:
        for name, value in defines.items():
            source.define(name if value is None else f"{name}={int(value) if isinstance(value, bool) else value}")
        for folder in listed(includes):
            source.include(os.fsencode(folder))
        for word in listed(options):
            source.add_option(word)
        checks = Checks() if checks is True else checks
        self._settings = emulator._native(), checks._native() if checks else None
        self._kernels: dict[str, Kernel] = {}
        # The driver for Triton replaces this, to filter and reword the findings of each launch.
        self._review: Callable[[list[Finding]], list[Finding]] = list
        self._built: _native.BuiltProgram = _native.BuiltProgram(source, *self._settings)
        self._initial = _hash_variables(self._built)
        self._lock = threading.Lock()
        self._checks, self._emulator = checks, emulator

    def _instantiate(self, instance: str) -> None:
        """Builds the program again, since all its kernels must share its variables."""
        old = self._built
        # The old build's source holds its headers, whatever has become of their files.
        source = old.source().with_instance(instance)
        try:
            new = _native.BuiltProgram(source, *self._settings)
        except CompileError as error:
            raise CompileError(f"cannot make '{instance}'; check the template's name and arguments\n{error}") from None
        new.kernel(instance)
        # A variable that nobody has changed may point to code, and so keeps the new build's value.
        changed = [name for name, value in _hash_variables(old).items() if value != self._initial[name]]
        self._initial = _hash_variables(new)
        new.inherit(old, changed)
        self._built = new

    @property
    def kernel_names(self) -> list[str]:
        return self._built.kernel_names()

    @property
    def compiler_log(self) -> str:
        """The compiler's warnings."""
        return self._built.log()

    def read_variable(self, name: str) -> bytes:
        """The bytes of a `__device__` or `__constant__` variable."""
        return self._built.read(name)

    def write_variable(self, name: str, array: object) -> None:
        """Copies an array to the start of such a variable."""
        self._built.write(name, array)

    def __getitem__(self, name: str) -> Kernel:
        with self._lock:
            if name not in self._kernels:
                if "<" in name and name not in self.kernel_names:
                    self._instantiate(name)
                self._kernels[name] = Kernel(self, name)
            return self._kernels[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.kernel_names)

    def __getattr__(self, name: str) -> Kernel:
        # Notebooks and `copy` probe for such names.
        if name.startswith("_") and (name.endswith("_") or "_kernels" not in vars(self)):
            raise AttributeError(name)
        try:
            kernel = self[name]
        except Error as error:
            if type(error) is Error:
                raise AttributeError(str(error)) from None
            raise
        setattr(self, name, kernel)
        return kernel

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *filter(str.isidentifier, self.kernel_names)})


def _placed_in_caller(text: str) -> tuple[str, str]:
    """Gives the text and a file name. A literal of the calling script is padded to its line, so findings point there."""
    caller = sys._getframe(2)
    path = caller.f_code.co_filename
    linecache.checkcache(path)
    lines = linecache.getlines(path)
    script = "".join(lines)
    nearest = script.rfind(text, 0, len("".join(lines[:caller.f_lineno])) + len(text))
    at = nearest if nearest >= 0 else script.find(text)
    path = path.removeprefix(os.path.join(os.getcwd(), ""))
    return ("\n" * script.count("\n", 0, at) + text, path) if text and at >= 0 else (text, "")


def _language(name: str) -> _native.Language:
    return chosen(name.lower(), _native.Language.__members__, "language")


def compile(text: str, language: Language = "cuda", *, name: str | None = None, defines: Mapping[str, object] = {},
            includes: Sequence[PathName] = (), options: Sequence[str] = (), checks: Checks | bool = True,
            emulator: Emulator = Emulator()) -> Program:
    """Builds kernels from text. `name` stands for the file in findings, and `options` are the compiler's words."""
    if name is None:
        text, name = _placed_in_caller(text)
    return Program(_native.Source(text, _language(language), os.fsencode(name)), defines, includes, options, checks,
                   emulator)


def load(path: PathName, language: Language | None = None, *, defines: Mapping[str, object] = {},
         includes: Sequence[PathName] = (), options: Sequence[str] = (), checks: Checks | bool = True,
         emulator: Emulator = Emulator()) -> Program:
    """Builds the kernels of a file, whose extension gives the language. Its host code is not compiled."""
    source = _native.Source.read(os.fsencode(path), None if language is None else _language(language))
    return Program(source, defines, includes, options, checks, emulator)
