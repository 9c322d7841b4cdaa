"""The exact sums that `measure` gathers, for the part of each object that lies in one tile.

Those that may pass 64 bits are Python's integers. They are in the kernel's own fixed point, so the
columns that `_columns.py` makes of them have its bits.
"""

from collections.abc import Collection, Sequence
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from ._graphs import Host, Table
from ._outlines import is_on_rim, outline_counts
from ._tables import merged, rows_of, stacked
from ._tiles import Box, blocks_of, origin_of, shape_of

# Sums over a block of products of two limbs, or of its coordinates, fit 63 bits.
_BLOCK = 2**18
_LIMB = 22
_VALUE_BITS, _RISE_BITS = 62, 48


class FixedPoint:
    """Each object's intensities as integers: a value is (floor + height) * 2**unit.

    A rise is a height less its `coarser` lowest bits.
    """

    def __init__(self, lowest: Host, highest: Host) -> None:
        """The objects' extremes, which are NaN for one without a finite value."""
        has_values = lowest <= highest
        lowest, highest = np.where(has_values, [lowest, highest], lowest.dtype.type(0))
        self._floats = lowest.dtype.kind == "f"
        self.unit = np.zeros(len(lowest), np.int32)
        if self._floats:
            largest = np.maximum(np.maximum(-lowest, highest), np.finfo(lowest.dtype).tiny)
            self.unit = np.frexp(largest)[1] - _VALUE_BITS
        self._floor = self._integers(lowest, slice(None))
        self.floor = self._floor.astype(object)
        span = self.heights(highest, slice(None))
        self.coarser = np.frexp((span >> np.uint64(_RISE_BITS)).astype(float))[1]

    def _integers(self, values: Host, which: Any) -> Host:
        if self._floats:
            values = np.ldexp(values.astype(np.float64), -self.unit[which])
        return values.astype(np.uint64 if values.dtype.kind in "bu" else np.int64)

    def heights(self, values: Host, which: Any) -> Host:
        """uint64, of finite values of the objects `which`."""
        heights: Host = (self._integers(values, which) - self._floor[which]).view(np.uint64)
        return heights


def _limbs(values: Host) -> list[Host]:
    shifts = range(0, max(int(values.max()).bit_length(), 1), _LIMB)
    return [(values >> np.uint64(shift)).view(np.int64) & (2**_LIMB - 1) for shift in shifts]


class _Block:
    """Its objects' pixels, in the order of their labels."""

    def __init__(self, labels: Host, origin: Sequence[int]) -> None:
        at = np.flatnonzero(labels != 0)
        label = labels.ravel()[at] - 1
        order = label.argsort(kind="stable")
        self.at, self.label = at[order], label[order]
        self.places = np.unravel_index(self.at, labels.shape)
        self._starts = np.flatnonzero(np.diff(self.label, prepend=-1))
        self._origin = origin
        self.labels = self.label[self._starts]

    def _sum(self, *factors: Sequence[Host]) -> Host:
        """Per object, of the product of one or two numbers, each given by its limbs."""
        total = np.zeros(len(self._starts), object)
        for i, first in enumerate(factors[0]):
            for j, second in enumerate(factors[1] if len(factors) > 1 else [1]):
                part = np.add.reduceat(first * second, self._starts, dtype=np.int64)
                total += part.astype(object) << (i + j) * _LIMB
        return total

    def _by_place(self, weights: Sequence[Host], total: Host) -> Host:
        """Per object and axis, of the weights times the coordinate in the whole image."""
        axes = zip(self.places, self._origin, strict=True)
        return np.stack([self._sum(weights, [at]) + start * total for at, start in axes], 1)

    def shapes(self) -> Table:
        area = np.diff(self._starts, append=len(self.at))
        local = [self._sum([at]) for at in self.places]
        count, origin, places = area.astype(object), self._origin, np.stack(self.places, 1)
        sums = [own + start * count for own, start in zip(local, origin, strict=True)]
        products = [
            self._sum([self.places[a]], [self.places[b]])
            + origin[a] * sums[b]
            + origin[b] * local[a]
            for a, b in combinations_with_replacement(range(len(origin)), 2)
        ]
        return {
            "area": area,
            "low": np.minimum.reduceat(places, self._starts) + origin,
            "high": np.maximum.reduceat(places, self._starts) + origin + 1,
            "position_sum": np.stack(sums, 1),
            "product_sum": np.stack(products, 1),
        }

    def light(self, intensity: Host, numbers: FixedPoint, spreads: bool) -> Table:
        values = intensity[self.places]
        is_lit = np.isfinite(values)
        heights = (
            numbers.heights(np.where(is_lit, values, values.dtype.type(0)), self.label) * is_lit
        )
        limbs, floor = _limbs(heights), numbers.floor[self.labels]
        lit, above = self._sum([is_lit]), self._sum(limbs)
        table = {
            "lit": lit,
            "value_sum": above + floor * lit,
            "weighted_sum": self._by_place(limbs, above)
            + floor[:, None] * self._by_place([is_lit], lit),
        }
        if spreads:
            rises = _limbs(heights >> numbers.coarser[self.label].astype(np.uint64))
            table |= {"rise_sum": self._sum(rises), "square_sum": self._sum(rises, rises)}
        return table


def gather(
    labels: Host,
    box: Box,
    shape: Sequence[int],
    parts: Collection[str],
    light: tuple[Host, FixedPoint] | None,
) -> tuple[Table, Table]:
    """The totals of a box's labels, which are 1 to n with none absent, and its rim's pixels.

    `parts` may hold "shape", "outline" and "spread". `shape` is the whole image's.
    """
    tables, rims = [], [{"at": np.zeros(0, np.int64), "label": np.zeros(0, labels.dtype)}]
    for inner in blocks_of(labels.shape, _BLOCK):
        origin = [a + b for a, b in zip(origin_of(box), origin_of(inner), strict=True)]
        if len((block := _Block(labels[inner], origin)).labels) == 0:
            continue
        table = {"label": block.labels}
        if "shape" in parts:
            table |= block.shapes()
        if light is not None:
            table |= block.light(light[0][inner], light[1], "spread" in parts)
        if "outline" in parts:
            sides = shape_of(inner)
            on_rim = is_on_rim(block.at, tuple(slice(0, side) for side in sides), sides)
            own = {"at": block.at, "label": block.labels.searchsorted(block.label)}
            whole, rim = (
                outline_counts(pixels, sides[-1], len(block.labels))
                for pixels in (own, rows_of(own, on_rim))
            )
            table["outline"] = whole - rim
            places = [at[on_rim] + start for at, start in zip(block.places, origin, strict=True)]
            rims.append({"at": np.ravel_multi_index(places, shape), "label": block.label[on_rim]})
        tables.append(table)
    totals, inner_rims = stacked(tables), stacked(rims)
    totals = merged(totals, totals["label"])
    outer_rim = rows_of(inner_rims, is_on_rim(inner_rims["at"], box, shape))
    if "outline" in parts:
        totals["outline"] += outline_counts(inner_rims, shape[-1], len(totals["label"]))
        totals["outline"] -= outline_counts(outer_rim, shape[-1], len(totals["label"]))
    return totals, outer_rim
