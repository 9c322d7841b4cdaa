"""Joins the chunks' pieces, and numbers all components in the raster order of their first pixels.

A slab is the chunks that share their range along the first axis. Its whole components are put in
order on their own, so that the one task that sees the whole image handles only the pieces.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ._graphs import Host, Table
from ._sums import means
from ._survey import Census, Rules
from ._tables import merged, rows_of, stacked


@dataclass(frozen=True)
class Slab:
    """Counts are of whole components only."""

    pieces: Table  # With the column "before": how many come earlier in the slab.
    piece_counts: list[int]  # Per chunk.
    before_runs: list[Host]  # Likewise.
    count: int
    links: Host  # Within it, and to the slab before.


@dataclass(frozen=True)
class Numbering:
    """What the chunks need to know of each other."""

    piece_labels: list[Host]  # Per chunk.
    before_slabs: Host  # Whole components.
    joined: Table  # The components that were in pieces and stay, in order.
    count: int


def _per_chunk(values: Host, sizes: Sequence[int]) -> list[Host]:
    return np.split(values, np.cumsum(sizes[:-1], dtype=int))


def _join(pieces: Table, links: Host) -> tuple[Host, Table]:
    """Each piece's component, and their table."""
    order = pieces["first"].argsort()
    ends = order[pieces["first"][order].searchsorted(links)]
    graph = coo_array((np.ones(ends.shape[1], bool), tuple(ends)), shape=(len(order),) * 2)
    _, component = connected_components(graph, directed=False)
    return component, merged(pieces, component)


def order_slab(censuses: Sequence[Census], links: Sequence[Host]) -> Slab:
    """From its chunks, in raster order. Waiting for their links makes Dask go slab by slab."""
    first = np.concatenate([census.run_first for census in censuses])
    order = first.argsort()
    before = np.concatenate([census.run_length for census in censuses])[order].cumsum()
    before = np.concatenate([[0], before])
    pieces = stacked([census.pieces for census in censuses])
    pieces["before"] = before[first[order].searchsorted(pieces["first"])]
    before_runs = np.empty(len(order), np.min_scalar_type(before[-1]))
    before_runs[order] = before[:-1]
    return Slab(
        pieces,
        [len(census.pieces["first"]) for census in censuses],
        _per_chunk(before_runs, [len(census.run_first) for census in censuses]),
        int(before[-1]),
        np.concatenate(links, 1),
    )


def number(rules: Rules, slabs: Sequence[Slab]) -> Numbering:
    """Joins the pieces, filters what comes of them, and labels that."""
    before_slabs = np.cumsum([0, *(slab.count for slab in slabs)])
    pieces = stacked([slab.pieces for slab in slabs])
    pieces["before"] += np.repeat(before_slabs[:-1], [len(slab.pieces["first"]) for slab in slabs])
    component, joined = _join(pieces, np.concatenate([slab.links for slab in slabs], 1))
    kept = np.flatnonzero(rules.keeps(joined))
    kept = kept[joined["first"][kept].argsort()]
    labels = np.zeros(len(joined["first"]), np.int64)
    joined = rows_of(joined, kept)
    if (sums := joined.pop("intensity_sum", None)) is not None:
        extremes = joined["intensity_min"], joined["intensity_max"]
        joined["intensity_mean"] = means(sums, joined["area"], *extremes)
    before = joined.pop("before") + np.arange(len(kept))
    labels[kept] = 1 + (before if rules.compact else joined["first"])
    by_chunk = _per_chunk(labels[component], [n for slab in slabs for n in slab.piece_counts])
    return Numbering(by_chunk, before_slabs, joined, int(before_slabs[-1]) + len(kept))


def tabulate(numbering: Numbering, wholes: Sequence[Table]) -> Table:
    """The columns of `Components`."""
    table = stacked([numbering.joined, *wholes])
    table = rows_of(table, table["first"].argsort())
    table["bbox"] = np.hstack([table["low"], table["high"]])
    table["centroid"] = table["position_sum"] / table["area"][:, None]
    return table
