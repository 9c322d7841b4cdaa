"""`gaussian`, `background` and `threshold`."""

from collections.abc import Sequence
from typing import Any

import torch

from .. import _filters
from .._frameworks import Array
from ._library import define, on_leading_axes, real_type


def _like(image: Array, *_: Any) -> Array:
    return image.new_empty(image.shape, dtype=real_type(image))


def _transposed_blur(values: Array, sigma: float, axis: int, ndim: int) -> Array:
    """Along one axis, counted from the end. An edge pixel also gets what fell beyond it."""
    length = values.shape[axis]
    if sigma == 0 or length <= 1:
        return values
    sigmas = [sigma if own == axis else 0.0 for own in range(-ndim, 0)]
    with_zeros = torch.nn.functional.pad(values, [0, 0] * (-axis - 1) + [1, 1])
    inner = gaussian(with_zeros, sigmas).narrow(axis, 2, length - 2)
    impulse = (torch.arange(length, device=values.device) == 0).to(values.dtype)
    of_edge = gaussian(impulse.view([-1 if own == axis else 1 for own in range(-ndim, 0)]), sigmas)
    first, last = ((values * one).sum(axis, keepdim=True) for one in (of_edge, of_edge.flip(axis)))
    return torch.cat([first, inner, last], axis)


def _gaussian_backward(
    is_void: Array, gradient: Array, _needed: Any, image: Array, sigmas: Sequence[float]
) -> tuple[Array]:
    # The result is the blur of the pixels that are there, over the blur of their mask.
    present = image.isfinite()
    values = torch.where(is_void, 0, gradient / gaussian(present.to(gradient.dtype), sigmas))
    spoilt = values - values  # The blur would drop an overflow, which a GradScaler must see.
    for axis, sigma in enumerate(sigmas, -len(sigmas)):
        values = _transposed_blur(values, sigma, axis, len(sigmas))
    return (torch.where(present, values, 0) + spoilt,)


gaussian = define(
    "gaussian",
    "(Tensor image, float[] sigmas) -> Tensor",
    lambda image, sigmas: _filters.gaussian(image, sigmas, ndim=len(sigmas)),
    _like,
    _gaussian_backward,
    on_leading_axes,
    keep=lambda result, *_: result.isnan(),
)
background = define(
    "background",
    "(Tensor image, int[] sizes) -> Tensor",
    lambda image, sizes: _filters.background(image, sizes, ndim=len(sizes)),
    _like,
    mapped=on_leading_axes,
)
threshold = define(
    "threshold",
    "(Tensor image, str method, float snr, int ndim) -> Tensor",
    lambda image, method, snr, ndim: _filters.threshold(image, method, snr=snr, ndim=ndim),
    lambda image, _method, _snr, ndim: image.new_empty(image.shape[:-ndim], dtype=real_type(image)),
    mapped=on_leading_axes,
)
