"""The operations that can be tuned, and how their names and shapes are read."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from .conv import Conv
from .operation import BYTES, LAYOUTS, Arguments, Buffer, Operation
from .quantile import Quantile
from .shapes import LONGEST_SIDE, Words

MOST_LEVELS = 8
_LARGEST_PATCH = 16384
LARGEST_RADIUS = 384
_MODES = ("warped", "patched")


class _OnImages(Operation):
    def __init__(self, words: Words) -> None:
        self.batch = words.number("batch", 1)
        self.channels = words.number("channels", 1)
        self.height, self.width = words.numbers("size", 2, highest=LONGEST_SIDE)
        self.type = self.image_type = words.choice("type", tuple(BYTES))
        self.channels_last = words.choice("layout", LAYOUTS) == LAYOUTS[1]
        self._planar = not self.channels_last or self.channels == 1
        self._rgb = self.channels_last and self.channels == 3

    def level(self, index: int) -> Buffer:
        """One of the pyramid's."""
        size = [max(side >> index, 1) for side in (self.width, self.height)]
        element = "float32" if index else self.image_type
        order = (2, 0, 1, 3) if self.channels_last else ()
        return Buffer.dense(element, [*size, self.channels, self.batch], order)

    def in_layout(self, size: Sequence[int]) -> list[int]:
        """One image's shape, outermost axis first."""
        return [*size, self.channels] if self.channels_last else [self.channels, *size]

    def pyramid_traits(self) -> list[str]:
        """Those of a step of its pyramid."""
        return ["rgb"] * self._rgb + ["planar"] * self._planar + ["strided"]

    def description(self) -> Mapping[str, Sequence[int]]:
        return {
            "x": [self.batch, *self.in_layout([self.height, self.width])],
            "bytes": [BYTES[self.image_type]],
            "layout": [self.channels_last],
        }


class Pyramid(_OnImages):
    """One step of a pyramid, from the given size."""

    kernel = "pyramid"
    compared = 3

    def traits(self) -> list[str]:
        return self.pyramid_traits()

    def signature(self) -> list[int]:
        return [self.batch * self.channels, self.height, self.width, self.batch]

    def arguments(self, family: str = "") -> Arguments:
        return {"image": self.level(0), "output": self.level(1)}


class Score(_OnImages):
    """spot's first step. The radius is ceil(3 sigma)."""

    kernel = "score"

    def __init__(self, words: Words) -> None:
        super().__init__(words)
        self.radius = words.number("radius", 5, lowest=0, highest=LARGEST_RADIUS)

    def traits(self) -> list[str]:
        return (
            ["grey"] * (self.channels == 1)
            + ["three"] * (self.channels == 3)
            + ["5"] * (self.radius == 5)
            + self.pyramid_traits()
        )

    def signature(self) -> list[int]:
        return [self.batch, self.channels, self.height, self.width, self.radius + 1]

    def arguments(self, family: str = "") -> Arguments:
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
    options = ("laplacian", "blank_unused")

    def __init__(self, words: Words) -> None:
        super().__init__(words)
        self.levels = words.number("levels", highest=MOST_LEVELS)
        self.gazes = words.number("gazes", 1)
        self.patch = words.numbers("patch", 2, highest=_LARGEST_PATCH)
        self.laplacian = words.choice("kind", ("gaussian", "laplacian")) == "laplacian"
        self.mode = words.choice("mode", _MODES)
        if self.laplacian:
            self.type = "float32"  # A variant's is that of level 0.

    def traits(self) -> list[str]:
        return [self.mode] + ["triples"] * (self.channels % 3 == 0) + ["singles"]

    def signature(self) -> list[int]:
        return [
            *(self.batch * self.gazes, self.channels, *self.patch, self.levels),
            *(self.batch, self.height, self.width),
        ]

    def plane(self, index: int) -> Buffer:
        """A level as it is sampled."""
        return self.level(index) if index else replace(self.level(0), type=self.type)

    def _patches(self) -> Buffer:
        extents = [*reversed(self.patch), self.channels, self.gazes, self.batch]
        return Buffer.dense("float32", extents, (2, 0, 1, 3, 4) if self.channels_last else ())

    def arguments(self, family: str = "") -> Arguments:
        unused = Buffer("float32", (1, 1, self.channels, self.batch), (0, 0, 0, 0))
        return {
            **{
                f"level_{i}": self.plane(i) if i < self.levels else unused
                for i in range(MOST_LEVELS)
            },
            "level_count": self.levels,
            "laplacian": int(self.laplacian),
            "gazes": Buffer.dense("float32", [5, self.gazes, self.batch]),
            "patch_width": self.patch[1],
            "patch_height": self.patch[0],
            "blank_unused": 0,
            "output": self._patches(),
        }

    def description(self) -> Mapping[str, Sequence[int]]:
        own = {"levels": [self.levels], "gazes": [self.gazes], "patch": self.patch}
        own |= {"kind": [self.laplacian], "mode": [_MODES.index(self.mode)]}
        return {**super().description(), **own, "size": [self.height, self.width]}

    def bytes(self) -> int:
        return self._patches().bytes  # How much of the pyramid is read depends on the gazes.

    def flops(self) -> int:
        # Four taps from each of two levels, for each column of samples.
        columns = 4 if self.mode == "warped" else 1
        return math.prod(self._patches().extents) * columns * 4 * min(self.levels, 2) * 2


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
