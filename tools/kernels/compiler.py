"""Compiles one variant into an object file that shares no symbol with Halide's runtime."""

import json
import platform
import re
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .halide_wheel import halide_folder
from .targets import halide_target
from .variants import Variant, listed_kernels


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
        raise CompileError(f"{done.stdout.strip()}\nin: {' '.join(map(str, command))}")
    return done.stdout


@dataclass(frozen=True)
class Toolchain:
    """Where the programs are."""

    generators: str  # A folder.
    cc: str
    nm: str
    objcopy: str
    nvcc: str
    cuda_architectures: Sequence[int]
    features: str = ""  # Added to Halide's target, as in "-asan".
    machine: str = platform.machine()  # That the code is for.
    packs: bool = False  # GPU code, for the library.

    @classmethod
    def read(cls, path: Path) -> "Toolchain":
        """From the file that CMake writes."""
        return cls(**json.loads(path.read_text()))


def write_if_changed(path: Path, text: str) -> None:
    """So that what depends on it is not built again."""
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def _edited(path: Path, pattern: str, replacement: str) -> str:
    """Generated text changes with Halide's version, and an edit must not then be lost."""
    text, count = re.subn(pattern, replacement, path.read_text())
    if count == 0:
        raise CompileError(f"{path} has nothing that matches {pattern}")
    return text


def _generate(
    tools: Toolchain,
    variant: Variant,
    instruction_set: str,
    stem: Path,
    emitted: str,
    timeout: float | None = None,
) -> None:
    kernel = listed_kernels()[variant.kernel]
    knobs = [pair for pair in variant.knobs if pair[0] != "registers"]  # That one is for ptxas.
    target = halide_target(variant.device, instruction_set, tools.machine)
    numbers = {"knobs": knobs, "fixed": variant.fixed}
    run(
        [
            Path(tools.generators) / f"{kernel.operation}_generator",
            *("-g", kernel.name, "-f", stem.name, "-o", stem.parent, "-e", f"c_header,{emitted}"),
            f"target={target}{tools.features}",
            f"element={variant.type}",
            f"form={variant.form}",
            f"tags={','.join(kernel.tags)}",
            *(
                f"{key}=" + ",".join(f"{n}:{v}" for n, v in pairs)
                for key, pairs in numbers.items()
                if pairs
            ),
            *_autoscheduler_arguments(variant),
        ],
        timeout,
    )


def declare_kernel(tools: Toolchain, kernel: str, folder: Path) -> None:
    """Writes fvl_KERNEL.h and .function_info.h: the signature that all its variants share."""
    with tempfile.TemporaryDirectory() as work:
        variant = listed_kernels()[kernel].variants[0]
        _generate(tools, variant, "baseline", Path(work, f"fvl_{kernel}"), "function_info_header")
        guard = re.sub(r"\W", "_", work)  # Halide puts the path there.
        for header in Path(work).glob("*.h"):
            write_if_changed(folder / header.name, header.read_text().replace(guard, ""))


def function_name(variant: Variant, instruction_set: str) -> str:
    """The kernel's C function, and the stem of its files."""
    return variant.symbol if variant.device == "cuda" else f"{variant.symbol}_{instruction_set}"


def compile_variant(
    tools: Toolchain,
    variant: Variant,
    instruction_set: str,
    folder: Path,
    prefix: str = "fvl",
    timeout: float | None = None,
) -> Path:
    """Writes NAME.o, .h and the loops as .stmt, and for CUDA .fatbin and .ptxas.

    Returns the path to NAME. The object calls PREFIX_halide_* where Halide would call halide_*.
    """
    stem = folder / function_name(variant, instruction_set).replace("fvl", prefix, 1)
    on_gpu = variant.device == "cuda"
    has_ptx = on_gpu and not variant.is_stage
    emitted = "assembly,conceptual_stmt,device_code" if has_ptx else "object,stmt"
    _generate(tools, variant, instruction_set, stem, emitted, timeout)
    if has_ptx:
        _assemble_host_code(tools, stem.with_suffix(".s"))
    _drop_metadata(tools, stem.with_suffix(".o"))
    _rename_runtime_symbols(tools, stem.with_suffix(".o"), prefix)
    if has_ptx:
        _assemble(tools, stem.with_suffix(".device_code"), dict(variant.knobs).get("registers"))
    elif on_gpu:  # The stage has its own.
        for suffix in (".fatbin", ".ptxas"):
            stem.with_suffix(suffix).write_bytes(b"")
    return stem


def _autoscheduler_arguments(variant: Variant) -> list[str]:
    """These do not depend on the machine, so that a build finds the schedule that was measured."""
    if not variant.autoscheduler:
        return []
    plugin = halide_folder() / f"lib64/libautoschedule_{variant.autoscheduler.lower()}.so"
    return [
        *("-p", str(plugin), f"autoscheduler={variant.autoscheduler}"),
        f"autoscheduler.parallelism={128 if variant.device == 'cuda' else 16}",
        *([] if variant.autoscheduler == "Mullapudi2016" else ["autoscheduler.beam_size=2"]),
    ]


def _drop_metadata(tools: Toolchain, path: Path) -> None:
    """Halide describes each function's arguments, and a static program would hold all of that."""
    whole = path.rename(path.with_suffix(".whole"))
    run([tools.cc, "-r", "-nostdlib", f"-Wl,--gc-sections,-u,{path.stem}", whole, "-o", path])
    whole.unlink()


def _rename_runtime_symbols(tools: Toolchain, path: Path, prefix: str) -> None:
    symbols = [line.split()[0] for line in run([tools.nm, "--portability", path]).splitlines()]
    renames = [f"--redefine-sym={s}={prefix}_{s}" for s in symbols if s.startswith("halide_")]
    run([tools.objcopy, *renames, path])


def _assemble_host_code(tools: Toolchain, assembly: Path) -> None:
    """Without its copy of the PTX, which is most of its size: the hooks load the fatbin instead."""
    assembly.write_text(_edited(assembly, r'(\.asci[iz]\s+)"//\\n// Generated by LLVM.*', r'\1""'))
    run([tools.cc, "-c", assembly, "-o", assembly.with_suffix(".o")])


def _assemble(tools: Toolchain, device_code: Path, registers: int | None) -> None:
    """Machine code for each architecture spares the first call a compilation. PTX serves others."""
    ptx = device_code.with_suffix(".ptx")
    ptx.write_text(device_code.read_text().rstrip("\0"))
    if registers:  # Halide has no directive for it. In the PTX, the driver's compiler obeys it too.
        ptx.write_text(_edited(ptx, r"(\.entry [^)]*\))", rf"\1\n.maxnreg {registers}"))
    codes = ",".join([*(f"sm_{number}" for number in tools.cuda_architectures), "compute_75"])
    report = run(
        [
            *(tools.nvcc, "-fatbin", "-arch=compute_75", f"-code={codes}", "-Xptxas=-v"),
            "--no-compress" if tools.packs else "-Xfatbin=-compress-all",
            *(ptx, "-o", ptx.with_suffix(".fatbin")),
        ]
    )
    ptx.with_suffix(".ptxas").write_text(report)
