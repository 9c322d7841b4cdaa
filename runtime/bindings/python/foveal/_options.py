"""Arguments that Python spells more freely than C."""

import operator
from collections.abc import Sequence
from typing import Any, TypeGuard

from . import _core

REAL_TYPES = frozenset(_core.real_types())
NO_LIMIT = _core.label_options.max_area

_MOST_CHANNELS = 4


def integer(name: str, value: Any) -> int:
    """`value` if it is any kind of integer."""
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}, but must be an integer") from None


def is_sequence(value: object) -> TypeGuard[Sequence[Any]]:
    """An array without axes has a `__len__` too, but is one number."""
    is_text = isinstance(value, str)
    return hasattr(value, "__len__") and not is_text and getattr(value, "ndim", None) != 0


def per_axis(name: str, value: Any, axes: int) -> list[Any]:
    """One entry per axis, from one for all or a sequence of them."""
    entries = list(value) if is_sequence(value) else [value] * axes
    if len(entries) != axes:
        raise ValueError(f"{name} is {value!r}, but must be one number or {axes}")
    return entries


def spacing_of(spacing: Any, axes: int) -> list[float]:
    """A pixel's size along each axis, or no entries for None."""
    sizes = [] if spacing is None else per_axis("spacing", spacing, axes)
    if _core.distance_options.spacing in sizes:  # C would take it for none.
        raise ValueError(f"spacing is {spacing!r}, but must be above 0")
    return sizes


def trailing_axes(name: str, shape: Sequence[int], ndim: int | None) -> int:
    """How many of them make one image."""
    if ndim is None and len(shape) > 2:
        raise ValueError(
            f"{name} has shape {tuple(shape)}, and a batch and a volume look alike: "
            "pass ndim=2 for a batch of images, or ndim=3 for volumes"
        )
    if (axes := 2 if ndim is None else integer("ndim", ndim)) not in (2, 3):
        raise ValueError(f"ndim is {axes}, but must be 2 or 3")
    return axes


def image_layout(shape: Sequence[int], layout: str | None) -> str:
    """`layout`, or for None the one whose channel axis is short enough to be one."""
    if layout is not None:
        return layout
    if len(shape) not in (3, 4):
        return "channels_first"
    first, last = shape[-3] <= _MOST_CHANNELS, shape[-1] <= _MOST_CHANNELS
    if first == last and len(shape) == 3:
        raise ValueError(
            f"images has shape {tuple(shape)}, which does not show its channel axis: "
            'pass layout="grey" for a batch of grey images, or "channels_first" or "channels_last"'
        )
    return "channels_last" if last and not first else "channels_first"
