"""The graph of labelling with a split: split each tile, join, number, and paint the runs."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from .. import _label
from .._frameworks import Array
from ._basins import Splitting, groups_of, require_room
from ._graphs import Graph, Host, Key, Table, integer_type, like, meta_of, to_host
from ._measuring import chosen, needs_intensity
from ._pieces import Pieces, join, may_go_on
from ._reading import Read, Source
from ._runs import Runs, moved
from ._tables import column_of, numbers_of, only_image, rows_of
from ._tiles import Box, Place, Tiles, indices_in, origin_of, shape_of, within


class _Tile:
    """Its components, in the coordinates of the whole image."""

    def __init__(
        self, how: Splitting, box: Box, score: Array, intensity: Array, threshold: Array
    ) -> None:
        connectivity = how.options["connectivity"]
        level = like(score, to_host(threshold).reshape(1))
        found = _label.label(score[None], connectivity=connectivity, threshold=level, stats=True)
        own = only_image({"area": found.area, "bbox": found.bbox})
        low, high = np.hsplit(own["bbox"] + np.tile(origin_of(box), 2), 2)
        self._how, self._box, self._labels = how, box, found.labels[0]
        planes = {"score": score if how.needs_score else None, "intensity": intensity}
        self._planes = {name: plane for name, plane in planes.items() if plane is not None}
        self._table = {"area": own["area"].astype(np.int64), "low": low, "high": high}
        self._is_piece = may_go_on(self._table, box, how.shape)
        require_room(self._table, self._table["area"] * self._is_piece, score)

    def pieces(self) -> Pieces:
        labels = chosen(self._labels, self._is_piece)
        at = np.flatnonzero(labels != 0)
        places = np.unravel_index(at, labels.shape)
        pixels = {name: to_host(plane[places]) for name, plane in self._planes.items()}
        pixels["at"] = moved(to_host(at), self._box, self._how.shape)
        pixels["piece"] = to_host(labels[places]) - 1
        return Pieces(rows_of(self._table, self._is_piece), pixels)

    def objects(self, noise: Array) -> Iterator[tuple[Table, Table]]:
        """Of the components that it holds whole, a box at a time."""
        is_large = self._table["area"] >= self._how.options["min_area"]
        whole = np.flatnonzero(~self._is_piece & is_large)
        for rows, box in groups_of(rows_of(self._table, whole), self._box):
            keep, inner = np.zeros(len(self._is_piece), bool), within(box, self._box)
            keep[whole[rows]] = True
            planes = {name: plane[inner] for name, plane in self._planes.items()}
            planes["mask"] = chosen(self._labels[inner], keep) != 0
            yield self._how.objects(box, planes, noise)


def _survey(
    how: Splitting, box: Box, read: Read, shades: Read | None, threshold: Array, noise: Array
) -> tuple[list[Table], Runs, Pieces]:
    tile = _Tile(how, box, read(), shades and shades(), threshold)
    found = list(tile.objects(noise))
    return [rows for rows, _ in found], Runs([runs for _, runs in found]), tile.pieces()


def _number(parts: Sequence[Sequence[Table]]) -> Host:
    """The objects' first pixels, in order."""
    firsts = [table["first"] for tables in parts for table in tables]
    return np.sort(np.concatenate([np.zeros(0, np.int64), *firsts]))


def _tabulate(name: str, empty: Host, firsts: Host, parts: Sequence[Sequence[Table]]) -> Table:
    column = np.empty((len(firsts), *empty.shape[1:]), empty.dtype)
    for tables in parts:
        for table in tables:
            column[firsts.searchsorted(table["first"])] = table[name]
    return {name: column}


def _paint(
    shape: Place,
    images: Box,
    box: Box,
    meta: Array,
    firsts: Sequence[Host],
    runs: Sequence[Sequence[Runs]],
) -> Array:
    labels = np.zeros((len(firsts), *shape_of(box)), meta.dtype, like=meta)
    for image, first, own in zip(labels, firsts, runs, strict=True):
        for some in own:
            some.paint(image, box, shape, first)
    return labels.reshape(shape_of(images + box))


