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
from ._graphs import Host, Table, integer_type, to_host
from ._measuring import Measuring, chosen
from ._runs import runs_of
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

    def _basins(self, mask: Array, score: Array, noise: Array) -> _spot.Spots:
        image, level = mask, 0.0
        if self.needs_score:
            image, level = np.where(mask, score, score.dtype.type(np.nan)), -math.inf
        options = self.options | ({} if noise is None else {"depth": to_host(noise).item()})
        options |= {"layout": "grey"} if mask.ndim == 2 else {}
        return _spot.spot(image[None], sigma=0, threshold=level, top_k=0, **options)

    def objects(self, box: Box, planes: dict[str, Array], noise: Array) -> tuple[Table, Table]:
        """Their rows and their runs, in the whole image. Any `noise` is the depth.

        `planes` has the box's "mask", and if needed its "score" and its "intensity".
        """
        found = self._basins(planes["mask"], planes.get("score"), noise)
        table = only_image({"area": found.area, "bbox": found.bbox, "centroid": found.centroid})
        labels, origin, area = found.labels[0], np.array(origin_of(box)), table["area"][:, None]
        table["bbox"] = (table["bbox"] + np.tile(origin, 2)).astype(integer_type(max(self.shape)))
        # It is a quotient of integers, so the sum comes back exactly.
        table["centroid"] = (np.rint(table["centroid"] * area) + origin * area) / area
        if self.clear_border:
            keep = (table["bbox"] != [0] * labels.ndim + [*self.shape]).all(1)
            labels, table = chosen(labels, keep), rows_of(table, keep)
        runs, table["first"] = runs_of(labels, box, self.shape)
        if self.measuring.names:
            columns = self.measuring.whole(
                labels, planes.get("intensity"), box, len(table["first"])
            )
            table |= {f"properties.{name}": column for name, column in columns.items()}
        return table, runs
