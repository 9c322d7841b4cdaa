"""Exact Euclidean distances, and labels that grow by them."""

from collections.abc import Sequence

from . import _core
from ._frameworks import Array, framework_of
from ._options import REAL_TYPES, spacing_of, trailing_axes
from ._routing import operators_for

__all__ = ["distance", "expand"]


def distance(
    mask: Array,
    *,
    spacing: float | Sequence[float] | None = None,
    squared: bool = _core.distance_options.squared,
    ndim: int | None = None,
    stream: int | None = None,
) -> Array:
    """The distance to the nearest zero in float32, as `scipy.ndimage.distance_transform_edt`.

    It is infinite in an image without a zero.

    Args:
        mask: One image or volume, or a batch of them. NaN counts as zero.
        spacing: A pixel's size: one number, or one for each axis of an image.
        squared: Gives the squares. Without a spacing they are exact int64, whose largest value
            stands for infinity.
        ndim: 2 or 3: how many trailing axes make one image. None serves a 2-D array only.
        stream: The CUDA stream's handle, for GPU arrays other than PyTorch's and CuPy's.
    """
    if operators := operators_for(stream, mask):
        return operators.distance(mask, spacing, squared, ndim)
    framework = framework_of(mask, stream)
    mask = framework.view("mask", mask, REAL_TYPES)
    ndim = trailing_axes("mask", mask.shape, ndim)
    spacing = spacing_of(spacing, ndim)
    return _core.distance(framework, locals()).run()


def expand(
    labels: Array,
    distance: float,
    *,
    spacing: float | Sequence[float] | None = None,
    ndim: int | None = None,
    stream: int | None = None,
) -> Array:
    """Gives each zero within `distance` of an object the label of the nearest, in the same type.

    Of equally near pixels the one of least x counts, then of least y. The other arguments are as
    for `distance`.
    """
    if operators := operators_for(stream, labels):
        return operators.expand(labels, distance, spacing, ndim)
    framework = framework_of(labels, stream)
    labels = framework.view("labels", labels, REAL_TYPES)
    ndim = trailing_axes("labels", labels.shape, ndim)
    spacing = spacing_of(spacing, ndim)
    return _core.expand(framework, locals()).run()
