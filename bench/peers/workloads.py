"""The benchmarks' inputs. docs/performance.md describes them."""

import math
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from skimage import data

from . import objects

Array = NDArray[Any]
Bytes = NDArray[np.uint8]


def _tiled(image: NDArray[np.generic], shape: Sequence[int]) -> Bytes:
    repeats = [math.ceil(side / own) for side, own in zip(shape, image.shape, strict=True)]
    return np.ascontiguousarray(np.tile(image, repeats)[: shape[0], : shape[1]], np.uint8)


def _random_cells(shape: Sequence[int], density: int, side: int) -> Bytes:
    """Each cell is set by the SplitMix64 hash of its number."""
    cells = [extent // side for extent in shape]
    z = np.arange(1, math.prod(cells) + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    high = ((z ^ (z >> np.uint64(31))) >> np.uint64(32)).astype(np.uint32)
    mask: Bytes = (high % 100 < density).astype(np.uint8).reshape(cells)
    for axis in range(len(shape)):
        mask = mask.repeat(side, axis)
    return mask


def _pattern(name: str, side: int) -> Bytes:
    y, x = (index.astype(np.int16) for index in np.ogrid[:side, :side])
    if name == "ones":
        return np.ones((side, side), np.uint8)
    if name == "checker":
        return np.asarray((x + y) % 2 == 0, np.uint8)
    ring = np.minimum(np.minimum(x, side - 1 - x), np.minimum(y, side - 1 - y))
    spiral = np.asarray(ring % 2 == 0, np.uint8)
    even = np.arange(0, side // 2 - 2, 2)
    spiral[even + 1, even] = 0
    spiral[even + 2, even + 1] = 1
    return spiral


def _mask(name: str, shape: Sequence[int]) -> Bytes:
    """A cube is a volume. A batch is one tall mask cut up, but each image holds a whole pattern."""
    tall = (math.prod(shape[:-1]), shape[-1])
    photographs = {
        "coins": lambda: data.coins() > 107,
        "text": lambda: data.text() <= 109,
        "hubble": lambda: data.hubble_deep_field()[..., 1] > 60,
    }
    if cells := re.fullmatch(r"d(\d+)g(\d+)", name):
        is_volume = len(shape) == 3 and len(set(shape)) == 1
        return _random_cells(shape if is_volume else tall, int(cells[1]), int(cells[2])).reshape(
            shape
        )
    source = photographs[name]() if name in photographs else _pattern(name, shape[-1])
    return _tiled(source, tall).reshape(shape)


def _values(kind: str, shape: list[int]) -> Array:
    random = np.random.default_rng(1)
    if kind == "bytes":
        return random.integers(0, 256, shape, np.uint8)
    if kind == "frame":
        return _tiled(data.hubble_deep_field()[..., 1], shape)
    if kind in ("sky", "gappy"):  # The frame on a slope, with noise; or with 1% of it missing too.
        sky = _values("frame", shape) + random.normal(np.linspace(900, 1000, shape[1]), 5, shape)
        sky[random.random(shape) < (0.01 if kind == "gappy" else 0)] = np.nan
        return np.asarray(sky, np.float32)
    if kind == "uniform":
        return random.random(shape, np.float32)
    if kind == "float64":
        return random.standard_normal(shape)
    if kind == "gazes":  # Anywhere in an image of 160 x 160.
        centres = random.uniform(0, 160, (*shape, 2))
        return np.dstack([centres, np.broadcast_to([24, 36, 0.5], (*shape, 3))]).astype(np.float32)
    normal = random.standard_normal(shape, np.float32)
    kinds: dict[str, Callable[[], Array]] = {
        "normal": lambda: normal,
        "float16": lambda: normal.astype(np.float16).view(np.uint16),  # Or it would be widened.
        "constant": lambda: np.full_like(normal, 0.9),
        "sorted": lambda: np.sort(normal),
        "two_valued": lambda: (normal > 0).astype(np.float32),
        "heavy_tailed": lambda: normal / random.standard_normal(shape, np.float32),  # Cauchy.
    }
    return kinds[kind]()


@lru_cache(1)
def make(name: str) -> Array:
    """The array called "frame", or one with a name like "mask:d50g4:64x512" or "normal:8x99"."""
    if name == "frame":
        return make("frame:2160x3840")
    *kind, size = name.split(":")
    shape = [int(side) for side in size.split("x")]
    if kind[0] == "objects":
        return objects.make(kind[1], tuple(shape))
    return _mask(kind[1], shape) if kind[0] == "mask" else _values(kind[0], shape)
