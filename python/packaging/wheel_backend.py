"""Builds the wheel with CMake, as a backend of PEP 517. It needs no package, so pip fetches none.

The setting `build-dir` names the folder to build in, which is kept.
"""

import base64
import csv
import hashlib
import io
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VERSION = re.findall(r"project\(heddle VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0]
PYTHON = f"cp{sys.version_info.major}{sys.version_info.minor}"
TAG = f"{PYTHON}-{PYTHON}{sys.abiflags}-{sysconfig.get_platform().replace('-', '_')}"
NAME = f"heddle-{VERSION}"
METADATA = f"""\
Metadata-Version: 2.1
Name: heddle
Version: {VERSION}
Summary: Runs GPU kernels on a CPU, exactly and deterministically
Requires-Python: >=3.10
Description-Content-Type: text/markdown

{(ROOT / "README.md").read_text("utf-8")}"""


def _cmake(*words: object) -> None:
    subprocess.run(["cmake", *map(str, words)], check=True)


def _install(build: Path, tree: Path) -> None:
    first = [] if (build / "CMakeCache.txt").exists() else ["-GNinja", "-DHEDDLE_BUILD_TESTS=OFF", "-DHEDDLE_BUILD_BENCHMARKS=OFF"]
    # pip's environments come and go, and the interpreter behind them stays.
    _cmake("-S", ROOT, "-B", build, f"-DHEDDLE_PYTHON={os.path.realpath(sys.executable)}", "-DCMAKE_INSTALL_LIBDIR=lib", *first)
    _cmake("--build", build, "--target", "heddle-python", "--parallel", len(os.sched_getaffinity(0)))
    _cmake("--install", build, "--strip", "--prefix", tree / "heddle/_runtime")
    _cmake("--install", build, "--strip", "--prefix", tree, "--component", "wheel")


def _describe(tree: Path) -> None:
    folder = tree / f"{NAME}.dist-info"
    folder.mkdir()
    (folder / "METADATA").write_text(METADATA, "utf-8")
    (folder / "LICENSE").write_bytes((ROOT / "LICENSE").read_bytes())
    (folder / "WHEEL").write_text(f"Wheel-Version: 1.0\nGenerator: heddle\nRoot-Is-Purelib: false\nTag: {TAG}\n")
    (folder / "entry_points.txt").write_text(
        "[console_scripts]\nheddle = heddle.__main__:main\n[pytest11]\npytest_heddle = pytest_heddle\n")


def build_wheel(wheel_directory: str, config_settings: Mapping[str, str] | None = None,
                metadata_directory: str | None = None) -> str:
    build = ROOT / (config_settings or {}).get("build-dir", f"build-wheel-{PYTHON}")
    name, listing = f"{NAME}-{TAG}.whl", f"{NAME}.dist-info/RECORD"
    record = io.StringIO()
    with tempfile.TemporaryDirectory() as tree:
        _install(build, Path(tree))
        _describe(Path(tree))
        with zipfile.ZipFile(Path(wheel_directory, name), "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as wheel:
            # A wheel holds no symbolic links, so each becomes a copy.
            for path in sorted(Path(folder, file) for folder, _, files in os.walk(tree, followlinks=True) for file in files):
                wheel.write(path, path.relative_to(tree))
                digest = base64.urlsafe_b64encode(hashlib.sha256(path.read_bytes()).digest()).rstrip(b"=").decode()
                csv.writer(record).writerow([path.relative_to(tree), f"sha256={digest}", path.stat().st_size])
            wheel.writestr(listing, f"{record.getvalue()}{listing},,\n")
    return name


def build_sdist(sdist_directory: str, config_settings: Mapping[str, str] | None = None) -> str:
    name = f"{NAME}.tar.gz"
    subprocess.run(["git", "-C", ROOT, "archive", f"--prefix={NAME}/", f"--add-virtual-file={NAME}/PKG-INFO:{METADATA}",
                    "--output", Path(sdist_directory, name).resolve(), "HEAD"], check=True)
    return name
