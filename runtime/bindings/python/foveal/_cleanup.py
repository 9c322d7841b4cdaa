"""Clean-ups of masks and class maps. `connectivity`, `threshold` and `stream` are as for label."""

from collections.abc import Callable
from typing import Any

from . import _core
from ._foreground import Foreground
from ._frameworks import Array
from ._options import NO_LIMIT, integer
from ._routing import operators_for

__all__ = ["fill_holes", "keep_largest", "remove_small"]

DEFAULTS = _core.cleanup_options


def _amount(name: str, value: object) -> int:
    return max(min(integer(name, value), NO_LIMIT), -NO_LIMIT)


def _clean(
    operation: Callable[..., _core.Call], source: Foreground, options: dict[str, Any]
) -> Array:
    if options["connectivity"] == 0:  # In C that means the default.
        raise ValueError("connectivity is 0, but must be 4 or 8, or for volumes 6, 18 or 26")
    arguments = options | source.fields
    arguments["connectivity"] = options["connectivity"] or DEFAULTS.connectivity
    return operation(source.framework, arguments).run()


def remove_small(
    image: Array,
    min_area: int,
    *,
    connectivity: int | None = None,
    threshold: Array = None,
    multivalue: bool = DEFAULTS.multivalue,
    stream: int | None = None,
) -> Array:
    """A bool mask of the components of at least `min_area` pixels.

    With `multivalue` only equal integers join, and the result is the image, zero where removed.
    """
    if operators := operators_for(stream, image, threshold):
        return operators.clean("remove_small", image, threshold, min_area, connectivity, multivalue)
    source = Foreground(image, connectivity, threshold, multivalue, stream)
    min_area = _amount("min_area", min_area)
    return _clean(_core.remove_small, source, locals())


def keep_largest(
    image: Array,
    k: int = 1,
    *,
    connectivity: int | None = None,
    threshold: Array = None,
    multivalue: bool = DEFAULTS.multivalue,
    stream: int | None = None,
) -> Array:
    """A bool mask of the `k` largest components. Ties go to the lower label.

    With `multivalue` the image is a class map of integers, each value keeps `k` components, and
    the result is the image, zero where removed.
    """
    if operators := operators_for(stream, image, threshold):
        return operators.clean("keep_largest", image, threshold, k, connectivity, multivalue)
    source = Foreground(image, connectivity, threshold, multivalue, stream)
    k = _amount("k", k)
    return _clean(_core.keep_largest, source, locals())


def fill_holes(
    image: Array,
    max_area: int | None = None,
    *,
    border: bool = DEFAULTS.border,
    connectivity: int | None = None,
    threshold: Array = None,
    multivalue: bool = DEFAULTS.multivalue,
    stream: int | None = None,
) -> Array:
    """A bool mask of the foreground and its holes of at most `max_area` pixels.

    A hole is a component of the background that touches no border, or with `border` any.
    `connectivity` is the background's, and 4 by default for a 2-D array.

    With `multivalue` the result is the labels, where a hole that touches only one takes that.
    """
    if operators := operators_for(stream, image, threshold):
        return operators.clean(
            "fill_holes", image, threshold, max_area, connectivity, multivalue, border
        )
    source = Foreground(image, connectivity, threshold, multivalue, stream)
    max_area = NO_LIMIT if max_area is None else _amount("max_area", max_area)
    return _clean(_core.fill_holes, source, locals())
