"""The graph of labelling: survey each chunk, join and number, then paint each chunk."""

import itertools
import math
import numbers
from collections.abc import Callable, Sequence
from dataclasses import astuple, replace
from functools import cache, partial
from operator import attrgetter, itemgetter
from typing import Any

import dask.array as da
import numpy as np

from .. import _label
from .._foreground import image_axes
from .._frameworks import Array
from ._graphs import (
    Graph,
    Key,
    Table,
    arguments_of,
    as_chunked,
    batch_of,
    integer_type,
    lazy_like,
    meta_of,
    require_shape,
)
from ._numbering import Numbering, Slab, number, order_slab, tabulate
from ._reading import Read, Source
from ._seams import seams
from ._survey import REACH, Census, Chunk, Faces, Rules, Stencil
from ._tables import column_of, numbers_of
from ._threshold import Levels
from ._tiles import Box, Tiles, indices_in, origin_of, shape_of

Survey = tuple[Faces, Census, Table | None, Stencil | None]


def survey_of(
    rules: Rules, box: Box, read: Read, threshold: Any, intensity: Read | None = None
) -> Survey:
    """One chunk."""
    chunk = Chunk(rules, origin_of(box), read(), threshold, intensity and intensity())
    whole = chunk.whole() if rules.stats else None
    return chunk.faces(), chunk.census(), whole, chunk.stencil() if rules.keeps_runs else None


def _survey(
    rules: Rules,
    box: Box,
    read: Read,
    threshold: Any,
    intensity: Read | None,
    early: tuple[float, Survey] | None,
) -> Survey:
    if early is not None and early[0] == threshold.item():
        return early[1]
    return survey_of(rules, box, read, threshold, intensity)


def _paint(
    rules: Rules,
    box: Box,
    index: int,
    meta: Array,
    read: Read,
    threshold: Any,
    slab: Slab,
    numbering: Numbering,
    stencil: Stencil | None,
) -> Array:
    """`index` is the chunk's place in raster order."""
    slab_index, in_slab = divmod(index, len(slab.before_runs))
    before_runs = slab.before_runs[in_slab].astype(np.int64) + numbering.before_slabs[slab_index]
    known = numbering.piece_labels[index], before_runs, numbering.joined["first"]
    if stencil is not None:
        return stencil.paint(stencil.members.numbers(*known), meta).reshape(shape_of(box))
    chunk = Chunk(replace(rules, stats=False), origin_of(box), read(), threshold, None)
    return chunk.paint(chunk.members.numbers(*known))


def _paint_each(
    paint: Callable[..., Array], images: Box, read: Read, known: Sequence[Sequence[Any]]
) -> Array:
    pixels, batch = cache(read), shape_of(images)
    each = zip(np.ndindex(*batch), known, strict=True)
    return batch_of([paint(lambda at=at: pixels()[at], *own) for at, own in each], batch)


