"""Exact quantiles."""

from collections.abc import Sequence

import numpy as np

from . import _core
from ._frameworks import Array, framework_of
from ._options import choice, fill, integer

_TYPES = ("uint8", "uint16", "int16", "float32")
_METHODS = ("linear", "lower", "higher", "nearest", "midpoint")


def read_axes(axis: int | Sequence[int] | None, rank: int) -> list[int]:
    """Counted from the start."""
    if axis is None:
        return list(range(rank))
    axes = [integer("axis", one) for one in (axis if isinstance(axis, Sequence) else [axis])]
    for one in axes:
        if not -rank <= one < rank:
            raise ValueError(f"axis is {one}, but x has {rank} axes")
    return [one % rank for one in axes]


def quantile(
    x: Array,
    q: float | Sequence[float],
    *,
    axis: int | Sequence[int] | None = -1,
    method: str = "linear",
    nan_policy: str = "propagate",
    keepdims: bool = False,
    stream: int | None = None,
) -> Array:
    """Exact quantiles by selection, as float32, with the shapes and methods of `numpy.quantile`.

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
    source = framework.tensor(framework.typed("x", x, _TYPES))
    shares = np.asarray(q)
    if shares.dtype.kind not in "biuf":
        raise TypeError(f"q is {q!r}, but must be a number or a sequence of numbers")
    axes = read_axes(axis, len(source.shape))
    options = fill(
        _core.QuantileOptions(),
        method=choice("method", method, _METHODS),
        nan_policy=choice("nan_policy", nan_policy, ("propagate", "omit", "sanitize")),
    )
    spec = _core.quantile_query(source, shares.size, axes, options)
    kept = (
        [1 if i in axes else n for i, n in enumerate(source.shape)] if keepdims else spec.shape[1:]
    )
    output = framework.empty(spec.reshaped([*shares.shape, *kept]))
    flat = shares.astype(float).ravel().tolist()
    _core.quantile(framework.context, source, flat, axes, framework.tensor(output), options)
    return output
