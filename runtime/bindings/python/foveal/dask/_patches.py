"""spot's patches, by the definition in docs/foveation.md.

A patch is a weighted sum of the pyramid's pixels, so each tile adds those that it holds. The
kernel cannot do that, since its positions depend on the size of the image that it is given.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from .. import _foveation
from .._frameworks import Array
from ._graphs import Graph, Host, like, meta_of, only_chunk, to_host
from ._reading import Read
from ._score import Images
from ._tiles import Box, Place, origin_of

_LEVELS = 6
_PITCH = 2 ** (_LEVELS - 1)
_HALO = 3 * _PITCH  # The filters reach two of the coarsest pixels, and halving may drop a third.
_SHIFTS = (-3 / 8, -1 / 8, 1 / 8, 3 / 8)
_SINGLE_SAMPLE_SCALE = 1.25


def _erf(v: float) -> float:
    t = 1 / (1 + 0.3275911 * v)
    terms = (0.254829592, -0.284496736, 1.421413741, -1.453152027, 1.061405429)
    return 1 - math.exp(-v * v) * sum(term * t ** (i + 1) for i, term in enumerate(terms))


def _warp(gaze: Sequence[float], size: int, shift: float) -> tuple[Host, Host]:
    """Along an axis of a patch: each pixel's offset in the image, and its scale."""
    sigma, radius, rim = gaze[2], gaze[3], max(size / 2, 1)
    mass = min(_erf(radius / (sigma * math.sqrt(2))), 0.999)
    z = mass * ((np.arange(size) + 0.5 - size / 2 + shift) / rim).clip(-1, 1)
    log = np.log1p(-z * z)
    n, t = -log / 0.147, 2 / (0.147 * math.pi) + log / 2
    e = np.sign(z) * np.sqrt(n / (t + np.sqrt(t * t + n)))
    return sigma * math.sqrt(2) * e, sigma * math.sqrt(math.pi / 2) * mass * np.exp(e * e) / rim


def _samples(gaze: Sequence[float], size: int) -> Iterator[tuple[Host, Host, Host]]:
    """The centres and then the subsamples: their y, their x, and their weight in each level."""
    is_coarse = _warp(gaze, size, 0)[1] > _SINGLE_SAMPLE_SCALE
    is_subsampled = is_coarse[:, None] | is_coarse
    for shifts in [(0, 0), *itertools.product(_SHIFTS, repeat=2)]:
        share = ~is_subsampled if shifts == (0, 0) else is_subsampled / len(_SHIFTS) ** 2
        if not share.any():
            continue
        (down, tall), (across, wide) = (_warp(gaze, size, shift) for shift in shifts)
        scale = np.maximum(tall[:, None], wide) / _SINGLE_SAMPLE_SCALE
        detail = np.maximum(scale, np.hypot(down[:, None], across) / gaze[2])
        detail = np.log2(detail.clip(1, _PITCH))
        bell = np.exp(-((np.arange(_LEVELS)[:, None, None] - detail) ** 2) / (2 * gaze[4] ** 2))
        yield gaze[1] + down, gaze[0] + across, share * bell / bell.sum(0)


@dataclass(frozen=True)
class _Tile:
    shape: tuple[int, ...]  # Of the whole image.
    box: Box
    window: Box
    layout: str | None
    size: int

    def _lookup(self, axis: int, level: int, positions: Host) -> tuple[Host, Host]:
        """[2, positions]: two pixels of the window's level, and their shares if they are its."""
        whole, own = self.shape[axis], self.box[axis]
        side = max(whole >> level, 1)
        at = (positions * (side / whole) - 0.5).clip(0, side - 1)
        pixels = np.minimum(at.astype(np.int64) + np.arange(2)[:, None], side - 1)
        is_own = (pixels << level >= own.start) & (pixels << level < own.stop)
        inner = pixels - (origin_of(self.window)[axis] >> level)
        return inner * is_own, np.stack([1 - at % 1, at % 1]) * is_own

    def _sees(self, gaze: Host) -> bool:
        reach = gaze[3] * 1.1 + 3 * _PITCH
        sides = zip(gaze[1::-1], self.box, strict=True)
        return gaze[3] > 0 and all(
            side.start - reach < at < side.stop + reach for at, side in sides
        )

    def _pyramid(self, pixels: Array) -> list[Host]:
        """Each level is [y, x, channel]."""
        if self.layout != "channels_last":
            pixels = pixels[..., None] if self.layout is None else pixels.transpose(1, 2, 0)
        if pixels.dtype.kind not in "biu":
            with np.errstate(over="ignore"):
                pixels = pixels.astype(np.float32)
            pixels[~np.isfinite(pixels)] = 0
        levels = _foveation.pyramid(pixels, levels=_LEVELS, layout="channels_last").levels
        return [*map(to_host, levels)]

    def shares(self, entry: Place, read: Read, gazes: Array) -> dict[int, Host]:
        """Of the patches that it has a part in. Without any it reads nothing."""
        gazes = to_host(gazes)[entry].astype(float)
        if not (seen := [i for i, gaze in enumerate(gazes) if self._sees(gaze)]):
            return {}
        levels = self._pyramid(read())
        shares = {i: np.zeros((self.size, self.size, levels[0].shape[-1])) for i in seen}
        for i, total in shares.items():
            for y, x, weights in _samples(gazes[i], self.size):
                for level, (plane, weight) in enumerate(zip(levels, weights, strict=True)):
                    if weight.max() < 1e-10:
                        continue
                    (rows, tall), (columns, wide) = (
                        self._lookup(0, level, y),
                        self._lookup(1, level, x),
                    )
                    corners = plane[rows[:, :, None, None], columns].astype(float)
                    total += np.einsum("iy,jx,iyjxc->yxc", tall, wide, corners) * weight[..., None]
        return shares


def _add_up(parts: Sequence[dict[int, Host]]) -> dict[int, Host]:
    indices = {i for part in parts for i in part}
    return {i: np.sum([part[i] for part in parts if i in part], 0) for i in indices}


def _patches(
    meta: Array, shape: Place, layout: str | None, totals: Sequence[dict[int, Host]]
) -> Array:
    patches = np.zeros(shape, meta.dtype)
    each = patches.reshape(len(totals), *shape[-3 if layout is None else -4 :])
    for target, own in zip(each, totals, strict=True):
        for i, patch in own.items():
            target[i] = patch if layout == "channels_last" else patch.transpose(2, 0, 1)
    return like(meta, patches)


def patches_of(images: Images, gazes: Array, one: Place) -> Array:
    """`gazes` is one chunk. `one` is the shape of an image's patches."""
    tiles, key = images.tiles, only_chunk(gazes)
    graph = Graph([images.array, gazes], "patches", one, tiles.chunks)
    size, after, totals = one[2], dict.fromkeys(tiles.entries, key), []
    for entry in tiles.entries:
        shares = []
        for place in tiles.places if one[0] else []:
            window = tiles.grown(tiles.box(place), [_HALO] * 2, [_PITCH] * 2)
            tile = _Tile(tiles.shape, tiles.box(place), window, images.layout, size)
            box = images.with_channels(window)
            pixels = images.source.image_reader(graph, "look", tiles, entry, place, box, after)
            shares.append(
                graph.add("look", entry + place, partial(tile.shares, entry), pixels, key)
            )
        totals.append(graph.reduce("look", entry, _add_up, shares) if shares else {})
    shape = tiles.batch + one
    meta = meta_of(images.array, np.float32, len(shape))
    graph.add("patches", [0] * len(shape), partial(_patches, meta, shape, images.layout), totals)
    return graph.array("patches", [[side] for side in shape], meta)
