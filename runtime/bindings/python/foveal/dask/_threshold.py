"""The graph of a threshold: a pass for each round of Otsu's, of which the first takes the sample.

The last round nearly always confirms what a few of the pixels suggest. So work that needs the
threshold may go ahead on that guess, and share the round's reading.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from operator import attrgetter
from typing import Any

import numpy as np

from .. import _filters
from .._frameworks import Array
from .._options import trailing_axes
from ._graphs import (
    Graph,
    Host,
    Key,
    Table,
    arguments_of,
    as_chunked,
    lazy_like,
    meta_of,
    to_host,
    try_on_corner,
)
from ._noise import NOISE_STEP, Sample, Sampling
from ._otsu import Search, merge_counts, search_for
from ._reading import Read, Source
from ._tables import numbers_of, stacked
from ._tiles import Box, Place, Tiles

_Share = tuple[Table | None, Table | None, Table | None]  # Of the counts, the sample and the poll.
Ahead = Callable[[Box, Read, Host], Any]  # Works on a tile, given a threshold of shape [1].

_POLL_SIZE = 2**21  # The pixels that a guess is made from.
_LEAST_POLL_STEP = 17


@dataclass(frozen=True)
class _State:
    """After a round."""

    search: Any = None
    sample: Sample | None = None
    threshold: float = math.nan  # A guess until the last round.

    @property
    def noise(self) -> float:
        return math.nan if self.sample is None else self.sample.noise


@dataclass(frozen=True)
class Levels:
    """Of each image."""

    threshold: Array
    noise: Array = None
    # By entry and place: the guess, and the result of the work that went ahead on it.
    early: dict[Place, Key] = field(default_factory=dict)
    layers: tuple[str, ...] = ()  # Those that hold these keys.


@dataclass(frozen=True)
class Method:
    """How to find an image's threshold and its noise."""

    name: str
    snr: float
    search: Search
    sampling: Sampling
    wants_noise: bool = False
    ahead: Ahead | None = None

    @property
    def rounds(self) -> int:
        """Each reads the image."""
        return 1 if self.name == "noise" else self.search.rounds

    def _poll(self, pixels: Array) -> Table:
        # An odd step meets every column of the usual tiles.
        step = max(math.prod(self.sampling.shape) // _POLL_SIZE | 1, _LEAST_POLL_STEP)
        at = np.unravel_index(np.arange(0, pixels.size, step, like=pixels), pixels.shape)
        return {"values": to_host(pixels[at])}

    def look(self, turn: int, box: Box, read: Read, state: _State) -> _Share:
        """At one tile."""
        pixels = read()
        samples = turn == 0 and (self.name != "otsu" or self.wants_noise)
        return (
            None if self.name == "noise" else self.search.count(turn, state.search, pixels),
            self.sampling.take(box, pixels) if samples else None,
            self._poll(pixels) if self.ahead and turn == self.rounds - 2 else None,
        )

    def look_ahead(self, turn: int, box: Box, read: Read, state: _State) -> tuple[_Share, Any]:
        """Also gives the guess, with the work on it."""
        assert self.ahead is not None
        read, guess = cache(read), np.full(1, state.threshold, self.sampling.dtype)
        return self.look(turn, box, read, state), (guess.item(), self.ahead(box, read, guess))

    def _threshold(self, otsu: Any, sample: Sample | None) -> Any:
        if sample is None:
            return otsu
        if self.name == "noise":
            return sample.clear_of_noise(self.snr)
        otsu = float(self.sampling.dtype.type(otsu))
        return sample.raised(otsu) if self.name == "auto" else otsu

    def conclude(self, turn: int, state: _State, whole: _Share) -> _State:
        """A round."""
        counts, taken, poll = whole
        search = counts and self.search.advance(turn, state.search, counts)
        sample = state.sample if taken is None else self.sampling.assemble([taken])
        if turn == self.rounds - 1:
            return _State(search, sample, self._threshold(search, sample))
        if poll is None:
            return _State(search, sample)
        counts = self.search.count(turn + 1, search, poll["values"])
        otsu = self.search.advance(turn + 1, search, counts)
        return _State(search, sample, self._threshold(otsu, sample))


def _merge(shares: Sequence[_Share]) -> _Share:
    counts, *lists = ([part for part in parts if part] for parts in zip(*shares, strict=True))
    sample, poll = (stacked(parts) if parts else None for parts in lists)
    return merge_counts(counts) if counts else None, sample, poll


def find_levels(image: Array, tiles: Tiles, method: Method) -> Levels:
    """Work goes ahead only if there are several rounds."""
    graph, source = Graph([image], "threshold", method, tiles.chunks), Source(image)
    states: dict[Place, Key] = {}
    early: dict[Place, Key] = {}
    for turn in range(method.rounds):
        step, before, states = f"look{turn}", states, {}
        goes_ahead = method.ahead is not None and 0 < turn == method.rounds - 1
        look = method.look_ahead if goes_ahead else method.look
        for entry in tiles.entries:
            state, shares = before.get(entry, _State()), []
            for place in tiles.places:
                read = source.image_reader(graph, step, tiles, entry, place, after=before)
                task = partial(look, turn, tiles.box(place))
                share = graph.add(step, entry + place, task, read, state)
                if goes_ahead:
                    share, early[entry + place] = graph.parts(["share", "early"], share)
                shares.append(share)
            inputs = state, graph.reduce(step, entry, _merge, shares)
            states[entry] = graph.add(
                f"state{turn}", (*entry, 0), partial(method.conclude, turn), *inputs
            )
    levels = [*states.values()]
    graph.close(graph.add("levels", [0], len, levels))

    def each(name: str, dtype: Any) -> Array:
        meta = meta_of(image, dtype, len(tiles.batch))
        return numbers_of(graph, name, attrgetter(name), levels, tiles.batch, meta)

    threshold = each("threshold", method.sampling.dtype)
    return Levels(threshold, each("noise", float), early, (graph.name("levels"),))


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
    return find_levels(image, tiles, how).threshold
