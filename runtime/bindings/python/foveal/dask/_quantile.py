"""Exact quantiles of a whole array, from histograms of integer keys in its values' order.

Each histogram counts 16 more bits of the keys, in those bins of the last that hold a rank.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import dask.array as da
import numpy as np

from .. import _quantile
from .._frameworks import Array, framework_of
from .._options import REAL_TYPES
from ._graphs import Graph, Host, Key, alone, arguments_of, as_chunked, like, meta_of, to_host
from ._reading import Read, Source
from ._tables import numbers_of
from ._tiles import Place, Tiles

_DIGIT = 16  # Bits.
_BINS = 1 << _DIGIT


@dataclass(frozen=True)
class _Histogram:
    """Only the bins that hold something, by their keys' upper bits."""

    keys: Host
    counts: Host
    nans: int = 0


@dataclass(frozen=True)
class _Ranks:
    """Where each quantile's two neighbours lie. None do if the result is NaN."""

    bins: Host
    within: Host
    shares: Host  # The upper neighbour's.


def _ranked_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """One of 32 or 64 bits that has the same quantiles."""
    if dtype.kind in "iu" and dtype.itemsize >= 4:
        return dtype.newbyteorder("=")
    return np.dtype(np.float64 if dtype.itemsize >= 8 else np.float32)


def _ordered(dtype: np.dtype[Any], bits: Array) -> Array:
    """Maps a value's signed bits, or their upper part, to the values' order, and back."""
    most = np.iinfo(bits.dtype)
    if dtype.kind == "f":
        return bits ^ ((bits >> (most.bits - 1)) & most.max)
    return bits ^ most.min if dtype.kind == "u" else bits


def _bits(dtype: np.dtype[Any], nan_policy: str, read: Read) -> tuple[Array, int]:
    """Of a chunk's values that have a rank; and how many have none."""
    chunk = read()
    values = framework_of(chunk, None).typed("x", chunk, REAL_TYPES)
    values = values.astype(dtype, order="C", copy=False).ravel()
    if dtype.kind == "f" and (is_nan := np.isnan(values)).any():
        values = np.where(is_nan, 0, values) if nan_policy == "sanitize" else values[~is_nan]
    return values.view(f"i{dtype.itemsize}"), chunk.size - values.size


def _top_digits(bits: Array) -> Array:
    digits = bits.itemsize // 2
    return bits.view(np.uint16)[digits - 1 :: digits]


def _count_top(dtype: np.dtype[Any], nan_policy: str, read: Read) -> _Histogram:
    bits, nans = _bits(dtype, nan_policy, read)
    counts = to_host(np.bincount(_top_digits(bits))) if bits.size else np.zeros(0, int)
    used = counts.nonzero()[0]
    return _Histogram(_ordered(dtype, used.astype(np.int16)).astype(bits.dtype), counts[used], nans)


def _count_next(
    dtype: np.dtype[Any], nan_policy: str, shift: int, read: Read, ranks: _Ranks
) -> _Histogram:
    """Of the keys less their lowest `shift` bits."""
    bits, _ = _bits(dtype, nan_policy, read)
    below_top = 8 * dtype.itemsize - 2 * _DIGIT - shift
    is_wanted = np.zeros(_BINS, bool)
    is_wanted[_ordered(dtype, (ranks.bins >> below_top).astype(np.int16))] = True
    wanted = _ordered(dtype, bits[like(bits, is_wanted)[_top_digits(bits)]]) >> shift
    if below_top and wanted.size:
        wanted = wanted[np.isin(wanted >> _DIGIT, like(bits, ranks.bins.ravel()))]
    keys, counts = map(to_host, np.unique(wanted, return_counts=True))
    return _Histogram(keys, counts)


def _merge(parts: Sequence[_Histogram]) -> _Histogram:
    keys, places = np.unique(np.concatenate([part.keys for part in parts]), return_inverse=True)
    counts = np.zeros(len(keys), np.int64)
    np.add.at(counts, places, np.concatenate([part.counts for part in parts]))
    return _Histogram(keys, counts, sum(part.nans for part in parts))


def _find(histogram: _Histogram, ranks: Host, shares: Host) -> _Ranks:
    ends = histogram.counts.cumsum()
    at = ends.searchsorted(ranks, "right")
    return _Ranks(histogram.keys[at], ranks - (ends - histogram.counts)[at], shares)


