"""Compiles one variant into an object file that shares no symbol with Halide's runtime."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .targets import halide_target
from .variants import Variant


class CompileError(Exception):
    """A step failed. The message is its output."""


def run(command: Sequence[str | Path], timeout: float | None = None) -> str:
    """Runs one step and returns all that it printed."""
    done = subprocess.run(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=timeout,
        check=False,
    )
    if done.returncode != 0:
        raise CompileError(f"{' '.join(map(str, command))}\n{done.stdout}")
    return done.stdout


@dataclass(frozen=True)
class Toolchain:
    """Where the build's programs are."""

    generators: Path
    nvcc: str = "nvcc"
    cuda_architectures: tuple[str, ...] = ()
    nm: str = "nm"
    objcopy: str = "objcopy"


def function_name(variant: Variant, instruction_set: str) -> str:
    """The kernel's C function, and the stem of its files."""
    return variant.symbol if variant.device == "cuda" else f"{variant.symbol}_{instruction_set}"


def compile_variant(tools: Toolchain, variant: Variant, instruction_set: str, folder: Path) -> None:
    """Writes NAME.o, NAME.h and NAME.stmt, and for CUDA also NAME.fatbin."""
    name = function_name(variant, instruction_set)
    on_gpu = variant.device == "cuda"
    knobs = ",".join(f"{knob}:{value}" for knob, value in variant.knobs)
    run(
        [
            tools.generators / f"{variant.kernel}_generator",
            *("-g", variant.kernel, "-f", name, "-o", folder),
            *("-e", "object,c_header,stmt" + (",device_code" if on_gpu else "")),
            f"target={halide_target(variant.device, instruction_set)}",
            f"element={variant.type}",
            f"form={variant.form}",
            *([f"knobs={knobs}"] if knobs else []),
        ]
    )
    _rename_runtime_symbols(tools, folder / f"{name}.o")
    if on_gpu:
        _assemble(tools, folder / f"{name}.device_code")


def _rename_runtime_symbols(tools: Toolchain, path: Path) -> None:
    symbols = [line.split()[0] for line in run([tools.nm, "--portability", path]).splitlines()]
    renames = [
        f"--redefine-sym={name}=fvl_{name}" for name in symbols if name.startswith("halide_")
    ]
    run([tools.objcopy, *renames, path])


def _assemble(tools: Toolchain, device_code: Path) -> None:
    """Machine code for each architecture spares the first call a compilation. PTX serves others."""
    ptx = device_code.with_suffix(".ptx")
    ptx.write_bytes(device_code.read_bytes().rstrip(b"\0"))
    codes = ",".join([*(f"sm_{number}" for number in tools.cuda_architectures), "compute_75"])
    report = run(
        [
            *(tools.nvcc, "-fatbin", "-arch=compute_75", f"-code={codes}", "-Xptxas=-v"),
            *("-Xfatbin=-compress-all", ptx, "-o", ptx.with_suffix(".fatbin")),
        ]
    )
    ptx.with_suffix(".ptxas").write_text(report)
