"""The sample that an image's noise is taken from, and the thresholds that keep clear of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _filters, _quantile
from .._frameworks import Array
from ._graphs import Host, Table, like, to_host
from ._tiles import Box, origin_of

# docs/filters.md explains these.
NOISE_STEP = 8
_SAMPLE_SIZE = 65536
_PER_QUARTILE = 1 / 0.4506


@dataclass(frozen=True)
class Sampling:
    """The pixels that `foveal.threshold` takes from an image, each with a later one."""

    shape: tuple[int, ...]
    step: int
    dtype: np.dtype[Any]  # Of the threshold.

    def _places(self) -> Host:
        """Flat: the pixels, and then the later ones, or -1."""
        length = math.prod(self.shape)
        size = min(length, _SAMPLE_SIZE)
        starts = np.arange(size + 1) * length // size
        scrambled = np.arange(size, dtype=np.uint32) * np.uint32(0x9E3779B1)
        scrambled = (scrambled ^ (scrambled >> 15)) * np.uint32(0x85EBCA6B)
        own = starts[:-1] + (np.diff(starts).astype(np.uint64) * scrambled >> 32).astype(np.int64)
        axis = len(self.shape) - 1
        for other in reversed(range(axis)):
            if self.shape[axis] <= self.step and self.shape[other] > self.shape[axis]:
                axis = other
        extent, stride = self.shape[axis], math.prod(self.shape[axis + 1 :])
        step = self.step if extent > self.step else (extent + 1) // 2
        has_later = own // stride % extent < extent - step
        return np.concatenate([own, np.where(has_later, own + step * stride, -1)])

    def take(self, box: Box, pixels: Array) -> Table:
        """A tile's part."""
        places = self._places()
        ends = [(side.start, side.stop - 1) for side in box]
        first, last = np.ravel_multi_index(ends, self.shape)
        which = np.flatnonzero((places >= first) & (places <= last))
        at = np.stack(np.unravel_index(places[which], self.shape), 1) - origin_of(box)
        is_inside = ((at >= 0) & (at < pixels.shape)).all(1)
        values = to_host(pixels[tuple(like(pixels, one) for one in at[is_inside].T)])
        return {"which": which[is_inside], "values": values.astype(self.dtype)}

    def assemble(self, parts: Sequence[Table]) -> "Sample":
        """From all the tiles."""
        values = np.full(2 * min(math.prod(self.shape), _SAMPLE_SIZE), np.nan, self.dtype)
        for part in parts:
            values[part["which"]] = part["values"]
        own, later = np.where(np.isfinite(values), values, np.nan).reshape(2, -1)
        with np.errstate(over="ignore"):
            quartile = _quantile.quantile(abs(own - later), 0.25, nan_policy="omit")
        return Sample(own[~np.isnan(own)], float(quartile) if np.isfinite(quartile) else 0)


@dataclass(frozen=True)
class Sample:
    """Without its missing pixels."""

    values: Host
    quartile: float  # Of the differences.

    @property
    def noise(self) -> float:
        """A standard deviation."""
        return self.quartile * _PER_QUARTILE

    def _above(self, median: float, deviations: float) -> float:
        """Asks the kernel, which may fuse this sum, with an image of that median and noise."""
        image = np.full((2, NOISE_STEP + 1), np.nan, self.values.dtype)
        image[0, :NOISE_STEP] = median
        image[1, ::NOISE_STEP] = 0, self.quartile
        return float(_filters.threshold(image, "noise", snr=deviations))

    def clear_of_noise(self, snr: float) -> float:
        """The method "noise"."""
        if len(self.values) == 0:
            return math.nan
        return self._above(float(_quantile.quantile(self.values, 0.5)), snr)

    def _has_two_classes(self, cut: float) -> bool:
        least = 2.0**-120 if self.values.dtype == np.float32 else 2.0**-1020
        with np.errstate(over="ignore"):
            heights = ((self.values - cut).astype(float) / max(self.noise, least)).clip(-1e9, 1e9)
        upper, count, total = heights[heights > 0], len(heights), heights.sum()
        gap = upper.sum() * count - len(upper) * total
        variance = (heights * heights).sum() * count - total * total
        return bool(gap * gap > 0.76 * variance * len(upper) * (count - len(upper)))

    def raised(self, otsu: float) -> float:
        """The method "auto"."""
        lower = self.values[self.values <= otsu]
        if len(lower) == 0 or self._has_two_classes(otsu):
            return otsu
        bottom, median = map(float, _quantile.quantile(lower, [0.02, 0.5]))
        least, most = (self.quartile * (share * _PER_QUARTILE) for share in (0.7, 1.4))
        depth = max(min(median - bottom, most), least)
        deviations = self.quartile * (6 * (1.4 * _PER_QUARTILE)) / depth if depth > 0 else 6
        return max(otsu, self._above(median, min(deviations, 1e6)))
