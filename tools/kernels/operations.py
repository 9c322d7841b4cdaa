"""An operation at one shape: what dispatch, the tuner and a fixed kernel need to know of it.

Each class mirrors the choice of forms and the signature in its front, in runtime/ops/.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from .shapes import Words, parse_numbers
from .variants import Knobs, Variant, default_variant

LAYOUTS = ("channels_first", "channels_last")
WEIGHT_BLOCK = 16
MOST_LEVELS = 8


@dataclass(frozen=True)
class Buffer:
    """An argument of a kernel, innermost axis first."""

    type: str
    extents: tuple[int, ...]
    strides: tuple[int, ...]

    @classmethod
    def dense(cls, element: str, extents: Sequence[int], order: Sequence[int] = ()) -> "Buffer":
        """`order` lists the axes as they lie in memory, if not in their own order."""
        strides, stride = [0] * len(extents), 1
        for axis in order or range(len(extents)):
            strides[axis] = stride
            stride *= extents[axis]
        if stride >= 2**31:
            raise ValueError(f"a tensor has {stride} elements, but one kernel takes under 2^31")
        return cls(element, tuple(extents), tuple(strides))

    @property
    def bytes(self) -> int:
        """Its size."""
        return math.prod(self.extents) * (1 if self.type == "uint8" else 4)


# In the order of the generator's inputs and outputs. A string is C code for a run-time value.
Arguments = dict[str, Buffer | int | str]


def fixed_numbers(arguments: Arguments) -> Knobs:
    """All that is known of the arguments, as a generator takes it."""
    pairs: list[tuple[str, int]] = []
    for name, value in arguments.items():
        if isinstance(value, Buffer):
            pairs += ((f"{name}.extent.{axis}", n) for axis, n in enumerate(value.extents))
            pairs += ((f"{name}.stride.{axis}", n) for axis, n in enumerate(value.strides))
        elif isinstance(value, int):
            pairs.append((name, value))
    return tuple(pairs)


class Operation(ABC):
    """Subclasses take their words in __init__, and raise ValueError for a bad one."""

    kernel: ClassVar[str]
    compared: ClassVar[int | None] = None  # How much of the signature counts for nearness.
    options: ClassVar[tuple[str, ...]] = ()  # Arguments that the signature does not settle.
    type = "float32"
    shape = ""  # The words, as `parse_operation` leaves them.

    @abstractmethod
    def __init__(self, words: Words) -> None: ...

    def __str__(self) -> str:
        return f"{self.kernel} {self.shape}"

    @abstractmethod
    def forms(self) -> list[str]:
        """Those that can serve it, best first."""

    @abstractmethod
    def signature(self) -> list[int]:
        """What dispatch compares with a tuning table."""

    @abstractmethod
    def arguments(self) -> Arguments:
        """The kernel's."""

    @abstractmethod
    def description(self) -> Mapping[str, Sequence[int]]:
        """For tools/tuner/runner/workload.cpp."""

    def flops(self) -> int:
        """The arithmetic that no schedule avoids, where that can set the floor."""
        return 0

    def bytes(self) -> int:
        """What must cross the memory bus."""
        return sum(value.bytes for value in self.arguments().values() if isinstance(value, Buffer))

    def default(self, device: str) -> Variant:
        """The variant that a call takes without a tuning table."""
        return default_variant(self.kernel, device, self.type, self.forms())

    def autoscheduled(self, device: str, autoscheduler: str) -> Variant:
        """A variant for every call with this signature, and no other."""
        fixed = tuple(
            (name, value)
            for name, value in fixed_numbers(self.arguments())
            if ".stride." not in name and name not in self.options
        )
        return replace(self.default(device), autoscheduler=autoscheduler, fixed=fixed)


