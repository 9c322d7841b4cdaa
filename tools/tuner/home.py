"""What differs between the tuner of a checkout and that of an installed package."""

import hashlib
import shutil
from collections.abc import Iterable
from pathlib import Path

from kernels import ROOT
from kernels.compiler import Toolchain
from kernels.generators import build_generator
from kernels.halide_wheel import cache_folder
from kernels.operations import Operation
from kernels.variants import listed_kernels

from .folder import TuningError

IS_INSTALLED = not (ROOT / "CMakeLists.txt").exists()


def runner_files(build: Path) -> list[Path]:
    """foveal_runner, and then any library that it needs."""
    return [build / "bin/foveal_runner", *[ROOT.parent / "libfoveal_python.so"] * IS_INSTALLED]


def work_folder(build: Path, *request: object) -> Path:
    """The same for the same request and the same foveal."""
    key = hashlib.sha256(repr(request).encode() + runner_files(build)[-1].read_bytes())
    return (cache_folder() if IS_INSTALLED else build) / "tuning" / key.hexdigest()[:8]


def _program(name: str, source: str) -> str:
    if (path := shutil.which(name)) is None:
        raise TuningError(f"compiling candidates needs {name} on the PATH: install {source}")
    return path


def toolchain(build: Path, device: str, operations: Iterable[Operation]) -> Toolchain:
    """The build's, or else this machine's compilers and generators that they have built."""
    if not IS_INSTALLED:
        tools = Toolchain.read(build / "kernels/toolchain.json")
        if device == "cuda" and not tools.nvcc:
            raise TuningError("this build is CPU-only, so it cannot tune for a GPU")
        return tools
    cxx, cc, nm, objcopy = (_program(name, "g++") for name in ("c++", "cc", "nm", "objcopy"))
    nvcc = _program("nvcc", "the CUDA toolkit") if device == "cuda" else ""
    generators = work_folder(build, str(ROOT))
    for name in sorted({listed_kernels()[one.kernel].operation for one in operations}):
        if not (generators / f"{name}_generator").exists():
            print(f"Building the generator of {name}, once, in {generators}", flush=True)
        build_generator(name, cxx, generators)
    return Toolchain(str(generators), cc, nm, objcopy, nvcc, [80, 90])
