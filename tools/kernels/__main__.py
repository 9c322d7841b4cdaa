"""What CMake runs: the steps of the library's kernels, and `embed` for foveal_add_kernel."""

import argparse
import json
import sys
from pathlib import Path

from . import embed
from .compiler import CompileError, Toolchain, compile_variant, declare_kernel
from .dispatch import Build, write_dispatch, write_plan
from .targets import INSTRUCTION_SETS
from .variants import DEVICES, TableError, Variant


def _build(arguments: argparse.Namespace) -> Build:
    return Build(
        arguments.tables,
        arguments.devices,
        arguments.instruction_sets,
        arguments.output,
        arguments.packs,
    )


def _declare(arguments: argparse.Namespace) -> None:
    declare_kernel(Toolchain.read(arguments.toolchain), arguments.kernel, arguments.output)


def _compile(arguments: argparse.Namespace) -> None:
    variant = Variant.from_json(json.loads(arguments.variant.read_text()))
    tools = Toolchain.read(arguments.toolchain)
    compile_variant(tools, variant, arguments.instruction_set, arguments.output)


def main() -> None:
    """Runs the step that the command line names."""
    parser = argparse.ArgumentParser(prog="python -m kernels", description=__doc__)
    parser.add_argument("--output", type=Path, required=True)
    steps = parser.add_subparsers(required=True)

    for name, write in (("plan", write_plan), ("dispatch", write_dispatch)):
        step = steps.add_parser(name)
        step.set_defaults(step=lambda arguments, write=write: write(_build(arguments)))
        step.add_argument("--tables", type=Path, nargs="*", default=[])
        step.add_argument("--devices", nargs="+", choices=DEVICES, required=True)
        step.add_argument("--instruction-sets", nargs="+", choices=INSTRUCTION_SETS, required=True)
        step.add_argument("--packs", action="store_true")

    declare = steps.add_parser("declare")
    declare.set_defaults(step=_declare)
    declare.add_argument("kernel")
    declare.add_argument("--toolchain", type=Path, required=True)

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
