"""Inputs for distance, watershed and measure: a made field of nuclei, and the hardest cases."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

import foveal

Array = NDArray[Any]
Shape = tuple[int, ...]

_COVERED = 0.3  # What the nuclei would cover, did they not overlap.


@lru_cache(2)
def _nuclei(shape: Shape) -> Array:
    """Ellipses or ellipsoids with radii from 8 to 16, of uneven brightness, blurred and noisy."""
    random = np.random.default_rng(1)
    field = np.zeros([side + 32 for side in shape], np.float32)
    offsets = np.indices((33,) * len(shape), np.float32) - 16
    mean_size = 450 if len(shape) == 2 else 7200
    for _ in range(int(_COVERED * np.prod(shape) / mean_size)):
        turn = np.linalg.qr(random.normal(size=(len(shape),) * 2))[0]
        axes = turn / random.uniform(8, 16, (len(shape), 1))
        inside = np.square(np.tensordot(axes, offsets, 1)).sum(0) < 1
        place = field[tuple(slice(at, at + 33) for at in random.integers(0, shape))]
        place[inside] = random.uniform(110, 200)
    blurred = foveal.gaussian(field[(slice(16, -16),) * len(shape)], 1, ndim=len(shape))
    noisy = 20 + blurred + 4 * random.standard_normal(shape, np.float32)
    return np.asarray(noisy.clip(0, 255), np.uint8)


def _mask(shape: Shape) -> Array:
    return np.asarray(foveal.gaussian(_nuclei(shape), 1.5, ndim=len(shape)) > 85, np.uint8)


def _one_zero(shape: Shape) -> Array:
    mask = np.ones(shape, np.uint8)
    mask[shape[0] // 3, shape[1] // 3] = 0
    return mask


def _spiral(shape: Shape) -> Array:
    """A path one pixel wide that winds inwards, with its steps from the start."""
    path, steps = np.zeros(shape, np.float32), 0
    rest = path
    while min(rest.shape) > 2:
        rest[0] = np.arange(1, rest.shape[1] + 1) + steps
        steps += rest.shape[1] - 1
        rest = np.rot90(rest if steps < shape[1] else rest[:, 2:])
    return path


def _noise(shape: Shape, values: int) -> Array:
    return np.random.default_rng(1).integers(0, values, shape, np.int32)


def _two_markers(shape: Shape) -> Array:
    markers = np.zeros(shape, np.int32)
    markers[0, 0], markers[-1, -1] = 1, 2
    return markers


def _tenfold(make: Callable[[Shape], Array], shape: Shape) -> Array:
    """Ten copies, one below the other. Labels count on."""
    one = make((shape[0] // 10, shape[1]))
    step = one.max() * (one > 0) if one.dtype == np.int32 else 0
    return np.concatenate([one + copy * step for copy in range(10)]).astype(one.dtype)


_KINDS: dict[str, Callable[[Shape], Array]] = {
    "nuclei": _nuclei,
    "mask": _mask,
    "relief": lambda shape: -foveal.distance(_mask(shape)),
    "labels": lambda shape: foveal.spot(_nuclei(shape), split="shape", top_k=0).labels,
    "one_zero": _one_zero,
    "cone": lambda shape: -foveal.distance(_one_zero(shape)),
    "spiral": lambda shape: (_spiral(shape) > 0).astype(np.uint8),
    "spiral_ramp": lambda shape: -_spiral(shape),
    "ones": lambda shape: np.ones(shape, np.int32),
    "plateau": lambda shape: np.ones(shape, np.float32),
    "coin_flips": lambda shape: _noise(shape, 2).astype(np.uint8),
    "white": lambda shape: np.random.default_rng(1).standard_normal(shape, np.float32),
    "two_markers": _two_markers,
    "few_labels": lambda shape: _noise(shape, 4),
    "many_labels": lambda shape: _noise(shape, 4097),
    "each_pixel": lambda shape: np.arange(1, np.prod(shape) + 1, dtype=np.int32).reshape(shape),
}


@lru_cache(3)
def make(kind: str, shape: Shape) -> Array:
    """A kind that ends in "_x10" is ten copies of a tenth of the rows."""
    if kind.endswith("_x10"):
        return _tenfold(_KINDS[kind.removesuffix("_x10")], shape)
    return _KINDS[kind](shape)
