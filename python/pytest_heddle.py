"""Fails the test during which a program under `heddle exec --check` made an error.

The drop-ins append each error to the file that HEDDLE_PYTEST_ERRORS names, from this process or from any that it starts.
"""

# pytest is in no path that mypy reads, so its decorators have no types.
# mypy: allow-untyped-decorators
import os
import tempfile
from collections.abc import Generator
from typing import Any

import pytest

_VARIABLE = "HEDDLE_PYTEST_ERRORS"


class _Errors:
    def __init__(self) -> None:
        self._file = tempfile.NamedTemporaryFile("r", encoding="utf-8", errors="replace", prefix="heddle-errors-")
        self._outer = os.environ.get(_VARIABLE, "")
        os.environ[_VARIABLE] = self._file.name

    def pytest_unconfigure(self) -> None:
        os.environ[_VARIABLE] = self._outer
        self._file.close()

    # It is the innermost wrapper, so that an `xfail` mark sees the failure.
    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_makereport(self, call: Any) -> Generator[None, Any, None]:
        errors = self._file.read().rstrip()
        has_failed = call.excinfo is not None and not call.excinfo.errisinstance(pytest.skip.Exception)
        if errors and not has_failed:
            try:
                pytest.fail(errors, pytrace=False)
            except pytest.fail.Exception:
                call.excinfo = pytest.ExceptionInfo.from_current()
        report = (yield).get_result()
        if errors and has_failed:
            report.sections.append(("Heddle's findings", errors))


def pytest_configure(config: Any) -> None:
    if os.environ.get("HEDDLE_EXEC"):
        config.pluginmanager.register(_Errors())
