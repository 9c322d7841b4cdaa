"""Writes the C++ tables that dispatch reads, and the CMake rules that compile their kernels."""

import dataclasses
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from .compiler import function_name, write_if_changed
from .targets import INSTRUCTION_SETS
from .tuned import Row, read_rows, read_tables
from .variants import Kernel, Variant, listed_kernels, listed_variants

_NOTICE = "Written by tools/kernels from schedules/*/variants.txt and the tuning tables."


@dataclasses.dataclass(frozen=True)
class Build:
    """What one build of the library is to hold."""

    tables: Sequence[Path]
    devices: Sequence[str]
    instruction_sets: Sequence[str]
    folder: Path
    packs: bool = False  # A kernel's GPU code, into one archive.

    def own(self, rows: Iterable[Row]) -> list[Row]:
        """Those for its devices and instruction sets."""
        return [
            row
            for row in rows
            if row.machine.device in self.devices
            and (
                row.machine.device == "cuda" or row.machine.instruction_set in self.instruction_sets
            )
        ]

    def variants(self, rows: Iterable[Row] = ()) -> list[Variant]:
        """The listed ones come first, which makes them the defaults."""
        listed = [
            variant
            for variant in listed_variants()
            if variant.device in self.devices
            and variant not in listed_kernels()[variant.kernel].spares
        ]
        return list(dict.fromkeys([*listed, *(row.variant for row in rows)]))

    def sets_of(self, variant: Variant, rows: Iterable[Row]) -> list[str]:
        """Those that it is compiled for: up to the first that reaches its ceiling and its rows."""
        if variant.device == "cuda":
            return ["baseline"]
        named = [row.machine.instruction_set for row in rows if row.variant == variant]
        if variant in listed_variants():
            ceilings = listed_kernels()[variant.kernel].ceilings
            named.append(ceilings.get(variant, INSTRUCTION_SETS[-1]))
        built = [name for name in INSTRUCTION_SETS if name in self.instruction_sets]
        below = {*INSTRUCTION_SETS[: max(map(INSTRUCTION_SETS.index, named))]}
        return built[: len(below.intersection(built)) + 1]

    def write(self, name: str, lines: Iterable[str]) -> None:
        """A file of its folder."""
        self.folder.mkdir(parents=True, exist_ok=True)
        write_if_changed(self.folder / name, "\n".join(lines) + "\n")

    def describe(self, variants: Iterable[Variant]) -> None:
        """Writes SYMBOL.json, which the step `compile` reads."""
        for variant in variants:
            self.write(f"{variant.symbol}.json", [json.dumps(dataclasses.asdict(variant))])


def _camel(name: str) -> str:
    return "".join(word.capitalize() for word in name.split("_"))


def _functions(variant: Variant, compiled: Sequence[str]) -> list[str]:
    """A variant's entry point for each instruction set: its own, or else the next lower one's."""
    entries = ["nullptr"]
    for name in INSTRUCTION_SETS:
        entries.append(function_name(variant, name) if name in compiled else entries[-1])
    return entries[1:]


def _variant_row(variant: Variant, rows: Sequence[Row]) -> str:
    module = f"&{variant.symbol}_module" if _with_gpu_code([variant]) else "nullptr"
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
        f"{{{', '.join(map(str, row.offer[1]))}}}, {variants.index(row.variant)}}},"
    )


def _with_gpu_code(variants: Iterable[Variant]) -> list[Variant]:
    """In the order of their archive, where those that are alike lie together."""
    own = (variant for variant in variants if variant.device == "cuda" and not variant.is_stage)
    return sorted(own, key=lambda variant: (variant.form, variant.type))


def _modules(kernel: str, variants: Sequence[Variant], build: Build) -> Iterator[str]:
    symbols = [variant.symbol for variant in _with_gpu_code(variants)]
    archive = f"fvl_{kernel}" if build.packs and symbols else ""
    yield from (f"FOVEAL_EMBED({name})" for name in ([archive] if archive else symbols))
    for member, name in enumerate(symbols):
        place = f"{archive}_fatbin, {member}" if archive else f"{name}_fatbin"
        yield f"static foveal::cuda::Module {name}_module{{{place}}};"


