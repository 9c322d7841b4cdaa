"""Convolution."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from . import _core
from ._core import MAX_CONV_AXES
from ._frameworks import Array, framework_of, type_name
from ._options import REAL_TYPES, integer, is_sequence, per_axis
from ._plan import Plan
from ._routing import autocast, operators_for

__all__ = ["Conv", "conv", "im2col"]

PerAxis = int | Sequence[int]
Padding = int | str | Sequence[PerAxis]

DEFAULTS = _core.conv_options


def _integers(name: str, value: object, count: int) -> list[int]:
    return [integer(name, entry) for entry in per_axis(name, value, count)]


def read_geometry(
    kernel_axes: int, stride: PerAxis, padding: Padding, dilation: PerAxis
) -> dict[str, Any]:
    axes = min(max(kernel_axes, 1), MAX_CONV_AXES)  # The C interface refuses more or fewer.
    named = isinstance(padding, str)
    if named and padding not in ("valid", "same"):
        raise ValueError(f"padding is {padding!r}, but must be one of 'valid', 'same'")
    pairs = [
        _integers("padding", pad, 2) for pad in per_axis("padding", 0 if named else padding, axes)
    ]
    return {
        "stride": _integers("stride", stride, axes),
        "dilation": _integers("dilation", dilation, axes),
        "padding_before": [before for before, _ in pairs],
        "padding_after": [after for _, after in pairs],
        "padding": padding if named and padding != "valid" else DEFAULTS.padding,
    }


_remembered_geometry = lru_cache(read_geometry)


def geometry(
    kernel_axes: int, stride: PerAxis, padding: Padding, dilation: PerAxis
) -> dict[str, Any]:
    """As C options, which must not be changed. Reading them takes longer than a small conv."""
    is_plain = type(stride) is type(dilation) is int and type(padding) in (int, str)
    read: Callable[..., dict[str, Any]] = _remembered_geometry if is_plain else read_geometry
    return read(kernel_axes, stride, padding, dilation)


def _in_type_of(x: Array, result: Array) -> Array:
    """NumPy cannot share bfloat16, so such an `x` went in as float32."""
    was_widened = type(result) is np.ndarray and hasattr(x, "dtype") and type_name(x) == "bfloat16"
    return result.astype(x.dtype) if was_widened else result


def conv(
    x: Array,
    weight: Array,
    bias: Array = None,
    *,
    stride: PerAxis = DEFAULTS.stride,
    padding: Padding = DEFAULTS.padding_before,
    dilation: PerAxis = DEFAULTS.dilation,
    groups: int = DEFAULTS.groups,
    padding_mode: str = DEFAULTS.padding_mode,
    activation: str | None = DEFAULTS.activation,
    layout: str = DEFAULTS.layout,
    precision: str = DEFAULTS.precision,
    stream: int | None = None,
) -> Array:
    """Cross-correlates over one to three axes, as PyTorch's `conv1d/2d/3d`.

    The sums are float64 if `x` is, or holds 32- or 64-bit integers, and otherwise float32. The
    weight and bias are rounded to that type. The result has it too, unless `x` is float16 or
    bfloat16, which it keeps. On a GPU those are fastest with a weight of the same type.

    Args:
        x: [N, C, spatial...] or [N, spatial..., C]. N may be left out.
        weight: [out, C / groups, kernel...] in either layout.
        bias: [out].
        stride: One number, or one per axis.
        padding: One number, one per axis, a (before, after) pair per axis, "valid", or "same",
            for an output of ceil(input / stride) with the odd element after.
        dilation: One number, or one per axis.
        groups: How many groups the channels fall into.
        padding_mode: "zeros", "replicate" or "reflect".
        activation: None, "relu" or "relu6".
        layout: "channels_first" or "channels_last", for `x` and the result.
        precision: "full", or "tf32" to let a GPU round float32 factors to 11 bits, for speed.
        stream: The CUDA stream's handle, for GPU arrays other than PyTorch's and CuPy's.
    """
    x, weight, bias = autocast(x, weight, bias)
    if operators := operators_for(stream, x, weight, bias):
        return operators.conv(
            x,
            weight,
            bias,
            (stride, padding, dilation),
            groups=groups,
            padding_mode=padding_mode,
            activation=activation,
            layout=layout,
            precision=precision,
        )
    framework, given = framework_of(x, stream), x
    x, weight = framework.view("x", x, REAL_TYPES), framework.view("weight", weight, REAL_TYPES)
    bias = None if bias is None else framework.view("bias", bias, REAL_TYPES)
    steps = geometry(len(weight.shape) - 2, stride, padding, dilation)
    return _in_type_of(given, _core.conv(framework, locals() | steps).run())


class Conv:
    """A convolution whose weights are packed once. The arguments are those of `conv`.

    It keeps a copy of the weight and bias on their device, never changes, and serves inputs of any
    shape from any thread. Making one waits for the GPU, so do that outside a graph capture. It can
    be pickled, and comes back on the same device.
    """

    def __init__(
        self,
        weight: Array,
        bias: Array = None,
        *,
        stride: PerAxis = DEFAULTS.stride,
        padding: Padding = DEFAULTS.padding_before,
        dilation: PerAxis = DEFAULTS.dilation,
        groups: int = DEFAULTS.groups,
        padding_mode: str = DEFAULTS.padding_mode,
        activation: str | None = DEFAULTS.activation,
        layout: str = DEFAULTS.layout,
        precision: str = DEFAULTS.precision,
        stream: int | None = None,
    ) -> None:
        framework = framework_of(weight, stream)
        weight = framework.view("weight", weight, REAL_TYPES)
        bias = None if bias is None else framework.view("bias", bias, REAL_TYPES)
        steps = geometry(len(weight.shape) - 2, stride, padding, dilation)
        self._plan = Plan(framework, locals() | steps)

    def __call__(self, x: Array, *, stream: int | None = None) -> Array:
        """Convolves `x`, which must lie on the device of the weight."""
        if operators := operators_for(stream, x):
            return operators.conv_by_plan(x, self._plan)
        framework = framework_of(x, stream)
        arguments = {"plan": self._plan.handle, "x": framework.view("x", x, REAL_TYPES)}
        return _in_type_of(x, _core.conv_plan_run(framework, arguments).run())


def _window_axes(kernel_size: PerAxis, rank: int) -> int:
    return len(kernel_size) if is_sequence(kernel_size) else {2: 1, 5: 3}.get(rank, 2)


def im2col(
    x: Array,
    kernel_size: PerAxis,
    *,
    stride: PerAxis = DEFAULTS.stride,
    padding: Padding = DEFAULTS.padding_before,
    dilation: PerAxis = DEFAULTS.dilation,
    padding_mode: str = DEFAULTS.padding_mode,
    layout: str = DEFAULTS.layout,
    stream: int | None = None,
) -> Array:
    """The matrix that `conv` multiplies by, as `torch.nn.functional.unfold`.

    The result is [N, C * taps, output pixels] for either layout, and lacks N if `x` does. It has
    the type of `conv`'s sums.

    Args:
        x: [N, C, spatial...] or [N, spatial..., C]. N may be left out.
        kernel_size: One number per spatial axis. A single number means two axes, or three if `x`
            has five, or one if it has two.
        stride: As for `conv`, like the other options.
    """
    if operators := operators_for(stream, x):
        return operators.im2col(
            x,
            kernel_size,
            _window_axes(kernel_size, x.ndim),
            (stride, padding, dilation),
            padding_mode=padding_mode,
            layout=layout,
        )
    framework = framework_of(x, stream)
    x = framework.view("x", x, REAL_TYPES)
    axes = _window_axes(kernel_size, len(x.shape))
    arguments = locals() | geometry(axes, stride, padding, dilation)
    arguments["kernel_size"] = per_axis("kernel_size", kernel_size, axes)
    call = _core.im2col(framework, arguments)
    if not 1 <= axes <= MAX_CONV_AXES:
        raise ValueError(
            f"kernel_size is {kernel_size!r}, but must be 1 to {MAX_CONV_AXES} numbers"
        )
    return call.run()
