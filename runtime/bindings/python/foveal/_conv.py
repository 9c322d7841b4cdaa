"""Convolution."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from . import _core
from ._frameworks import Array, framework_of
from ._options import IMAGE_TYPES, LAYOUTS, choice, fill, integer, is_sequence, per_axis

PerAxis = int | Sequence[int]
Padding = int | str | Sequence[PerAxis]

_MOST_AXES = 3


def _axis_array(name: str, entries: Sequence[object]) -> list[int]:
    return [integer(name, entry) for entry in entries] + [0] * (_MOST_AXES - len(entries))


def read_options(
    kernel_axes: int,
    stride: PerAxis,
    padding: Padding,
    dilation: PerAxis,
    groups: int,
    padding_mode: str,
    activation: str | None,
    layout: str,
) -> _core.ConvOptions:
    """The C options, with one entry for each axis."""
    axes = min(max(kernel_axes, 1), _MOST_AXES)  # The C interface refuses more or fewer.
    named = isinstance(padding, str)
    pairs = [
        per_axis("padding", pad, 2) for pad in per_axis("padding", 0 if named else padding, axes)
    ]
    return fill(
        _core.ConvOptions(),
        layout=choice("layout", layout, LAYOUTS),
        stride=_axis_array("stride", per_axis("stride", stride, axes)),
        dilation=_axis_array("dilation", per_axis("dilation", dilation, axes)),
        padding_before=_axis_array("padding", [before for before, _ in pairs]),
        padding_after=_axis_array("padding", [after for _, after in pairs]),
        padding=choice("padding", padding, ("valid", "same")) if named else 0,
        padding_mode=choice("padding_mode", padding_mode, ("zeros", "replicate", "reflect")),
        groups=groups,
        activation=choice("activation", activation, (None, "relu", "relu6")),
    )


_remembered_options = lru_cache(typed=True)(read_options)
_PLAIN = frozenset((int, str, type(None)))


def _options(*arguments: Any) -> _core.ConvOptions:
    """Reading them takes longer than a small convolution. The result must not be changed."""
    is_plain = _PLAIN.issuperset(map(type, arguments))
    return (_remembered_options if is_plain else read_options)(*arguments)


def conv(
    x: Array,
    weight: Array,
    bias: Array = None,
    *,
    stride: PerAxis = 1,
    padding: Padding = 0,
    dilation: PerAxis = 1,
    groups: int = 1,
    padding_mode: str = "zeros",
    activation: str | None = None,
    layout: str = "channels_first",
    stream: int | None = None,
) -> Array:
    """Cross-correlates over one to three axes, as PyTorch's `conv1d/2d/3d`, in true float32.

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
        stream: The CUDA stream's handle, for GPU arrays other than PyTorch's and CuPy's.
    """
    framework = framework_of(x, stream)
    source = framework.tensor(framework.typed("x", x, IMAGE_TYPES))
    filters = framework.floats("weight", weight)
    options = _options(
        len(filters.shape) - 2, stride, padding, dilation, groups, padding_mode, activation, layout
    )
    biases = None if bias is None else framework.floats("bias", bias)
    output = framework.empty(_core.conv_query(source, filters, options))
    _core.conv(framework.context, source, filters, biases, framework.tensor(output), options)
    return output


class Conv:
    """A convolution whose weights are packed once. The arguments are those of `conv`.

    It keeps a copy of the weight and bias on their device, never changes, and serves inputs of any
    shape from any thread. Making one waits for the GPU, so do that outside a graph capture, and
    keep it alive as long as a graph that uses it.
    """

    def __init__(
        self,
        weight: Array,
        bias: Array = None,
        *,
        stride: PerAxis = 1,
        padding: Padding = 0,
        dilation: PerAxis = 1,
        groups: int = 1,
        padding_mode: str = "zeros",
        activation: str | None = None,
        layout: str = "channels_first",
        stream: int | None = None,
    ) -> None:
        framework = framework_of(weight, stream)
        filters = framework.floats("weight", weight)
        options = _options(
            len(filters.shape) - 2,
            stride,
            padding,
            dilation,
            groups,
            padding_mode,
            activation,
            layout,
        )
        biases = None if bias is None else framework.floats("bias", bias)
        self._plan = _core.ConvPlan(framework.context, filters, biases, options)

    def __call__(self, x: Array, *, stream: int | None = None) -> Array:
        """Convolves `x`, which must lie on the device of the weight."""
        framework = framework_of(x, stream)
        source = framework.tensor(framework.typed("x", x, IMAGE_TYPES))
        output = framework.empty(self._plan.query(source))
        self._plan.run(framework.context, source, framework.tensor(output))
        return output


def im2col(
    x: Array,
    kernel_size: PerAxis,
    *,
    stride: PerAxis = 1,
    padding: Padding = 0,
    dilation: PerAxis = 1,
    padding_mode: str = "zeros",
    layout: str = "channels_first",
    stream: int | None = None,
) -> Array:
    """The matrix that `conv` multiplies by, as `torch.nn.functional.unfold`.

    The result is float32 [N, C * taps, output pixels] for either layout, and lacks N if `x` does.

    Args:
        x: [N, C, spatial...] or [N, spatial..., C]. N may be left out.
        kernel_size: One number per spatial axis. A single number means two axes, or three if `x`
            has five, or one if it has two.
        stride: As for `conv`, like the other options.
    """
    framework = framework_of(x, stream)
    source = framework.tensor(framework.typed("x", x, IMAGE_TYPES))
    axes = len(kernel_size) if is_sequence(kernel_size) else {2: 1, 5: 3}.get(len(source.shape), 2)
    kernel = [integer("kernel_size", side) for side in per_axis("kernel_size", kernel_size, axes)]
    if not 1 <= axes <= _MOST_AXES or any(abs(side) >= 2**31 for side in kernel):
        raise ValueError(f"kernel_size is {kernel_size!r}, but must be 1 to 3 numbers under 2**31")
    options = _options(axes, stride, padding, dilation, 1, padding_mode, None, layout)
    output = framework.empty(_core.im2col_query(source, kernel, options))
    _core.im2col(framework.context, source, kernel, framework.tensor(output), options)
    return output
