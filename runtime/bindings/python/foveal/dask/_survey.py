"""The work on one chunk of an image to label.

A component of a chunk that touches another chunk is a piece. The others are whole already.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._foreground import Foreground
from .._frameworks import Array
from .._label import Components, components_of
from .._tables import INTENSITY_COLUMNS
from ._graphs import Host, Table, like, to_host
from ._sums import piece_sums
from ._tables import Packed, renumbered, rows_of

Side = tuple[int, int]  # An axis, and 0 or -1 for its start or end.

# How many axes a step to a neighbour may move along.
REACH = {4: 1, 8: 2, 6: 1, 18: 2, 26: 3}


@dataclass(frozen=True)
class Rules:
    """What is the same for all of an image's chunks."""

    shape: tuple[int, ...]
    connectivity: int
    multivalue: bool
    compact: bool
    min_area: int
    max_area: int
    clear_border: bool
    stats: bool
    others: dict[str, Any]  # Options that each chunk can apply on its own.

    def keeps(self, table: Table) -> Host:
        """Which of these whole components stay."""
        kept = (table["area"] >= self.min_area) & (table["area"] <= self.max_area)
        if self.clear_border:
            kept &= (table["low"] > 0).all(1) & (table["high"] < self.shape).all(1)
        return kept

    def label(
        self,
        chunk: Array,
        columns: tuple[str, ...] = (),
        *,
        threshold: Array = None,
        **options: Any,
    ) -> Components:
        """As a batch of one, so that a thin chunk is not taken for a photograph."""
        source = Foreground(chunk[None], self.connectivity, threshold, self.multivalue, None)
        options |= {"connectivity": self.connectivity, "multivalue": self.multivalue}
        return components_of(source, columns, options)


@dataclass(frozen=True)
class Faces:
    """What a chunk shows its neighbours. Dask's order may keep many of these waiting."""

    pieces: dict[Side, Packed]  # 0, or 1 + a piece's place in `first`.
    values: dict[Side, Packed]  # Only with multivalue.
    first: Host


@dataclass(frozen=True)
class Census:
    """What a chunk tells the numbering.

    A run is whole components that follow each other in the whole image's order too.
    """

    pieces: Table
    run_first: Host
    run_length: Host


class Chunk:
    """A chunk's own components, in the coordinates of the whole image."""

    def __init__(
        self, rules: Rules, origin: Sequence[int], pixels: Array, threshold: Any, intensity: Array
    ) -> None:
        if getattr(threshold, "ndim", 0) > 0:
            threshold = like(pixels, to_host(threshold).reshape(1))
        shades = None if intensity is None else intensity[None]
        columns = ("area", "bbox", "first", *(["centroid"] if rules.stats else []))
        found = rules.label(pixels, columns, threshold=threshold, intensity=shades, **rules.others)
        self._rules, self._pixels, self._labels = rules, pixels, found.labels[0]
        self._intensity = intensity
        self._start = np.array(origin, np.int64)
        self._end = self._start + pixels.shape
        self._table = table = self._in_image(found)
        self._is_piece = ((table["low"] == self._start) & (self._start > 0)).any(1) | (
            (table["high"] == self._end) & (self._end < rules.shape)
        ).any(1)
        self._is_whole = ~self._is_piece & rules.keeps(table)

    def _in_image(self, found: Components) -> Table:
        own = {
            name: to_host(a[0])
            for name, a in vars(found).items()
            if name != "labels" and a is not None
        }
        area = own["area"].astype(np.int64)
        first = np.stack(np.unravel_index(own["first"], self._pixels.shape), 1) + self._start
        low, high = np.hsplit(own["bbox"] + np.tile(self._start, 2), 2)
        table = {"first": np.ravel_multi_index(tuple(first.T), self._rules.shape)}
        table |= {"area": area, "low": low, "high": high}
        if self._rules.stats:
            # The centroid is a quotient of integers, so the sum comes back exactly.
            sums = np.rint(own["centroid"] * area[:, None]).astype(np.int64)
            table["position_sum"] = sums + self._start * area[:, None]
        table |= {name: own[name] for name in INTENSITY_COLUMNS if name in own}
        return table

    def faces(self) -> Faces:
        """Towards other chunks only."""
        numbers = np.concatenate([[0], self._is_piece.cumsum()])
        numbers = numbers.astype(np.min_scalar_type(numbers[-1]))
        sides = [(int(axis), 0) for axis in np.flatnonzero(self._start)]
        sides += [(int(axis), -1) for axis in np.flatnonzero(self._end < self._rules.shape)]

        def face(array: Array, side: Side) -> Host:
            return to_host(np.moveaxis(array, side[0], 0)[side[1]])

        return Faces(
            {side: Packed(numbers[face(self._labels, side)]) for side in sides},
            {side: Packed(face(self._pixels, side)) for side in sides if self._rules.multivalue},
            self._table["first"][self._is_piece],
        )

    def _runs(self) -> tuple[Host, Host]:
        """Starts and lengths among the whole components. A new row or a piece ends a run."""
        row = self._table["first"][self._is_whole] // self._rules.shape[-1]
        pieces_before = self._is_piece.cumsum()[self._is_whole]
        starts = np.flatnonzero(np.diff(row, prepend=-1) | np.diff(pieces_before, prepend=-1))
        return starts, np.diff(starts, append=len(row))

    def census(self) -> Census:
        """Its size follows the chunk's surface, however many components lie inside."""
        first = self._table["first"][self._is_whole]
        starts, lengths = self._runs()
        pieces = rows_of(self._table, self._is_piece)
        if not (self._rules.stats or self._rules.clear_border):
            del pieces["low"], pieces["high"]
        if pieces.pop("intensity_mean", None) is not None:
            mean, area = self._table["intensity_mean"], self._table["area"]
            pieces["intensity_sum"] = piece_sums(
                self._intensity, self._labels, self._is_piece, mean, area
            )
        return Census(pieces, first[starts], lengths)

    def whole(self) -> Table:
        """The rows that no other chunk adds to."""
        return rows_of(self._table, self._is_whole)

    def paint(
        self, dtype: np.dtype[Any], piece_labels: Host, before_runs: Host, joined_first: Host
    ) -> Array:
        """`before_runs` counts the image's earlier whole components, but not the joined ones."""
        labels = np.zeros(len(self._is_piece) + 1, dtype)
        labels[1:][self._is_piece] = piece_labels
        first = self._table["first"][self._is_whole]
        if self._rules.compact:
            starts, lengths = self._runs()
            shifts = np.repeat(before_runs - starts, lengths)
            labels[1:][self._is_whole] = (
                1 + np.arange(len(first)) + shifts + joined_first.searchsorted(first)
            )
        else:
            labels[1:][self._is_whole] = first + 1
        return renumbered(self._labels, labels)
