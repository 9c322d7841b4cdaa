"""Writes the C++ tables that dispatch reads, and the CMake rules that compile their kernels."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path

from .compiler import function_name
from .targets import INSTRUCTION_SETS
from .tuned import Row
from .variants import Variant

_NOTICE = "Written by tools/kernels from schedules/variants.txt and the tuning tables."


def _camel(name: str) -> str:
    return "".join(word.capitalize() for word in name.split("_"))


def _functions(variant: Variant, built: Sequence[str]) -> list[str]:
    """A variant's entry point for each instruction set."""
    return [
        function_name(variant, name) if name in built or variant.device == "cuda" else "nullptr"
        for name in INSTRUCTION_SETS
    ]


def _write_if_changed(path: Path, lines: Sequence[str]) -> None:
    text = "\n".join(lines) + "\n"
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def _variant_row(variant: Variant, rows: Sequence[Row]) -> str:
    module = f"&{variant.symbol}_module" if variant.device == "cuda" else "nullptr"
    only_for = "nullptr"
    if variant.fixed:
        only_for = f"&kTuned[{[row.variant for row in rows].index(variant)}].signature"
    return (
        f'  {{"{variant.name}", FOVEAL_{variant.device.upper()}, Type::k{_camel(variant.type)}, '
        f'"{variant.form}", {module}, {only_for}}},'
    )


def _tuned_row(row: Row, variants: Sequence[Variant]) -> str:
    return (
        f"  {{{json.dumps(row.machine.name)}, "
        f"InstructionSet::k{_camel(row.machine.instruction_set)}, "
        f"{{{', '.join(map(str, row.operation.signature()))}}}, {variants.index(row.variant)}}},"
    )


def _kernel_table(
    kernel: str, variants: Sequence[Variant], rows: Sequence[Row], built: Sequence[str]
) -> list[str]:
    function = _camel(kernel)
    entries = [_functions(variant, built) for variant in variants]
    on_gpu = [variant.symbol for variant in variants if variant.device == "cuda"]
    headers = dict.fromkeys(name for row in entries for name in row if name != "nullptr")
    return [
        f"// {_NOTICE}",
        '#include "runtime/cuda/embed.h"',
        '#include "runtime/halide/kernels.h"',
        *(f'#include "{name}.h"' for name in headers),
        *(f"FOVEAL_EMBED({name})" for name in on_gpu),
        "namespace foveal::kernels {",
        "namespace {",
        *(f"cuda::Module {name}_module{{{name}_fatbin}};" for name in on_gpu),
        "constexpr Tuned kTuned[] = {",
        *(_tuned_row(row, variants) for row in rows),
        "  {}};",
        "constexpr Variant kVariants[] = {",
        *(_variant_row(variant, rows) for variant in variants),
        "};",
        f"constexpr std::array<{function}*, kInstructionSets> kEntries[] = {{",
        *(f"  {{{', '.join(row)}}}," for row in entries),
        "};",
        "}",
        f"const Kernel<{function}> k{function}{{",
        f'  {{"{kernel}", kVariants, {len(variants)}, kTuned, {len(rows)}}}, kEntries}};',
        "}",
    ]


def _name_table(variants: Sequence[Variant], built: Sequence[str]) -> list[str]:
    flags = ", ".join(str(name in built).lower() for name in INSTRUCTION_SETS)
    return [
        f"// {_NOTICE}",
        '#include "runtime/core/variant.h"',
        "namespace foveal {",
        "const char* const kVariantNames[] = {",
        *(f'  "{variant.name}",' for variant in variants),
        "  nullptr};",
        f"const std::array<bool, kInstructionSets> kInstructionSetBuilt{{{flags}}};",
        "}",
    ]


def write_dispatch(
    listed: Sequence[Variant], rows: Sequence[Row], built: Sequence[str], folder: Path
) -> None:
    """Writes KERNEL_variants.cpp, variant_names.cpp, variants.cmake and SYMBOL.json.

    The listed variants come first, which makes them the defaults.
    """
    folder.mkdir(parents=True, exist_ok=True)
    variants = list(dict.fromkeys([*listed, *(row.variant for row in rows)]))
    rules = [f"# {_NOTICE}"]
    for kernel in dict.fromkeys(variant.kernel for variant in variants):
        own = [variant for variant in variants if variant.kernel == kernel]
        own_rows = [row for row in rows if row.variant.kernel == kernel]
        _write_if_changed(
            folder / f"{kernel}_variants.cpp", _kernel_table(kernel, own, own_rows, built)
        )
        rules.append(f"foveal_kernel({kernel})")
        rules += (
            f"foveal_variant({kernel} {v.device} {v.symbol} {name} {function_name(v, name)})"
            for v in own
            for name in (built if v.device == "cpu" else ["baseline"])
        )
    for variant in variants:
        _write_if_changed(
            folder / f"{variant.symbol}.json", [json.dumps(dataclasses.asdict(variant))]
        )
    _write_if_changed(folder / "variant_names.cpp", _name_table(variants, built))
    _write_if_changed(folder / "variants.cmake", rules)
