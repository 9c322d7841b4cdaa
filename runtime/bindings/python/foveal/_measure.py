"""The shape and the light of labelled objects."""

import math
from collections.abc import Iterable, Sequence

from . import _core
from ._frameworks import Array, framework_of
from ._options import REAL_TYPES, spacing_of, trailing_axes
from ._routing import traceable

__all__ = ["measure"]

EVERY_COLUMN = _core.columns(True, False, True)
# A table of more rows than this, and than pixels, is most likely one of sparse ids.
_PLAUSIBLE_ROWS = 2**24


def column_names(
    properties: str | Iterable[str] | None, has_intensity: bool, axes: int, spacing: list[float]
) -> list[str]:
    """The columns that `properties` names, or for None all that there are for such labels."""
    valid = _core.columns(has_intensity, axes == 3, len(set(spacing)) <= 1)
    if properties is None:
        return valid
    names = [properties] if isinstance(properties, str) else list(dict.fromkeys(properties))
    for name in names:
        if name not in EVERY_COLUMN:  # C says why a known one is not there.
            raise ValueError(f"{name!r} is no column; the columns here are {', '.join(valid)}")
    return names


@traceable
def measure(
    labels: Array,
    intensity: Array = None,
    *,
    properties: str | Iterable[str] | None = None,
    spacing: float | Sequence[float] | None = None,
    max_label: int | None = None,
    ndim: int | None = None,
    stream: int | None = None,
) -> dict[str, Array]:
    """A column for each property, with the names and values of scikit-image's `regionprops`.

    Row i describes label i + 1, whose pixels need not touch. An absent label's row is zero.

    Args:
        labels: Integers: one image or volume, or a batch of them. Those below 1 are background.
        intensity: An image of the same shape. Its NaN and infinite pixels are left out.
        properties: None for all that apply, or some of these. Any labels have area, bbox, centroid,
            axis_major_length, axis_minor_length, equivalent_diameter_area and extent. Images also
            have eccentricity, orientation, euler_number, and with square pixels perimeter_crofton.
            An intensity adds intensity_min, _max, _mean, _std and _sum, and centroid_weighted.
        spacing: A pixel's size: one number, or one for each axis of an image. It scales all that it
            can but the box, and makes the area float64.
        max_label: The table's rows per image. Labels above it are left out. None fits the largest,
            which waits for the GPU and so cannot be captured in a graph.
        ndim: 2 or 3: how many trailing axes make one image. None serves a 2-D array only.
        stream: The CUDA stream's handle, for GPU arrays other than PyTorch's and CuPy's.
    """
    framework = framework_of(labels, stream)
    labels = framework.view("labels", labels, REAL_TYPES)
    intensity = None if intensity is None else framework.view("intensity", intensity, REAL_TYPES)
    ndim = trailing_axes("labels", labels.shape, ndim)
    spacing = spacing_of(spacing, ndim)
    names = column_names(properties, intensity is not None, ndim, spacing)
    call = _core.measure(framework, locals() | {"max_label": 0 if max_label is None else max_label})
    if max_label is None:
        largest = framework.tensor(call.run_for(["largest"])["largest"])
        try:
            rows = framework.context.largest(largest)
        except ValueError as error:
            raise ValueError(f"pass max_label, so that nothing waits: {error}") from None
        if rows > max(_PLAUSIBLE_ROWS, math.prod(labels.shape[-ndim:])):
            raise ValueError(
                f"labels reach {rows} or more, and the table has a row for each number: renumber "
                "them from 1, as numpy.unique's return_inverse does, or pass max_label"
            )
        call.update({"max_label": rows})
    return call.run_for(names)
