"""An operation at one shape. All that is known of it comes from its front, by foveal_describe."""

import json
import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from schedules.common.space import Schedule

from . import ROOT
from .variants import Knobs, Variant, listed_variants

# Arguments that may differ between calls with one shape.
_RUN_TIME = re.compile(r"q_\d|workers|opaque_zero")

# A variant that dispatch may take, with the signature of its row if it has one.
Offer = tuple[Variant, tuple[int, ...]]


@dataclass(frozen=True)
class Tensor:
    """One of the caller's, or memory that the front took. Its shape is outermost axis first."""

    name: str
    type: str
    shape: tuple[int, ...]


@dataclass(frozen=True)
class Buffer:
    """An argument of a kernel, innermost axis first."""

    tensor: Tensor
    offset: int  # In bytes.
    type: str
    extents: tuple[int, ...]
    strides: tuple[int, ...]


@dataclass(frozen=True)
class Call:
    """One that the front makes to a kernel."""

    variant: Variant
    traits: tuple[str, ...]
    signature: tuple[int, ...]
    arguments: Mapping[str, Buffer | int | None]  # None is known only at run time.

    @property
    def fixed(self) -> Knobs:
        """All that is known of the arguments, as a generator takes it."""
        pairs: list[tuple[str, int]] = []
        for name, value in self.arguments.items():
            if isinstance(value, Buffer):
                pairs += ((f"{name}.extent.{axis}", n) for axis, n in enumerate(value.extents))
                pairs += ((f"{name}.stride.{axis}", n) for axis, n in enumerate(value.strides))
            elif value is not None:
                pairs.append((name, value))
        return tuple(pairs)


@dataclass(frozen=True)
class Description:
    """What a front does with a shape."""

    tensors: Mapping[str, Tensor]
    setup: Sequence[Call]  # Made once, like the packing of weights.
    calls: Sequence[Call]
    bytes: float  # What must cross the memory bus.
    flops: float  # The arithmetic that no schedule avoids, where that can set the floor.


@cache
def tunable_kernels() -> Mapping[str, type[Schedule]]:
    """Those with a search space."""
    for path in sorted(ROOT.glob("schedules/*/space.py")):
        import_module(f"schedules.{path.parent.name}.space")
    return {space.kernel: space for space in Schedule.__subclasses__()}


def describer() -> Path:
    """The program of this build, or the one that FOVEAL_DESCRIBE names."""
    build = os.environ.get("FOVEAL_PREFIX", ROOT / "build/default")
    return Path(os.environ.get("FOVEAL_DESCRIBE", Path(build, "bin/foveal_describe")))


def _offer_line(variant: Variant, signature: Sequence[int]) -> str:
    row = ["only" if variant.fixed else "near", *map(str, signature)] if signature else []
    return " ".join([variant.kernel, variant.type, variant.form, *row]) + "\n"


def _argument(name: str, value: Any, tensors: Sequence[Tensor]) -> Buffer | int | None:
    if isinstance(value, dict):
        place = tensors[value["tensor"]], value["offset"], value["type"]
        return Buffer(*place, tuple(value["extents"]), tuple(value["strides"]))
    return None if _RUN_TIME.fullmatch(name) else int(value)


@cache
def _ask(shape: str, device: str, extent: str, own: tuple[Offer, ...], stages: bool) -> Description:
    listed = ((v, ()) for v in listed_variants() if v.device == device)
    offers = [offer for offer in (*own, *listed) if stages or not offer[0].is_stage]
    done = subprocess.run(
        [describer(), device if stages or device == "cpu" else "turing", extent, *shape.split()],
        input="".join(_offer_line(*offer) for offer in offers),
        capture_output=True,
        text=True,
        errors="surrogateescape",
        check=False,
    )
    if done.returncode == 2:
        raise ValueError(re.sub(r"^foveal_\w+: ", "", done.stderr.strip()))
    done.check_returncode()
    tensors: list[Tensor] = []
    calls: list[Call] = []
    for item in map(json.loads, done.stdout.splitlines()):
        if "tensor" in item:
            name = item["tensor"] or f"memory_{len(tensors)}"
            tensors.append(Tensor(name, item["type"], tuple(item["shape"])))
        elif "kernel" in item:
            arguments = {n: _argument(n, value, tensors) for n, value in item["arguments"].items()}
            facts = tuple(item["traits"]), tuple(item["signature"])
            calls.append(Call(offers[item["picked"]][0], *facts, arguments))
        else:
            floor, setup, calls = item, calls, []
    by_name = {tensor.name: tensor for tensor in tensors}
    return Description(by_name, setup, calls, floor["bytes"], floor["flops"])


class Operation:
    """From text like `conv in=3 out=16 size=224x224 kernel=3`. Raises ValueError."""

    def __init__(self, text: str) -> None:
        self.kernel, *self.words = text.split() or [""]
        tunable = tunable_kernels()
        if self.kernel not in tunable:
            raise ValueError(
                f"the operation is {self.kernel!r}, but must be one of {', '.join(tunable)}"
            )
        # The build needs it before there is a front to ask. A Laplacian's planes are float32.
        types = [word.removeprefix("type=") for word in self.words if word.startswith("type=")]
        self.type = types[0] if types and "kind=laplacian" not in self.words else "float32"

    def __str__(self) -> str:
        return " ".join([self.kernel, *self.words])

    def describe(
        self, device: str, offers: Sequence[Offer] = (), whole: bool = False, stages: bool = True
    ) -> Description:
        """`offers` go before the listed variants. Unless `whole`, `calls` has only one.

        Without `stages`, all the variants are Halide's alone.
        """
        return _ask(str(self), device, "all" if whole else "first", tuple(offers), stages)

    def call(self, device: str, preferred: Variant | None = None) -> Call:
        """The first of its kernel. It takes a variant with the preferred form if that can serve."""
        offers = [(replace(preferred, knobs=()), ())] if preferred else []
        return self.describe(device, offers).calls[-1]

    def default(self, device: str) -> Variant:
        """The variant that a call takes without a tuning table."""
        return self.call(device).variant

    def autoscheduled(self, device: str, autoscheduler: str) -> Variant:
        """A variant for every call with this signature, and no other."""
        call = self.describe(device, stages=False).calls[-1]
        options = tunable_kernels()[self.kernel].options
        fixed = tuple((n, v) for n, v in call.fixed if ".stride." not in n and n not in options)
        return replace(call.variant, autoscheduler=autoscheduler, fixed=fixed, shape=str(self))


def parse_operation(text: str) -> Operation:
    """One that the front accepts. Raises ValueError."""
    operation = Operation(text)
    operation.call("cpu")
    return operation