def _rank(q: Host, method: str, nan_policy: str, top: _Histogram) -> _Ranks:
    total = int(top.counts.sum())
    if total == 0 or (top.nans and nan_policy == "propagate"):
        q = q[:0]
    at = np.nan_to_num(q).clip(0, 1) * (total - 1)
    if method == "nearest":
        at = np.rint(at)
    return _find(top, np.stack([np.floor(at), np.ceil(at)], 1).astype(np.int64), at % 1)


def _refine(ranks: _Ranks, finer: _Histogram) -> _Ranks:
    skipped = np.concatenate([[0], finer.counts.cumsum()])
    first = skipped[(finer.keys >> _DIGIT).searchsorted(ranks.bins)]
    return _find(finer, first + ranks.within, ranks.shares)


def _interpolate(
    dtype: np.dtype[Any], result: np.dtype[Any], count: int, options: dict[str, Any], ranks: _Ranks
) -> Host:
    results = np.full(count, np.nan if result.kind == "f" else 0, result)
    pairs = _ordered(dtype, ranks.bins).view(dtype)
    for i, (pair, share) in enumerate(zip(pairs, ranks.shares, strict=True)):
        results[i] = _quantile.quantile(pair, share, **options)
    return results


def quantiles_of_images(
    x: Array, tiles: Tiles, q: Host, like_result: Host, **options: Any
) -> Array:
    """Of each image's pixels. `like_result` has the type and the shape of one image's."""
    dtype, policy = _ranked_type(x.dtype), options["nan_policy"]
    graph, source = Graph([x], q, like_result.shape, options, tiles.shape), Source(x)
    ranks: dict[Place, Key] = {}
    for shift in reversed(range(0, 8 * dtype.itemsize, _DIGIT)):
        step, before, ranks = f"digits{shift}", ranks, {}
        count: Callable[..., _Histogram] = partial(_count_top, dtype, policy)
        rank: Callable[..., _Ranks] = partial(_rank, q.ravel(), options["method"], policy)
        if before:
            count, rank = partial(_count_next, dtype, policy, shift), _refine
        for entry in tiles.entries:
            known, counts = [before[entry]] if before else [], []
            for place in tiles.places:
                pixels = source.image_reader(graph, step, tiles, entry, place, after=before)
                counts.append(graph.add(step, entry + place, count, pixels, *known))
            whole = graph.reduce(step, entry, _merge, counts)
            ranks[entry] = graph.add(f"ranks{shift}", (*entry, 0), rank, *known, whole)
    graph.close(graph.add("ranked", [0], len, [*ranks.values()]))
    shape = tiles.batch + like_result.shape
    meta = meta_of(x, like_result.dtype, len(shape))
    finish = partial(_interpolate, dtype, like_result.dtype, q.size, options)
    return numbers_of(graph, "quantile", finish, [*ranks.values()], shape, meta)


@arguments_of(_quantile.quantile)
def quantile(x: Array, q: Any, axis: Any, keepdims: bool, **options: Any) -> Array:
    """`foveal.quantile` of a Dask array.

    Over all its axes the array may have any size, and is read twice, or four times if its type has
    64 bits. Otherwise it is rechunked so that each chunk holds whole rows.
    """
    x = as_chunked("x", x)
    corner = np.zeros([min(side, 1) for side in x.shape], x.dtype)
    like_result = _quantile.quantile(corner, q, axis=axis, keepdims=keepdims, **options)
    shares = np.asarray(q, np.float64)
    axes = _quantile.read_axes(axis, x.ndim)
    if x.size == 0:
        empty = like(x._meta, np.zeros(x.shape, x.dtype))
        return da.from_array(_quantile.quantile(empty, q, axis=axis, keepdims=keepdims, **options))
    if len(axes) == x.ndim:
        return quantiles_of_images(x, Tiles(x.chunks, x.ndim), shares, like_result, **options)

    rows = x
    if any(x.numblocks[i] > 1 for i in axes):
        rows = x.rechunk([-1 if i in axes else "auto" for i in range(x.ndim)])
    result = da.map_blocks(
        partial(alone, _quantile.quantile, q=shares, axis=axes, keepdims=True, **options),
        rows,
        new_axis=list(range(shares.ndim)),
        chunks=(
            *((n,) for n in shares.shape),
            *((1,) if i in axes else c for i, c in enumerate(rows.chunks)),
        ),
        meta=meta_of(x, like_result.dtype, shares.ndim + x.ndim),
    )
    return result if keepdims else result.squeeze(tuple(shares.ndim + i for i in axes))
