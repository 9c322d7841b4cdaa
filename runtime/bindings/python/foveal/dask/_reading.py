"""Reads any box of a Dask array inside the task that needs it.

Dask holds a chunk until every task that names it has run. So a second pass would keep the whole
image, and a halo whole rows of chunks. Instead a task takes along the part of the array's graph
that makes its box, and runs that itself. Only what is costly to repeat and small stays shared.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from operator import getitem
from typing import Any, TypeAlias

import dask.core
import numpy as np
from dask._task_spec import Alias, DataNode, Task, TaskRef, convert_legacy_graph
from dask.array.core import getter

from .._frameworks import Array
from ._graphs import STEP, Graph, Key
from ._tiles import Box, Place, Tiles, indices_in, origin_of, shape_of, within

Read: TypeAlias = Callable[[], Array]
Reader: TypeAlias = Any  # An argument for `Graph.add`, which the task gets as a `Read`.

_SUMMARY = 8  # Arrays that together are this many times smaller than the source are shared.
_MOST_COMMON_KEYS = 8
_RIM = "rim"  # The step that cuts a thin part off a chunk in memory.
_THIN = 16  # Such a part is this many times smaller than its chunk.
_LARGE_CHUNK = 2**20  # Elements. A smaller one travels in less time than a task takes.


def _common(one: Box, other: Box) -> Box:
    pairs = zip(one, other, strict=True)
    return tuple(slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in pairs)


def _cut(box: Box, chunk: Array) -> Array:
    return chunk[box].copy()


@dataclass(frozen=True)
class _Recipe:
    """For one box."""

    box: Box
    parts: Mapping[Hashable, Box]  # The chunks that it meets.
    tasks: Mapping[Hashable, Any]
    shared: Sequence[Hashable]

    def run(self, values: Sequence[Any]) -> Array:
        window: list[Array] = []

        def paste(outer: Box, chunk: Array) -> None:
            common = _common(self.box, outer)
            part = chunk[(..., *within(common, outer))]
            if common == self.box:
                window.append(part)
                return
            if not window:
                window.append(np.empty(shape_of(self.box), chunk.dtype, like=chunk))
            window[0][within(common, self.box)] = part

        pastes: dict[Hashable, Any] = {
            (f"{STEP}paste", i): Task((f"{STEP}paste", i), partial(paste, outer), TaskRef(key))
            for i, (key, outer) in enumerate(self.parts.items())
        }
        dask.core.get(
            {**self.tasks, **pastes}, [*pastes], dict(zip(self.shared, values, strict=True))
        )
        return window.pop()

    def bound(self, *values: Any) -> Read:
        return partial(self.run, values)


def _from_store(box: Box, store: Any) -> Read:
    return partial(getter, store, box)


def _read_now(read: Read, *_: object) -> Array:
    return read()


def _image_read(index: Place, read: Read) -> Read:
    return lambda: read()[index]


def _image_held(index: Place, images: Array) -> Read:
    return partial(getitem, images, index)


def _small_layers(layers: Mapping[str, Any], room: float) -> set[str]:
    """foveal's own tables, and summaries such as a mean, which fit in so many elements."""
    small, by_size = set(), defaultdict(list)
    for name, layer in layers.items():
        if (shape := (layer.collection_annotations or {}).get("shape")) is not None:
            by_size[np.nan_to_num(math.prod(shape), nan=math.inf)].append(name)
        elif name.startswith(STEP):
            small.add(name)
    # Arrays of one size go together, since they may be the planes of a stack.
    for size, names in sorted(by_size.items()):
        if (room := room - float(size) * len(names)) >= 0:
            small.update(names)
    return small


