"""The two steps that CMake runs: `plan` when configuring, and `compile` for each variant."""

import argparse
import sys
from pathlib import Path

from .compiler import CompileError, Toolchain, compile_variant
from .tables import write_tables
from .targets import INSTRUCTION_SETS
from .variants import DEVICES, TableError, Variant, read_variants


def _plan(arguments: argparse.Namespace) -> None:
    variants = [v for v in read_variants(arguments.variants) if v.device in arguments.devices]
    write_tables(variants, arguments.instruction_sets, arguments.output)


def _compile(arguments: argparse.Namespace) -> None:
    tools = Toolchain(
        arguments.generators,
        arguments.nvcc,
        tuple(arguments.cuda_architectures),
        arguments.nm,
        arguments.objcopy,
    )
    variant = Variant.from_name(arguments.variant)
    compile_variant(tools, variant, arguments.instruction_set, arguments.output)


def main() -> None:
    """Runs the step that the command line names."""
    parser = argparse.ArgumentParser(prog="python -m kernels", description=__doc__)
    parser.add_argument("--output", type=Path, required=True)
    steps = parser.add_subparsers(required=True)

    plan = steps.add_parser("plan")
    plan.set_defaults(step=_plan)
    plan.add_argument("--variants", type=Path, required=True)
    plan.add_argument("--devices", nargs="+", choices=DEVICES, required=True)
    plan.add_argument("--instruction-sets", nargs="+", choices=INSTRUCTION_SETS, required=True)

    build = steps.add_parser("compile")
    build.set_defaults(step=_compile)
    build.add_argument("variant")
    build.add_argument("instruction_set", choices=INSTRUCTION_SETS)
    build.add_argument("--generators", type=Path, required=True)
    build.add_argument("--nvcc", default="nvcc")
    build.add_argument("--cuda-architectures", nargs="*", default=[])
    build.add_argument("--nm", default="nm")
    build.add_argument("--objcopy", default="objcopy")

    arguments = parser.parse_args()
    try:
        arguments.step(arguments)
    except (CompileError, TableError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
