"""The input of label and of the clean-ups: an image, and its rule for foreground."""

import math
import numbers
import warnings
from fractions import Fraction
from typing import Any

import numpy as np

from ._frameworks import Array, framework_of, type_name
from ._options import REAL_TYPES


def image_axes(connectivity: int | None) -> int:
    """How many of an array's last axes are one image."""
    return 3 if connectivity in (6, 18, 26) else 2


def _check_axes(shape: tuple[int, ...], connectivity: int | None, stack_level: int) -> None:
    if len(shape) == 3 and shape[2] in (3, 4) and min(shape[:2]) > shape[2]:
        warnings.warn(
            f"image has shape {shape}, like a colour photograph, but takes no channel axis here",
            stacklevel=stack_level,
        )
    if connectivity is None:
        raise ValueError(
            f"image has shape {shape}, which may be a volume or a batch: pass connectivity"
        )


def _rounded_down(value: Any, dtype: type[np.floating[Any]]) -> float:
    """The largest float of that type that is not above a finite value."""
    most = float(np.finfo(dtype).max)
    if abs(value) > most:
        return most if value > 0 else -math.inf
    near = dtype(float(value))
    return float(np.nextafter(near, dtype(-math.inf)) if float(near) > value else near)


def _for_type(threshold: Any, image_type: str) -> Any:
    """A float that C finds the same pixels above, or where there is none an array of no axes."""
    if type(threshold) is int and abs(threshold) <= 2**53:
        return float(threshold)
    if not -math.inf < threshold < math.inf:
        return float(threshold)
    is_typed = isinstance(threshold, np.generic)
    value = threshold.item() if is_typed else threshold
    if isinstance(value, np.floating):  # A long double has no equal in Python.
        value = Fraction(*value.as_integer_ratio())
    if image_type in ("int64", "uint64"):
        value, limits = math.floor(value), np.iinfo(image_type)
        if limits.min <= value <= limits.max and float(value) != value:
            return np.array(value, image_type)
        if value > limits.max:
            return math.inf
    return _rounded_down(value, np.float32 if is_typed and image_type == "float32" else np.float64)


def _long_double_mask(image: Array, threshold: Any, axes: int) -> Array:
    """C has no such type, but NumPy compares it exactly with every other."""
    if threshold is None:
        return abs(image) > 0
    limits, batch = np.asarray(threshold, image.dtype), image.shape[:-axes]
    if limits.shape not in ((), batch):
        raise ValueError(f"threshold has shape {limits.shape}, but must have shape {batch}")
    return image > limits[(..., *[None] * axes)]


class Foreground:
    """One call's image and its rule for foreground.

    Attributes:
        fields: What C gets in place of the image and the threshold.
    """

    def __init__(
        self,
        image: Array,
        connectivity: int | None,
        threshold: Array,
        multivalue: bool,
        stream: int | None,
        stack_level: int = 4,  # Of the user's call, for a warning.
    ) -> None:
        self.framework = framework = framework_of(image, stream)
        view = framework.plain_view(image, REAL_TYPES)
        if view is None:
            image = framework.real("image", image)
        if len(shape := image.shape) > 2:
            _check_axes(tuple(shape), connectivity, stack_level)
        if view is None:
            if type_name(image) == "float128" and not multivalue:
                image = _long_double_mask(image, threshold, image_axes(connectivity))
                threshold = None
            view = framework.view("image", image, REAL_TYPES)
        self.fields: dict[str, object] = {"image": view, "threshold": 0}
        if threshold is None:
            return
        if type(threshold) is not float and isinstance(threshold, numbers.Real):
            threshold = _for_type(threshold, type_name(image))
        if isinstance(threshold, float):
            self.fields |= {"use_threshold": True, "threshold": threshold}
        else:
            self.fields["thresholds"] = framework.view("threshold", threshold, REAL_TYPES)