class Labelling:
    """The tasks for a batch. Each takes one image's part of a chunk."""

    def __init__(
        self,
        rules: Rules,
        image: Array,
        threshold: Any,
        intensity: Array,
        rows: int | None,
        levels: Levels | None = None,
    ) -> None:
        """`levels`, which the threshold is from, may have surveyed the chunks on a guess of it."""
        self._rules, self._image, self._rows = rules, image, rows
        self._axes = len(rules.shape)
        self._chunks = chunks = Tiles(image.chunks, self._axes)
        self._places = chunks.places
        self._source = Source(image)
        self._threshold = threshold
        lazy = [a for a in (image, threshold, intensity) if isinstance(a, da.Array)]
        self._graph = graph = Graph(lazy, astuple(rules), threshold, intensity is None, rows)
        self._early = levels.early if levels else {}
        graph.use_layers(levels.layers if levels else ())
        self._numberings: dict[tuple[int, ...], Key] = {}
        self._tables: list[Key] = []
        self._stencils: dict[tuple[int, ...], Key] = {}
        self._waits = {entry: self._threshold_of(entry) for entry in chunks.entries}
        shades = None if intensity is None else Source(intensity)
        for entry in chunks.entries:
            self._add_numbering(entry, shades)
        graph.close(graph.add("numbered", [0], len, [*self._numberings.values()]))

    def _threshold_of(self, entry: Sequence[int]) -> Any:
        is_lazy = isinstance(self._threshold, da.Array)
        return (self._threshold.name, *entry, 0) if is_lazy else self._threshold

    def _add_numbering(self, entry: tuple[int, ...], intensity: Source | None) -> None:
        graph, rules, chunks = self._graph, self._rules, self._chunks
        parts: dict[str, dict[tuple[int, ...], Key]] = {"faces": {}, "census": {}, "whole": {}}
        for place in self._places:
            pixels, shades = (
                source and source.image_reader(graph, step, chunks, entry, place, after=self._waits)
                for step, source in (("survey", self._source), ("shade", intensity))
            )
            look = partial(_survey, rules, chunks.box(place))
            inputs = pixels, self._threshold_of(entry), shades, self._early.get(entry + place)
            survey = graph.add("survey", entry + place, look, *inputs)
            for keys, key in zip(parts.values(), graph.parts([*parts], survey), strict=True):
                keys[place] = key
            if rules.keeps_runs:
                at = entry + place
                self._stencils[at] = graph.add("stencil", at, itemgetter(len(parts)), survey)

        faces, still = parts["faces"], (0,) * self._axes
        backward = [
            step
            for step in itertools.product((-1, 0, 1), repeat=self._axes)
            if step < still and np.count_nonzero(step) <= REACH[rules.connectivity]
        ]
        links = {}
        for place in self._places:
            around = {step: tuple(map(sum, zip(place, step, strict=True))) for step in backward}
            others = {step: faces[other] for step, other in around.items() if other in faces}
            task = partial(seams, rules, list(others))
            links[place] = graph.add("seams", entry + place, task, faces[place], [*others.values()])
        slabs = []
        for i, places in itertools.groupby(self._places, itemgetter(0)):
            censuses, joins = zip(*((parts["census"][at], links[at]) for at in places), strict=True)
            slabs.append(graph.add("slab", (*entry, i), order_slab, [*censuses], [*joins]))
        numbering = graph.add("number", (*entry, 0), partial(number, rules), slabs)
        self._numberings[entry] = numbering
        self._tables.append(
            graph.add("table", (*entry, 0), tabulate, numbering, [*parts["whole"].values()])
        )

    def count(self) -> Array:
        """Of each image."""
        batch = self._chunks.batch
        meta = meta_of(self._image, integer_type(math.prod(self._rules.shape)), len(batch))
        numberings = [*self._numberings.values()]
        return numbers_of(self._graph, "count", attrgetter("count"), numberings, batch, meta)

    def column(self, name: str, dtype: Any, entry_shape: Sequence[int]) -> Array:
        """Of the table. `dtype` is the one in memory, which a huge image may widen."""
        sides = self._rules.shape
        largest = {"area": math.prod(sides), "first": math.prod(sides), "bbox": max(sides)}
        dtype = integer_type(largest[name]) if name in largest else dtype
        shape = (*self._chunks.batch, self._rows, *entry_shape)
        meta = meta_of(self._image, dtype, len(shape))
        return column_of(self._graph, name, self._tables, shape, len(self._chunks.batch), meta)

    def labels(self) -> Array:
        """In the image's chunks."""
        graph, chunks = self._graph, self._chunks
        meta = meta_of(self._image, integer_type(math.prod(self._rules.shape)), self._image.ndim)
        for at, images, box in chunks.boxes():
            place = at[len(images) :]
            index = int(np.ravel_multi_index(place, chunks.counts))
            known = [
                [
                    self._threshold_of(one),
                    (graph.name("slab"), *one, place[0]),
                    self._numberings[one],
                    self._stencils.get(one + place),
                ]
                for one in indices_in(images)
            ]
            task = partial(_paint_each, partial(_paint, self._rules, box, index, meta), images)
            graph.add("labels", at, task, self._source.reader(graph, images + box), known)
        return graph.array("labels", chunks.chunks, meta)


@arguments_of(_label.label)
def label(image: Array, threshold: Array, intensity: Array, **options: Any) -> _label.Components:
    """`foveal.label` of a Dask array, which may have any size, with Dask arrays in the fields.

    The labels read the image twice, and everything else once. They, the count, `area` and `first`
    are int64 for an image of 2**31 elements or more. Without `max_components` a column's length is
    unknown until it is computed.
    """
    image = as_chunked("image", image)
    axes = image_axes(options["connectivity"])
    batch, shape = image.shape[:-axes], image.shape[-axes:]
    per_image = threshold is not None and not isinstance(threshold, numbers.Real)
    if per_image:
        threshold = as_chunked("threshold", threshold)
        if threshold.ndim == 0 and batch:
            threshold = da.broadcast_to(threshold, batch)
    if intensity is not None:
        intensity = as_chunked("intensity", intensity)
    for name, array, wanted in (
        ("threshold", threshold, batch),
        ("intensity", intensity, image.shape),
    ):
        if isinstance(array, da.Array):
            require_shape(name, array, wanted)

    def corner(array: Array) -> Array:
        """Enough to have the options checked. Of an empty image, that is all of it."""
        if not isinstance(array, da.Array):
            return array
        return np.zeros([min(side, 1) if image.size else side for side in array.shape], array.dtype)

    sample = _label.label(
        corner(image), threshold=corner(threshold), intensity=corner(intensity), **options
    )
    fields = {name: array for name, array in vars(sample).items() if array is not None}
    if image.size == 0:
        return _label.Components(**{name: lazy_like(image, a) for name, a in fields.items()})

    if per_image:
        threshold = threshold[..., None].rechunk(1)
    max_area, max_components = options.pop("max_area"), options.pop("max_components")
    del options["stats"]
    rules = Rules(
        shape,
        options.pop("connectivity") or _label.DEFAULTS.connectivity,
        options.pop("multivalue"),
        options.pop("compact"),
        options.pop("min_area"),
        _label.DEFAULTS.max_area if max_area is None else max_area,
        options.pop("clear_border"),
        "area" in fields,
        options,
    )
    labelling = Labelling(rules, image, threshold, intensity, max_components)
    columns = {
        name: labelling.column(name, array.dtype, array.shape[len(batch) + 1 :])
        for name, array in fields.items()
        if name not in ("labels", "count")
    }
    return _label.Components(count=labelling.count(), labels=labelling.labels(), **columns)
