"""Runs GPU kernels on the CPU, exactly, and reports their races and other defects.

    program = heddle.compile(text)
    program.scale[blocks, threads](array, 8, 2.0)
"""

from ._findings import CheckFailure, CheckWarning, CompileError, Error, Finding, LaunchError, Site
from ._native import Strided as strided
from ._native import version as __version__
from ._program import Kernel, Launch, Program, compile, load
from ._reports import Analysis, Benchmark, Comparison, Report
from ._settings import Checks, Emulator

__all__ = [
    "Analysis", "Benchmark", "CheckFailure", "CheckWarning", "Checks", "Comparison", "CompileError", "Emulator", "Error",
    "Finding", "Kernel", "Launch", "LaunchError", "Program", "Report", "Site", "__version__", "compile", "load", "strided",
]
