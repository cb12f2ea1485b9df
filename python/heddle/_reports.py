"""The results of `diff`, `bench` and `analyze`, which run the command on a capture of the launch."""

import html
import json
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from . import _native
from ._findings import CheckFailure, Error, finding_of


@dataclass(frozen=True, repr=False)
class Report:
    """`data` is the command's JSON, `text` what it prints and `html` its page. `passed` is false if it failed."""

    data: dict[str, Any]
    text: str
    html: str = field(repr=False)
    passed: bool

    def __repr__(self) -> str:
        return self.text.rstrip()

    def _repr_html_(self) -> str | None:
        # A frame keeps the page's styles away from the notebook's.
        frame = f'<iframe sandbox srcdoc="{html.escape(self.html)}" style="width:100%;height:40em;border:0"></iframe>'
        return frame if self.html else None


class Comparison(Report):
    """Whether devices give the emulator's results."""

    @property
    def devices(self) -> list[dict[str, Any]]:
        return list(self.data["comparisons"])

    @property
    def agrees(self) -> bool:
        return self.passed and all(device["agrees"] for device in self.devices)


class Benchmark(Report):
    """A kernel's times, in `results` for each device."""

    @property
    def results(self) -> list[dict[str, Any]]:
        return list(self.data["results"])


class Analysis(Report):
    """What a GPU's profiler would count, such as `counts["global_load_sectors"]`."""

    @property
    def counts(self) -> dict[str, Any]:
        return dict(self.data["analysis"][0])

    @property
    def advice(self) -> list[dict[str, Any]]:
        return list(self.counts["advice"])


R = TypeVar("R", bound=Report)


def words_of(options: Mapping[str, object]) -> list[str]:
    """`max_slowdown=1.1` is --max-slowdown=1.1, True is a flag, and a list repeats the option."""
    words = []
    for name, given in options.items():
        flag = "--" + name.replace("_", "-")
        for value in given if isinstance(given, (list, tuple)) else [given]:
            if value is not None and value is not False:
                words.append(flag if value is True else f"{flag}={value}")
    return words


def run_command(command: str, capture: Path, options: Mapping[str, object]) -> tuple[dict[str, Any], str, bool]:
    """Gives its JSON, its text and whether it passed. Raises `CheckFailure` if it found an error in the kernel."""
    ran = subprocess.run([_native.command(), command, capture, "--json", *words_of(options)], capture_output=True,
                         encoding="utf-8", errors="replace")
    if ran.returncode not in (0, 1) or not ran.stdout:
        raise Error(ran.stderr.strip() or f"`heddle {command}` ended with status {ran.returncode}")
    data = json.loads(ran.stdout)
    findings = [finding_of(finding) for finding in data.get("findings", [])]
    if any(finding.severity == "error" for finding in findings):
        raise CheckFailure(ran.stderr.rstrip(), findings)
    return data, ran.stderr, ran.returncode == 0


def report_of(kind: type[R], command: str, capture: Path, options: Mapping[str, object]) -> R:
    page = Path(str(options.get("html") or capture.with_suffix(".html")))
    data, text, passed = run_command(command, capture, {**options, "html": page})
    # With --json, `bench` prints no table.
    text += "".join(f"{row['device']}: {row['kernel_ms']:.3g} ms in {row['runs']} runs\n" for row in data.get("results", []))
    return kind(data, text, page.read_text("utf-8", "replace") if page.exists() else "", passed)
