"""The one task per image that sees all its chunks: it joins the pieces, and numbers everything."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ._graphs import Host
from ._survey import Census, Rules, Table, rows_of

_MERGED_BY: dict[str, np.ufunc] = {
    "first": np.minimum,
    "low": np.minimum,
    "intensity_min": np.minimum,
}
_MERGED_BY |= {"high": np.maximum, "intensity_max": np.maximum}


@dataclass(frozen=True)
class Numbering:
    """Per chunk, the labels of its pieces and of the first component of each run."""

    labels: list[tuple[Host, Host]]
    joined: Table  # The components that were in pieces, and stay.
    count: int


def stacked(tables: Sequence[Table]) -> Table:
    """All their rows."""
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def _join(pieces: Table, links: Host) -> tuple[Host, Table]:
    """Each piece's component, and their table."""
    order = pieces["first"].argsort()
    ends = order[pieces["first"][order].searchsorted(links)]
    graph = coo_array((np.ones(ends.shape[1], bool), tuple(ends)), shape=(len(order),) * 2)
    count, component = connected_components(graph, directed=False)
    order = component.argsort(kind="stable")
    starts = component[order].searchsorted(np.arange(count))
    return component, {
        name: _MERGED_BY.get(name, np.add).reduceat(column[order], starts)
        for name, column in pieces.items()
    }


def number(rules: Rules, censuses: Sequence[Census], links: Sequence[Host]) -> Numbering:
    """In the raster order of first pixels, as in memory."""
    component, joined = _join(stacked([c.pieces for c in censuses]), np.concatenate(links, 1))
    kept = rules.keeps(joined)
    first = np.concatenate([joined["first"], *(census.run_first for census in censuses)])
    length = np.concatenate([kept, *(census.run_length for census in censuses)])
    labels = first + 1
    if rules.compact:
        order = first.argsort()
        labels[order] = length[order].cumsum() - length[order] + 1
    labels[: len(kept)] *= kept

    def per_chunk(values: Host, sizes: list[int]) -> list[Host]:
        return np.split(values, np.cumsum(sizes[:-1], dtype=int))

    of_pieces = per_chunk(labels[component], [len(c.pieces["first"]) for c in censuses])
    of_runs = per_chunk(labels[len(kept) :], [len(c.run_first) for c in censuses])
    by_chunk = list(zip(of_pieces, of_runs, strict=True))
    return Numbering(by_chunk, rows_of(joined, kept), int(length.sum()))


def tabulate(numbering: Numbering, wholes: Sequence[Table]) -> Table:
    """The columns of `Components`."""
    table = stacked([numbering.joined, *wholes])
    table = rows_of(table, table["first"].argsort())
    table["bbox"] = np.hstack([table["low"], table["high"]])
    table["centroid"] = table["position_sum"] / table["area"][:, None]
    if "intensity_sum" in table:
        table["intensity_mean"] = table["intensity_sum"] / table["area"]
    return table
