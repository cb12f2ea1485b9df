"""Configures LLVM's lit for this folder. CTest gives it the parameters: see ../CMakeLists.txt."""

import os
from typing import Any

import lit.formats

config: Any = globals()["config"]
params: dict[str, str] = globals()["lit_config"].params

config.name = "passes"
config.suffixes = [".ll"]
config.test_format = lit.formats.ShTest()
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = params["output"]
# conda-forge keeps FileCheck apart from the other tools.
tools = [params["tools"], os.path.join(params["tools"], "../libexec/llvm")]
config.environment["PATH"] = os.pathsep.join([*tools, config.environment["PATH"]])
config.substitutions.append(("%opt", f"'{params['compiler']}' opt"))
