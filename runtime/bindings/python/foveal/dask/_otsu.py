"""Otsu's threshold from the tiles' histograms, with the bins and the roundings of the kernels.

A search is a few rounds. In each, `count` sees every tile, and `advance` the merged counts.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._frameworks import Array
from ._graphs import Host, Table, to_host
from ._tiles import blocks_of

_FLOAT_BINS = 256
_INTEGER_BINS = 65536


def _blocks(
    pixels: Array, size: int, *types: Any, has_missing: bool = True
) -> Iterator[list[Array]]:
    """The finite values in flat blocks of the first type, each with scratch of the others.

    NumPy is fastest on what fits a cache, and CuPy on all at once. The arrays are reused, since a
    `distributed` worker would get fresh pages for each.
    """
    size = min(size, pixels.size) if isinstance(pixels, np.ndarray) else pixels.size
    buffers = [np.empty(size, dtype, like=pixels) for dtype in types]
    for box in blocks_of(pixels.shape, size):
        block = pixels[box]
        if has_missing and not (is_finite := np.isfinite(block)).all():
            block = block[is_finite]
        if block.size:
            buffers[0][: block.size].reshape(block.shape)[...] = block
            yield [buffer[: block.size] for buffer in buffers]


def merge_counts(parts: Sequence[Table]) -> Table:
    """Of one round."""
    by: dict[str, np.ufunc] = {"lowest": np.fmin, "highest": np.fmax}
    return {name: by.get(name, np.add).reduce([part[name] for part in parts]) for name in parts[0]}


def _extremes(pixels: Array) -> Table:
    """Of the finite values, or NaN."""
    ends = np.array([float(pixels.min()), float(pixels.max())])
    if has_missing := not np.isfinite(ends).all():
        finite = pixels[np.isfinite(pixels)]
        ends[:] = (float(finite.min()), float(finite.max())) if finite.size else np.nan
    return {"lowest": ends[0], "highest": ends[1], "tiles_with_missing": np.array(int(has_missing))}


def _last_of_lower_class(counts: Host, sums: Host, origin: float) -> int:
    """Of integers, which count from `origin`."""
    # Products and sums may pass 63 bits, so they are Python's.
    used = np.flatnonzero(counts)
    below, sums_below = counts[used].astype(object).cumsum(), sums[used].astype(object).cumsum()
    above, sums_above = below[-1] - below, sums_below[-1] - sums_below

    def mean(total: Host, count: Host) -> Host:
        count = np.maximum(count.astype(float), 1)
        means: Host = (total.astype(float) + origin * count) / count
        return means

    gap = mean(sums_below, below) - mean(sums_above, above)
    return int(used[((below * above).astype(np.float32) * (gap * gap)).argmax()])


class Search(ABC):
    """Its state between rounds is None at first, and the threshold in the end."""

    rounds: int

    @abstractmethod
    def count(self, turn: int, state: Any, pixels: Array) -> Table:
        """One tile's share of a round."""

    @abstractmethod
    def advance(self, turn: int, state: Any, counts: Table) -> Any:
        """The next state."""


@dataclass(frozen=True)
class _Grid:
    lowest: float
    span: float
    scale: float  # It takes the values to where nothing overflows. The other two are scaled.
    has_missing: bool


