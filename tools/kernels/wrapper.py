"""Writes the C header and source around the kernels of foveal_add_kernel."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .conv import Conv
from .operation import Arguments, Buffer, Operation
from .operations import MOST_LEVELS, Foveate
from .quantile import Quantile
from .variants import Variant, default_variant

_C_TYPES = {"float32": "float", "uint8": "uint8_t", "uint16": "uint16_t"}


@dataclass(frozen=True)
class Step:
    """A call of one kernel."""

    kernel: str
    type: str
    traits: Sequence[str]
    arguments: Arguments
    pointers: Mapping[str, str]  # C code for each buffer's address.
    tuned_as: Operation | None = None

    def default(self, device: str) -> Variant:
        """Its variant without a tuning table."""
        return default_variant(self.kernel, device, self.type, self.traits)

    def arguments_for(self, variant: Variant) -> Arguments:
        """A family may see a buffer in its own way."""
        return self.tuned_as.arguments(variant.family) if self.tuned_as else self.arguments


@dataclass(frozen=True)
class Function:
    """One that the user calls, after `self`."""

    name: str
    summary: str
    parameters: Mapping[str, str]  # Each declaration, with its shape or meaning.
    body: Sequence[Step | str]  # A string is a C expression that gives a status.


@dataclass(frozen=True)
class Interface:
    """The last function may be called once the others have been."""

    memory: Mapping[str, int]  # What the object holds, in bytes.
    functions: Sequence[Function]

    @property
    def steps(self) -> list[Step]:
        """Of all its functions."""
        return [s for function in self.functions for s in function.body if isinstance(s, Step)]


def _main_step(operation: Operation, pointers: Mapping[str, str]) -> Step:
    return Step(
        operation.kernel,
        operation.type,
        operation.traits(),
        operation.arguments(),
        pointers,
        operation,
    )


def _buffer(operation: Operation, name: str) -> Buffer:
    value = operation.arguments()[name]
    assert isinstance(value, Buffer)
    return value


def _conv(layer: Conv) -> Interface:
    pointers = {
        "weight": "weight",
        "bias": "bias" if layer.has_bias else "weight",
        "output": "self->packed",
    }
    body = [Step("pack_weights", "float32", ["strided"], layer.packing(), pointers)]
    weights = {"const float* weight": str(layer.description()["weight"])}
    if layer.has_bias:
        weights["const float* bias"] = f"[{layer.outputs}]"
    tensors = {
        "const float* x": str(layer.in_layout(layer.size, layer.inputs)),
        "float* y": str(layer.in_layout(layer.result, layer.outputs)),
    }
    run = _main_step(layer, {"input": "x", "weights": "self->packed", "output": "y"})
    return Interface(
        {"packed": _buffer(layer, "weights").bytes},
        [
            Function("set_weights", "Packs a copy of the weights.", weights, body),
            Function("run", "Convolves x into y.", tensors, [run]),
        ],
    )


def _quantile(rows: Quantile) -> Interface:
    if rows.shares > 1:
        raise ValueError(f"quantiles is {rows.shares}, but a fixed kernel finds one")
    parameters = {
        f"const {_C_TYPES[rows.type]}* x": f"[{rows.rows}, {rows.length}]",
        "double q": "from 0 to 1",
        "float* y": f"[{rows.rows}]",
    }
    body: list[Step | str] = [
        "q >= 0 && q <= 1 ? 0 : INVALID_ARGUMENT",
        _main_step(rows, {"rows": "x", "output": "y"}),
    ]
    return Interface({}, [Function("run", "Finds the q quantile of each row.", parameters, body)])


def _pyramid_steps(patches: Foveate) -> list[Step]:
    steps = []
    traits = patches.pyramid_traits()
    for index in range(1, patches.levels):
        finer, coarser = patches.level(index - 1), patches.level(index)
        source = f"self->level_{index - 1}" if index > 1 else "images"
        pointers = {"image": source, "output": f"self->level_{index}"}
        steps.append(
            Step("pyramid", finer.type, traits, {"image": finer, "output": coarser}, pointers)
        )
        if patches.laplacian:
            arguments: Arguments = {
                "fine": finer,
                "coarse": coarser,
                "output": patches.plane(index - 1),
            }
            pointers = {
                "fine": source,
                "coarse": pointers["output"],
                "output": f"self->level_{index - 1}",
            }
            steps.append(Step("detail", finer.type, traits, arguments, pointers))
    return steps


def _foveate(patches: Foveate) -> Interface:
    body: list[Step | str] = [*_pyramid_steps(patches)]
    memory = {f"level_{i}": patches.plane(i).bytes for i in range(patches.levels)}
    summary = "Builds the pyramid."
    if not patches.laplacian:
        body.append("(self->level_0 = (void*)images) ? 0 : INVALID_ARGUMENT")
        memory["level_0"] = 0
        summary += " The images are its level 0: keep them alive."
    elif patches.levels == 1:
        raise ValueError("a Laplacian pyramid of one level is the image: leave out kind")
    images = {f"const {_C_TYPES[patches.image_type]}* images": str(patches.description()["x"])}
    lead = [patches.batch, patches.gazes]
    tensors = {
        "const float* gazes": f"{[*lead, 5]}: x, y, sigma, radius, lod_sigma",
        "float* patches": str([*lead, *patches.in_layout(patches.patch)]),
    }
    # Levels past the last are not read: any memory stands in.
    levels = {f"level_{i}": "gazes" for i in range(MOST_LEVELS)} | {n: f"self->{n}" for n in memory}
    run = _main_step(patches, {**levels, "gazes": "gazes", "output": "patches"})
    return Interface(
        memory,
        [
            Function("set_images", summary, images, body),
            Function("run", "Cuts a patch around each gaze.", tensors, [run]),
        ],
    )


def interface_of(operation: Operation) -> Interface:
    """Raises ValueError for an operation that has none."""
    if isinstance(operation, Conv):
        return _conv(operation)
    if isinstance(operation, Quantile):
        return _quantile(operation)
    if isinstance(operation, Foveate):
        return _foveate(operation)
    raise ValueError(f"the operation is {operation.kernel}, but must be conv, quantile or foveate")


def _declaration(name: str, function: Function, device: str) -> str:
    parameters = [f"{name}* self", *function.parameters, *["void* stream"] * (device == "cuda")]
    return f"int {name}_{function.name}({', '.join(parameters)})"


def _constructor(name: str, device: str) -> str:
    return f"int {name}_create({name}** self{', int threads' * (device == 'cpu')})"


def write_header(
    path: Path, name: str, operation: Operation, interface: Interface, device: str
) -> None:
    """The user's whole interface."""
    where = (
        "Tensors are in GPU memory, and any x and y start at a multiple of 16 bytes. Calls queue "
        "work on `stream`, in the current CUDA context, and do not wait."
        if device == "cuda"
        else "`threads` is the most that a call uses; 0 is all."
    )
    notes = (
        "Tensors are dense, in row-major order, and do not overlap. Functions return 0, or 1 for a "
        "bad argument or a call out of order, 3 for no memory, 5 for a CUDA error and 6 for an "
        f"internal fault. An object serves one thread at a time. {where}"
    )
    lines = [
        f"/* {operation}",
        " *",
        *textwrap.wrap(notes, 100, initial_indent=" * ", subsequent_indent=" * "),
        " * Written by foveal_add_kernel. */",
        f"#ifndef FOVEAL_KERNEL_{name}_H\n#define FOVEAL_KERNEL_{name}_H\n\n#include <stdint.h>\n",
        '#ifdef __cplusplus\nextern "C" {\n#endif\n',
        f"typedef struct {name} {name};\n",
        f"{_constructor(name, device)};",
        f"void {name}_destroy({name}* self);\n",
    ]
    for function in interface.functions:
        shapes = "".join(
            f"\n * {p.split()[-1]}: {shape}" for p, shape in function.parameters.items()
        )
        lines += [f"/* {function.summary}{shapes} */", f"{_declaration(name, function, device)};\n"]
    path.write_text("\n".join([*lines, "#ifdef __cplusplus\n}\n#endif\n\n#endif\n"]))


