"""What the tuner and a tuning table may choose for a kernel. Each space.py has a subclass."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

THREADS = (1, 2, 4, 8, 16, 32, 64, 128)
REGISTERS_PER_BLOCK = 65536
_MOST_THREADS = 1024
_SHARED_BYTES = 48 * 1024


@dataclass(frozen=True)
class Target:
    """What the tuner knows of the call and the processor when it guesses."""

    extents: Mapping[str, Sequence[int]]  # Of the kernel's buffers, innermost axis first.
    float_lanes: int
    vector_registers: int


@dataclass(frozen=True)
class Schedule:
    """One form, with one setting of its knobs."""

    kernel: ClassVar[str]
    # By device and knob. They are in order: the tuner's second round steps between neighbours.
    values: ClassVar[Mapping[str, Mapping[str, tuple[int, ...]]]]
    options: ClassVar[tuple[str, ...]] = ()  # Arguments that the signature does not settle.
    can_be_autoscheduled: ClassVar[bool] = True

    device: str
    type: str
    tags: tuple[str, ...]  # The first is the family.
    knobs: Mapping[str, int]

    @classmethod
    def forms(
        cls, device: str, traits: Sequence[str], listed: Sequence[str], signature: Sequence[int]
    ) -> list[str]:
        """Those worth tuning for a call. `listed` are the forms that can serve it, in order."""
        return [listed[0]]

    @classmethod
    def demanded_tags(cls, words: Sequence[str]) -> list[str]:
        """Those that the front demands for a shape. The build needs them before it has a front."""
        return []

    @classmethod
    def is_retired(cls, words: Sequence[str]) -> bool:
        """Whether a table may hold the shape, though no call has it now. Its row is passed over."""
        return False

    def product(self, prefix: str) -> int:
        """Of the knobs whose names start with it."""
        return math.prod(value for name, value in self.knobs.items() if name.startswith(prefix))

    def is_whole(self) -> bool:
        """Whether its tags tell the schedule all that it must know."""
        return True

    def shared_bytes(self) -> int:
        """What a block takes on a GPU."""
        return 0

    def fault(self) -> str | None:
        """Why it cannot be built or launched, if so."""
        if self.device == "cpu":
            return None
        threads = self.product("threads")
        if threads > _MOST_THREADS:
            return f"a block has {threads} threads, but may have {_MOST_THREADS}"
        if self.shared_bytes() > _SHARED_BYTES:
            return "the block's values do not fit shared memory"
        if self.knobs.get("registers", 0) * math.ceil(threads / 32) * 32 > REGISTERS_PER_BLOCK:
            return "the threads may take more registers than a block has"
        return None

    def is_promising(self, target: Target) -> bool:
        """Whether it is worth compiling."""
        return self.device == "cpu" or self.product("threads") >= 32
