"""The split of whole components, a few neighbours at a time in the box around them.

A component's basins depend on nothing else: its nearest zeros touch it, and the watershed's order
is the same in any box.
"""

import math
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _spot
from .._frameworks import Array
from ._graphs import Host, Table, like, to_host
from ._measuring import Measuring, chosen
from ._tables import only_image, rows_of
from ._tiles import Box, box_between, origin_of, shape_of

# Pixels. A box is cut while it is too large, or while it is mostly empty and not small.
_SMALL_BOX, _LARGE_BOX, _EMPTIEST = 2**18, 2**21, 16

# Bytes: of the split, and of a component that travels between tasks as a list of pixels.
_PER_BOX_PIXEL, _PER_LISTED_PIXEL = 40, 80


def _memory_for_a_task(meta: Array) -> int:
    """Half of what there is. The rest is for the worker itself and for other tasks."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    if (distributed := sys.modules.get("distributed")) is not None:
        try:
            limits.append(distributed.get_worker().memory_manager.memory_limit or limits[0])
        except ValueError:  # This is no worker's task.
            limits.append(distributed.system.MEMORY_LIMIT)
    if not isinstance(meta, np.ndarray):
        limits.append(meta.device.mem_info[1])
    return min(limits) // 2


def require_room(components: Table, listed: Any, meta: Array) -> None:
    """To split each of them. `listed` is how many of their pixels must travel."""
    boxes = (components["high"] - components["low"] + 2).astype(float).prod(1)
    needs = boxes * _PER_BOX_PIXEL + listed * float(_PER_LISTED_PIXEL)
    room = min(_memory_for_a_task(meta), (2**31 - 1) * _PER_BOX_PIXEL)
    if needs.max(initial=0) > room:
        low, high = (components[end][needs.argmax()].tolist() for end in ("low", "high"))
        raise MemoryError(
            f"a component that reaches from {low} to {high} or further is too large for a worker: "
            f"splitting it takes {needs.max() / 1e6:.0f} MB or more, and a task may take "
            f"{room / 1e6:.0f}. Raise the threshold or pass background_size, so that it falls "
            "apart; or use larger workers, or no split"
        )


def groups_of(components: Table, limits: Box) -> Iterator[tuple[Host, Box]]:
    """The rows of some neighbours, and the box around them, with a border inside `limits`."""
    low = np.maximum(components["low"] - 1, origin_of(limits))
    high = np.minimum(components["high"] + 1, [side.stop for side in limits])
    sizes, pending = (high - low).prod(1), [np.arange(len(low))] if len(low) else []
    while pending:
        rows = pending.pop()
        box = box_between(low[rows].min(0), high[rows].max(0))
        most = min(max(_EMPTIEST * sizes[rows].sum(), _SMALL_BOX), _LARGE_BOX)
        if len(rows) == 1 or math.prod(shape_of(box)) <= most:
            yield rows, box
        else:
            centres = low[rows] + high[rows]
            pending += np.array_split(
                rows[centres[:, np.ptp(centres, 0).argmax()].argsort(kind="stable")], 2
            )


def _first_pixels(labels: Array, count: int) -> Host:
    """Flat. Labels are numbered in the order of these."""
    flat = labels.ravel()
    rises = np.concatenate(
        [like(flat, np.zeros(1, np.int64)), np.flatnonzero(flat[1:] > flat[:-1]) + 1]
    )
    highest = np.maximum.accumulate(to_host(flat[rises]))
    first: Host = to_host(rises)[highest.searchsorted(np.arange(1, count + 1))]
    return first


@dataclass(frozen=True)
class Splitting:
    """What is the same for all of an image's components."""

    shape: tuple[int, ...]
    options: dict[str, Any]  # Of `spot`, those that act on each component alone.
    clear_border: bool
    measuring: Measuring

    @property
    def needs_score(self) -> bool:
        """Otherwise the mask is enough."""
        return bool(self.options["split"] == "peaks")

    def basins(self, box: Box, mask: Array, score: Array, noise: Array) -> tuple[Array, Table]:
        """Their labels in the box, and their table. Any `noise` is the depth."""
        image, level = (
            (np.where(mask, score, score.dtype.type(np.nan)), -math.inf)
            if self.needs_score
            else (mask, 0)
        )
        options = self.options | ({} if noise is None else {"depth": to_host(noise).item()})
        options |= {"layout": "grey"} if mask.ndim == 2 else {}
        found = _spot.spot(image[None], sigma=0, threshold=level, top_k=0, **options)
        own = only_image({"area": found.area, "bbox": found.bbox, "centroid": found.centroid})
        labels, origin, area = found.labels[0], np.array(origin_of(box)), own["area"][:, None]
        first = np.stack(np.unravel_index(_first_pixels(labels, len(area)), labels.shape), 1)
        table = {
            "first": np.ravel_multi_index(tuple((first + origin).T), self.shape),
            "area": own["area"],
            "bbox": own["bbox"]
            + np.tile(origin, 2).astype(np.int32 if max(self.shape) < 2**31 else np.int64),
            # It is a quotient of integers, so the sum comes back exactly.
            "centroid": (np.rint(own["centroid"] * area) + origin * area) / area,
        }
        if self.clear_border:
            keep = (table["bbox"] != [0] * labels.ndim + [*self.shape]).all(1)
            return chosen(labels, keep), rows_of(table, keep)
        return labels, table

    def measured(self, box: Box, labels: Array, table: Table, intensity: Array) -> Table:
        """The table of `basins`, with the properties."""
        if not self.measuring.names:
            return table
        columns = self.measuring.whole(labels, intensity, box, len(table["first"]))
        return table | {f"properties.{name}": column for name, column in columns.items()}
