"""spot's first step: the intensity and the score of each tile."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from .. import _filters, _spot
from .._frameworks import Array
from .._options import per_axis
from ._background import Cells
from ._gaussian import Reach
from ._graphs import Graph, Host, integer_type, like, meta_of
from ._noise import NOISE_STEP
from ._reading import Read, Source
from ._tiles import Box, Tiles, indices_in, within

WEIGHTS = ("channel_weights", "weight")
_OPTIONS = ("sigma", "background_sigma", "background_size", "dark", *WEIGHTS)


class Images:
    """spot's input, whose tiles take all the channels."""

    def __init__(self, array: Array, axes: int, layout: str | None, splits: bool) -> None:
        """`layout` is None where there is no channel axis."""
        self.array, self.layout, self.source = array, layout, Source(array)
        chunks = list(array.chunks)
        self.channels = 1 if layout is None else sum(chunks.pop(channel_axis(layout)))
        # Without a split the labels have these tiles too.
        label_bytes = 4 if splits else integer_type(math.prod(map(sum, chunks[-axes:]))).itemsize
        pixel_bytes = max(self.channels * array.dtype.itemsize, 2 * label_bytes)
        self.tiles = Tiles.of(chunks, axes, pixel_bytes)

    def with_channels(self, box: Box) -> Box:
        """Of one image."""
        if self.layout is None:
            return box
        every = (slice(0, self.channels),)
        return box + every if self.layout == "channels_last" else every + box


def channel_axis(layout: str) -> int:
    """From the end."""
    return -1 if layout == "channels_last" else -3


class _Steps:
    """What the tasks do to a batch of windows."""

    def __init__(self, images: Images, dtype: np.dtype[Any], options: dict[str, Any]) -> None:
        self._axes, self._layout = len(images.tiles.shape), images.layout
        self._dtype, self._options = dtype, options
        self._mixes = images.channels > 1 or options["channel_weights"] is not None
        self.cells = None
        if (size := options["background_size"]) is not None:
            self.cells = Cells(images.tiles.shape, per_axis("size", size, self._axes), dtype)

    def _spot(self, pixels: Array, layout: str | None, *names: str) -> Array:
        """The score under these options alone."""
        options: dict[str, Any] = {"sigma": 0}
        for name in names:
            value = self._options[name]
            options[name] = like(pixels, value) if name in WEIGHTS and value is not None else value
        options |= {"connectivity": 26} if self._axes == 3 else {"layout": layout or "grey"}
        return _spot.spot(pixels, threshold=math.inf, top_k=0, max_components=0, **options).score

    def mix(self, pixels: Array) -> Array:
        """Of the channels."""
        if self._mixes:
            return self._spot(pixels, self._layout, "channel_weights")
        return pixels if self._layout is None else pixels.squeeze(channel_axis(self._layout))

    def _above_background(
        self, images: Box, box: Box, pixels: Array, grids: Sequence[Host]
    ) -> Array:
        mix = self.mix(pixels).astype(self._dtype, copy=False)
        if self.cells is None:
            return mix
        with np.errstate(over="ignore", invalid="ignore"):
            return mix - self.cells.surfaces(images, box, pixels, grids)

    def intensity(self, images: Box, box: Box, read: Read, grids: Sequence[Host]) -> Array:
        intensity = self._above_background(images, box, read(), grids)
        return -intensity if self._options["dark"] else intensity

    def score(self, images: Box, box: Box, window: Box, read: Read, grids: Sequence[Host]) -> Array:
        pixels, layout, options = read(), self._layout, self._options
        names = ["sigma", "background_sigma", "dark"]
        if self.cells is not None:
            pixels, layout = self._above_background(images, window, pixels, grids), None
        elif self._mixes or options["weight"] is not None:
            names += WEIGHTS
        else:
            pixels, layout = self.mix(pixels), None
        if "weight" in names or options["background_sigma"] or options["dark"]:
            score = self._spot(pixels, layout, *names)
        else:  # The same bits, without labelling.
            score = _filters.gaussian(pixels, options["sigma"], ndim=self._axes)
        return score[(..., *within(box, window))]


class Scoring:
    """The lazy score and intensity of some images, in their tiles."""

    def __init__(self, images: Images, dtype: np.dtype[Any], options: dict[str, Any]) -> None:
        """`dtype` is the score's. The weights among the options are on the host."""
        options = {name: options[name] for name in _OPTIONS}
        self._images, self._options, tiles = images, options, images.tiles
        self._sigmas = [float(one) for one in per_axis("sigma", options["sigma"], len(tiles.shape))]
        steps = _Steps(images, dtype, options)
        graph = Graph([images.array], "score", images.layout, options, tiles.chunks)
        grids = {}
        if steps.cells is not None:
            grids = steps.cells.add_grids(
                graph, images.source, tiles, images.with_channels, steps.mix
            )
        meta = meta_of(images.array, dtype, len(tiles.chunks))

        def inputs(batch: Box, box: Box) -> list[Any]:
            pixels = images.source.reader(graph, batch + images.with_channels(box))
            return [pixels, [grids[entry] for entry in indices_in(batch) if grids]]

        reach = self._reach(dtype if grids else images.array.dtype)
        for at, batch, box in tiles.boxes():
            window = tiles.grown(box, reach.halo, reach.pitch)
            graph.add("score", at, partial(steps.score, batch, box, window), *inputs(batch, window))
        self.score = graph.array("score", tiles.chunks, meta)
        for at, batch, box in tiles.boxes():
            graph.add("intensity", at, partial(steps.intensity, batch, box), *inputs(batch, box))
        self.intensity = graph.array("intensity", tiles.chunks, meta)

    def _reach(self, dtype: np.dtype[Any]) -> Reach:
        if (weight := self._options["weight"]) is None:
            wide = [self._options["background_sigma"] or 0] * len(self._sigmas)
            return Reach.of(self._sigmas, dtype) | Reach.of(wide, dtype)
        # A blur as wide as the filter first fills in missing pixels.
        radii = [side // 2 for side in weight.shape[2:]]
        bridge = Reach.of([radius / 3 for radius in radii], dtype)
        return Reach(tuple(map(sum, zip(bridge.halo, radii, strict=True))), bridge.pitch)

    @property
    def values(self) -> Any:
        """The type of the values that the score holds, or of their negatives."""
        options, images = self._options, self._images
        blurs = (
            any(self._sigmas)
            or options["background_sigma"]
            or options["background_size"] is not None
        )
        mixes = images.channels > 1 or any(options[name] is not None for name in WEIGHTS)
        return (self.score if blurs or mixes else images.array).dtype

    @property
    def noise_step(self) -> int:
        """Between two pixels of the score whose noise is independent."""
        weight = self._options["weight"]
        width = math.ceil(4 * max(self._sigmas[-2:])) if weight is None else weight.shape[3]
        return max(NOISE_STEP, width)
