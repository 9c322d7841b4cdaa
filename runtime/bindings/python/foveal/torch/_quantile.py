"""`quantile`, of a flat list of shares over axes that are counted from the start."""

from collections.abc import Sequence
from typing import Any

import torch

from .. import _quantile
from .._frameworks import Array
from ._library import Function, define, real_type

_PICKS = {"lower": torch.floor, "higher": torch.ceil, "nearest": torch.round}


def _describe(x: Array, q: Sequence[float], axes: Sequence[int], method: str, _: str) -> Array:
    dtype = real_type(x)
    if dtype == torch.float64 and method in _PICKS:
        dtype = x.dtype
    kept = [length for axis, length in enumerate(x.shape) if axis not in axes]
    return x.new_empty([len(q), *kept], dtype=dtype)


def _run_backward(
    x: Array, gradient: Array, q: Sequence[float], axes: Sequence[int], method: str, nan_policy: str
) -> Array:
    if x.numel() == 0:
        return gradient.new_zeros(x.shape)
    last = list(range(x.ndim - len(axes), x.ndim))
    moved = x.movedim(list(axes), last)
    rows = moved.reshape(*gradient.shape[1:], -1)
    shares = torch.tensor(q, dtype=torch.float64, device=x.device).nan_to_num().clamp(0, 1)
    counted = rows.nan_to_num() if nan_policy == "sanitize" else rows
    top, missing = rows.shape[-1] - 1, counted.isnan().sum(-1, keepdim=True)
    place = shares * (top - missing).clamp(min=0)
    if nan_policy == "propagate":
        place = torch.where(missing > 0, top, place)  # NaN sorts last.
    if method in _PICKS:
        place = _PICKS[method](place)
    upper = 0.5 if method == "midpoint" else place.frac().to(gradient.dtype)
    gradient = gradient.movedim(0, -1)
    ranks = torch.cat([place.floor(), place.ceil()], -1).long()
    spread = torch.zeros_like(rows, dtype=gradient.dtype).scatter_add(
        -1,
        counted.argsort(dim=-1, stable=True).gather(-1, ranks),
        torch.cat([gradient * (1 - upper), gradient * upper], -1),
    )
    if nan_policy != "propagate":
        spread = torch.where(counted == rows, spread, 0)
    return spread.reshape(moved.shape).movedim(last, list(axes)).contiguous()


def _mapped(
    operator: Function, dims: Any, x: Array, q: Sequence[float], axes: Sequence[int], *rest: str
) -> Array:
    return operator(x.movedim(dims[0], 0), q, [axis + 1 for axis in axes], *rest).movedim(1, 0)


_OPTIONS = "float[] q, int[] axes, str method, str nan_policy"

# An operator, since compiling its sort for a GPU can take minutes.
quantile_backward = define(
    "quantile_backward",
    f"(Tensor x, Tensor gradient, {_OPTIONS}) -> Tensor",
    _run_backward,
    lambda x, gradient, *_: gradient.new_empty(x.shape),
)
quantile = define(
    "quantile",
    f"(Tensor x, {_OPTIONS}) -> Tensor",
    lambda x, q, axes, method, nan_policy: _quantile.quantile(
        x, q, axis=axes, method=method, nan_policy=nan_policy
    ),
    _describe,
    lambda _kept, gradient, _needed, x, *options: (quantile_backward(x, gradient, *options),),
    _mapped,
)
