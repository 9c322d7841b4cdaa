"""The measuring of one box of an image, in the coordinates of the whole."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .. import _measure, _regions
from .._frameworks import Array
from ._columns import centres_of_light, columns_of
from ._graphs import Host, Table, like, to_host
from ._outlines import outline_counts
from ._tables import merged, stacked
from ._tiles import Box, origin_of
from ._totals import FixedPoint, gather

EXTREMES = ("intensity_min", "intensity_max")
_OF_SUMS = {"intensity_mean", "intensity_std", "intensity_sum", "centroid_weighted"}
_OF_OUTLINES = {"perimeter_crofton", "euler_number"}


def needs_intensity(names: Sequence[str]) -> bool:
    """Whether any of these columns does."""
    return not _OF_SUMS.union(EXTREMES).isdisjoint(names)


def chosen(labels: Array, keep: Host) -> Array:
    """Those that `keep` marks, numbered from 1."""
    return _regions.select(labels, like(labels, keep), ndim=labels.ndim).labels


def _fixed_point(extremes: Table) -> FixedPoint:
    return FixedPoint(*(extremes[name] for name in EXTREMES))


@dataclass(frozen=True)
class Measuring:
    """What is asked for. A box's labels are 1 to n, with none absent."""

    shape: tuple[int, ...]  # Of the whole image.
    names: tuple[str, ...]
    spacing: tuple[float, ...] | None

    @property
    def _steps(self) -> tuple[float, ...]:
        return self.spacing or (1.0,) * len(self.shape)

    def in_memory(self, labels: Array, intensity: Array, names: Sequence[str], rows: int) -> Table:
        """In the box's own coordinates."""
        options = {"spacing": self.spacing, "max_label": rows, "ndim": labels.ndim}
        columns = _measure.measure(labels, intensity, properties=names, **options)
        return {name: to_host(column) for name, column in columns.items()}

    def whole(self, labels: Array, intensity: Array, box: Box, rows: int) -> Table:
        """The rows of objects that lie inside the box."""
        names = [name for name in self.names if name != "centroid_weighted"]
        is_weighted = len(names) < len(self.names)
        table = self.in_memory(labels, intensity, [*names, "area", *EXTREMES * is_weighted], rows)
        origin = np.array(origin_of(box))
        if "bbox" in table:
            table["bbox"] = table["bbox"] + np.tile(origin, 2)
        if "centroid" in table:
            # It is a quotient of integers, so the sum comes back exactly.
            pixels = np.rint(table["area"] / math.prod(self._steps))[:, None]
            sums = np.rint(table["centroid"] / self._steps * pixels)
            table["centroid"] = (sums + origin * pixels) / pixels * self._steps
        if is_weighted:
            table["centroid_weighted"] = np.zeros((rows, len(box)))
        if is_weighted and rows:
            light = to_host(intensity), _fixed_point(table)
            totals, _ = gather(to_host(labels), box, self.shape, (), light)
            table["centroid_weighted"] = centres_of_light(totals, self._steps)
        return {name: table[name] for name in self.names}

    def parts(
        self, labels: Array, intensity: Array, box: Box, objects: Table
    ) -> tuple[Table, Table]:
        """The totals and the rim of `objects` that reach beyond it, with their whole extremes."""
        parts = ["shape"]
        parts += ["outline"] if _OF_OUTLINES.intersection(self.names) else []
        parts += ["spread"] if "intensity_std" in self.names else []
        has_sums = _OF_SUMS.intersection(self.names)
        light = (to_host(intensity), _fixed_point(objects)) if has_sums else None
        totals, rim = gather(to_host(labels), box, self.shape, parts, light)
        label = objects["label"]
        return totals | {"label": label}, rim | {"label": label[rim["label"]]}

    def joined(self, objects: Table, parts: Sequence[tuple[Table, Table]]) -> Table:
        """Their rows, from all their `parts`."""
        totals, rims = map(stacked, zip(*parts, strict=True))
        totals = merged(totals, totals["label"])
        if "outline" in totals:
            rims["label"] = objects["label"].searchsorted(rims["label"])
            totals["outline"] += outline_counts(rims, self.shape[-1], len(objects["label"]))
        numbers = _fixed_point(objects) if "lit" in totals else None
        return columns_of(totals, numbers, self._steps) | objects
