"""Builds an operation's generator where there is no build of foveal to take it from."""

import fcntl
from pathlib import Path

from . import ROOT
from .compiler import run
from .halide_wheel import halide_folder


def build_generator(operation: str, cxx: str, folder: Path) -> None:
    """Once for all that use the folder, which may be running side by side."""
    folder.mkdir(parents=True, exist_ok=True)
    program = folder / f"{operation}_generator"
    halide = halide_folder()
    sources = [
        p
        for top in ("generators", "schedules")
        for p in sorted(ROOT.glob(f"{top}/*/*"))
        if p.is_file()
    ]
    with program.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if program.exists() and all(s.stat().st_mtime <= program.stat().st_mtime for s in sources):
            return
        whole = program.with_suffix(".cpp")  # One unit, so that Halide.h is read once.
        whole.write_text(
            "".join(
                f'#include "{s}"\n'
                for s in sources
                if s.suffix == ".cpp" and s.parent.name in (operation, "common", "passes")
            )
        )
        run(
            [
                *(cxx, "-std=c++17", whole, "-o", program),
                *(f"-I{path}" for path in (ROOT, ROOT / "runtime/include", halide / "include")),
                *(f"-L{halide}/lib64", f"-Wl,-rpath,{halide}/lib64", "-lHalide_GenGen", "-lHalide"),
            ]
        )
