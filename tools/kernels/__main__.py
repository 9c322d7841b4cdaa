"""What CMake runs: `plan` and `compile` for the library, and `embed` for foveal_add_kernel."""

import argparse
import json
import sys
from pathlib import Path

from . import embed
from .compiler import CompileError, Toolchain, compile_variant
from .dispatch import write_dispatch
from .targets import INSTRUCTION_SETS
from .tuned import read_tables
from .variants import DEVICES, TableError, Variant, listed_variants


def _plan(arguments: argparse.Namespace) -> None:
    devices, built = arguments.devices, arguments.instruction_sets
    rows = [
        row
        for row in read_tables(arguments.tables)
        if row.machine.device in devices
        and (row.machine.device == "cuda" or row.machine.instruction_set in built)
    ]
    write_dispatch(
        [v for v in listed_variants() if v.device in devices], rows, built, arguments.output
    )


def _compile(arguments: argparse.Namespace) -> None:
    variant = Variant.from_json(json.loads(arguments.variant.read_text()))
    tools = Toolchain.read(arguments.toolchain)
    compile_variant(tools, variant, arguments.instruction_set, arguments.output)


def main() -> None:
    """Runs the step that the command line names."""
    parser = argparse.ArgumentParser(prog="python -m kernels", description=__doc__)
    parser.add_argument("--output", type=Path, required=True)
    steps = parser.add_subparsers(required=True)

    plan = steps.add_parser("plan")
    plan.set_defaults(step=_plan)
    plan.add_argument("--tables", type=Path, nargs="*", default=[])
    plan.add_argument("--devices", nargs="+", choices=DEVICES, required=True)
    plan.add_argument("--instruction-sets", nargs="+", choices=INSTRUCTION_SETS, required=True)

    build = steps.add_parser("compile")
    build.set_defaults(step=_compile)
    build.add_argument("variant", type=Path)
    build.add_argument("instruction_set", choices=INSTRUCTION_SETS)
    build.add_argument("--toolchain", type=Path, required=True)

    embed.add_arguments(steps.add_parser("embed"))

    arguments = parser.parse_args()
    try:
        arguments.step(arguments)
    except (CompileError, TableError, OSError, ValueError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
