"""A choice among labels, which each tile makes on its own."""

from functools import partial
from typing import Any

import dask.array as da
import numpy as np

from .. import _regions
from .._frameworks import Array
from .._label import Components
from .._options import trailing_axes
from ._graphs import (
    Graph,
    Host,
    arguments_of,
    as_chunked,
    lazy_like,
    like,
    meta_of,
    to_host,
    try_on_corner,
)
from ._reading import Read, Source
from ._tiles import Box, Tiles


def _select(images: Box, axes: int, read: Read, keep: Host) -> Array:
    labels = read()
    return _regions.select(labels, like(labels, keep[images]), ndim=axes).labels


def _count(meta: Array, keep: Host) -> Array:
    return like(meta, np.asarray(keep.sum(-1), meta.dtype))


def _whole(*nested: Any) -> Host:
    return to_host(da.core.concatenate3(*nested))


@arguments_of(_regions.select)
def select(labels: Array, keep: Array, ndim: int | None) -> Components:
    """`foveal.select` of a Dask array, which may have any size.

    `keep` may be a Dask array too, even one of unknown length, as a column of `measure` gives it.
    """
    labels, keep = as_chunked("labels", labels), da.asarray(keep)
    axes = trailing_axes("labels", labels.shape, ndim)
    batch = labels.shape[:-axes]
    if keep.ndim == 0 or keep.shape[:-1] != batch:
        wanted = ", ".join(map(str, (*batch, "rows")))
        raise ValueError(f"keep has shape {keep.shape}, but must have shape [{wanted}]")
    if keep.size == 0:  # An empty list has no type.
        keep = keep.astype(bool)

    def on_corner(corner: Host) -> Components:
        flags = np.zeros((*corner.shape[:-axes], 1), keep.dtype)
        return _regions.select(corner, flags, ndim=ndim)

    sample = try_on_corner(on_corner, labels)
    tiles = Tiles.of(labels.chunks, axes) if labels.size else Tiles(labels.chunks, axes)
    graph = Graph([labels, keep], "select", tiles.chunks)
    flags = graph.add("keep", [0], _whole, keep.__dask_keys__())
    graph.close(flags)
    meta = meta_of(labels, sample.count.dtype, len(batch))
    graph.add("count", [0] * len(batch), partial(_count, meta), flags)
    count = graph.array("count", [[side] for side in batch], meta)
    if labels.size == 0:
        return Components(lazy_like(labels, sample.labels), count)
    source = Source(labels)
    for at, images, box in tiles.boxes():
        task = partial(_select, images, axes)
        graph.add("select", at, task, source.reader(graph, images + box), flags)
    meta = meta_of(labels, sample.labels.dtype, labels.ndim)
    return Components(graph.array("select", tiles.chunks, meta), count)