class Split:
    """The tasks for a batch of scores, whose chunks are the tiles."""

    def __init__(
        self,
        how: Splitting,
        tiles: Tiles,
        score: Array,
        intensity: Array,
        threshold: Array,
        noise: Array,
    ) -> None:
        """`noise` is the depth of each image, or None."""
        self._how, self._tiles, self._score = how, tiles, Source(score)
        self._intensity = Source(intensity) if needs_intensity(how.measuring.names) else None
        self._levels = [a if a is None else a[..., None].rechunk(1) for a in (threshold, noise)]
        arrays = [a for a in (score, intensity, *self._levels) if a is not None]
        self._graph = graph = Graph(arrays, "split", how)
        self._rows: dict[Place, list[Key]] = {entry: [] for entry in tiles.entries}
        self._runs: dict[Place, list[Key]] = {}  # By entry and place: those that may reach there.
        self._firsts: dict[Place, Key] = {}
        self._waits: dict[Place, Any] = {entry: self._levels_of(entry) for entry in tiles.entries}
        for entry, rows in self._rows.items():
            self._add_region(entry, tuple(slice(0, count) for count in tiles.counts))
            self._firsts[entry] = graph.add("number", (*entry, 0), _number, rows)
        graph.close(graph.add("numbered", [0], len, [*self._firsts.values()]))

    def _levels_of(self, entry: Place) -> list[Key | None]:
        return [None if array is None else (array.name, *entry, 0) for array in self._levels]

    def _add_tile(self, entry: Place, place: Place) -> Key:
        graph, tiles, at = self._graph, self._tiles, entry + place
        score = self._score.image_reader(graph, "survey", tiles, entry, place, after=self._waits)
        shades = self._intensity and self._intensity.image_reader(
            graph, "shade", tiles, entry, place, after=self._waits
        )
        task = partial(_survey, self._how, tiles.box(place))
        survey = graph.add("survey", at, task, score, shades, *self._levels_of(entry))
        rows, runs, pieces = graph.parts(["whole", "own-runs", "pieces"], survey)
        self._rows[entry].append(rows)
        self._runs[at] = [runs]
        return pieces

    def _add_region(self, entry: Place, places: Box) -> Key:
        """Gives the key of its pieces."""
        graph, tiles, members = self._graph, self._tiles, indices_in(places)
        if len(members) == 1:
            return self._add_tile(entry, members[0])
        low, high = tiles.box(members[0]), tiles.box(members[-1])
        region = tuple(slice(a.start, b.stop) for a, b in zip(low, high, strict=True))
        divisible = [i for i, side in enumerate(places) if side.stop - side.start > 1]
        axis = max(divisible, key=lambda i: region[i].stop - region[i].start)
        start, stop = places[axis].start, places[axis].stop
        first, second = (
            (*places[:axis], half, *places[axis + 1 :])
            for half in (slice(start, (start + stop) // 2), slice((start + stop) // 2, stop))
        )
        halves = [self._add_region(entry, half) for half in (first, second)]
        # No two regions have second halves that start at the same tile.
        corner = origin_of(second)
        task = partial(
            join, self._how, region, axis, tiles.origin(corner)[axis], self._score.array._meta
        )
        joined = graph.add("join", entry + corner, task, halves, self._levels_of(entry)[1])
        rows, runs, pieces = graph.parts(["joined", "runs", "rest"], joined)
        self._rows[entry].append(rows)
        for place in members:
            self._runs[entry + place].append(runs)
        return pieces

    def _meta(self, dtype: Any, ndim: int) -> Array:
        return meta_of(self._score.array, dtype, ndim)

    def count(self) -> Array:
        """Of each image."""
        batch = self._tiles.batch
        meta = self._meta(integer_type(math.prod(self._how.shape)), len(batch))
        return numbers_of(self._graph, "count", len, [*self._firsts.values()], batch, meta)

    def column(self, name: str, empty: Host) -> Array:
        """`empty` is one image's column without rows."""
        graph, batch, task = self._graph, self._tiles.batch, partial(_tabulate, name, empty)
        tables = [
            graph.add(f"table-{name}", (*entry, 0), task, firsts, self._rows[entry])
            for entry, firsts in self._firsts.items()
        ]
        shape = (*batch, None, *empty.shape[1:])
        return column_of(
            graph, name, tables, shape, len(batch), self._meta(empty.dtype, len(shape))
        )

    def labels(self) -> Array:
        """In the score's chunks, or in halves of them if they are int64."""
        graph, dtype = self._graph, integer_type(math.prod(self._tiles.shape))
        tiles = Tiles.of(self._tiles.chunks, len(self._tiles.shape), 2 * dtype.itemsize)
        meta = self._meta(dtype, len(tiles.chunks))
        for at, images, box in tiles.boxes():
            entries, places = indices_in(images), self._tiles.meeting(box)
            firsts = [self._firsts[entry] for entry in entries]
            runs = [
                sorted({key for place in places for key in self._runs[entry + place]})
                for entry in entries
            ]
            graph.add("labels", at, partial(_paint, tiles.shape, images, box, meta), firsts, runs)
        return graph.array("labels", tiles.chunks, meta)
