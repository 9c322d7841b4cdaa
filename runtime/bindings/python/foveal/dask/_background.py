"""The background: the cells' medians from each tile, their grid in one task, and its surface."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.ndimage import minimum_filter

from .. import _conv, _filters, _quantile
from .._frameworks import Array
from .._options import per_axis, trailing_axes
from ._graphs import (
    Graph,
    Host,
    Key,
    arguments_of,
    as_chunked,
    batch_of,
    lazy_like,
    like,
    meta_of,
    to_host,
    try_on_corner,
)
from ._reading import Read, Source
from ._tiles import Box, Place, Tiles, indices_in, shape_of


@dataclass(frozen=True)
class _Axis:
    """Equal cells in the middle of it."""

    count: int
    pitch: int
    first: int

    @classmethod
    def of(cls, side: int, size: int) -> "_Axis":
        about = min(size, side)
        pitch = side // ((side + about // 2) // about)
        return cls(side // pitch, pitch, side % pitch // 2)

    def cells_from(self, pixels: slice) -> slice:
        """Those whose centres lie there."""
        ends = -(
            (self.first + self.pitch // 2 - np.array([pixels.start, pixels.stop])) // self.pitch
        )
        return slice(*ends.clip(0, self.count).tolist())

    def pixels_of(self, cells: slice) -> slice:
        return slice(self.first + cells.start * self.pitch, self.first + cells.stop * self.pitch)

    def places(self, pixels: slice, dtype: np.dtype[Any]) -> tuple[Host, Host]:
        """The cell that each is interpolated from, and how far past that one's centre it lies."""
        at = np.arange(pixels.start, pixels.stop) - self.first
        cell = ((at - self.pitch // 2) // self.pitch).clip(0, max(self.count - 2, 0))
        return cell, (at - cell * self.pitch - (self.pitch - 1) / 2).astype(dtype)


def _median(values: Array, axis: Any) -> Array:
    return _quantile.quantile(values, 0.5, axis=axis, nan_policy="omit")


class Cells:
    """The cells of an image's background."""

    def __init__(self, shape: Sequence[int], sizes: Sequence[int], dtype: np.dtype[Any]) -> None:
        """`dtype` is the background's."""
        self._axes = [_Axis.of(side, int(size)) for side, size in zip(shape, sizes, strict=True)]
        self._dtype = dtype

    def _medians(self, grey: Callable[[Array], Array] | None, cells: Box, read: Read) -> Host:
        pixels = read() if grey is None else grey(read())
        if pixels.dtype.kind not in "bu" or pixels.dtype.itemsize > 2:
            pixels = pixels.astype(self._dtype)
            pixels[np.isinf(pixels)] = np.nan
        counts, axes = shape_of(cells), len(cells)
        split = [
            n for count, axis in zip(counts, self._axes, strict=True) for n in (count, axis.pitch)
        ]
        by_cell = pixels.reshape(split).transpose(*range(0, 2 * axes, 2), *range(1, 2 * axes, 2))
        return to_host(_median(by_cell.reshape(*counts, -1), -1))

    def _grid(self, boxes: Sequence[Box], medians: Sequence[Host]) -> Host:
        """A background with cells of one pixel is the median of each and its neighbours."""
        # Its last cells would be interpolated, so these are ones without data, which count nowhere.
        own = np.full([axis.count + 1 for axis in self._axes], np.nan, self._dtype)
        for box, part in zip(boxes, medians, strict=True):
            own[box] = part
        real = (slice(-1),) * own.ndim
        grid: Host = _filters.background(own, 1, ndim=own.ndim)[real]
        is_empty = minimum_filter(np.isnan(own), 3, mode="nearest")[real]
        if is_empty.any():
            grid[is_empty] = np.nan
            grid[is_empty] = _median(grid, None)
        return grid

    def add_grids(
        self,
        graph: Graph,
        source: Source,
        tiles: Tiles,
        with_channels: Callable[[Box], Box] = tuple,
        grey: Callable[[Array], Array] | None = None,
    ) -> dict[Place, Key]:
        """Of each image. One with channels needs a way to its boxes, and to their `grey` mix."""
        grids = {}
        for entry in tiles.entries:
            boxes, medians = [], []
            for place in tiles.places:
                cells = tuple(map(_Axis.cells_from, self._axes, tiles.box(place)))
                if 0 in shape_of(cells):
                    continue
                box = with_channels(tuple(map(_Axis.pixels_of, self._axes, cells)))
                pixels = source.image_reader(graph, "medians", tiles, entry, place, box)
                task = partial(self._medians, grey, cells)
                boxes.append(cells)
                medians.append(graph.add("medians", entry + place, task, pixels))
            grids[entry] = graph.add("grid", (*entry, 0), partial(self._grid, boxes), medians)
        graph.close(graph.add("grids", [0], len, [*grids.values()]))
        return grids

    def _interpolated(self, values: Array, axis: int, cell: Host, past: Host) -> Array:
        """Along an outer axis, where the kernel rounds each product with its sum, as conv does."""
        values = np.moveaxis(values, axis, 0)
        weights = np.stack([np.ones_like(past), past / past.dtype.type(self._axes[axis].pitch)], 1)
        weights = like(values, weights[..., None])
        result = np.empty((len(cell), *values.shape[1:]), values.dtype, like=values)
        for start, stop in pairwise([0, *np.flatnonzero(np.diff(cell)) + 1, len(cell)]):
            before, after = values[cell[start]], values[min(cell[start] + 1, len(values) - 1)]
            terms = np.stack([before, after - before]).reshape(2, -1)
            result[start:stop] = _conv.conv(terms, weights[start:stop]).reshape(-1, *before.shape)
        return np.moveaxis(result, 0, axis)

    def _surface(self, grid: Host, box: Box, meta: Array) -> Array:
        *outer, (cell, past) = (
            axis.places(side, self._dtype) for axis, side in zip(self._axes, box, strict=True)
        )
        grid = grid[tuple(slice(at[0], at[-1] + 2) for at, _ in outer)]
        before, after = grid[..., cell], grid[..., np.minimum(cell + 1, grid.shape[-1] - 1)]
        values = like(
            meta, before + past * (after - before) / self._dtype.type(self._axes[-1].pitch)
        )
        for axis, (cell, past) in reversed([*enumerate(outer)]):
            values = self._interpolated(values, axis, cell - cell[0], past)
        return values

    def surfaces(self, images: Box, box: Box, meta: Array, grids: Sequence[Host]) -> Array:
        """The background of some images in a box, where `meta` lives."""
        return batch_of([self._surface(grid, box, meta) for grid in grids], shape_of(images))


@arguments_of(_filters.background)
def background(image: Array, size: Any, ndim: int | None) -> Array:
    """`foveal.background` of a Dask array, which may have any size. It is read once."""
    image = as_chunked("image", image)
    sample = try_on_corner(lambda corner: _filters.background(corner, size, ndim=ndim), image)
    if image.size == 0:
        return lazy_like(image, sample)
    axes = trailing_axes("image", image.shape, ndim)
    tiles, sizes = Tiles.of(image.chunks, axes), per_axis("size", size, axes)
    cells, meta = Cells(tiles.shape, sizes, sample.dtype), meta_of(image, sample.dtype, image.ndim)
    graph = Graph([image], "background", sizes, tiles.chunks)
    grids = cells.add_grids(graph, Source(image), tiles)
    for at, images, box in tiles.boxes():
        task = partial(cells.surfaces, images, box, meta)
        graph.add("background", at, task, [grids[entry] for entry in indices_in(images)])
    return graph.array("background", tiles.chunks, meta)
