"""Exact quantiles."""

from collections.abc import Sequence

import numpy as np

from . import _core
from ._frameworks import Array, framework_of
from ._options import REAL_TYPES, integer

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
    framework = framework_of(x, stream)
    x = framework.view("x", x, REAL_TYPES)
    if type(q) is float:
        flat, leading = [q], []
    elif (shares := np.asarray(q)).dtype.kind in "biuf":
        flat, leading = shares.ravel().tolist(), [*shares.shape]
    else:
        raise TypeError(f"q is {q!r}, but must be a number or a sequence of numbers")
    axes = read_axes(axis, len(shape := x.shape))
    kept = [1 if i in axes else n for i, n in enumerate(shape) if keepdims or i not in axes]
    lists = {"q": flat, "q_count": len(flat), "axes": axes, "axis_count": len(axes)}
    options = {"x": x, "method": method, "nan_policy": nan_policy}
    return _core.quantile(framework, lists | options).run(leading + kept)
