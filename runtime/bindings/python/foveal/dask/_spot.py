"""The whole chain, from the lazy steps."""

import numbers
import operator
from dataclasses import replace
from functools import partial
from typing import Any

import dask.array as da
import numpy as np

from .. import _label, _spot
from .._frameworks import Array
from .._options import image_layout, is_sequence, spacing_of
from ._basins import Splitting
from ._choosing import largest, with_rows
from ._graphs import (
    Host,
    arguments_of,
    as_chunked,
    lazy_like,
    require_shape,
    to_host,
    try_on_corner,
)
from ._label import Labelling, survey_of
from ._measure import column_type, measure
from ._measuring import Measuring
from ._noise import Sampling
from ._otsu import search_for
from ._patches import patches_of
from ._quantile import quantiles_of_images
from ._score import WEIGHTS, Images, Scoring, channel_axis
from ._split import Split
from ._store import kept_in
from ._survey import Rules
from ._threshold import Ahead, Levels, Method, find_levels
from ._tiles import Tiles

_COLUMNS = ("area", "bbox", "centroid")


def _channel_layout(shape: tuple[int, ...], axes: int, given: str | None) -> str | None:
    """None where there is no channel axis."""
    if axes == 3 or len(shape) not in (3, 4) or given == "grey":
        return None
    return image_layout(shape, given)


def _levels(
    scoring: Scoring, score: Array, tiles: Tiles, options: dict[str, Any], ahead: Ahead | None
) -> Levels:
    """Each image's threshold, and its noise if the split needs that."""
    given, q = options["threshold"], options["q"]
    wants_noise = options["split"] == "peaks" and options["depth"] is None
    sampling = Sampling(tiles.shape, scoring.noise_step, score.dtype)
    search = search_for(scoring.values, bool(options["dark"]))
    method = Method("noise", float(options["snr"]), search, sampling, wants_noise)
    if isinstance(given, str) or (given is None and q is None):
        levels = find_levels(score, tiles, replace(method, name=given or "auto", ahead=ahead))
        return levels if wants_noise else replace(levels, noise=None)
    if given is None:
        one, rules = np.zeros((), score.dtype), {"method": "linear", "nan_policy": "omit"}
        threshold = quantiles_of_images(score, tiles, np.asarray(q, float), one, **rules)
    elif isinstance(given, da.Array):
        threshold = given.astype(score.dtype)
    else:
        with np.errstate(over="ignore"):
            threshold = lazy_like(score, np.full(tiles.batch, given, score.dtype))
    return Levels(threshold, find_levels(score, tiles, method).noise if wants_noise else None)


def _rules(shape: tuple[int, ...], options: dict[str, Any]) -> Rules:
    """Of labelling without a split."""
    max_area = options["max_area"]
    return Rules(
        shape,
        options["connectivity"] or _label.DEFAULTS.connectivity,
        multivalue=False,
        compact=True,
        min_area=options["min_area"],
        max_area=_label.DEFAULTS.max_area if max_area is None else max_area,
        clear_border=options["clear_border"],
        stats=True,
        others={},
        keeps_runs=True,
    )


def _whole_components(
    labelling: Labelling, sample: _spot.Spots, intensity: Array, how: Measuring
) -> dict[str, Any]:
    fields = {"labels": labelling.labels(), "count": labelling.count()}
    for name in _COLUMNS:
        example = getattr(sample, name)
        fields[name] = labelling.column(name, example.dtype, example.shape[sample.area.ndim :])
    axes, spacing = len(how.shape), how.spacing
    columns = how.names and measure(
        fields["labels"], intensity, properties=how.names, spacing=spacing, ndim=axes
    )
    return fields | {"properties": columns or {}}


def _split_components(split: Split, sample: _spot.Spots, tiles: Tiles) -> dict[str, Any]:
    def column(name: str, key: str, example: Host) -> Array:
        row = example.shape[len(tiles.batch) + 1 :]
        return split.column(key, np.zeros((0, *row), column_type(name, example, tiles.shape)))

    return {
        "labels": split.labels(),
        "count": split.count(),
        **{name: column(name, name, getattr(sample, name)) for name in _COLUMNS},
        "properties": {n: column(n, f"properties.{n}", a) for n, a in sample.properties.items()},
    }


