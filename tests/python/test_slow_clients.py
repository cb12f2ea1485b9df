"""Real clients, from conda-forge, and the wheel. Each client's own tests are in clients/."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from heddle import _native

ROOT = Path(__file__).parents[2]
BUILD = Path(_native.command()).parents[1]
CLIENTS = Path(__file__).parent / "clients"


@pytest.fixture(scope="module")
def environment() -> Path:
    """HEDDLE_PYTHON_CLIENTS names one that was made before."""
    folder = Path(os.environ.get("HEDDLE_PYTHON_CLIENTS", BUILD / "python-clients"))
    if not (folder / "bin/python").exists():
        try:
            subprocess.run(["micromamba", "create", "-y", "-q", "-p", folder, "-f", CLIENTS / "environment.yml"],
                           env={**os.environ, "CONDA_OVERRIDE_CUDA": "12.9"}, check=True)
        except FileNotFoundError:
            pytest.skip("the clients are installed by micromamba, which is not on the PATH")
    return folder


def run_client(environment: Path, script: str, *before: str) -> str:
    ran = subprocess.run([*before, environment / "bin/python", "-B", CLIENTS / script], text=True,
                         stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                         env={**os.environ, "CONDA_PREFIX": str(environment), "PATH": f"{environment}/bin:{os.environ['PATH']}",
                              "TRITON_CACHE_DIR": str(BUILD / "triton-cache")})
    return ran.stdout


def marked_line(script: str) -> int:
    return next(i for i, line in enumerate((CLIENTS / script).read_text().splitlines(), 1) if "the defect" in line)


@pytest.mark.parametrize("script", ["with_numba.py", "with_pycuda.py", "with_bindings.py"])
def test_a_client_of_the_driver_has_its_race_reported_at_its_line(environment: Path, script: str) -> None:
    output = run_client(environment, script, _native.command(), "exec", "--check", "--")
    assert "the sound kernel is right" in output
    errors = [line for line in output.splitlines() if ": error: " in line]
    assert errors and all(f"{script}:{marked_line(script)}:" in line for line in errors), output
    assert "data race" in errors[0]


def test_triton_matches_numpy_and_has_a_missing_mask_reported_at_its_line(environment: Path) -> None:
    lines = run_client(environment, "with_triton.py").splitlines()
    assert lines == [f"sm_{arch}: out-of-bounds of 'source' at line {marked_line('with_triton.py')}" for arch in (80, 90)]


def test_the_wheel_works_away_from_the_checkout(tmp_path: Path) -> None:
    def run(*words: object) -> str:
        return subprocess.run(list(map(str, words)), cwd=tmp_path, env={**os.environ, "PYTHONPATH": ""}, check=True,
                              stdout=subprocess.PIPE, text=True).stdout

    run(sys.executable, "-m", "venv", "--system-site-packages", "an env")
    run("an env/bin/python", "-m", "pip", "wheel", "--no-index", ROOT, f"--config-settings=build-dir={BUILD / 'wheel'}")
    run("an env/bin/python", "-m", "pip", "install", "--no-index", next(tmp_path.glob("heddle-*.whl")))
    assert "data race on shared 'stage" in run("an env/bin/python", ROOT / "examples/mirror.py")
    run("an env/bin/heddle", "cc", "-DDEFECT=0", ROOT / "tests/programs/vector_add.cu")
    assert run("an env/bin/heddle", "exec", "--check", "--", "./a.out") == (ROOT / "tests/programs/vector_add.out").read_text()
