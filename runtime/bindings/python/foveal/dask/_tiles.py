"""Boxes, and the grids of them that tasks work on."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, product
from typing import TypeAlias

import dask
import numpy as np
from dask.array.core import normalize_chunks
from dask.utils import parse_bytes

Box: TypeAlias = tuple[slice, ...]
Place: TypeAlias = tuple[int, ...]

_LARGEST_CHUNK = 2**27  # Bytes. A larger one is worked on in parts.


def box_between(low: Sequence[int], high: Sequence[int]) -> Box:
    """`high` is one past its end."""
    return tuple(slice(int(start), int(stop)) for start, stop in zip(low, high, strict=True))


def origin_of(box: Box) -> Place:
    """Its first corner."""
    return tuple(side.start for side in box)


def shape_of(box: Box) -> Place:
    """Its sides."""
    return tuple(side.stop - side.start for side in box)


def indices_in(box: Box) -> list[Place]:
    """In raster order."""
    return list(product(*(range(side.start, side.stop) for side in box)))


def within(box: Box, outer: Box) -> Box:
    """Indexes an array that holds `outer`."""
    pairs = zip(box, origin_of(outer), strict=True)
    return tuple(slice(side.start - start, side.stop - start) for side, start in pairs)


def blocks_of(shape: Sequence[int], size: int) -> Iterator[Box]:
    """Boxes of up to `size` elements that follow each other in memory, and fill the shape."""
    steps = [max(size // math.prod(shape[axis + 1 :]), 1) for axis in range(len(shape))]
    sides = [
        [slice(start, min(start + step, side)) for start in range(0, side, step)]
        for side, step in zip(shape, steps, strict=True)
    ]
    return product(*sides)


class Tiles:
    """A grid over a batch of images, which have the last `axes` axes.

    An entry is an image's index in the batch, and a place a tile's in its image.
    """

    def __init__(self, chunks: Sequence[Sequence[int]], axes: int) -> None:
        self.chunks = tuple(map(tuple, chunks))
        self._cuts = [[0, *accumulate(sizes)] for sizes in chunks]
        sides, first = [cuts[-1] for cuts in self._cuts], len(chunks) - axes
        self.batch, self.shape = tuple(sides[:first]), tuple(sides[first:])
        self.counts = tuple(map(len, chunks[first:]))
        self.entries: list[Place] = list(np.ndindex(*self.batch))
        self.places: list[Place] = list(np.ndindex(*self.counts))

    @classmethod
    def of(cls, chunks: Sequence[Sequence[int]], axes: int, pixel_bytes: int = 0) -> "Tiles":
        """Equal tiles of whole chunks, which at 8 bytes or more a pixel fill Dask's chunk size."""
        sides, shape = [*map(max, chunks)], tuple(map(sum, chunks))
        size, pixel_bytes = parse_bytes(dask.config.get("array.chunk-size")), max(pixel_bytes, 8)
        most, own = size // pixel_bytes, range(len(shape) - axes, len(shape))
        while math.prod(sides) > max(most, _LARGEST_CHUNK // pixel_bytes, 1):
            batched = [axis for axis in range(own.start) if sides[axis] > 1]
            longest = max(batched or own, key=sides.__getitem__)
            sides[longest] = -(-sides[longest] // 2)
        while growing := [axis for axis in own if sides[axis] < shape[axis]]:
            shortest = min(reversed(growing), key=sides.__getitem__)
            doubled = min(2 * sides[shortest], shape[shortest])
            if math.prod(sides) // sides[shortest] * doubled > most:
                break
            sides[shortest] = doubled
        return cls(normalize_chunks(tuple(sides), shape), axes)

    def box(self, place: Sequence[int]) -> Box:
        """Along the last axes, as many as `place` has."""
        cuts = self._cuts[len(self._cuts) - len(place) :]
        return tuple(slice(at[i], at[i + 1]) for at, i in zip(cuts, place, strict=True))

    def boxes(self) -> Iterator[tuple[Place, Box, Box]]:
        """Each tile's index along all the axes, its images, and its box in them."""
        for at in np.ndindex(*map(len, self.chunks)):
            box = self.box(at)
            yield at, box[: len(self.batch)], box[len(self.batch) :]

    def origin(self, place: Sequence[int]) -> Place:
        """Of a tile."""
        return origin_of(self.box(place))

    def meeting(self, box: Box) -> list[Place]:
        """The tiles that a box overlaps, along the last axes."""
        cuts = self._cuts[len(self._cuts) - len(box) :]
        ranges = (
            range(bisect_right(at, side.start) - 1, bisect_left(at, side.stop))
            for at, side in zip(cuts, box, strict=True)
        )
        return list(product(*ranges))

    def around(self, entry: Place) -> Box:
        """The images that share their tiles with this one."""
        ends = [bisect_right(at, i) for at, i in zip(self._cuts, entry, strict=False)]
        return tuple(slice(at[i - 1], at[i]) for at, i in zip(self._cuts, ends, strict=False))

    def grown(self, box: Box, halo: Sequence[int], pitch: Sequence[int] | None = None) -> Box:
        """With a halo where the image has one, and starting at a multiple of `pitch`."""
        return tuple(
            slice(max(side.start - more, 0) // step * step, min(side.stop + more, end))
            for side, more, step, end in zip(
                box, halo, pitch or [1] * len(box), self.shape, strict=True
            )
        )
