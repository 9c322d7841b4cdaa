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
from ._tiles import Tiles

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
    dtype: np.dtype[Any], meta: Array, shape: Sequence[int], options: dict[str, Any], ranks: _Ranks
) -> Array:
    results = np.full(shape, np.nan if meta.dtype.kind == "f" else 0, meta.dtype)
    pairs = _ordered(dtype, ranks.bins).view(dtype)
    for i, (pair, share) in enumerate(zip(pairs, ranks.shares, strict=True)):
        results.flat[i] = _quantile.quantile(pair, share, **options)
    return like(meta, results)


def _histogram(
    graph: Graph, step: str, count: Callable[..., _Histogram], source: Source, *more: Key
) -> Key:
    chunks = Tiles(source.array.chunks, source.array.ndim)
    keys = [
        graph.add(step, [i], count, source.reader(graph, chunks.box(place)), *more)
        for i, place in enumerate(chunks.places)
    ]
    return graph.reduce(step, [], _merge, keys)


def _of_everything(x: Array, q: Host, like_result: Host, options: dict[str, Any]) -> Array:
    shape, dtype, policy = like_result.shape, _ranked_type(x.dtype), options["nan_policy"]
    graph, source = Graph([x], q, shape, options), Source(x)
    top = _histogram(graph, "top", partial(_count_top, dtype, policy), source)
    ranks = graph.add("ranks", [0], partial(_rank, q.ravel(), options["method"], policy), top)
    for shift in reversed(range(0, 8 * dtype.itemsize - _DIGIT, _DIGIT)):
        count = partial(_count_next, dtype, policy, shift)
        finer = _histogram(graph, f"finer{shift}", count, source, ranks)
        ranks = graph.add(f"ranks{shift}", [0], _refine, ranks, finer)
    graph.close(ranks)
    meta = meta_of(x, like_result.dtype, len(shape))
    finish = partial(_interpolate, dtype, meta, shape, options)
    graph.add("quantile", [0] * len(shape), finish, ranks)
    return graph.array("quantile", [[side] for side in shape], meta)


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
        return _of_everything(x, shares, like_result, options)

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
