"""The command `heddle`, as the package has it."""

import os
import sys

from . import _native


def main() -> None:
    command = _native.command()
    os.execv(command, [command, *sys.argv[1:]])


if __name__ == "__main__":
    main()
