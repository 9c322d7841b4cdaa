"""Exact quantiles."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core
from ._frameworks import Array, framework_of
from ._options import REAL_TYPES, integer
from ._routing import operators_for

__all__ = ["quantile"]

DEFAULTS = _core.quantile_options


def read_axes(axis: int | Sequence[int] | None, rank: int) -> list[int]:
    """Counted from the start."""
    if axis is None:
        return list(range(rank))
    axes = []
    for one in [axis] if type(axis) is int or not isinstance(axis, Sequence) else axis:
        if not -rank <= (index := integer("axis", one)) < rank:
            raise ValueError(f"axis is {index}, but x has {rank} axes")
        axes.append(index % rank)
    return axes


def read_shares(q: Any) -> tuple[list[float], list[int]]:
    """Flat, and their shape."""
    if type(q) in (float, int):
        return [q], []
    if type(q) in (list, tuple) and all(type(share) in (float, int) for share in q):
        return list(q), [len(q)]
    if (shares := np.asarray(q)).dtype.kind not in "biuf":
        raise TypeError(f"q is {q!r}, but must be a number or a sequence of numbers")
    return shares.ravel().tolist(), [*shares.shape]


def reduced_shape(shape: Sequence[int], axes: Sequence[int], keepdims: bool) -> list[int]:
    """For one share."""
    return [1 if i in axes else n for i, n in enumerate(shape) if keepdims or i not in axes]


def quantile(
    x: Array,
    q: float | Sequence[float],
    *,
    axis: int | Sequence[int] | None = -1,
    method: str = DEFAULTS.method,
    nan_policy: str = DEFAULTS.nan_policy,
    keepdims: bool = False,
    stream: int | None = None,
) -> Array:
    """Exact quantiles by selection, with the shapes and methods of `numpy.quantile`.

    They are float64 for float64 and for integers of 32 or 64 bits, and otherwise float32. "lower",
    "higher" and "nearest" keep the type of such an integer.

    Args:
        x: The values.
        q: One share from 0 to 1, or several, whose axes then come first in the result.
        axis: One axis, several, or None for all.
        method: "linear", "lower", "higher", "nearest" or "midpoint".
        nan_policy: "propagate", "omit", or "sanitize": NaN counts as 0 and an infinity as the
            largest float, `q` is clamped, and an empty row gives 0.
        keepdims: Leaves each reduced axis in the result, with one entry.
        stream: The CUDA stream's handle, for GPU arrays other than PyTorch's and CuPy's.
    """
    if operators := operators_for(stream, x):
        return operators.quantile(x, q, axis, method, nan_policy, keepdims)
    framework = framework_of(x, stream)
    x = framework.view("x", x, REAL_TYPES)
    flat, leading = read_shares(q)
    axes = read_axes(axis, len(shape := x.shape))
    lists = {"q": flat, "q_count": len(flat), "axes": axes, "axis_count": len(axes)}
    options = {"x": x, "method": method, "nan_policy": nan_policy}
    return _core.quantile(framework, lists | options).run(
        leading + reduced_shape(shape, axes, keepdims)
    )