def _call(step: Step, functions: Mapping[str, Variant], device: str) -> str:
    def argument(name: str, value: Buffer | int | str) -> str:
        if not isinstance(value, Buffer):
            return str(value)
        axes = ", ".join(
            f"{{0, {n}, {s}, 0}}" for n, s in zip(value.extents, value.strides, strict=True)
        )
        return f"BUFFER({step.pointers[name]}, {value.type.upper()}, {len(value.extents)}, {axes})"

    def call(function: str, variant: Variant) -> str:
        items = step.arguments_for(variant).items()
        return (
            f"{function}(&self->runtime" + "".join(f",\n      {argument(*i)}" for i in items) + ")"
        )

    *earlier, last = (call(*item) for item in functions.items())
    chosen = (
        "".join(f"self->runtime.instruction_set == {i} ? {c} : " for i, c in enumerate(earlier))
        + last
    )
    if device == "cuda":
        (function,) = functions
        chosen = (
            f"runtime_select(&self->runtime, &{function}_module, {function}_fatbin) || {chosen}"
        )
    return f"runtime_status(&self->runtime, {chosen})"


def write_source(
    path: Path,
    name: str,
    interface: Interface,
    functions: Sequence[Mapping[str, Variant]],
    device: str,
) -> None:
    """`functions` holds, for each of the interface's steps, its kernel per instruction set."""
    kernels = list(dict.fromkeys(function for step in functions for function in step))
    owned = {field: size for field, size in interface.memory.items() if size}
    lines = [
        f'#include "{name}.h"\n#include "runtime/embedded/runtime.h"',
        *(f'#include "{kernel}.h"' for kernel in kernels),
        *(f"EMBED({kernel})" for kernel in kernels if device == "cuda"),
        f"struct {name} {{\n  Runtime runtime;\n  int ready;",
        *(f"  void* {field};" for field in interface.memory),
        f"}};\nvoid {name}_destroy({name}* self) {{\n  if (!self) return;",
        *(f"  runtime_free(self->{field});" for field in owned),
        "  runtime_close(&self->runtime);\n  free(self);\n}",
        f"{_constructor(name, device)} {{\n  if (!self) return INVALID_ARGUMENT;\n  *self = NULL;",
        f"  {name}* made = calloc(1, sizeof *made);\n  if (!made) return OUT_OF_MEMORY;",
        f"  int status = runtime_open(&made->runtime, {'threads' if device == 'cpu' else 0});",
        *(
            f"  if (!status) status = runtime_allocate(&made->{f}, {size});"
            for f, size in owned.items()
        ),
        f"  if (status) {name}_destroy(made); else *self = made;\n  return status;\n}}",
    ]
    per_step = iter(functions)
    for index, function in enumerate(interface.functions):
        pointers = ["self", *(p.split()[-1] for p in function.parameters if "*" in p)]
        conditions = [*(f"!{pointer}" for pointer in pointers), f"self->ready < {index}"]
        if device == "cuda":  # Forms may load 16 bytes at a time.
            conditions += (
                f"(uintptr_t){pointer} % 16" for pointer in pointers if pointer in ("x", "y")
            )
        calls = [
            _call(s, next(per_step), device) if isinstance(s, Step) else s for s in function.body
        ]
        lines += [
            f"{_declaration(name, function, device)} {{",
            f"  if ({' || '.join(conditions)}) return INVALID_ARGUMENT;",
            *["  self->runtime.stream = stream;"] * (device == "cuda"),
            "  int status = 0;",
            *(f"  if (!status) status = {call};" for call in calls),
            f"  self->ready = status ? {index} : {index + 1};\n  return status;\n}}",
        ]
    path.write_text("\n".join(lines) + "\n")
