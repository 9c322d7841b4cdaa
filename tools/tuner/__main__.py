"""Finds the fastest schedule for your shapes. docs/tuning.md walks through it.

A shape is one argument, like "conv in=64 out=64 size=56x56 kernel=3 padding=1".
"""

import argparse
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path

from kernels import ROOT
from kernels.compiler import CompileError
from kernels.operations import Operation, parse_operation
from kernels.targets import INSTRUCTION_SETS
from kernels.tuned import read_tables
from kernels.variants import DEVICES, TableError, numbered_lines

from .apply import apply
from .folder import Folder, TuningError
from .generate import generate
from .home import IS_INSTALLED, work_folder
from .measure import RejectedError, Runner, measure
from .report import report

# Of the one command's budget: generate and measure, then both again around the winners.
_ROUNDS = ((0.3, 0.22), (0.22, 0.22))
_MOST = 1_000_000  # Of any option.


def _operations(arguments: argparse.Namespace) -> list[Operation]:
    operations = []
    for shape in arguments.shapes:
        try:
            operations.append(parse_operation(shape))
        except ValueError as error:
            raise TuningError(f"{shape!r}: {error}") from None
    for number, line in numbered_lines(arguments.file) if arguments.file else []:
        try:
            operations.append(parse_operation(line))
        except ValueError as error:
            raise TableError(arguments.file, number, str(error)) from None
    return operations


def _instruction_set(arguments: argparse.Namespace) -> str:
    """The chosen one, or the best that this machine and this build have."""
    if arguments.device == "cuda":
        return "baseline"
    if arguments.instruction_set:
        return str(arguments.instruction_set)
    for name in reversed(INSTRUCTION_SETS):
        probe = parse_operation("quantile length=1")
        with Runner(arguments.build / "bin/foveal_runner", ["cpu", "1", name], probe) as runner:
            try:
                runner.ask("which")
            except RejectedError:
                continue
        return name
    raise TuningError("this build cannot run on this processor")


def _folder_to_fill(arguments: argparse.Namespace) -> Folder:
    operations = _operations(arguments)
    path = arguments.folder
    if path is None:  # The same command finds its folder again, and resumes.
        request = arguments.device, arguments.instruction_set, arguments.threads
        path = work_folder(arguments.build, *request, *map(str, operations))
    if (path / "plan.json").exists():
        folder = Folder.open(path)
        if arguments.device not in (None, folder.device) or arguments.instruction_set not in (
            None,
            folder.instruction_set,
        ):
            raise TuningError(f"{path} holds a tuning for another device or instruction set")
    else:
        folder = Folder(path, arguments.device or "cpu", _instruction_set(arguments))
    for operation in operations:
        if folder.device == "cpu" and operation.type.endswith("float16"):
            raise TuningError(
                f"the CPU runs float32's variants for {operation.type}: "
                "leave out the type, or give --device cuda"
            )
        folder.add(operation)
    if not folder.operations:
        raise TuningError("name at least one shape")
    return folder


def _generate(arguments: argparse.Namespace) -> None:
    folder = _folder_to_fill(arguments)
    generate(
        folder, arguments.build, arguments.budget, arguments.candidates, arguments.autoschedulers
    )
    print(f"Next, on the machine to tune for: {folder.path}/measure")


def _measure(arguments: argparse.Namespace) -> None:
    measure(Folder.open(arguments.folder), arguments.budget, arguments.threads, arguments.patience)


def _apply_to(folder: Folder, table: Path | None) -> None:
    name = re.sub(r"[^a-z0-9]+", "-", folder.machine().name.lower()).strip("-")
    path = table or (Path() if IS_INSTALLED else ROOT / "schedules/tuned") / f"{name}.txt"
    apply(folder, path)
    print(report(folder))
    print(f"\nWrote {path} and {folder.path}/report.md.")
    if IS_INSTALLED:
        print(f"To use it, install from source with -C cmake.define.FOVEAL_TUNED={path.resolve()}")
    elif table:
        print(f"Build with -DFOVEAL_TUNED={path.resolve()} to use it.")
    else:
        print("The next build uses it.")


