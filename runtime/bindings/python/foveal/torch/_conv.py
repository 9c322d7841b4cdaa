"""`conv` and `im2col`, whose gradients come from PyTorch's own backward passes."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from .. import _conv
from .._frameworks import Array
from ._library import Function, define, real_type

_WINDOW = (
    "int[] stride, int[] dilation, int[] padding_before, int[] padding_after, bool same, "
    "str padding_mode, str layout"
)


class Window(NamedTuple):
    """The last arguments of both operators."""

    stride: Sequence[int]
    dilation: Sequence[int]
    padding_before: Sequence[int]
    padding_after: Sequence[int]
    same: bool
    padding_mode: str
    layout: str

    def keywords(self) -> dict[str, Any]:
        pairs = list(zip(self.padding_before, self.padding_after, strict=True))
        named = ("stride", "dilation", "padding_mode", "layout")
        return {name: getattr(self, name) for name in named} | {
            "padding": "same" if self.same else pairs
        }

    def is_batch(self, x: Array) -> bool:
        return bool(x.ndim == len(self.stride) + 2)

    def planar(self, x: Array) -> Array:
        """A view as [N, C, spatial...]."""
        x = x if self.is_batch(x) else x[None]
        return x.movedim(-1, 1) if self.layout == "channels_last" else x

    def as_given(self, planes: Array, x: Array) -> Array:
        """The inverse of `planar`, for an array like `x`."""
        planes = planes.movedim(1, -1) if self.layout == "channels_last" else planes
        return planes if self.is_batch(x) else planes[0]

    def spans(self, kernel: Sequence[int]) -> list[int]:
        return [(taps - 1) * step + 1 for taps, step in zip(kernel, self.dilation, strict=True)]

    def pads(self, sides: Sequence[int], kernel: Sequence[int]) -> list[tuple[int, int]]:
        if not self.same:
            return list(zip(self.padding_before, self.padding_after, strict=True))
        totals = [
            torch.sym_max((side - 1) // stride * stride + span - side, 0)
            for side, stride, span in zip(sides, self.stride, self.spans(kernel), strict=True)
        ]
        return [(total // 2, total - total // 2) for total in totals]

    def output_sides(self, sides: Sequence[int], kernel: Sequence[int]) -> list[int]:
        each = zip(sides, self.pads(sides, kernel), self.spans(kernel), self.stride, strict=True)
        return [(side + sum(pad) - span) // stride + 1 for side, pad, span, stride in each]

    def padded(self, planes: Array, kernel: Sequence[int]) -> Array:
        pads = [pad for pair in reversed(self.pads(planes.shape[2:], kernel)) for pad in pair]
        mode = "constant" if self.padding_mode == "zeros" else self.padding_mode
        return torch.nn.functional.pad(planes, pads, mode).to(planes.dtype)  # Autocast may widen.


def _run_conv(
    x: Array, weight: Array, bias: Array, groups: int, activation: Any, precision: str, *window: Any
) -> Array:
    options = {"groups": groups, "activation": activation, "precision": precision}
    with torch.autocast(x.device.type, enabled=False):  # The caller has chosen the types.
        return _conv.conv(x, weight, bias, **options | Window(*window).keywords())


def _describe_conv(x: Array, weight: Array, *options: Any) -> Array:
    window = Window(*options[-len(Window._fields) :])
    batch, _, *sides = window.planar(x).shape
    shape = [batch, weight.shape[0], *window.output_sides(sides, weight.shape[2:])]
    dtype = x.dtype if x.dtype in (torch.float16, torch.bfloat16) else real_type(x)
    return x.new_empty(window.as_given(x.new_empty(shape), x).shape, dtype=dtype)


def _clipped(result: Array, *inputs: Any) -> Array:
    """Where the activation is flat, if there is one."""
    _x, _weight, _bias, _groups, activation, *_ = inputs
    if activation is None:
        return None
    return (result <= 0) | (result >= 6) if activation == "relu6" else result <= 0


def _conv_backward(
    clipped: Array,
    gradient: Array,
    needed: Sequence[bool],
    x: Array,
    weight: Array,
    _bias: Array,
    groups: int,
    _activation: str | None,
    _precision: str,
    *options: Any,
) -> tuple[Array, ...]:
    window, kernel = Window(*options), weight.shape[2:]
    if clipped is not None:
        gradient = torch.where(clipped, 0, gradient)
    planes, unpad, none = window.planar(x).to(gradient.dtype), None, [0] * len(kernel)
    padding = window.padding_before
    if window.same or window.padding_mode != "zeros" or padding != window.padding_after:
        planes, unpad = torch.func.vjp(lambda one: window.padded(one, kernel), planes)
        padding = none
    of_x, of_weight, of_bias = torch.ops.aten.convolution_backward(
        window.planar(gradient),
        planes,
        weight.to(gradient.dtype),
        [weight.shape[0]],
        window.stride,
        padding,
        window.dilation,
        False,
        none,
        groups,
        needed[:3],
    )
    if needed[0]:
        of_x = window.as_given(of_x if unpad is None else unpad(of_x)[0], x)
    gradients = (of_x, of_weight, of_bias)
    return tuple(one if needed[i] else None for i, one in enumerate(gradients))


def _describe_im2col(x: Array, kernel: Sequence[int], *options: Any) -> Array:
    window = Window(*options)
    batch, channels, *sides = window.planar(x).shape
    shape = [channels * math.prod(kernel), math.prod(window.output_sides(sides, kernel))]
    return x.new_empty([batch, *shape] if window.is_batch(x) else shape, dtype=real_type(x))


def _im2col_backward(
    _kept: None, gradient: Array, _needed: Any, x: Array, kernel: Sequence[int], *options: Any
) -> tuple[Array]:
    window, axes = Window(*options), len(kernel)

    def windows(planes: Array) -> Array:
        """A view as [N, C, taps..., output...]."""
        view = window.padded(planes, kernel)
        each = zip(window.spans(kernel), window.stride, window.dilation, strict=True)
        for axis, (span, stride, dilation) in enumerate(each, 2):
            view = view.unfold(axis, span, stride)[..., ::dilation]
        return view.movedim(list(range(-axes, 0)), list(range(2, 2 + axes)))

    view, fold = torch.func.vjp(windows, window.planar(x).to(gradient.dtype))
    return (window.as_given(fold(gradient.reshape(view.shape))[0], x),)


def _mapped(operator: Function, dims: tuple[Any, ...], x: Array, *rest: Any) -> Array:
    if any(type(dim) is int for dim in dims[1:]):
        return None
    x = x.movedim(dims[0], 0)
    if Window(*rest[-len(Window._fields) :]).is_batch(x):
        return operator(x, *rest)
    return operator(x.flatten(0, 1), *rest).unflatten(0, x.shape[:2])


conv = define(
    "conv",
    "(Tensor x, Tensor weight, Tensor? bias, int groups, str? activation, str precision, "
    f"{_WINDOW}) -> Tensor",
    _run_conv,
    _describe_conv,
    _conv_backward,
    _mapped,
    _clipped,
)
im2col = define(
    "im2col",
    f"(Tensor x, int[] kernel_size, {_WINDOW}) -> Tensor",
    lambda x, kernel, *window: _conv.im2col(x, kernel, **Window(*window).keywords()),
    _describe_im2col,
    _im2col_backward,
    _mapped,
)