def _kernel_table(
    kernel: str, variants: Sequence[Variant], rows: Sequence[Row], build: Build
) -> list[str]:
    function = f"decltype(fvl_{kernel})"
    entries = [_functions(variant, build.sets_of(variant, rows)) for variant in variants]
    headers = dict.fromkeys(name for row in entries for name in row if name != "nullptr")
    return [
        f"// {_NOTICE}",
        '#include "runtime/cuda/embed.h"',
        f'#include "{kernel}.h"',
        *(f'#include "{name}.h"' for name in headers),
        *_modules(kernel, variants, build),
        "namespace foveal::kernels {",
        "namespace {",
        "constexpr Tuned kTuned[] = {",
        *(_tuned_row(row, variants) for row in rows),
        "  {}};",
        "constexpr Variant kVariants[] = {",
        *(_variant_row(variant, rows) for variant in variants),
        "  {}};",  # A build without CUDA has none of some kernels.
        f"constexpr std::array<{function}*, kInstructionSets> kEntries[] = {{",
        *(f"  {{{', '.join(row)}}}," for row in entries),
        "  {}};",
        "}",
        f"const Kernel<{function}> k{_camel(kernel)}{{",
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


def _kernel_header(kernel: Kernel) -> list[str]:
    """What a front includes. A tag that the list lacks has no constant, and so does not compile."""
    return [
        f"// {_NOTICE}",
        "#pragma once",
        f'#include "fvl_{kernel.name}.h"',
        '#include "runtime/core/variant.h"',
        "namespace foveal::kernels {",
        f"extern const Kernel<decltype(fvl_{kernel.name})> k{_camel(kernel.name)};",
        "}",
        f"namespace foveal::tags::{kernel.name} {{",
        *(
            f'inline constexpr Tag k{_camel(tag)}{{"{tag}"}};'
            for tag in kernel.tags
            if "N" not in tag
        ),
        "}",
    ]


def write_plan(build: Build) -> None:
    """All that needs no front: KERNEL.h, all.h, variants.cmake and the listed variants' JSON."""
    kernels = listed_kernels()
    rows = build.own(read_rows(build.tables, asks=False))
    variants = build.variants(rows)
    listed = build.variants()
    build.describe(listed)
    for kernel in kernels.values():
        build.write(f"{kernel.name}.h", _kernel_header(kernel))
    build.write(
        "all.h",
        [
            f"// {_NOTICE}",
            *(f'#include "{name}.h"\n#include "fvl_{name}.function_info.h"' for name in kernels),
            "#define FOVEAL_KERNELS(ROW) " + " ".join(f"ROW({n}, k{_camel(n)})" for n in kernels),
        ],
    )
    later = [
        "variant_names.cpp",
        *(f"{name}{suffix}" for name in kernels for suffix in ("_variants.cpp", ".members")),
        *(f"{variant.symbol}.json" for variant in variants[len(listed) :]),
    ]
    build.write(
        "variants.cmake",
        [
            f"# {_NOTICE}",
            *dict.fromkeys(
                f"foveal_host_generator({kernel.operation})" for kernel in kernels.values()
            ),
            f"foveal_dispatch({' '.join(later)})",
            *(f"foveal_kernel({kernel.operation} {name})" for name, kernel in kernels.items()),
            *(
                f"foveal_variant({kernels[v.kernel].operation} {v.kernel} {v.device} {v.symbol} "
                f"{name} {function_name(v, name)})"
                for v in variants
                for name in build.sets_of(v, rows)
            ),
            *(
                f"foveal_archive({name} {' '.join(v.symbol for v in members)})"
                for name in kernels
                if build.packs
                and (members := _with_gpu_code(v for v in variants if v.kernel == name))
            ),
        ],
    )


def write_dispatch(build: Build) -> None:
    """KERNEL_variants.cpp and .members, variant_names.cpp, and the other variants' JSON."""
    build.describe(row.variant for row in build.own(read_rows(build.tables)))
    rows = build.own(read_tables(build.tables))
    variants = build.variants(rows)
    for kernel in listed_kernels():
        own = [variant for variant in variants if variant.kernel == kernel]
        own_rows = [row for row in rows if row.variant.kernel == kernel]
        build.write(f"{kernel}_variants.cpp", _kernel_table(kernel, own, own_rows, build))
        build.write(f"{kernel}.members", (f"{v.symbol}.fatbin" for v in _with_gpu_code(own)))
    build.write("variant_names.cpp", _name_table(variants, build.instruction_sets))
