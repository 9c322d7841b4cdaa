"""Builds the static library of foveal_add_kernel: one operation, with all about it fixed."""

import argparse
import re
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from . import ROOT
from .compiler import Toolchain, compile_variant, run
from .generators import build_generator
from .halide_wheel import halide_folder
from .operations import Call, parse_operation
from .targets import ARM64, HOST_IS_ARM, INSTRUCTION_SETS
from .tuned import Row, read_tables
from .variants import Variant, listed_kernels
from .wrapper import Interface, write_header, write_source

TARGETS = {
    "host": ("baseline",) if HOST_IS_ARM else INSTRUCTION_SETS,
    "cuda": ("baseline",),
    "arm64": (ARM64,),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Those of the `embed` step."""
    parser.set_defaults(step=_embed)
    parser.add_argument("name")
    parser.add_argument("operation", help="such as 'conv in=3 out=16 size=64x64 kernel=3'")
    parser.add_argument("--target", choices=TARGETS, required=True)
    parser.add_argument("--tables", type=Path, nargs="*", default=[])
    parser.add_argument("--machine", default="", help="takes only the rows of this device name")
    parser.add_argument("--generators", type=Path, required=True, help="where to keep them")
    parser.add_argument("--cxx", required=True, help="for generators, which run on this machine")
    parser.add_argument("--cc", required=True, help="for the target")
    parser.add_argument("--nvcc", default="")
    parser.add_argument("--cuda-include", nargs="*", default=[])
    parser.add_argument("--cuda-architectures", type=int, nargs="*", default=[])
    parser.add_argument("--check", action="store_true", help="only checks the request")


def _calls(interface: Interface, instruction_set: str, rows: Sequence[Row]) -> list[list[Call]]:
    """Those of each function, as dispatch takes them, with all that is known made constant."""
    machine = interface.device, instruction_set
    offers = [r.offer for r in rows if (r.machine.device, r.machine.instruction_set) == machine]
    return [
        [replace(call, variant=replace(call.variant, fixed=call.fixed)) for call in calls]
        for calls in interface.calls(offers)
    ]


def _tool(cc: str, name: str) -> str:
    """The binutils program that goes with a compiler."""
    return run([cc, f"-print-prog-name={name}"]).strip()


def _build_library(
    arguments: argparse.Namespace, interface: Interface, rows: Sequence[Row]
) -> None:
    name, cc = arguments.name, arguments.cc
    device = interface.device
    work = arguments.output / "objects"
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    tools = Toolchain(
        str(arguments.generators),
        cc,
        _tool(cc, "nm"),
        _tool(cc, "objcopy"),
        arguments.nvcc,
        arguments.cuda_architectures,
    )

    calls = {s: _calls(interface, s, rows) for s in TARGETS[arguments.target]}
    jobs = dict.fromkeys((c.variant, s) for s in calls for function in calls[s] for c in function)

    def compile_job(job: tuple[Variant, str]) -> str:
        variant, instruction_set = job
        build_generator(
            listed_kernels()[variant.kernel].operation, arguments.cxx, arguments.generators
        )
        print(f"{name}: {variant.name}" + f" for {instruction_set}" * (device == "cpu"))
        return compile_variant(tools, variant, instruction_set, work, name).name

    with ThreadPoolExecutor(2) as pool:
        functions = dict(zip(jobs, pool.map(compile_job, jobs), strict=True))
    write_header(arguments.output / f"{name}.h", name, interface)
    write_source(work / f"{name}.c", name, interface, calls, functions)

    includes = [ROOT, arguments.output, work, halide_folder() / "include", *arguments.cuda_include]
    flags = ["-std=gnu11", "-O2", "-fPIC", "-ffunction-sections", f"-DFOVEAL_PREFIX={name}"]
    flags += [f"-Wa,-I{work}", *(f"-I{path}" for path in includes)]
    flags += ["-DFOVEAL_ON_CUDA"] * (device == "cuda")
    runtime = [ROOT / f"runtime/embedded/{stem}.c" for stem in (device, "checks")]
    for source in (work / f"{name}.c", *runtime):
        run([cc, *flags, "-c", source, "-o", work / f"c_{source.parent.name}_{source.stem}.o"])
    library = arguments.output / f"lib{name}.a"
    library.unlink(missing_ok=True)
    run([_tool(cc, "ar"), "rcs", library, *sorted(work.glob("*.o"))])


def _embed(arguments: argparse.Namespace) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", arguments.name):
        raise ValueError(f"the name is {arguments.name!r}, but must be a C identifier")
    interface = Interface(
        parse_operation(arguments.operation), "cuda" if arguments.target == "cuda" else "cpu"
    )
    tables = [*arguments.tables, *sorted(ROOT.glob("schedules/tuned/*.txt"))]
    rows = read_tables(arguments.tables)
    if arguments.machine:
        rows = [row for row in read_tables(tables) if row.machine.name == arguments.machine]
        if not rows:
            raise ValueError(f"no table has a row for the device {arguments.machine!r}")
    halide_folder()
    if not arguments.check:
        _build_library(arguments, interface, rows)
