"""A blur of each tile with its halo."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .. import _filters
from .._frameworks import Array
from .._options import per_axis, trailing_axes
from ._graphs import Graph, arguments_of, as_chunked, lazy_like, meta_of, try_on_corner
from ._reading import Read, Source
from ._tiles import Box, Tiles, within

# docs/filters.md explains these.
_WIDEST_DIRECT = 8
_COARSE_STEP = 4
_RESAMPLING_REACH = 24  # Of shrinking and enlarging together.
_LANES = 16  # Of the widest vector.
_TUNED_RADII = (5, 12, 24)


def _tuned(radius: int) -> int:
    """A tuned kernel's further taps are zero, but still meet missing pixels."""
    return min((tuned for tuned in _TUNED_RADII if tuned >= radius > 0), default=radius)


@dataclass(frozen=True)
class Reach:
    """What a box must be grown by, along each axis, for a blur to give it the whole's bits."""

    halo: tuple[int, ...]
    pitch: tuple[int, ...]  # Of the coarsest grid, which must lie as it does in the whole.

    @classmethod
    def of(cls, sigmas: Sequence[float], dtype: np.dtype[Any]) -> "Reach":
        """Of a blur of such an image."""
        halo, pitch = [], []
        for sigma in map(float, sigmas):
            step, more = 1, 0
            while sigma / step > _WIDEST_DIRECT:
                more += step * _RESAMPLING_REACH
                step *= _COARSE_STEP
            coarse = _tuned(math.ceil(5 * sigma / step))
            halo.append(more + step * coarse if step > 1 else math.ceil(3 * sigma))
            pitch.append(step)
        if pitch[-1] > 1:  # The pixels after a row's last whole vector round differently.
            pitch[-1] *= _LANES
            halo[-1] += pitch[-1]
        if dtype.kind not in "biu":
            *depth, y, x = map(_tuned, halo)
            halo = [*depth, max(y, x), max(y, x) + sum(depth)]
        return cls(tuple(halo), tuple(pitch))

    def __or__(self, other: "Reach") -> "Reach":
        return Reach(
            tuple(map(max, self.halo, other.halo)), tuple(map(max, self.pitch, other.pitch))
        )


def _blur(sigmas: Sequence[float], crop: Box, read: Read) -> Array:
    return _filters.gaussian(read(), sigmas, ndim=len(sigmas))[(..., *crop)]


@arguments_of(_filters.gaussian)
def gaussian(image: Array, sigma: Any, ndim: int | None) -> Array:
    """`foveal.gaussian` of a Dask array, which may have any size."""
    image = as_chunked("image", image)
    sample = try_on_corner(lambda corner: _filters.gaussian(corner, sigma, ndim=ndim), image)
    if image.size == 0:
        return lazy_like(image, sample)
    axes = trailing_axes("image", image.shape, ndim)
    sigmas = [float(one) for one in per_axis("sigma", sigma, axes)]
    tiles, source, reach = (
        Tiles.of(image.chunks, axes),
        Source(image),
        Reach.of(sigmas, image.dtype),
    )
    graph = Graph([image], "gaussian", sigmas, tiles.chunks)
    for at, images, box in tiles.boxes():
        window = tiles.grown(box, reach.halo, reach.pitch)
        task = partial(_blur, sigmas, within(box, window))
        graph.add("gaussian", at, task, source.reader(graph, images + window))
    return graph.array("gaussian", tiles.chunks, meta_of(image, sample.dtype, image.ndim))
