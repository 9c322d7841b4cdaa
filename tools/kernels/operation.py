"""An operation at one shape: what dispatch, the tuner and a fixed kernel need to know of it.

Each subclass mirrors the traits and the signature in its front, in runtime/ops/.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from .shapes import Words
from .variants import Knobs, Variant, default_variant

LAYOUTS = ("channels_first", "channels_last")
BYTES = {"float32": 4, "uint8": 1, "uint16": 2}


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
        return math.prod(self.extents) * BYTES[self.type]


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
    def traits(self) -> list[str]:
        """What is true of it. A form may rely on any of these."""

    def forms(self, device: str) -> list[str]:
        """Those worth tuning."""
        return [self.default(device).form]

    def is_served_by(self, variant: Variant) -> bool:
        """Whether its form holds."""
        return variant.tags <= {*self.traits()}

    @abstractmethod
    def signature(self) -> list[int]:
        """What dispatch compares with a tuning table."""

    @abstractmethod
    def arguments(self, family: str = "") -> Arguments:
        """The kernel's, for a form of this family."""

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
        return default_variant(self.kernel, device, self.type, self.traits())

    def autoscheduled(self, device: str, autoscheduler: str) -> Variant:
        """A variant for every call with this signature, and no other."""
        default = self.default(device)
        fixed = tuple(
            (name, value)
            for name, value in fixed_numbers(self.arguments(default.family))
            if ".stride." not in name and name not in self.options
        )
        return replace(default, autoscheduler=autoscheduler, fixed=fixed)
