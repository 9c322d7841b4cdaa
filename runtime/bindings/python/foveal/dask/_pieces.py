"""Components that cross tiles. They travel as lists of pixels, up a tree of ever larger regions,
and are split in the first that holds them whole.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from .._frameworks import Array
from ._basins import Splitting, groups_of, require_room
from ._graphs import Host, Table, like
from ._runs import Runs
from ._survey import REACH
from ._tables import merged, rows_of, stacked
from ._tiles import Box, origin_of, shape_of


@dataclass(frozen=True)
class Pieces:
    """The parts that a region has of components which may go on beyond it."""

    table: Table  # "area", "low" and "high".
    pixels: Table  # Their flat index "at", their "piece", and any "score" and "intensity".

    def only(self, which: Host) -> "Pieces":
        """Those that a mask marks."""
        pixels = rows_of(self.pixels, which[self.pixels["piece"]])
        pixels["piece"] = (which.cumsum(dtype=np.int32) - 1)[pixels["piece"]]
        return Pieces(rows_of(self.table, which), pixels)


def may_go_on(table: Table, region: Box, shape: Sequence[int]) -> Host:
    """Which components touch another region."""
    start, end = np.array(origin_of(region)), np.array([side.stop for side in region])
    touches = ((table["low"] == start) & (start > 0)) | ((table["high"] == end) & (end < shape))
    which: Host = touches.any(1)
    return which


def _links(how: Splitting, axis: int, cut: int, pixels: Table) -> Iterator[Host]:
    """[2, links]: pieces that touch across the plane before `cut`."""
    shape, reach = how.shape, REACH[how.options["connectivity"]]
    along = pixels["at"] // int(np.prod(shape[axis + 1 :])) % shape[axis]
    before, after = (rows_of(pixels, along == side) for side in (cut - 1, cut))
    before = rows_of(before, before["at"].argsort())
    places = np.stack(np.unravel_index(after["at"], shape), 1)
    for step in itertools.product((-1, 0, 1), repeat=len(shape)):
        if step[axis] == -1 and np.count_nonzero(step) <= reach and len(before["at"]):
            exists = ((places + step >= 0) & (places + step < shape)).all(1)
            wanted = np.ravel_multi_index(tuple((places + step).T), shape, mode="clip")
            found = before["at"].searchsorted(wanted).clip(max=len(before["at"]) - 1)
            touches = exists & (before["at"][found] == wanted)
            yield np.stack([before["piece"][found[touches]], after["piece"][touches]])


def _joined(how: Splitting, axis: int, cut: int, halves: Sequence[Pieces], meta: Array) -> Pieces:
    table = stacked([half.table for half in halves])
    count, first = len(table["area"]), len(halves[0].table["area"])
    pixels = stacked([half.pixels for half in halves])
    pixels["piece"][len(halves[0].pixels["at"]) :] += first
    ends = np.concatenate([np.zeros((2, 0), np.int32), *_links(how, axis, cut, pixels)], 1)
    graph = coo_array((np.ones(ends.shape[1], bool), tuple(ends)), shape=(count, count))
    _, component = connected_components(graph, directed=False)
    table = merged(table, component)
    require_room(table, table["area"], meta)
    return Pieces(table, pixels | {"piece": component[pixels["piece"]]})


def join(
    how: Splitting,
    region: Box,
    axis: int,
    cut: int,
    meta: Array,
    halves: Sequence[Pieces],
    noise: Array,
) -> tuple[list[Table], Runs, Pieces]:
    """Of a region's two halves: the rows and the runs of the finished objects, and what is left."""
    pieces = _joined(how, axis, cut, halves, meta)
    is_open = may_go_on(pieces.table, region, how.shape)
    closed = pieces.only(~is_open)
    order = closed.pixels["piece"].argsort(kind="stable")
    own = np.split(order, closed.table["area"].cumsum()[:-1])
    found = []
    for rows, box in groups_of(closed.table, region):
        pixels = rows_of(closed.pixels, np.concatenate([own[row] for row in rows]))
        places = zip(np.unravel_index(pixels.pop("at"), how.shape), origin_of(box), strict=True)
        at = tuple(i - start for i, start in places)
        pixels["mask"], planes = np.ones(len(pixels.pop("piece")), bool), {}
        for name, values in pixels.items():
            plane = np.zeros(shape_of(box), values.dtype)
            plane[at] = values
            planes[name] = like(meta, plane)
        found.append(how.objects(box, planes, noise))
    return [rows for rows, _ in found], Runs([runs for _, runs in found]), pieces.only(is_open)
