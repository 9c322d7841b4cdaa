"""Turns Python's arguments into the fields of the C options."""

import numbers
import operator
from collections.abc import Sequence
from typing import Any, TypeGuard, TypeVar

Options = TypeVar("Options")

IMAGE_TYPES = ("float32", "uint8", "uint16")
LAYOUTS = ("channels_first", "channels_last")
NO_LIMIT = 2**63 - 1

_MOST_CHANNELS = 4


def fill(options: Options, **fields: object) -> Options:
    """Sets numeric fields, naming the one whose value does not fit."""
    for name, value in fields.items():
        try:
            setattr(options, name, value)
        except TypeError:
            is_float = isinstance(getattr(options, name), float)
            if isinstance(value, (numbers.Integral, list)) and not is_float:
                raise ValueError(f"{name} is {value}, which is out of range") from None
            kind = "a number" if is_float else "an integer"
            raise TypeError(f"{name} is {value!r}, but must be {kind}") from None
    return options


def choice(name: str, value: object, choices: Sequence[object]) -> int:
    """The C constant for a name: `choices` lists the names in the order of their values."""
    if value not in choices:
        raise ValueError(f"{name} is {value!r}, but must be one of {', '.join(map(repr, choices))}")
    return choices.index(value)


def integer(name: str, value: Any) -> int:
    """`value` if it is any kind of integer."""
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}, but must be an integer") from None


def is_sequence(value: object) -> TypeGuard[Sequence[Any]]:
    """An array without axes has a `__len__` too, but is one number."""
    return hasattr(value, "__len__") and getattr(value, "ndim", None) != 0


def per_axis(name: str, value: Any, axes: int) -> list[Any]:
    """One entry per axis, from one for all or a sequence of them."""
    entries = list(value) if is_sequence(value) else [value] * axes
    if len(entries) != axes:
        raise ValueError(f"{name} is {value!r}, but must be one number or {axes}")
    return entries


def image_layout(shape: Sequence[int], layout: str | None) -> str:
    """`layout`, or for None the one whose channel axis is short enough to be one."""
    if layout is not None:
        return LAYOUTS[choice("layout", layout, LAYOUTS)]
    if len(shape) not in (3, 4):
        return LAYOUTS[0]
    first, last = shape[-3] <= _MOST_CHANNELS, shape[-1] <= _MOST_CHANNELS
    if first == last and len(shape) == 3:
        raise ValueError(
            f"images has shape {tuple(shape)}, which does not show its channel axis: "
            'pass layout="channels_first" or "channels_last", and give a batch 4 axes'
        )
    return LAYOUTS[last and not first]
