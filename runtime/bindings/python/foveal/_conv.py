"""Convolution."""

from collections.abc import Sequence

from . import _core
from ._frameworks import Array, framework_of
from ._options import IMAGE_TYPES, LAYOUTS, choice, fill, integer, per_axis

_MOST_AXES = 3


def _axis_array(name: str, entries: Sequence[object]) -> list[int]:
    return [integer(name, entry) for entry in entries] + [0] * (_MOST_AXES - len(entries))


def conv(
    x: Array,
    weight: Array,
    bias: Array = None,
    *,
    stride: int | Sequence[int] = 1,
    padding: int | str | Sequence[int | Sequence[int]] = 0,
    dilation: int | Sequence[int] = 1,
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
    # The C interface refuses a weight with more or fewer.
    axes = min(max(len(filters.shape) - 2, 1), _MOST_AXES)
    named = isinstance(padding, str)
    pairs = [
        per_axis("padding", pad, 2) for pad in per_axis("padding", 0 if named else padding, axes)
    ]
    options = fill(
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
    biases = None if bias is None else framework.floats("bias", bias)
    output = framework.empty(_core.conv_query(source, filters, options))
    _core.conv(framework.context, source, filters, biases, framework.tensor(output), options)
    return output
