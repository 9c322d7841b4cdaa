"""The graph of measuring: find the labels that several tiles share, then measure each tile.

A tile measures its own objects in memory, and gives the exact totals of the shared ones.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .. import _measure
from .._frameworks import Array
from .._options import spacing_of, trailing_axes
from ._graphs import (
    Graph,
    Host,
    Key,
    Table,
    arguments_of,
    as_chunked,
    integer_type,
    lazy_like,
    meta_of,
    require_shape,
    to_host,
    try_on_corner,
)
from ._measuring import EXTREMES, Measuring, chosen, needs_intensity
from ._reading import Read, Source
from ._tables import column_of, rows_of, stacked
from ._tiles import Box, Place, Tiles

_PLAUSIBLE_ROWS = 2**24  # More than this, and than pixels, are most likely sparse ids.

_Share = tuple[Table, tuple[Table, Table] | None]  # Whole objects' rows, and the others' parts.


@dataclass(frozen=True)
class _Census:
    rows: int
    shared: Table  # The labels in order, with their extremes.


def _labels_in(labels: Array, last: int | None, shape: Sequence[int]) -> Host:
    """In order."""
    flat = labels.ravel()
    found = to_host(np.unique(np.concatenate([flat[:1], flat[1:][flat[1:] != flat[:-1]]])))
    found = found[found > 0].astype(np.uint64)
    if last is not None:
        return found[found <= last].astype(np.int64)
    if (largest := found.max(initial=0)) > max(_PLAUSIBLE_ROWS, math.prod(shape)):
        raise ValueError(
            f"labels reach {largest} or more, and the table has a row for each number: renumber "
            "them from 1, or pass max_label"
        )
    return found.astype(np.int64)


def _compacted(labels: Array, numbers: Host) -> Array:
    keep = np.zeros(numbers.max(initial=0), bool)
    keep[numbers - 1] = True
    return chosen(labels, keep)


def _survey(how: Measuring, last: int | None, read: Read, shades: Read | None) -> Table:
    labels = read()
    numbers = _labels_in(labels, last, how.shape)
    if shades is None:
        return {"label": numbers}
    extremes = how.in_memory(_compacted(labels, numbers), shades(), EXTREMES, len(numbers))
    return {"label": numbers} | extremes


def _count(surveys: Sequence[Table]) -> _Census:
    table = stacked(surveys)
    table = rows_of(table, table["label"].argsort())
    _, starts, tiles = np.unique(table["label"], return_index=True, return_counts=True)
    by: dict[str, np.ufunc] = {"label": np.fmin, "intensity_min": np.fmin, "intensity_max": np.fmax}
    shared = {name: by[name].reduceat(column, starts)[tiles > 1] for name, column in table.items()}
    return _Census(int(table["label"].max(initial=0)), shared)


def _measure_tile(
    how: Measuring, box: Box, read: Read, shades: Read | None, survey: Table, census: _Census
) -> _Share:
    labels, intensity = read(), shades and shades()
    numbers = survey["label"]
    own = numbers[~np.isin(numbers, census.shared["label"])]
    rows = how.whole(_compacted(labels, own), intensity, box, len(own)) | {"label": own}
    if len(own) == len(numbers):
        return rows, None
    shared = rows_of(census.shared, np.isin(census.shared["label"], numbers))
    return rows, how.parts(_compacted(labels, shared["label"]), intensity, box, shared)


def _tabulate(
    how: Measuring, types: dict[str, Any], census: _Census, shares: Sequence[_Share]
) -> Table:
    tables = [rows for rows, _ in shares]
    if parts := [part for _, part in shares if part]:
        tables.append(how.joined(census.shared, parts))
    columns = {}
    for name in how.names:
        columns[name] = np.zeros((census.rows, *tables[0][name].shape[1:]), types[name])
        for table in tables:
            columns[name][table["label"] - 1] = table[name]
    return columns


def column_type(name: str, sample: Host, shape: Sequence[int]) -> Any:
    """That of the column in memory, but wide enough for an image of this shape."""
    if sample.dtype != np.int32 or name in EXTREMES:
        return sample.dtype
    return integer_type(max(shape) if name == "bbox" else math.prod(shape))


@arguments_of(_measure.measure)
def measure(
    labels: Array, intensity: Array, max_label: int | None, **options: Any
) -> dict[str, Array]:
    """`foveal.measure` of Dask arrays, which may have any size. They are read twice.

    Without `max_label` a column's length is unknown until it is computed.
    """
    labels = as_chunked("labels", labels)
    if intensity is not None:
        intensity = as_chunked("intensity", intensity)
        require_shape("intensity", intensity, labels.shape)

    def on_corner(corner: Host) -> dict[str, Array]:
        shades = None if intensity is None else np.zeros(corner.shape, intensity.dtype)
        return _measure.measure(corner, shades, max_label=max_label, **options)

    sample = try_on_corner(on_corner, labels)
    if labels.size == 0:
        return {name: lazy_like(labels, column) for name, column in sample.items()}
    axes = trailing_axes("labels", labels.shape, options["ndim"])
    tiles = Tiles.of(labels.chunks, axes)
    spacing = tuple(map(float, spacing_of(options["spacing"], axes))) or None
    how = Measuring(tiles.shape, tuple(sample), spacing)
    types = {name: column_type(name, column, tiles.shape) for name, column in sample.items()}
    arrays = [labels, intensity] if needs_intensity(how.names) else [labels]
    graph, sources = Graph(arrays, how, max_label, tiles.chunks), [*map(Source, arrays)]
    censuses: dict[Place, Key] = {}

    def readers(step: str, entry: Place, place: Place, after: Any) -> list[Any]:
        return [
            source.image_reader(graph, f"{step}{i}", tiles, entry, place, after=after)
            for i, source in enumerate(sources)
        ] + [None] * (2 - len(sources))

    for entry in tiles.entries:
        task = partial(_survey, how, max_label)
        surveys = [
            graph.add("survey", entry + place, task, *readers("survey", entry, place, None))
            for place in tiles.places
        ]
        censuses[entry] = graph.add("census", (*entry, 0), _count, surveys)
    tables = []
    for entry, census in censuses.items():
        shares = [
            graph.add(
                "measure",
                entry + place,
                partial(_measure_tile, how, tiles.box(place)),
                *readers("measure", entry, place, censuses),
                (graph.name("survey"), *entry, *place),
                census,
            )
            for place in tiles.places
        ]
        tables.append(
            graph.add("table", (*entry, 0), partial(_tabulate, how, types), census, shares)
        )
    graph.close(graph.add("tables", [0], len, tables))

    def column(name: str) -> Array:
        shape = (*tiles.batch, max_label, *sample[name].shape[len(tiles.batch) + 1 :])
        meta = meta_of(labels, types[name], len(shape))
        return column_of(graph, name, tables, shape, len(tiles.batch), meta)

    return {name: column(name) for name in sample}
