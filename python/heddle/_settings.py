"""The options of the emulator and of its checks."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar, cast

from . import _native

T = TypeVar("T")


def chosen(name: str, choices: Mapping[str, T], what: str) -> T:
    if name not in choices:
        raise ValueError(f"{name!r} is no {what}; give one of {', '.join(choices)}")
    return choices[name]


def listed(values: Sequence[T]) -> list[T]:
    """A single string or path stands for a list of one."""
    return [cast(T, values)] if isinstance(values, (str, os.PathLike)) else list(values)


@dataclass(frozen=True, kw_only=True)
class Checks:
    """What the checks report. Each field is the command's option of that name."""

    skip: Sequence[str] = ()
    non_finite: bool = False
    warnings_as_errors: bool = False
    suppressions: str | os.PathLike[str] | None = None

    def _native(self) -> _native.CheckOptions:
        path = None if self.suppressions is None else os.fsencode(self.suppressions)
        return _native.CheckOptions(listed(self.skip), self.non_finite, self.warnings_as_errors, path)


@dataclass(frozen=True, kw_only=True)
class Emulator:
    """The emulated GPU. Each field is the command's option of that name; `timeout` is in seconds."""

    profile: Literal["portable", "nvidia", "amd"] | None = None
    subgroup_size: int | None = None
    threads: int = 0
    lock_step: bool = False
    fuse: bool = False
    timeout: float = 0

    def _native(self) -> _native.EmulatorOptions:
        profile = None if self.profile is None else chosen(self.profile, _native.Profile.__members__, "profile")
        return _native.EmulatorOptions(profile, self.subgroup_size, self.threads, self.lock_step, self.fuse, self.timeout)
