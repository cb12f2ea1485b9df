"""Writes the compile commands for clang-tidy into build/tidy/.

They are the build's, with each precompiled header made again: Clang cannot read GCC's, and parsing those headers for
each file would take clang-tidy twice the time.
"""

import json
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FOLDER = Path("build/tidy").resolve()

# Clang refuses a header that was precompiled at another optimisation level. The assertions are checked too.
OPTIONS = ["-O0", "-UNDEBUG", "-Wno-unknown-warning-option", "-Wno-deprecated-declarations"]

# These are built outside the project's compile commands.
OTHER_FILES = {
    "backends/hip/amd_left_out.cpp": ["-Iapi/include", "-Ibackends"],
    "compiler/library/builtins.cpp": ["-Itoolchain/abi", "-Wno-return-type-c-linkage"],
    "examples/gtest_project/reverse_test.cpp": ["-Iapi/include", '-DKERNEL_FILE=""'],
    "examples/task_graph_project/dot.cpp": ["-Iapi/include"],
    "tests/consumer/main.cpp": ["-Iapi/include"],
    "tests/fuzz/fuzzer.cpp": ["-Itests", "-Ios/include"],
}


def take(words: list[str], option: str) -> str | None:
    """Removes an option and its value, and returns the value."""
    if option not in words:
        return None
    at = words.index(option)
    del words[at]
    return words.pop(at)


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    commands = [
        {"directory": str(Path.cwd()), "file": file, "arguments": ["clang++-22", "-std=c++20", *options, *OPTIONS, file]}
        for file, options in OTHER_FILES.items()
    ]
    precompiles = []
    for entry in json.loads(Path("build/compile_commands.json").read_text()):
        words = ["clang++-22", *shlex.split(entry["command"])[1:], *OPTIONS]
        words = [word for word in words if word != "-munroll-only-small-loops"]  # Only GCC knows it.
        take(words, "-o")
        take(words, "-c")
        if header := take(words, "-include"):
            precompiled = str(FOLDER / f"{Path(header).parent.stem}.pch")
            if entry["file"].startswith(header):
                precompiles.append([*words, "-w", "-fpch-instantiate-templates", header, "-o", precompiled])
                continue
            words += ["-include-pch", precompiled]
        commands.append({"directory": entry["directory"], "file": entry["file"], "arguments": [*words, entry["file"]]})
    with ThreadPoolExecutor() as pool:
        list(pool.map(subprocess.check_call, precompiles))
    (FOLDER / "compile_commands.json").write_text(json.dumps(commands))


if __name__ == "__main__":
    main()
