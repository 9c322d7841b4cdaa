"""What both spot peers share: the defaults, the warp, and the check against foveal."""

import math
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

import foveal

Array = Any  # NumPy's or PyTorch's: the functions used here have the same names in both.

SIGMA, RADIUS, BINS, MIN_AREA, TOP_K, PATCH, LEVELS, LOD_SIGMA = 1.5, 5, 256, 9, 16, 64, 6, 0.25

_BELL = np.exp(-0.5 * (np.arange(-RADIUS, RADIUS + 1) / SIGMA) ** 2)
TAPS = (_BELL / _BELL.sum()).astype(np.float32)

# Patch coordinates over the half-width: each pixel's centre, and its four subsamples.
_CENTRES = np.arange(PATCH).repeat(4) + 0.5 - PATCH / 2
POSITIONS = np.stack([_CENTRES, _CENTRES + np.tile([-3, -1, 1, 3], PATCH) / 8]) / (PATCH / 2)


@dataclass
class Found:
    """A peer's result."""

    threshold: Array
    labels: Array
    area: Array
    bbox: Array
    centroid: Array
    chosen: Array
    patches: Array


def otsu(xp: ModuleType, counts: Array, low: Array, high: Array) -> Array:
    """From the float64 counts of the bins. The peers leave out foveal's check against the noise."""
    below = counts.cumsum(0)
    bins = xp.ones_like(counts).cumsum(0) - 0.5
    sums = (counts * bins).cumsum(0)
    gap = sums[:-1] * below[-1] - sums[-1] * below[:-1]
    best = (gap * gap / (below[:-1] * (below[-1] - below[:-1]))).argmax()
    return low + (best + 0.5) * (high - low) / BINS


def aim(xp: ModuleType, bbox: Array, centroid: Array) -> Array:
    """Each gaze's x, y and radius."""
    side = xp.maximum(bbox[:, 2] - bbox[:, 0], bbox[:, 3] - bbox[:, 1])
    return xp.stack([centroid[:, 1] + 0.5, centroid[:, 0] + 0.5, (0.75 * side).clip(min=8)], 1)


def warp(xp: ModuleType, positions: Array, gazes: Array) -> tuple[Array, Array, Array]:
    """The x, y and level of every sample, each [K, 4P, 4P]."""
    mass = math.erf(1.5 / math.sqrt(2))  # The radius is always 1.5 sigma.
    log = xp.log1p(-((mass * positions) ** 2))
    t = 2 / (0.147 * math.pi) + log / 2
    e2 = -log / 0.147 / (t + xp.sqrt(t * t - log / 0.147))
    sigma = gazes[:, 2, None, None] / 1.5
    offset = sigma * xp.sign(positions) * xp.sqrt(2 * e2)
    scale = sigma * (math.sqrt(math.pi / 2) * mass / (PATCH / 2) / 1.25) * xp.exp(e2)
    shrunk = (scale[:, 0, None, :] > 1) | (scale[:, 0, :, None] > 1)

    def across(table: Array) -> Array:
        return xp.where(shrunk, table[..., 1, None, :], table[..., 0, None, :])

    def down(table: Array) -> Array:
        return xp.where(shrunk, table[..., 1, :, None], table[..., 0, :, None])

    squared = xp.maximum(across(2 * e2) + down(2 * e2), xp.maximum(across(scale), down(scale)) ** 2)
    level = (xp.log2(squared.clip(min=1)) / 2).clip(max=LEVELS - 1)
    return gazes[:, 0, None, None] + across(offset), gazes[:, 1, None, None] + down(offset), level


def check(frame: Array, found: Found, patches_at: Any) -> None:
    """Raises unless the peer did foveal's work. Its numbering, and so its ties, may differ."""
    ours = foveal.spot(frame)
    np.testing.assert_allclose(found.threshold, ours.threshold, rtol=1e-5)
    np.testing.assert_allclose(len(found.area), ours.count, rtol=0.005)
    np.testing.assert_allclose(found.area[found.chosen], ours.chosen_area, atol=2)
    np.testing.assert_allclose(found.centroid.mean(0), ours.centroid.mean(0), rtol=0.005)
    np.testing.assert_allclose(found.bbox.mean(0), ours.bbox.mean(0), rtol=0.005)
    np.testing.assert_array_equal(np.bincount(found.labels.ravel())[1:], found.area)
    np.testing.assert_allclose(patches_at(ours.gazes[:, [0, 1, 3]]), ours.patches, atol=1)
