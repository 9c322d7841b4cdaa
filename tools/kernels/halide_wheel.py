"""Finds Halide's compiler and headers. As a program, it prints their folder."""

import importlib.util
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_VERSION = "21.0.0"
_LAST_PYTHON = (3, 13)  # With a wheel of that version.


def cache_folder() -> Path:
    """For what foveal's tools keep outside a build."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "foveal")


def _downloaded() -> Path:
    """Another Python's wheel serves, as only its C++ library is used."""
    folder = cache_folder() / f"halide-{_VERSION}"
    if not folder.exists():
        print(f"Downloading Halide to {folder}", file=sys.stderr)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as draft:
            command = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
            command += ["--only-binary=:all:", "--python-version", ".".join(map(str, _LAST_PYTHON))]
            if subprocess.call([*command, "-t", draft, f"halide=={_VERSION}"], stdout=sys.stderr):
                raise OSError("pip could not download Halide")
            Path(draft, "halide").rename(folder)
    return folder


def halide_folder() -> Path:
    """That of the installed wheel, if this Python can have one."""
    spec = importlib.util.find_spec("halide")
    if spec is not None and spec.origin is not None:
        return Path(spec.origin).parent
    if sys.version_info[:2] > _LAST_PYTHON:
        return _downloaded()
    raise OSError(f"Halide is missing: {sys.executable} -m pip install halide=={_VERSION}")


if __name__ == "__main__":
    try:
        print(halide_folder())
    except OSError as error:
        sys.exit(str(error))