def _apply(arguments: argparse.Namespace) -> None:
    _apply_to(Folder.open(arguments.folder), arguments.table)


def _run(arguments: argparse.Namespace) -> None:
    if arguments.table and arguments.table.exists():
        read_tables([arguments.table])  # A fault in it should show now, not after the search.
    folder = _folder_to_fill(arguments)
    for generating, measuring in _ROUNDS:
        generate(
            folder,
            arguments.build,
            arguments.budget * generating,
            arguments.candidates,
            arguments.autoschedulers,
        )
        measure(folder, arguments.budget * measuring, arguments.threads, arguments.patience)
    _apply_to(folder, arguments.table)


def _which(arguments: argparse.Namespace) -> None:
    words = [arguments.device or "cpu", "0", _instruction_set(arguments)]
    for operation in _operations(arguments):
        with Runner(arguments.build / "bin/foveal_runner", words, operation) as runner:
            print(f"{operation}: {runner.ask('which')}")


def _within(kind: type[int | float], lowest: int, highest: int) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not lowest <= (value := kind(text)) <= highest:
            raise argparse.ArgumentTypeError(f"{text} is not from {lowest} to {highest}")
        return value

    return number


def _parser() -> argparse.ArgumentParser:
    def group() -> argparse.ArgumentParser:
        return argparse.ArgumentParser(add_help=False)

    shapes, searching, timing, table, folder = (group() for _ in range(5))
    folder.add_argument("folder", type=Path, help="holds the candidates and their times")
    shapes.add_argument("shapes", nargs="*", metavar="SHAPE")
    shapes.add_argument("--file", type=Path, help="more shapes, one on each line")
    shapes.add_argument("--device", choices=DEVICES, help="default: cpu")
    shapes.add_argument(
        "--instruction-set", choices=INSTRUCTION_SETS, help="default: this CPU's best"
    )
    searching.add_argument(
        "--candidates", type=_within(int, 0, _MOST), default=200, help="most per shape and round"
    )
    searching.add_argument(
        "--autoschedulers",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="try Halide's too",
    )
    timing.add_argument(
        "--threads", type=_within(int, 0, _MOST), default=0, help="on the CPU; default: all"
    )
    timing.add_argument(
        "--patience",
        type=_within(float, 1, _MOST),
        default=20,
        help="seconds until a candidate counts as hung",
    )
    table.add_argument("--table", type=Path, help="default: one named after the device")

    parser = argparse.ArgumentParser(
        prog="foveal-tune" if IS_INSTALLED else "tools/tune",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.set_defaults(build=Path(os.environ.get("FOVEAL_PREFIX", ROOT / "build/default")))
    steps = parser.add_subparsers(required=True, metavar="STEP")
    for step, parents, budget, summary in (
        (_run, [shapes, searching, timing, table], 240, "all three steps, in two rounds"),
        (
            _generate,
            [folder, shapes, searching],
            120,
            "compile candidates; again, around the winners",
        ),
        (_measure, [folder, timing], 120, "check and time them"),
        (_apply, [folder, table], 0, "write the winners to a table, and a report"),
        (_which, [shapes], 0, "name the variant that this build takes for a shape"),
    ):
        command = steps.add_parser(
            step.__name__[1:], parents=parents, help=summary, allow_abbrev=False
        )
        command.set_defaults(step=step)
        if budget:
            command.add_argument(
                "--budget",
                type=_within(float, 0, _MOST),
                default=budget,
                help=f"in seconds; default: {budget}",
            )
        if step is _run:
            command.add_argument(
                "--folder", type=Path, help="default: one in the build or the cache"
            )
    return parser


def main() -> None:
    """Runs the step that the command line names."""
    parser = _parser()
    arguments, rest = parser.parse_known_args()
    # argparse does not take up a list of positional arguments again after an option.
    if rest and (not hasattr(arguments, "shapes") or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:
        arguments.shapes += rest
    try:
        arguments.step(arguments)
    except (CompileError, RejectedError, TableError, TuningError, OSError) as error:
        sys.exit(f"tune: {error}")
    except KeyboardInterrupt:
        sys.exit("\ntune: interrupted; the same command goes on from here")


if __name__ == "__main__":
    main()
