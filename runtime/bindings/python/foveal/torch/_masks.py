"""Distances and clean-ups."""

from typing import Any

import torch

from .. import _cleanup, _distance
from .._frameworks import Array
from ._library import define, on_leading_axes


def _describe_distance(mask: Array, spacing: Any, squared: bool, _ndim: int) -> Array:
    return mask.new_empty(
        mask.shape, dtype=torch.int64 if squared and not spacing else torch.float32
    )


distance = define(
    "distance",
    "(Tensor mask, float[]? spacing, bool squared, int ndim) -> Tensor",
    lambda mask, spacing, squared, ndim: _distance.distance(
        mask, spacing=spacing, squared=squared, ndim=ndim
    ),
    _describe_distance,
    mapped=on_leading_axes,
)
expand = define(
    "expand",
    "(Tensor labels, float distance, float[]? spacing, int ndim) -> Tensor",
    lambda labels, reach, spacing, ndim: _distance.expand(
        labels, reach, spacing=spacing, ndim=ndim
    ),
    lambda labels, *_: labels.new_empty(labels.shape),
    mapped=on_leading_axes,
)


def _define_cleanup(name: str, own_flag: str | None = None) -> Any:
    def run(
        image: Array,
        thresholds: Array,
        threshold: float | None,
        amount: int | None,
        connectivity: int | None,
        multivalue: bool,
        *flag: bool,
    ) -> Array:
        return getattr(_cleanup, name)(
            image,
            amount,
            connectivity=connectivity,
            threshold=threshold if thresholds is None else thresholds,
            multivalue=multivalue,
            **({own_flag: flag[0]} if own_flag else {}),
        )

    def describe(image: Array, *options: Any) -> Array:
        _thresholds, _threshold, _amount, _connectivity, multivalue, *_ = options
        return image.new_empty(image.shape, dtype=image.dtype if multivalue else torch.bool)

    schema = (
        "(Tensor image, Tensor? thresholds, Scalar? threshold, int? amount, int? connectivity, "
        f"bool multivalue{f', bool {own_flag}' if own_flag else ''}) -> Tensor"
    )
    return define(name, schema, run, describe)


remove_small = _define_cleanup("remove_small")
keep_largest = _define_cleanup("keep_largest")
fill_holes = _define_cleanup("fill_holes", "border")