class Source:
    """A Dask array to read boxes of."""

    def __init__(self, array: Array) -> None:
        self.array = array
        self._chunks = Tiles(array.chunks, array.ndim)
        layers = array.__dask_graph__().layers
        self._layer_of = {key: name for name, layer in layers.items() for key in layer}
        tasks = {key: task for layer in layers.values() for key, task in layer.items()}
        self._tasks = convert_legacy_graph(tasks)
        self._shared_layers = _small_layers(layers, array.size / _SUMMARY)
        self._shared_keys: set[Hashable] = set()
        self._shared_keys = self._find_common_keys()
        self._store = self._find_store()

    def _find_common_keys(self) -> set[Hashable]:
        """What all chunks start from, such as a model or a single file, unless that is much."""
        places = self._chunks.places
        first, last = (self._ancestry([self._key(at)])[0] for at in (places[0], places[-1]))
        own = [task for key, task in first.items() if key not in last]
        common = {key for task in own for key in task.dependencies if key in last}
        return common if len(common) <= _MOST_COMMON_KEYS else set()

    def _find_store(self) -> Hashable | None:
        """The array's store if it is one, such as Zarr's. A box then needs no whole chunks."""
        stores = set()
        for place in self._chunks.places:
            task = self._tasks.get(self._key(place))
            if not isinstance(task, Task) or task.func is not getter or len(task.args) != 2:
                return None
            store, where = task.args
            if not (isinstance(store, TaskRef) and isinstance(where, DataNode)):
                return None
            if where.value != self._chunks.box(place) or task.kwargs:
                return None
            stores.add(store.key)
        return stores.pop() if len(stores) == 1 and stores <= self._tasks.keys() else None

    def _key(self, place: Place) -> Key:
        return (self.array.name, *place)

    def _ancestry(self, keys: Iterable[Hashable]) -> tuple[dict[Hashable, Any], list[Hashable]]:
        """The tasks that make these keys, and the shared results that they start from."""
        tasks, shared, pending = {}, {}, [*keys]
        while pending:
            if (key := pending.pop()) in tasks or key in shared:
                continue
            task = self._tasks.get(key)
            if (
                isinstance(task, (Task, Alias))  # Not data, which is in memory already.
                and key not in self._shared_keys
                and not (isinstance(key, tuple) and str(key[0]).startswith(STEP + _RIM))
                and self._layer_of[key] not in self._shared_layers
            ):
                tasks[key] = task
                pending.extend(task.dependencies)
            else:
                shared[key] = True
        return tasks, [*shared]

    def _part(self, graph: Graph, place: Place, box: Box) -> tuple[Key, Box]:
        """A chunk that a box meets. Of one in memory, a halo takes only the rim to its worker."""
        key, outer = self._key(place), self._chunks.box(place)
        rim, size = _common(box, outer), math.prod(shape_of(outer))
        if size < max(_LARGE_CHUNK, _THIN * math.prod(shape_of(rim))) or self._ancestry([key])[0]:
            return key, outer
        graph.use_layers([self._layer_of[key]] if key in self._layer_of else [])
        name = f"{_RIM}-{self.array.name}"
        return graph.add(
            name, origin_of(rim) + shape_of(rim), partial(_cut, within(rim, outer)), key
        ), rim

    def reader(self, graph: Graph, box: Box) -> Reader:
        """Of a box along all the axes. The array must be among the graph's collections."""
        if self._store is not None:
            graph.use_layers([self._layer_of[self._store]])
            return Task(None, partial(_from_store, box), TaskRef(self._store))
        parts: dict[Hashable, Box] = dict(
            self._part(graph, at, box) for at in self._chunks.meeting(box)
        )
        tasks, shared = self._ancestry(parts)
        graph.use_layers(self._layer_of[key] for key in shared if key in self._layer_of)
        return Task(None, _Recipe(box, parts, tasks, shared).bound, *map(TaskRef, shared))

    def image_reader(
        self,
        graph: Graph,
        step: str,
        tiles: Tiles,
        entry: Place,
        place: Place,
        box: Box | None = None,
        after: Mapping[Place, Key] | None = None,
    ) -> Reader:
        """Of one image's tile, or of a `box` in its stead, and without the batch's axes.

        Images that share a tile also share its reading, which waits for their keys in `after`.
        """
        images = tiles.around(entry)
        whole = images + (tiles.box(place) if box is None else box)
        index = tuple(i - start for i, start in zip(entry, origin_of(images), strict=True))
        if math.prod(shape_of(images)) == 1:
            return Task(None, partial(_image_read, index), self.reader(graph, whole))
        at = origin_of(images) + place
        key: Key = (graph.name(f"{step}-read"), *at)
        if key not in graph:
            waits = [after[one] for one in indices_in(images)] if after else []
            graph.add(f"{step}-read", at, _read_now, self.reader(graph, whole), waits)
        return Task(None, partial(_image_held, index), TaskRef(key))
