"""Objects as runs of pixels along the rows, which is all that is kept of a split.

A table of runs has each one's flat "start", its "length", and its object's "first" pixel.
"""

from collections.abc import Sequence

import numpy as np

from .._frameworks import Array
from ._graphs import Host, Table, like, to_host
from ._tables import Packed, stacked
from ._tiles import Box, origin_of, shape_of


def moved(at: Host, box: Box, shape: Sequence[int]) -> Host:
    """Flat indices in a box, as those in the whole image."""
    places = zip(np.unravel_index(at, shape_of(box)), origin_of(box), strict=True)
    flat: Host = np.ravel_multi_index([i + start for i, start in places], shape)
    return flat


def run_starts(labels: Array) -> Array:
    """Flat, and with those of the background."""
    flat = labels.ravel()
    is_start = np.empty(len(flat), bool, like=flat)
    np.not_equal(flat[1:], flat[:-1], out=is_start[1:])
    is_start[:: labels.shape[-1]] = True
    return np.flatnonzero(is_start)


def runs_of(labels: Array, box: Box, shape: Sequence[int]) -> tuple[Table, Host]:
    """Of a box's labels, in their order; and each one's first pixel."""
    flat, starts = labels.ravel(), run_starts(labels)
    label, starts = to_host(flat[starts]), to_host(starts)
    objects = np.flatnonzero(label)
    order = objects[label[objects].argsort(kind="stable")]
    start, length = moved(starts[order], box, shape), np.diff(starts, append=len(flat))[order]
    first = start[np.diff(label[order], prepend=0) != 0]
    return {"start": start, "length": length, "first": first[label[order] - 1]}, first


class Runs:
    """Some tables of them, in two or three bytes a run."""

    def __init__(self, tables: Sequence[Table]) -> None:
        columns = stacked(tables) if tables else {}
        self._steps = {name: Packed(np.diff(one, prepend=0)) for name, one in columns.items()}

    def __sizeof__(self) -> int:
        """Dask goes by this when it spills to disk."""
        return sum(map(len, self._steps.values()))

    def paint(self, labels: Array, box: Box, shape: Sequence[int], firsts: Host) -> None:
        """Into a dense box of the image. An object's label is its place among `firsts`."""
        if not (runs := {name: steps.values().cumsum() for name, steps in self._steps.items()}):
            return
        places = np.stack(np.unravel_index(runs["start"], shape), 1) - origin_of(box)
        ends = np.minimum(places[:, -1] + runs["length"], labels.shape[-1])
        places[:, -1] = np.maximum(places[:, -1], 0)
        meets = ((places >= 0) & (places < labels.shape)).all(1) & (ends > places[:, -1])
        lengths = (ends - places[:, -1])[meets]
        starts = np.ravel_multi_index(tuple(places[meets].T), labels.shape)
        at = np.repeat(starts - (lengths.cumsum() - lengths), lengths)
        at += np.arange(len(at))
        numbers = (firsts.searchsorted(runs["first"][meets]) + 1).astype(labels.dtype)
        labels.reshape(-1)[like(labels, at)] = like(labels, np.repeat(numbers, lengths))
