"""Findings, and the exceptions of the package."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Site:
    """A place in a kernel's source, and what happened there."""

    file: str
    line: int
    column: int
    note: str


@dataclass(frozen=True)
class Finding:
    """One defect. `kind` is a name such as "race" or "out-of-bounds", and `severity` is "error" or "warning"."""

    kind: str
    severity: str
    message: str
    count: int
    sites: tuple[Site, ...]
    help: str
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text


def finding_of(described: Mapping[str, Any]) -> Finding:
    """Takes the form that a finding has in the command's JSON."""
    sites = tuple(Site(site["file"], site["line"], site["column"], site["note"]) for site in described["sites"])
    return Finding(described["kind"], described["severity"], described["message"], described["count"], sites,
                   described.get("help", ""), described.get("text", described["message"]))


class Error(Exception):
    """The base of Heddle's exceptions."""


class CompileError(Error):
    """The source did not compile. The message is the compiler's."""


class LaunchError(Error):
    """A launch was refused before anything ran."""


class CheckFailure(Error):
    """A kernel ran, and an error was found in it. `findings` has the errors, and the warnings beside them."""

    def __init__(self, message: str, findings: Sequence[Finding]) -> None:
        super().__init__(message, findings)
        self.findings = list(findings)

    def __str__(self) -> str:
        return str(self.args[0])


class CheckWarning(UserWarning):
    """A finding that does not fail the launch."""


for _public in Site, Finding, Error, CompileError, LaunchError, CheckFailure, CheckWarning:
    _public.__module__ = "heddle"
