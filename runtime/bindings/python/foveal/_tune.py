"""Starts foveal-tune: the tuner, whose sources and programs a wheel keeps in `_tuning`."""

import importlib.util
import os
import sys
from pathlib import Path
from typing import NoReturn


def main() -> NoReturn:
    """Replaces this process with the tuner."""
    home = Path(__file__).with_name("_tuning")
    if not (home / "bin/foveal_runner").is_file():
        sys.exit("foveal-tune: this copy of the package was built without the tuner")
    if importlib.util.find_spec("matplotlib") is None:
        sys.exit("foveal-tune needs more packages: pip install 'foveal[tune]'")
    # Not `-m`, with which a folder `tuner` or `kernels` here would take their place.
    start = (
        f"import sys; sys.path[0] = {str(home / 'tools')!r}; import tuner.__main__ as t; t.main()"
    )
    command = [sys.executable, "-c", start, *sys.argv[1:]]
    os.execve(sys.executable, command, os.environ | {"FOVEAL_PREFIX": str(home)})
