"""Tables on the host, and the Dask arrays that are made of them."""

import math
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from .._frameworks import Array
from ._graphs import Graph, Host, Key, Table, like, to_host
from ._tiles import blocks_of

_MERGED_BY: dict[str, np.ufunc] = {
    "label": np.minimum,
    "first": np.minimum,
    "before": np.minimum,
    "low": np.minimum,
    "high": np.maximum,
    "intensity_min": np.minimum,
    "intensity_max": np.maximum,
}


class Packed:
    """An array that is kept compressed."""

    def __init__(self, values: Host) -> None:
        self._shape, self._dtype = values.shape, values.dtype
        self._bytes = zlib.compress(values.tobytes(), 1)

    def __len__(self) -> int:
        return len(self._bytes)

    def values(self) -> Host:
        """Read-only."""
        return np.frombuffer(zlib.decompress(self._bytes), self._dtype).reshape(self._shape)


def rows_of(table: Table, which: Host) -> Table:
    """By index or by mask."""
    return {name: column[which] for name, column in table.items()}


def stacked(tables: Sequence[Table]) -> Table:
    """All their rows."""
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def merged(table: Table, groups: Host) -> Table:
    """A row for each group, in their order. Columns merge by a minimum, a maximum or a sum."""
    order = groups.argsort(kind="stable")
    starts = np.unique(groups[order], return_index=True)[1]
    return {
        name: _MERGED_BY.get(name, np.add).reduceat(column[order], starts)
        for name, column in table.items()
    }


def only_image(columns: dict[str, Array]) -> Table:
    """The table of a batch of one."""
    return {name: to_host(column[0]) for name, column in columns.items()}


def renumbered(labels: Array, numbers: Host) -> Array:
    """`numbers[labels]`. NumPy widens indices to 64 bits, so it gets a few at a time."""
    if not isinstance(labels, np.ndarray):
        return like(labels, numbers).take(labels)
    result = np.empty(labels.shape, numbers.dtype)
    buffer = np.empty(min(labels.size, 2**16), np.intp)
    for block in blocks_of(labels.shape, len(buffer)):
        indices = buffer[: labels[block].size].reshape(labels[block].shape)
        indices[...] = labels[block]
        numbers.take(indices, out=result[block], mode="clip")
    return result


def _numbers(
    meta: Array, shape: Sequence[int], pick: Callable[[Any], Any], results: Sequence[Any]
) -> Array:
    return like(meta, np.array([pick(one) for one in results], meta.dtype).reshape(shape))


def numbers_of(
    graph: Graph,
    step: str,
    pick: Callable[[Any], Any],
    keys: Sequence[Key],
    shape: Sequence[int],
    meta: Array,
) -> Array:
    """One chunk with what `pick` takes from each image's result."""
    graph.add(step, [0] * len(shape), partial(_numbers, meta, shape, pick), [*keys])
    return graph.array(step, [[side] for side in shape], meta)


def _column(
    meta: Array, name: str, batch: Sequence[int], rows: int | None, tables: Sequence[Table]
) -> Array:
    rows = max(len(table[name]) for table in tables) if rows is None else rows
    column = np.zeros((len(tables), rows, *tables[0][name].shape[1:]), meta.dtype)
    for target, table in zip(column, tables, strict=True):
        target[: len(table[name])] = table[name][:rows]
    return like(meta, column.reshape(*batch, *column.shape[1:]))


def column_of(
    graph: Graph, name: str, tables: Sequence[Key], shape: Sequence[Any], axis: int, meta: Array
) -> Array:
    """One chunk from each image's table. The rows are along `axis`, and None fits the longest."""
    task = partial(_column, meta, name, shape[:axis], shape[axis])
    graph.add(f"column-{name}", [0] * len(shape), task, [*tables])
    chunks = [[math.nan if side is None else side] for side in shape]
    return graph.array(f"column-{name}", chunks, meta)
