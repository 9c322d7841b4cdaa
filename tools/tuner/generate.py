"""Step 1: compiles candidates, on a machine with Halide."""

import itertools
import os
import re
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from kernels import ROOT
from kernels.compiler import CompileError, Toolchain, compile_variant, run
from kernels.operations import Operation, describer
from kernels.spaces import schedule_of
from kernels.variants import Variant
from schedules.common.space import REGISTERS_PER_BLOCK

from .folder import Folder
from .home import runner_files, toolchain
from .progress import Progress
from .search import in_turn, proposals

_MOST_SPILLED = 200  # Bytes. A few values that wait out the main loop in memory cost nothing.
_AUTOSCHEDULER_SHARE = 0.4  # Of the budget: one that takes longer has given no schedule.

_LAUNCHER = """#!/bin/sh
# Measures this folder's candidates. Needs Python 3.10, and neither Halide nor a checkout.
here=$(dirname "$(readlink -f "$0")")
export PYTHONPATH=$here/source/tools FOVEAL_DESCRIBE=$here/foveal_describe
exec python3 -m tuner measure "$here" "$@"
"""


def _gpu_fault(variant: Variant, report: str) -> str | None:
    """From what ptxas said."""
    if any(int(n) > _MOST_SPILLED for n in re.findall(r"(\d+) bytes spill stores", report)):
        return "spills registers"
    registers = max(map(int, re.findall(r"Used (\d+) registers", report)), default=0)
    if (
        not variant.autoscheduler
        and -(-registers // 8) * 8 * schedule_of(variant).product("threads") > REGISTERS_PER_BLOCK
    ):
        return "needs more registers than a block has"
    return None


def _compile(tools: Toolchain, folder: Folder, variant: Variant, timeout: float) -> str | None:
    """Gives the reason if the candidate is dropped."""
    target = folder.path / "candidates" / variant.symbol
    with tempfile.TemporaryDirectory() as work:
        try:
            stem = compile_variant(
                tools, variant, folder.instruction_set, Path(work), timeout=timeout
            )
        except CompileError as error:
            lines = [line for line in str(error).splitlines()[:-1] if line.strip()]
            return f"does not compile: {' '.join(lines[:3])[:200]}"
        if variant.device == "cuda":
            if fault := _gpu_fault(variant, stem.with_suffix(".ptxas").read_text()):
                return fault
            shutil.copy(stem.with_suffix(".fatbin"), target.with_suffix(".fatbin"))
        run(
            [
                tools.cc,
                "-shared",
                "-s",
                stem.with_suffix(".o"),
                "-lm",
                "-o",
                target.with_suffix(".so"),
            ]
        )
    return None


def _make_portable(folder: Folder, build: Path) -> None:
    (folder.path / "candidates").mkdir(parents=True, exist_ok=True)
    for program in (*runner_files(build), describer()):
        run(["strip", "-o", folder.path / program.name, program])
    for pattern in (
        "tools/kernels/*.py",
        "tools/tuner/*.py",
        "schedules/*/space.py",
        "schedules/*/variants.txt",
    ):
        for path in ROOT.glob(pattern):
            copy = folder.path / "source" / path.relative_to(ROOT)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)
    (folder.path / "measure").write_text(_LAUNCHER)
    (folder.path / "measure").chmod(0o755)


def _jobs(folder: Folder, most: int, autoschedulers: bool) -> Iterator[tuple[Operation, Variant]]:
    """Each shape gets the same share of whatever time there is."""
    streams = [
        zip(
            itertools.repeat(operation),
            itertools.islice(proposals(folder, operation, autoschedulers), most),
        )
        for operation in folder.operations
    ]
    return in_turn(streams)


def generate(folder: Folder, build: Path, budget: float, most: int, autoschedulers: bool) -> None:
    """Adds up to `most` candidates per shape, within `budget` seconds."""
    tools = toolchain(build, folder.device, folder.operations)
    progress = Progress("generate", budget)
    _make_portable(folder, build)
    folder.save()
    jobs = _jobs(folder, most, autoschedulers)
    lock = threading.Lock()
    stopping = threading.Event()
    compiled = {variant for variants in folder.candidates.values() for variant in variants}
    leftovers = {
        str(one): len({*folder.candidates[str(one)]} - {*folder.outcomes(one)})
        for one in folder.operations
    }

    def summary() -> str:
        return f"{len(compiled)} candidates, {len(folder.dropped)} dropped"

    def work() -> None:
        while progress.left() > 0 and not stopping.is_set():
            with lock:
                if (job := next(jobs, None)) is None:
                    return
            operation, variant = job
            timeout = min(
                progress.left(), budget * (_AUTOSCHEDULER_SHARE if variant.autoscheduler else 1)
            )
            try:
                fault = None if variant in compiled else _compile(tools, folder, variant, timeout)
            except subprocess.TimeoutExpired:
                if progress.left() <= 0:
                    return
                fault = f"gave no schedule in {timeout:.0f} s"
            with lock:
                if stopping.is_set():
                    return
                if fault is None:
                    compiled.add(variant)
                    # Ahead of any that an earlier round had no time for: these are better guesses.
                    candidates = folder.candidates[str(operation)]
                    candidates.insert(len(candidates) - leftovers[str(operation)], variant)
                else:
                    folder.dropped[variant.name] = fault
                folder.save()
                progress.show(summary())

    cores = len(os.sched_getaffinity(0))
    with ThreadPoolExecutor(cores) as pool:
        try:
            for worker in [pool.submit(work) for _ in range(cores)]:
                worker.result()
        finally:
            stopping.set()
    progress.show(summary(), last=True)
