"""What spot takes from its finished table: its first rows, the largest objects and their gazes."""

from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from .._frameworks import Array
from ._graphs import Graph, Host, Table, like, meta_of, only_chunk, to_host

_LEAST_RADIUS = 8


def _fitted(column: Host, axis: int, rows: int) -> Host:
    fitted = np.zeros((*column.shape[:axis], rows, *column.shape[axis + 1 :]), column.dtype)
    both = (*[slice(None)] * axis, slice(min(rows, column.shape[axis])))
    fitted[both] = column[both]
    return fitted


def _with_rows(axis: int, rows: int, column: Array) -> Array:
    return like(column, _fitted(to_host(column), axis, rows))


def with_rows(column: Array, axis: int, rows: int | None) -> Array:
    """A column of one chunk, cut or filled with zeros along `axis`."""
    if rows is None:
        return column
    chunks = [(rows,) if i == axis else sizes for i, sizes in enumerate(column.chunks)]
    return column.map_blocks(partial(_with_rows, axis, rows), chunks=chunks, meta=column._meta)


def _choose(top_k: int, extent: float, *columns: Array) -> Table:
    area, bbox, centroid = map(to_host, columns)
    axis = area.ndim - 1
    rows = np.argsort(-area, kind="stable")[..., :top_k]
    area = np.take_along_axis(area, rows, axis)
    bbox, centroid = (np.take_along_axis(one, rows[..., None], axis) for one in (bbox, centroid))
    radius = np.maximum(extent * (bbox[..., -2:] - bbox[..., :2]).max(-1), _LEAST_RADIUS)
    fields = centroid[..., 1] + 0.5, centroid[..., 0] + 0.5, radius / 1.5, radius, 0.25
    table = {
        "chosen": np.where(area > 0, rows + 1, 0),
        "chosen_area": area,
        "chosen_bbox": bbox,
        "gazes": np.where(area[..., None] > 0, np.stack(np.broadcast_arrays(*fields), -1), 0),
    }
    return {name: _fitted(column, axis, top_k) for name, column in table.items()}


def _field(meta: Array, pick: Any, table: Table) -> Array:
    return like(meta, pick(table).astype(meta.dtype))


def largest(
    area: Array, bbox: Array, centroid: Array, top_k: int, extent: float
) -> dict[str, Array]:
    """Those fields of `Spots`, from whole columns."""
    columns, batch = [area, bbox, centroid], area.shape[:-1]
    graph = Graph(columns, "choose", top_k, extent)
    table = graph.add("choose", [0], partial(_choose, top_k, extent), *map(only_chunk, columns))
    graph.close(table)
    fields = {
        "chosen": (area.dtype, ()),
        "chosen_area": (area.dtype, ()),
        "chosen_bbox": (bbox.dtype, bbox.shape[-1:]),
    }
    if centroid.shape[-1] == 2:
        fields["gazes"] = (np.float32, (5,))
    arrays = {}
    for name, (dtype, entry) in fields.items():
        shape = (*batch, top_k, *entry)
        meta = meta_of(area, dtype, len(shape))
        graph.add(name, [0] * len(shape), partial(_field, meta, itemgetter(name)), table)
        arrays[name] = graph.array(name, [[side] for side in shape], meta)
    return arrays
