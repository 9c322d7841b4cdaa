"""Ordinary workloads whose shapes the main benchmarks lack."""

from collections.abc import Callable
from functools import partial

import numpy as np

from peers.workloads import Array, make

from . import cases
from .cases import Case
from .draws import Draw

_SIDE = 2048


def _cells(side: int, dtype: str) -> Array:
    """A volume that is full of touching cubes, with ids from all of the type's range."""
    ids = np.random.default_rng(1).integers(1, np.iinfo(dtype).max, (256 // side,) * 3, dtype)
    return np.asarray(ids.repeat(side, 0).repeat(side, 1).repeat(side, 2))


def _shells(dtype: str) -> Array:
    """Large smooth objects that touch."""
    return np.asarray(Draw(1).field((256,) * 3, 40) // 25, dtype)


def _stripes(axis: int) -> Array:
    return np.asarray(np.indices((_SIDE, _SIDE))[axis] % 2, np.uint8)


def _photograph(name: str, stats: bool) -> Case:
    return cases.label(make(f"mask:{name}:{_SIDE}x{_SIDE}"), 8, stats)


def _large_kernel(side: int, is_separable: bool) -> Case:
    kernel = np.random.default_rng(1).standard_normal((side, side), np.float32)
    kernel = np.outer(kernel[0], kernel[1]) if is_separable else kernel
    return cases.conv(make(f"uniform:{_SIDE}x{_SIDE}x1"), kernel)


def _percentiles(shape: str, shares: int) -> Case:
    return cases.quantile(make(f"normal:{shape}"), shares, -1)


_KERNEL = np.arange(9, dtype=np.float32).reshape(3, 3)

CASES: dict[str, Callable[[], Case]] = {
    "label ids in cubes": lambda: cases.label(_cells(16, "uint64"), 26, multivalue=True),
    "label ids in cubes, by faces": lambda: cases.label(_cells(16, "uint64"), 6, multivalue=True),
    "label ids in shells": lambda: cases.label(_shells("uint64"), 26, multivalue=True),
    "label smooth objects": lambda: cases.label(_shells("uint8"), 26, multivalue=True),
    "label checkerboard": lambda: cases.label(make(f"mask:checker:{_SIDE}x{_SIDE}"), 8),
    "label checkerboard, by faces": lambda: cases.label(make(f"mask:checker:{_SIDE}x{_SIDE}"), 4),
    "label level stripes": lambda: cases.label(_stripes(0), 8),
    "label upright stripes": lambda: cases.label(_stripes(1), 8),
    "label one column": lambda: cases.label(make("mask:d50g1:1000000x1"), 8),
    **{
        f"label {name}{' table' * stats}": partial(_photograph, name, stats)
        for stats in (False, True)
        for name in ("coins", "text", "hubble")
    },
    **{
        f"conv {'separable' if is_separable else 'any'} {side}": partial(
            _large_kernel, side, is_separable
        )
        for is_separable in (True, False)
        for side in (31, 63, 127)
    },
    "conv RGB": lambda: cases.conv(make("uniform:1080x1920x3"), _KERNEL),
    "conv RGB bytes": lambda: cases.conv(make("bytes:1080x1920x3"), _KERNEL),
    "pyramid RGBA": lambda: cases.pyramid(make("uniform:2160x3840x4"), 6),
    "pyramid RGBA bytes": lambda: cases.pyramid(make("bytes:2160x3840x4"), 6),
    **{
        f"quantile {shares} of {shape}": partial(_percentiles, shape, shares)
        for shares in (99, 1001)
        for shape in ("1x8388608", "64x65536", "1024x4096")
    },
    "spot small images": lambda: cases.spot(make("bytes:10000x28x28"), 130.5),
}
