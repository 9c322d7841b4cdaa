"""The graph of a threshold: a pass for each round of Otsu's, of which the last takes the sample."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Any

from .. import _filters
from .._frameworks import Array
from .._options import trailing_axes
from ._graphs import Graph, Key, Table, arguments_of, as_chunked, lazy_like, meta_of, try_on_corner
from ._noise import NOISE_STEP, Sampling
from ._otsu import Search, merge_counts, search_for
from ._reading import Read, Source
from ._tables import numbers_of, stacked
from ._tiles import Box, Place, Tiles

_Share = tuple[Table | None, Table | None]  # Of the counts, and of the sample.


@dataclass(frozen=True)
class _Levels:
    threshold: float
    noise: float


@dataclass(frozen=True)
class Method:
    """How to find an image's threshold and its noise."""

    name: str
    snr: float
    search: Search
    sampling: Sampling
    wants_noise: bool = False

    @property
    def rounds(self) -> int:
        """Each reads the image."""
        return 1 if self.name == "noise" else self.search.rounds

    def look(self, turn: int, box: Box, read: Read, state: Any) -> _Share:
        """At one tile."""
        pixels = read()
        samples = turn == self.rounds - 1 and (self.name != "otsu" or self.wants_noise)
        return (
            None if self.name == "noise" else self.search.count(turn, state, pixels),
            self.sampling.take(box, pixels) if samples else None,
        )

    def conclude(self, turn: int, state: Any, whole: _Share) -> Any:
        """The search's next state, or after the last round the levels."""
        counts, taken = whole
        if counts is not None:
            state = self.search.advance(turn, state, counts)
        if turn < self.rounds - 1:
            return state
        if taken is None:
            return _Levels(state, math.nan)
        sample = self.sampling.assemble([taken])
        if self.name == "noise":
            return _Levels(sample.clear_of_noise(self.snr), sample.noise)
        otsu = float(self.sampling.dtype.type(state))
        return _Levels(sample.raised(otsu) if self.name == "auto" else otsu, sample.noise)


def _merge(shares: Sequence[_Share]) -> _Share:
    counts, samples = ([part for part in parts if part] for parts in zip(*shares, strict=True))
    return merge_counts(counts) if counts else None, stacked(samples) if samples else None


def find_levels(image: Array, tiles: Tiles, method: Method) -> tuple[Array, Array]:
    """Each image's threshold and noise."""
    graph, source = Graph([image], "threshold", method, tiles.chunks), Source(image)
    states: dict[Place, Key] = {}
    for turn in range(method.rounds):
        step, before, states = f"look{turn}", states, {}
        for entry in tiles.entries:
            shares = [
                graph.add(
                    step,
                    entry + place,
                    partial(method.look, turn, tiles.box(place)),
                    source.image_reader(graph, step, tiles, entry, place, after=before),
                    before.get(entry),
                )
                for place in tiles.places
            ]
            inputs = before.get(entry), graph.reduce(step, entry, _merge, shares)
            task = partial(method.conclude, turn)
            states[entry] = graph.add(f"state{turn}", (*entry, 0), task, *inputs)
    levels = [*states.values()]
    graph.close(graph.add("levels", [0], len, levels))

    def field(name: str, dtype: Any) -> Array:
        meta = meta_of(image, dtype, len(tiles.batch))
        return numbers_of(graph, name, attrgetter(name), levels, tiles.batch, meta)

    return field("threshold", method.sampling.dtype), field("noise", float)


@arguments_of(_filters.threshold)
def threshold(image: Array, method: str, snr: float, ndim: int | None) -> Array:
    """`foveal.threshold` of a Dask array, which may have any size.

    "noise" reads it once. The others read floats twice, integers of up to 16 bits once, and longer
    ones three times.
    """
    image = as_chunked("image", image)
    sample = try_on_corner(lambda part: _filters.threshold(part, method, snr=snr, ndim=ndim), image)
    if image.size == 0:
        return lazy_like(image, sample)
    tiles = Tiles.of(image.chunks, trailing_axes("image", image.shape, ndim))
    sampling = Sampling(tiles.shape, NOISE_STEP, sample.dtype)
    how = Method(method, snr, search_for(image.dtype, negated=False), sampling)
    return find_levels(image, tiles, how)[0]
