"""Starts the foveal command, a native program that a wheel keeps beside this file."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def main() -> NoReturn:
    """Replaces this process with the command."""
    program = Path(__file__).with_name("foveal")
    if not program.is_file():
        sys.exit("foveal: this copy of the package was built without the command")
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, ["foveal", *sys.argv[1:]])


if __name__ == "__main__":
    main()