def _checked(images: Array, axes: int, layout: str | None, options: dict[str, Any]) -> _spot.Spots:
    """The result for a corner."""
    threshold = options["threshold"]
    whole_axis = None if layout is None else images.ndim + channel_axis(layout)
    batch = images.shape[: max(images.ndim - axes - (layout is not None), 0)]
    is_per_image = not (threshold is None or isinstance(threshold, (str, numbers.Real)))
    if is_per_image:
        require_shape("threshold", threshold, batch)

    def on_corner(corner: Host) -> _spot.Spots:
        own: dict[str, Any] = {}
        if is_per_image and images.size:
            own["threshold"] = np.zeros(corner.shape[: len(batch)], threshold.dtype)
        return _spot.spot(corner, **options | own)

    return try_on_corner(on_corner, images, whole_axis)


@arguments_of(_spot.spot, "score_store")
def spot(images: Array, score_store: Any, **options: Any) -> _spot.Spots:
    """`foveal.spot` of a Dask array, which may have any size, with Dask arrays in the fields.

    The threshold takes two passes over the score. The objects take one, which without a split is
    mostly the threshold's last. Each computes the score anew, unless `score_store` keeps it. That
    is a path or a URL for a Zarr array, which all workers reach. It must be empty, or hold an
    earlier score, which is replaced.

    Labels, counts and areas are int64 for an image of 2**31 pixels or more. Without
    `max_components` a column's length is unknown until it is computed.
    """
    images = as_chunked("images", images)
    for name in (*WEIGHTS, "threshold"):
        is_lazy = name == "threshold" and isinstance(options[name], da.Array)
        if not (is_lazy or options[name] is None or isinstance(options[name], (str, numbers.Real))):
            options[name] = to_host(options[name])
    if not (options["properties"] is None or isinstance(options["properties"], str)):
        options["properties"] = tuple(options["properties"])  # An iterator serves only once.
    connectivity = options["connectivity"]
    axes = 3 if not is_sequence(connectivity) and connectivity in (6, 18, 26) else 2
    layout = _channel_layout(images.shape, axes, options["layout"])
    sample = _checked(images, axes, layout, options)
    if images.size == 0:
        fields = {n: lazy_like(images, a) for n, a in vars(sample).items() if hasattr(a, "shape")}
        columns = {name: lazy_like(images, column) for name, column in sample.properties.items()}
        return replace(sample, **fields, properties=columns)

    splits = options["split"] not in (None, "none")
    pictures = Images(images, axes, layout, splits)
    tiles, scoring = pictures.tiles, Scoring(pictures, sample.score.dtype, options)
    score = scoring.score if score_store is None else kept_in(score_store, scoring.score, tiles)
    rules = _rules(tiles.shape, options)
    levels = _levels(scoring, score, tiles, options, None if splits else partial(survey_of, rules))
    threshold, noise = levels.threshold, levels.noise
    spacing = tuple(map(float, spacing_of(options["spacing"], axes))) or None
    measuring = Measuring(tiles.shape, tuple(sample.properties), spacing)
    if not splits:
        labelling = Labelling(rules, score, threshold[..., None].rechunk(1), None, None, levels)
        found = _whole_components(labelling, sample, scoring.intensity, measuring)
    else:
        names = ("split", "depth", "spacing", "connectivity", "min_area", "max_area")
        how = Splitting(
            tiles.shape, {n: options[n] for n in names}, options["clear_border"], measuring
        )
        found = _split_components(
            Split(how, tiles, score, scoring.intensity, threshold, noise), sample, tiles
        )

    axis, rows = len(tiles.batch), options["max_components"]
    top_k, extent = operator.index(options["top_k"]), float(options["extent"])
    found |= largest(found["area"], found["bbox"], found["centroid"], top_k, extent)
    found |= {name: with_rows(found[name], axis, rows) for name in _COLUMNS}
    found["properties"] = {n: with_rows(a, axis, rows) for n, a in found["properties"].items()}
    if axes == 2:
        found["patches"] = patches_of(pictures, found["gazes"], sample.patches.shape[axis:])
    return replace(sample, score=score, threshold=threshold, **found)
