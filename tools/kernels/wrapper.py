"""Writes the C header and source around the kernels of foveal_add_kernel."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .operations import Buffer, Call, Offer, Operation, Tensor
from .variants import Variant

_RUN_TIME = {"workers": "self->runtime.workers", "opaque_zero": "0"}  # The rest are q.


@dataclass(frozen=True)
class Function:
    """One that the user calls, after `self`."""

    name: str
    summary: str
    parameters: tuple[str, ...]  # The workload's tensors, and q. Those that it lacks are left out.
    result: str = ""  # The parameter that is written.


# The first of two makes the calls that set the workload up.
_FUNCTIONS = {
    "conv": (
        Function("set_weights", "Packs a copy of the weights.", ("weight", "bias")),
        Function("run", "Convolves x into y.", ("x", "y"), "y"),
    ),
    "quantile": (Function("run", "Finds the q quantile of each row.", ("x", "q", "y"), "y"),),
    "foveate": (
        Function(
            "set_images",
            "Builds the pyramid. The images are level 0 of a Gaussian one: keep them alive.",
            ("images",),
        ),
        Function(
            "run",
            "Cuts a patch around each gaze, which is x, y, sigma, radius and lod_sigma.",
            ("gazes", "patches"),
            "patches",
        ),
    ),
}


def _c_type(tensor: Tensor | Buffer) -> str:
    return {"float32": "float", "float64": "double"}.get(tensor.type, f"{tensor.type}_t")


class Interface:
    """The last function may be called once the others have been. Raises ValueError."""

    def __init__(self, operation: Operation, device: str) -> None:
        if operation.kernel not in _FUNCTIONS:
            raise ValueError(
                f"the operation is {operation.kernel}, but must be conv, quantile or foveate"
            )
        if operation.type.endswith("float16"):
            raise ValueError(f"type is {operation.type}, but a fixed kernel takes no halves")
        self.operation, self.device = operation, device
        self.functions = _FUNCTIONS[operation.kernel]
        description = operation.describe(device)
        self.tensors = description.tensors
        if operation.kernel == "quantile" and (shares := self.tensors["y"].shape[0]) > 1:
            raise ValueError(f"quantiles is {shares}, but a fixed kernel finds one")

    def calls(self, offers: Sequence[Offer]) -> Sequence[Sequence[Call]]:
        """Those of each function. Only the last is tuned."""
        own = [offer for offer in offers if offer[0].kernel == self.operation.kernel]
        description = self.operation.describe(self.device, own, whole=True, stages=False)
        return (description.setup, description.calls)[-len(self.functions) :]

    def parameters(self, function: Function) -> dict[str, tuple[str, str]]:
        """By name, each one's C type, and its shape or meaning."""
        known = {"q": ("double", "from 0 to 1")} | {
            name: ("const " * (name != function.result) + f"{_c_type(t)}*", str([*t.shape]))
            for name, t in self.tensors.items()
        }
        return {name: known[name] for name in function.parameters if name in known}

    def declaration(self, name: str, function: Function) -> str:
        """In C."""
        own = (f"{kind} {one}" for one, (kind, _) in self.parameters(function).items())
        parameters = [f"{name}* self", *own, *["void* stream"] * (self.device == "cuda")]
        return f"int {name}_{function.name}({', '.join(parameters)})"


def _constructor(name: str, device: str) -> str:
    return f"int {name}_create({name}** self{', int threads' * (device == 'cpu')})"


def write_header(path: Path, name: str, interface: Interface) -> None:
    """The user's whole interface."""
    device = interface.device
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
        f"/* {interface.operation}",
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
            f"\n * {p}: {text}" for p, (_, text) in interface.parameters(function).items()
        )
        lines += [
            f"/* {function.summary}{shapes} */",
            f"{interface.declaration(name, function)};\n",
        ]
    path.write_text("\n".join([*lines, "#ifdef __cplusplus\n}\n#endif\n\n#endif\n"]))


def _call(call: Call, kernel: str, function: Function, device: str) -> str:
    def argument(name: str, value: Buffer | int | None) -> str:
        if not isinstance(value, Buffer):
            return _RUN_TIME.get(name, "q") if value is None else str(value)
        tensor = "self->" * (value.tensor.name not in function.parameters) + value.tensor.name
        axes = ", ".join(
            f"{{0, {n}, {s}, 0}}" for n, s in zip(value.extents, value.strides, strict=True)
        )
        code = "halide_type_" + value.type.rstrip("0123456789")
        place = f"(const char*){tensor} + {value.offset}"
        return f"BUFFER({place}, {code}, sizeof({_c_type(value)}), {len(value.extents)}, {axes})"

    arguments = "".join(f",\n      {argument(*item)}" for item in call.arguments.items())
    select = f"runtime_select(&self->runtime, &{kernel}_module, {kernel}_fatbin) || "
    text = select * (device == "cuda") + f"{kernel}(&self->runtime{arguments})"
    return f"runtime_status(&self->runtime, {text})"


def write_source(
    path: Path,
    name: str,
    interface: Interface,
    calls: Mapping[str, Sequence[Sequence[Call]]],
    kernels: Mapping[tuple[Variant, str], str],
) -> None:
    """`calls` are by instruction set and function. `kernels` names each variant's C function."""
    device = interface.device
    given = {one for function in interface.functions for one in function.parameters}
    used = [
        value.tensor
        for functions in calls.values()
        for function in functions
        for call in function
        for value in call.arguments.values()
        if isinstance(value, Buffer)
    ]
    owned = {
        t.name: f"{math.prod(t.shape)} * sizeof({_c_type(t)})" for t in used if t.name not in given
    }
    # A later function may read what an earlier one was given.
    kept = [one for function in interface.functions[:-1] for one in interface.parameters(function)]
    lines = [
        f'#include "{name}.h"\n#include "runtime/embedded/runtime.h"',
        *(f'#include "{kernel}.h"' for kernel in kernels.values()),
        *(f"EMBED({kernel})" for kernel in kernels.values() if device == "cuda"),
        f"struct {name} {{\n  Runtime runtime;\n  int ready;",
        *(f"  void* {field};" for field in owned),
        *(f"  const void* {field};" for field in kept),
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
    for index, function in enumerate(interface.functions):
        parameters = interface.parameters(function)
        faults = ["!self", f"self->ready < {index}"]
        faults += ("!(q >= 0 && q <= 1)" if one == "q" else f"!{one}" for one in parameters)
        if device == "cuda":  # Forms may load 16 bytes at a time.
            faults += (f"(uintptr_t){one} % 16" for one in parameters if one in ("x", "y"))
        lines += [
            f"{interface.declaration(name, function)} {{",
            f"  if ({' || '.join(faults)}) return INVALID_ARGUMENT;",
            *["  self->runtime.stream = stream;"] * (device == "cuda"),
            *(f"  self->{one} = {one};" for one in parameters if one in kept),
            "  int status = 0;",
        ]
        for number, (instruction_set, functions) in enumerate(calls.items()):
            is_own = f" && self->runtime.instruction_set == {number}" * (len(calls) > 1)
            lines += (
                f"  if (!status{is_own}) status = "
                f"{_call(call, kernels[call.variant, instruction_set], function, device)};"
                for call in functions[index]
            )
        lines.append(f"  self->ready = status ? {index} : {index + 1};\n  return status;\n}}")
    path.write_text("\n".join(lines) + "\n")