class Conv(Operation):
    """conv, on weights that are already packed."""

    kernel = "conv"
    compared = 16
    options = ("has_bias", "padding_mode", "activation")
    _MODES = ("zeros", "replicate", "reflect")
    _ACTIVATIONS = ("none", "relu", "relu6")

    def __init__(self, words: Words) -> None:
        self.batch = words.number("batch", 1)
        self.inputs = words.number("in")
        self.outputs = words.number("out")
        self.size = words.numbers("size", None)
        axes = len(self.size)
        self.window = words.numbers("kernel", axes)
        self.stride = words.numbers("stride", axes, 1)
        self.dilation = words.numbers("dilation", axes, 1)
        padding = words.text("padding", "0")
        self.groups = words.number("groups", 1)
        self.channels_last = words.choice("layout", LAYOUTS) == LAYOUTS[1]
        self.padding_mode = self._MODES.index(words.choice("padding_mode", self._MODES))
        self.activation = self._ACTIVATIONS.index(words.choice("activation", self._ACTIVATIONS))
        self.has_bias = words.choice("bias", ("yes", "no")) == "yes"
        if axes > 3:
            raise ValueError(f"size has {axes} axes, but may have 1 to 3")
        if self.inputs % self.groups or self.outputs % self.groups:
            raise ValueError(f"groups is {self.groups}, but must divide in and out")

        reach = [(k - 1) * d + 1 for k, d in zip(self.window, self.dilation, strict=True)]
        spans = list(zip(self.size, self.stride, reach, strict=True))
        if padding == "same":
            total = [max((math.ceil(n / s) - 1) * s + r - n, 0) for n, s, r in spans]
        else:
            total = [2 * pad for pad in parse_numbers("padding", padding, axes, 0)]
        self.before = [pad // 2 for pad in total]
        self.after = [pad - pad // 2 for pad in total]
        self.result = [(n + pad - r) // s + 1 for (n, s, r), pad in zip(spans, total, strict=True)]
        if min(self.result) < 1:
            raise ValueError("the kernel reaches further than the input with its padding")
        too_wide = any(pad >= n for pad, n in zip(self.after, self.size, strict=True))
        if too_wide and self._MODES[self.padding_mode] == "reflect":
            raise ValueError("a reflected padding must be smaller than its axis")

    @staticmethod
    def _xyz(values: Sequence[int], missing: int = 1) -> list[int]:
        return [*reversed(values), *[missing] * (3 - len(values))]

    def _scalars(self) -> dict[str, list[int]]:
        """A stride or dilation that is never taken counts as 1."""
        stride = [s if n > 1 else 1 for s, n in zip(self.stride, self.result, strict=True)]
        dilation = [d if k > 1 else 1 for d, k in zip(self.dilation, self.window, strict=True)]
        return {
            "kernel": self._xyz(self.window),
            "stride": self._xyz(stride),
            "dilation": self._xyz(dilation),
            "padding": self._xyz(self.before, 0),
        }

    def forms(self) -> list[str]:
        if self.channels_last and (self.inputs > 1 or self.outputs > 1):
            return ["interleaved"]
        return ["planar_thin"] * (self.outputs // self.groups < 4) + ["planar"]

    def signature(self) -> list[int]:
        scalars = self._scalars()
        return [
            *(self.batch, self.groups, self.inputs // self.groups, self.outputs // self.groups),
            *(
                *self._xyz(self.result),
                *scalars["kernel"],
                *scalars["stride"],
                *scalars["dilation"],
            ),
            *(*self._xyz(self.size), *(pad + 1 for pad in scalars["padding"])),
        ]

    def _tensor(self, size: Sequence[int], channels: int) -> Buffer:
        extents = [*self._xyz(size), channels // self.groups, self.groups, self.batch]
        return Buffer.dense("float32", extents, (3, 4, 0, 1, 2, 5) if self.channels_last else ())

    def weight(self) -> Buffer:
        """As the caller holds it."""
        channels = [self.inputs // self.groups, self.outputs // self.groups, self.groups]
        return Buffer.dense("float32", [math.prod(self.window), *channels])

    def arguments(self) -> Arguments:
        taps, inputs, outputs, groups = self.weight().extents
        blocks = math.ceil(outputs / WEIGHT_BLOCK)
        return {
            "input": self._tensor(self.size, self.inputs),
            "weights": Buffer.dense("float32", [WEIGHT_BLOCK, inputs, taps, blocks, groups]),
            "bias": Buffer.dense("float32", [outputs, groups]),
            "has_bias": int(self.has_bias),
            **{
                f"{name}_{i}": v for name, xyz in self._scalars().items() for i, v in enumerate(xyz)
            },
            "padding_mode": self.padding_mode,
            "activation": self.activation,
            "output": self._tensor(self.result, self.outputs),
        }

    def in_layout(self, size: Sequence[int], channels: int) -> list[int]:
        """The shape of the input or output, outermost axis first."""
        return (
            [self.batch, *size, channels] if self.channels_last else [self.batch, channels, *size]
        )

    def description(self) -> Mapping[str, Sequence[int]]:
        return {
            "x": self.in_layout(self.size, self.inputs),
            "weight": [self.outputs, self.inputs // self.groups, *self.window],
            "stride": self.stride,
            "dilation": self.dilation,
            "before": self.before,
            "after": self.after,
            "layout": [self.channels_last],
            "groups": [self.groups],
            "padding_mode": [self.padding_mode],
            "activation": [self.activation],
            "bias": [self.has_bias],
        }

    def flops(self) -> int:
        return 2 * self.batch * math.prod(self.result) * math.prod(self.weight().extents)


class Quantile(Operation):
    """quantile, of float32 rows."""

    kernel = "quantile"
    options = ("method", "nan_policy")
    _METHODS = ("linear", "lower", "higher", "nearest", "midpoint")
    _POLICIES = ("propagate", "omit", "sanitize")

    def __init__(self, words: Words) -> None:
        self.rows = words.number("rows", 1)
        self.length = words.number("length")
        self.method = self._METHODS.index(words.choice("method", self._METHODS))
        self.nan_policy = self._POLICIES.index(words.choice("nan_policy", self._POLICIES))

    def forms(self) -> list[str]:
        return ["radix"]

    def signature(self) -> list[int]:
        return [self.rows, self.length]

    def arguments(self) -> Arguments:
        return {
            "rows": Buffer.dense("float32", [self.length, self.rows]),
            "q": "q",
            "method": self.method,
            "nan_policy": self.nan_policy,
            "opaque_zero": "0",
            "workers": "self->runtime.workers",
            "output": Buffer.dense("float32", [self.rows]),
        }

    def description(self) -> Mapping[str, Sequence[int]]:
        return {"x": [self.rows, self.length]}


class _OnImages(Operation):
    def __init__(self, words: Words) -> None:
        self.batch = words.number("batch", 1)
        self.channels = words.number("channels", 1)
        self.height, self.width = words.numbers("size", 2)
        self.type = words.choice("type", ("float32", "uint8"))
        self.channels_last = words.choice("layout", LAYOUTS) == LAYOUTS[1]
        self._planar = not self.channels_last or self.channels == 1
        self._rgb = self.channels_last and self.channels == 3

    def level(self, index: int) -> Buffer:
        """One of the pyramid's."""
        size = [max(side >> index, 1) for side in (self.width, self.height)]
        element = "float32" if index else self.type
        order = (2, 0, 1, 3) if self.channels_last else ()
        return Buffer.dense(element, [*size, self.channels, self.batch], order)

    def in_layout(self, size: Sequence[int]) -> list[int]:
        """One image's shape, outermost axis first."""
        return [*size, self.channels] if self.channels_last else [self.channels, *size]

    def pyramid_forms(self) -> list[str]:
        """Those of a step of its pyramid."""
        return ["rgb"] * self._rgb + ["planar"] * self._planar + ["strided"]

    def description(self) -> Mapping[str, Sequence[int]]:
        return {
            "x": [self.batch, *self.in_layout([self.height, self.width])],
            "bytes": [self.type == "uint8"],
            "layout": [self.channels_last],
        }


class Pyramid(_OnImages):
    """One step of a pyramid, from the given size."""

    kernel = "pyramid"
    compared = 3

    def forms(self) -> list[str]:
        return self.pyramid_forms()

    def signature(self) -> list[int]:
        return [self.batch * self.channels, self.height, self.width, self.batch]

    def arguments(self) -> Arguments:
        return {"image": self.level(0), "output": self.level(1)}


class Score(_OnImages):
    """spot's first step. The radius is ceil(3 sigma)."""

    kernel = "score"

    def __init__(self, words: Words) -> None:
        super().__init__(words)
        self.radius = words.number("radius", 5, lowest=0)
        if self.radius > 384:
            raise ValueError(f"radius is {self.radius}, but may be at most 384")

    def forms(self) -> list[str]:
        dense = ["grey"] * (self.channels == 1) + ["rgb"] * self._rgb
        return [f"{form}_5" for form in dense if self.radius == 5] + dense + ["strided"]

    def signature(self) -> list[int]:
        return [self.batch, self.channels, self.height, self.width, self.radius + 1]

    def arguments(self) -> Arguments:
        output = Buffer.dense("float32", [self.width, self.height, self.batch])
        return {"image": self.level(0), "output": output}

    def description(self) -> Mapping[str, Sequence[int]]:
        return {**super().description(), "radius": [self.radius]}

    def flops(self) -> int:
        return self.batch * self.height * self.width * (6 * self.radius + 2)


class Foveate(_OnImages):
    """foveate, on a pyramid that is already built."""

    kernel = "foveate"
    compared = 5
    options = ("blank_unused",)

    def __init__(self, words: Words) -> None:
        super().__init__(words)
        self.levels = words.number("levels")
        self.gazes = words.number("gazes", 1)
        self.patch = words.numbers("patch", 2)
        if self.levels > MOST_LEVELS:
            raise ValueError(f"levels is {self.levels}, but may be at most {MOST_LEVELS}")

    def forms(self) -> list[str]:
        return ["triples"] * (self.channels % 3 == 0) + ["singles"]

    def signature(self) -> list[int]:
        return [
            *(self.batch * self.gazes, self.channels, *self.patch, self.levels),
            *(self.batch, self.height, self.width),
        ]

    def _patches(self) -> Buffer:
        extents = [*reversed(self.patch), self.channels, self.gazes, self.batch]
        return Buffer.dense("float32", extents, (2, 0, 1, 3, 4) if self.channels_last else ())

    def arguments(self) -> Arguments:
        unused = Buffer("float32", (1, 1, self.channels, self.batch), (0, 0, 0, 0))
        return {
            **{
                f"level_{i}": self.level(i) if i < self.levels else unused
                for i in range(MOST_LEVELS)
            },
            "level_count": self.levels,
            "gazes": Buffer.dense("float32", [5, self.gazes, self.batch]),
            "patch_width": self.patch[1],
            "patch_height": self.patch[0],
            "blank_unused": 0,
            "output": self._patches(),
        }

    def description(self) -> Mapping[str, Sequence[int]]:
        own = {"levels": [self.levels], "gazes": [self.gazes], "patch": self.patch}
        return {**super().description(), **own, "size": [self.height, self.width]}

    def bytes(self) -> int:
        return self._patches().bytes  # How much of the pyramid is read depends on the gazes.

    def flops(self) -> int:
        # Sixteen samples of four taps, from the two nearest levels.
        return math.prod(self._patches().extents) * 16 * 4 * min(self.levels, 2) * 2


OPERATIONS: Mapping[str, type[Operation]] = {
    kind.kernel: kind for kind in (Conv, Foveate, Pyramid, Quantile, Score)
}


def parse_operation(text: str) -> Operation:
    """From text like `conv in=3 out=16 size=224x224 kernel=3`. Raises ValueError."""
    kernel, *rest = text.split() or [""]
    if kernel not in OPERATIONS:
        raise ValueError(f"the operation is {kernel!r}, but must be one of {', '.join(OPERATIONS)}")
    words = Words(rest)
    operation = OPERATIONS[kernel](words)
    operation.shape = words.finish()
    operation.arguments()  # Checks the sizes.
    return operation