class _OfFloats(Search):
    rounds = 2

    def count(self, turn: int, state: _Grid, pixels: Array) -> Table:
        if turn == 0:
            return _extremes(pixels)
        per_unit = _FLOAT_BINS / max(state.span, 1e-200)
        counts = np.zeros(_FLOAT_BINS + 1, np.int64)
        for place, bins in _blocks(
            pixels, 2**15, np.float64, np.int64, has_missing=state.has_missing
        ):
            if state.scale != 1:
                place *= state.scale
            place -= state.lowest
            place *= per_unit
            place += 1e-9  # A value on an edge belongs to the upper bin.
            bins[...] = place
            counts += to_host(np.bincount(bins, minlength=len(counts)))
        counts[-2] += counts[-1]
        return {"counts": counts[:-1]}

    def advance(self, turn: int, state: _Grid, counts: Table) -> Any:
        if turn == 0:
            lowest, highest = float(counts["lowest"]), float(counts["highest"])
            size = max(-lowest, highest)
            scale = 2.0**-600 if size > 2.0**500 else 2.0**600 if size < 2.0**-500 else 1
            span = highest * scale - lowest * scale
            return _Grid(lowest * scale, span, scale, bool(counts["tiles_with_missing"]))
        below = counts["counts"].cumsum()
        sums = (counts["counts"] * np.arange(_FLOAT_BINS)).cumsum()
        above, sums_above = (below[-1] - below).astype(float), (sums[-1] - sums).astype(float)
        gap = sums * above - sums_above * below
        best = (gap * gap / np.maximum(below * above, 1)).argmax()
        return (state.lowest + (best + 0.5) / _FLOAT_BINS * state.span) / state.scale


@dataclass(frozen=True)
class _OfShortIntegers(Search):
    """Each value has a bin."""

    lowest: int
    rounds = 1

    def count(self, turn: int, state: None, pixels: Array) -> Table:
        counts = np.zeros(_INTEGER_BINS, np.int64)
        for (bins,) in _blocks(pixels, 2**20, np.int64):
            bins -= self.lowest
            counts += to_host(np.bincount(bins, minlength=_INTEGER_BINS))
        return {"counts": counts}

    def advance(self, turn: int, state: None, counts: Table) -> int:
        sums = counts["counts"] * np.arange(_INTEGER_BINS)
        return self.lowest + _last_of_lower_class(counts["counts"], sums, self.lowest)


@dataclass(frozen=True)
class _Steps:
    """A value lies (value - lowest) * scale steps up, in the bin (steps >> shift) - first."""

    lowest: float
    scale: float
    origin: float
    shift: int
    first: int = 0


class _OfLongIntegers(Search):
    """Cuts between coarse bins, and then between the single values around that cut."""

    rounds = 3

    def count(self, turn: int, state: _Steps, pixels: Array) -> Table:
        if turn == 0:
            return _extremes(pixels)
        counts, sums = np.zeros((2, _INTEGER_BINS), np.int64)
        highest = np.full(_INTEGER_BINS, state.lowest)
        for (values,) in _blocks(to_host(pixels), 2**13, np.float64):
            steps = ((values - state.lowest) * state.scale).astype(np.int64)
            bins = ((steps >> state.shift) - state.first).clip(0, _INTEGER_BINS - 1)
            np.add.at(counts, bins, 1)
            np.add.at(sums, bins, steps)
            np.maximum.at(highest, bins, values)
        return {"counts": counts, "sums": sums.astype(object), "highest": highest}

    def advance(self, turn: int, state: _Steps, counts: Table) -> Any:
        if turn == 0:
            lowest, span = float(counts["lowest"]), float(counts["highest"] - counts["lowest"])
            scale = (2**32 - 1) / max(span, 2**32 - 1)
            origin = lowest if abs(lowest) + span < 2**32 else 0
            return _Steps(lowest, scale, origin, (int(span * scale) >> 16).bit_length())
        last = _last_of_lower_class(counts["counts"], counts["sums"], state.origin)
        if turn == 2:
            return counts["highest"][last]
        first = ((last + 1) << state.shift) - _INTEGER_BINS // 2
        return _Steps(state.lowest, state.scale, state.origin, 0, first)


def search_for(values: np.dtype[Any], negated: bool) -> Search:
    """For an image that holds values of this type, or their negatives."""
    if values.kind not in "biu":
        return _OfFloats()
    if values.itemsize > 2:
        return _OfLongIntegers()
    limits = np.iinfo(np.uint8 if values.kind == "b" else values)
    return _OfShortIntegers(-limits.max if negated else limits.min)
