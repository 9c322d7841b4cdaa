"""The work on one chunk of an image to label.

A component of a chunk that touches another chunk is a piece. The others are whole already.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._foreground import Foreground
from .._frameworks import Array
from .._label import Components, components_of
from .._tables import INTENSITY_COLUMNS
from ._graphs import Host, Table, integer_type, like, to_host
from ._runs import run_starts
from ._sums import piece_sums
from ._tables import Packed, renumbered, rows_of

Side = tuple[int, int]  # An axis, and 0 or -1 for its start or end.

# How many axes a step to a neighbour may move along.
REACH = {4: 1, 8: 2, 6: 1, 18: 2, 26: 3}
_PIXELS_PER_RUN = 16  # Shorter runs are not worth their memory.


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
    keeps_runs: bool = False  # To paint the labels from, in place of a second reading.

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


@dataclass(frozen=True)
class Members:
    """A chunk's pieces and the whole components that stay, in its own order."""

    rules: Rules
    is_piece: Host
    first: Host  # Of the whole ones.

    def runs(self) -> tuple[Host, Host]:
        """Starts and lengths among the whole components. A new row or a piece ends a run."""
        row = self.first // self.rules.shape[-1]
        pieces_before = self.is_piece.cumsum()[~self.is_piece]
        starts = np.flatnonzero(np.diff(row, prepend=-1) | np.diff(pieces_before, prepend=-1))
        return starts, np.diff(starts, append=len(row))

    def numbers(self, piece_labels: Host, before_runs: Host, joined_first: Host) -> Host:
        """0, and then each one's label in the image.

        `before_runs` counts the image's earlier whole components, but not the joined ones.
        """
        labels = np.zeros(len(self.is_piece) + 1, integer_type(math.prod(self.rules.shape)))
        labels[1:][self.is_piece] = piece_labels
        before = self.first
        if self.rules.compact:
            starts, lengths = self.runs()
            shifts = np.repeat(before_runs - starts, lengths)
            before = np.arange(len(self.first)) + shifts + joined_first.searchsorted(self.first)
        labels[1:][~self.is_piece] = before + 1
        return labels


class Stencil:
    """A chunk's members as packed runs of pixels, which with the background's fill it."""

    def __init__(self, members: Members, starts: Host, member: Host, size: int) -> None:
        """`member` counts from 1 for each run, and is 0 for the background."""
        self.members = members
        is_new = np.diff(member, prepend=-1) != 0
        member, lengths = member[is_new], np.diff(starts[is_new], append=size)
        self._lengths = Packed(lengths.astype(np.min_scalar_type(lengths.max())))
        self._is_object = Packed(member != 0)
        step_type = np.min_scalar_type(-len(members.is_piece) - 1)
        self._steps = Packed(np.diff(member[member != 0], prepend=0).astype(step_type))

    def __sizeof__(self) -> int:
        """Dask goes by this when it spills to disk."""
        return len(self._lengths) + len(self._steps) + self.members.first.nbytes

    def paint(self, numbers: Host, meta: Array) -> Array:
        """Flat, and where `meta` lives."""
        lengths = self._lengths.values().astype(np.intp)
        labels = np.zeros(len(lengths), numbers.dtype)
        labels[self._is_object.values()] = numbers[self._steps.values().cumsum()]
        return like(meta, np.repeat(labels, lengths))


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
        stays = self._is_piece | self._is_whole
        self.members = Members(rules, self._is_piece[stays], table["first"][self._is_whole])
        self._member_of = np.concatenate([[0], stays.cumsum() * stays])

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

    def census(self) -> Census:
        """Its size follows the chunk's surface, however many components lie inside."""
        starts, lengths = self.members.runs()
        pieces = rows_of(self._table, self._is_piece)
        if not (self._rules.stats or self._rules.clear_border):
            del pieces["low"], pieces["high"]
        if pieces.pop("intensity_mean", None) is not None:
            mean, area = self._table["intensity_mean"], self._table["area"]
            pieces["intensity_sum"] = piece_sums(
                self._intensity, self._labels, self._is_piece, mean, area
            )
        return Census(pieces, self.members.first[starts], lengths)

    def whole(self) -> Table:
        """The rows that no other chunk adds to."""
        return rows_of(self._table, self._is_whole)

    def stencil(self) -> Stencil | None:
        """None if the runs are too many to keep."""
        starts = run_starts(self._labels)
        if len(starts) * _PIXELS_PER_RUN > self._labels.size:
            return None
        member = self._member_of[to_host(self._labels.ravel()[starts])]
        return Stencil(self.members, to_host(starts), member, self._labels.size)

    def paint(self, numbers: Host) -> Array:
        """With those of its members."""
        return renumbered(self._labels, numbers[self._member_of])
