"""Seeded shapes, types, layouts and contents for every operation."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np
from scipy import ndimage

from peers.workloads import Array

from . import cases
from .cases import Case

Item = TypeVar("Item")

_REALS = ("uint8", "uint8", "uint16", "float32", "float32", "float64", "int32")
_FLAGS = ("bool", "bool", "uint8", "uint8", "int32", "float32")
_IDS = ("uint8", "uint16", "int32", "int32", "int64", "uint64")


class Draw:
    """One case's choices."""

    def __init__(self, seed: int | Sequence[int]) -> None:
        self.random = np.random.default_rng(seed)

    def among(self, *items: Item) -> Item:
        """Each is as likely."""
        return items[int(self.random.integers(len(items)))]

    def shape(self, axes: int, most_bits: int = 22, least: int = 1) -> tuple[int, ...]:
        """Of 2¹⁶ pixels or more, so that the call itself is not what is timed. Some are narrow."""
        pixels = 2 ** self.random.uniform(16, most_bits)
        shares = self.random.dirichlet([self.among(1, 20, 20)] * axes)
        room = pixels / least**axes
        return tuple(min(round(least * room**share), 30_000) for share in shares)

    def laid_out(self, array: Array, types: Sequence[str]) -> Array:
        """Dense, transposed, cropped, or one channel of three."""
        array = array.astype(self.among(*types))
        layout = self.among("dense", "dense", "dense", "transposed", "cropped", "channel")
        if layout == "cropped":
            return np.pad(array, 3)[(slice(3, -3),) * array.ndim]
        if layout == "channel":
            return np.stack([array] * 3, -1)[..., 1]
        return np.asfortranarray(array) if layout == "transposed" else array

    def field(self, shape: Sequence[int], scale: float | None = None) -> Array:
        """From 0 to 250: white noise, or hills about `scale` pixels wide."""
        noise = self.random.random(shape, np.float32)
        side = round(scale or self.among(1, 4, 16, 64))
        for _ in range(2):
            noise = ndimage.uniform_filter(noise, side, mode="wrap")
        return np.asarray((noise - noise.min()) * (250 / np.ptp(noise)))

    def image(self, shape: Sequence[int]) -> Array:
        """Any type and layout."""
        return self.laid_out(self.field(shape), _REALS)

    def mask(self, shape: Sequence[int]) -> Array:
        """Sparse, half full or nearly full."""
        field = self.field(shape)
        return self.laid_out(field > np.quantile(field, self.among(0.98, 0.8, 0.5, 0.1)), _FLAGS)

    def labels(self, shape: Sequence[int]) -> Array:
        """Up to 250 objects, apart or touching."""
        field = self.field(shape, self.among(8, 32))
        if self.among(True, False):
            return self.laid_out(field // self.among(5, 50), _IDS)
        numbers = ndimage.label(field > np.quantile(field, 0.7))[0]
        return self.laid_out(np.where(numbers > 0, numbers % 250 + 1, 0), _IDS)

    def any_shape(self, most_bits: int = 22) -> tuple[int, ...]:
        """An image's or a volume's."""
        return self.shape(self.among(2, 2, 3), most_bits)


def _label(draw: Draw) -> Case:
    shape, multivalue = draw.any_shape(), draw.among(False, False, True)
    connectivity = draw.among(4, 8) if len(shape) == 2 else draw.among(6, 18, 26)
    image = draw.labels(shape) if multivalue else draw.mask(shape)
    return cases.label(image, connectivity, draw.among(False, True), multivalue)


def _picture(draw: Draw, most_bits: int) -> Array:
    planes = draw.field((*draw.shape(2, most_bits), draw.among(1, 1, 2, 3, 3, 4, 16)))
    return draw.laid_out(planes, _REALS)


def _conv(draw: Draw) -> Case:
    side = draw.among(3, 3, 5, 7, 11, 21, 41)
    shape = draw.among((side, side), (side, side), (1, side), (side, 1))
    kernel = draw.random.standard_normal(shape, np.float32)
    if draw.among(True, False):
        return cases.conv(_picture(draw, 20), np.outer(kernel[:, 0], kernel[0]), "separable")
    return cases.conv(_picture(draw, 20), kernel)


def _quantile(draw: Draw) -> Case:
    values = draw.image(draw.any_shape())
    shares = draw.among(1, 1, 3, 9, 99, 999)
    axes = [axis for axis, side in enumerate(values.shape) if side >= shares]
    return cases.quantile(values, shares, draw.among(None, *axes))


def _foveate(draw: Draw) -> Case:
    image = draw.image(draw.shape(2, least=64))
    high = (*image.shape[::-1], draw.among(10, 100))
    places = draw.random.uniform((0, 0, 8), high, (draw.among(1, 16, 64), 3))
    return cases.foveate(image, places.astype(np.float32))


def _watershed(draw: Draw) -> Case:
    relief = draw.image(draw.any_shape(20))
    markers, count = np.zeros(relief.shape, np.int32), draw.among(2, 100, 5000)
    markers.flat[draw.random.choice(relief.size, count, replace=False)] = np.arange(1, count + 1)
    return cases.watershed(relief, markers)


def _measure(draw: Draw) -> Case:
    shape = draw.any_shape(20)
    return cases.measure(draw.labels(shape), draw.image(shape))


def _spot(draw: Draw) -> Case:
    side = draw.among(16, 28, 100, 500, 2000)
    count = math.ceil(2 ** draw.random.uniform(16, 22) / side**2)
    return cases.spot(draw.image((count, side, side)), 130.5)


_OPERATIONS: dict[str, Callable[[Draw], Case]] = {
    "label": _label,
    "remove_small": lambda draw: cases.remove_small(draw.mask(draw.any_shape()), 20),
    "keep_largest": lambda draw: cases.keep_largest(draw.mask(draw.any_shape())),
    "fill_holes": lambda draw: cases.fill_holes(draw.mask(draw.any_shape(20))),
    "conv": _conv,
    "im2col": lambda draw: cases.im2col(
        draw.image((draw.among(1, 3, 8), *draw.shape(2, 17, least=7))), draw.among(2, 3, 7)
    ),
    "quantile": _quantile,
    "pyramid": lambda draw: cases.pyramid(_picture(draw, 21), draw.among(2, 5)),
    "foveate": _foveate,
    "gaussian": lambda draw: cases.gaussian(
        draw.image(draw.any_shape()), draw.among(0.7, 1.5, 3, 7, 20)
    ),
    "background": lambda draw: cases.background(
        draw.laid_out(draw.field(draw.shape(2, least=16), 1), _REALS), draw.among(16, 64, 200)
    ),
    "threshold": lambda draw: cases.threshold(draw.image(draw.any_shape())),
    "distance": lambda draw: cases.distance(draw.mask(draw.any_shape())),
    "expand": lambda draw: cases.expand(draw.labels(draw.any_shape(20)), draw.among(1, 5, 50)),
    "watershed": _watershed,
    "measure": _measure,
    "select": lambda draw: cases.select(
        draw.labels(draw.any_shape()), draw.random.random(250) < 0.5
    ),
    "spot": _spot,
}


def drawn(first_seed: int, each: int) -> dict[str, Callable[[], Case]]:
    """By a name like "label 7", whose number is its seed."""
    return {
        f"{name} {seed}": partial(make, Draw([seed, *name.encode()]))
        for name, make in _OPERATIONS.items()
        for seed in range(first_seed, first_seed + each)
    }
