"""Writes the C++ tables that dispatch reads, and the CMake rules that compile their kernels."""

from collections.abc import Sequence
from pathlib import Path

from .compiler import function_name
from .targets import INSTRUCTION_SETS
from .variants import Variant

_NOTICE = "Written by tools/kernels from schedules/variants.txt."


def _camel(name: str) -> str:
    return name.title().replace("_", "")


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


def _kernel_table(kernel: str, variants: Sequence[Variant], built: Sequence[str]) -> list[str]:
    signature = _camel(kernel)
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
        "constexpr Variant kVariants[] = {",
        *(
            f'  {{"{v.name}", FOVEAL_{v.device.upper()}, Type::k{_camel(v.type)}, "{v.form}", '
            f"{f'&{v.symbol}_module' if v.device == 'cuda' else 'nullptr'}}},"
            for v in variants
        ),
        "};",
        f"constexpr std::array<{signature}*, kInstructionSets> kEntries[] = {{",
        *(f"  {{{', '.join(row)}}}," for row in entries),
        "};",
        "}",
        f"const Kernel<{signature}> k{signature}{{{{kVariants, {len(variants)}}}, kEntries}};",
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


def write_tables(variants: Sequence[Variant], built: Sequence[str], folder: Path) -> None:
    """Writes KERNEL_variants.cpp for each kernel, variant_names.cpp and variants.cmake."""
    folder.mkdir(parents=True, exist_ok=True)
    kernels = list(dict.fromkeys(variant.kernel for variant in variants))
    rules = [f"# {_NOTICE}"]
    for kernel in kernels:
        own = [variant for variant in variants if variant.kernel == kernel]
        _write_if_changed(folder / f"{kernel}_variants.cpp", _kernel_table(kernel, own, built))
        rules.append(f"foveal_kernel({kernel})")
        rules += (
            f'foveal_variant({kernel} {v.device} "{v.name}" {name} {function_name(v, name)})'
            for v in own
            for name in (built if v.device == "cpu" else ["baseline"])
        )
    _write_if_changed(folder / "variant_names.cpp", _name_table(variants, built))
    _write_if_changed(folder / "variants.cmake", rules)
