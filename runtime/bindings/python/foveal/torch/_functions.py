"""From the arguments of the ordinary functions to those of the operators. Dynamo traces this."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch.fx.experimental.symbolic_shapes import guard_scalar

from .._conv import PerAxis, read_geometry
from .._frameworks import Array
from .._label import Components
from .._options import NO_LIMIT, integer, per_axis, spacing_of, trailing_axes
from .._plan import PLANS, Plan
from .._quantile import read_axes, read_shares, reduced_shape
from .._spot import Spots
from ._library import refuse_gradient
from ._objects import ABSENT_AXES, COLUMNS, FIELDS

ops = torch.ops.foveal


def _tensor(value: Any, like: Array) -> Array:
    if value is None or isinstance(value, torch.Tensor):
        return value
    return torch.tensor(np.array(value), device=like.device)


def _per_image_axis(name: str, value: Any, image: Array, ndim: int | None) -> list[Any]:
    return per_axis(name, value, trailing_axes("image", image.shape, ndim))


def gaussian(image: Array, sigma: Any, ndim: int | None) -> Array:
    sigmas = _per_image_axis("sigma", sigma, image, ndim)
    if torch.is_grad_enabled() and any(getattr(one, "requires_grad", False) for one in sigmas):
        refuse_gradient("the sigma of foveal.gaussian")
    return ops.gaussian(image, [float(one) for one in sigmas])


def background(image: Array, size: Any, ndim: int | None) -> Array:
    sizes = _per_image_axis("size", size, image, ndim)
    return ops.background(image, [integer("size", one) for one in sizes])


def threshold(image: Array, method: str, snr: float, ndim: int | None) -> Array:
    return ops.threshold(image, method, snr, trailing_axes("image", image.shape, ndim))


def distance(mask: Array, spacing: Any, squared: bool, ndim: int | None) -> Array:
    ndim = trailing_axes("mask", mask.shape, ndim)
    return ops.distance(mask, spacing_of(spacing, ndim) or None, bool(squared), ndim)


def expand(labels: Array, reach: float, spacing: Any, ndim: int | None) -> Array:
    ndim = trailing_axes("labels", labels.shape, ndim)
    return ops.expand(labels, reach, spacing_of(spacing, ndim) or None, ndim)


def clean(
    name: str, image: Array, level: Any, amount: int | None, connectivity: int | None, *flags: bool
) -> Array:
    rule = (None, level) if type(level) in (int, float) else (_tensor(level, image), None)
    amount = None if amount is None else min(amount, NO_LIMIT)
    return getattr(ops, name)(image, *rule, amount, connectivity, *[bool(one) for one in flags])


def quantile(x: Array, q: Any, axis: Any, method: str, nan_policy: str, keepdims: bool) -> Array:
    shares, leading = read_shares(q)
    axes = read_axes(axis, x.ndim)
    result = ops.quantile(x, [float(share) for share in shares], axes, method, nan_policy)
    return result.reshape(leading + reduced_shape(x.shape, axes, keepdims))


def _window(options: Mapping[str, Any]) -> list[Any]:
    per_axis = [options[name] for name in ("stride", "dilation", "padding_before", "padding_after")]
    return [*per_axis, options["padding"] == "same", options["padding_mode"], options["layout"]]


def _conv(x: Array, weight: Array, bias: Array, options: Mapping[str, Any]) -> Array:
    own = [options[name] for name in ("groups", "activation", "precision")]
    return ops.conv(x, weight, bias, *own, *_window(options))


def conv(x: Array, weight: Array, bias: Array, steps: Sequence[Any], **options: Any) -> Array:
    weight, bias = _tensor(weight, x), _tensor(bias, x)
    return _conv(x, weight, bias, options | read_geometry(weight.ndim - 2, *steps))


def _make_tensors(key: str) -> bool:
    """Of a plan's weight and bias. They outlive the call, so no tracer or mode may shape them."""
    if (plan := PLANS[key]).tensors is None:
        with torch.utils._python_dispatch._disable_current_modes(), torch.inference_mode(False):
            plan.tensors = {
                name: torch.frombuffer(bytearray(one.elements), dtype=getattr(torch, one.dtype))
                .view(one.shape)
                .to("cpu" if one.gpu is None else f"cuda:{one.gpu}")
                for name, one in plan.values.items()
            }
    return True


torch.compiler.assume_constant_result(_make_tensors)  # Dynamo runs it, rather than tracing it.


def conv_by_plan(x: Array, plan: Plan) -> Array:
    _make_tensors(plan.key)
    return _conv(x, plan.tensors["weight"], plan.tensors.get("bias"), plan.options)


def im2col(
    x: Array, kernel_size: PerAxis, axes: int, steps: Sequence[Any], **options: str
) -> Array:
    kernel = [integer("kernel_size", one) for one in per_axis("kernel_size", kernel_size, axes)]
    return ops.im2col(x, kernel, *_window(options | read_geometry(axes, *steps)))


def pyramid(images: Array, levels: int, kind: str, layout: str) -> list[Array]:
    given = [images] if kind == "gaussian" else []
    return given if levels == len(given) else [*given, *ops.pyramid(images, levels, kind, layout)]


def foveate(levels: Sequence[Array], gazes: Array, patch_size: PerAxis, *options: str) -> Array:
    size = [integer("patch_size", side) for side in per_axis("patch_size", patch_size, 2)]
    planes = [_tensor(level, levels[0]) for level in levels]
    return ops.foveate(planes, _tensor(gazes, levels[0]), size, *options)


def has_fixed_shapes(function: str, arguments: Mapping[str, Any]) -> bool:
    """A table whose rows the caller leaves open has none. Nor has a call on its own stream."""
    has_table = function in ("measure", "spot") or (
        function == "label" and (arguments.get("stats") or arguments.get("intensity") is not None)
    )
    rows = arguments.get("max_label" if function == "measure" else "max_components")
    return arguments.get("stream") is None and (rows is not None or not has_table)


def _constant(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_constant(one) for one in value]
    return guard_scalar(value) if isinstance(value, int | float) else value


def _as_text(names: list[str], values: list[Any]) -> str:
    return json.dumps(dict(zip(names, values, strict=True)), default=lambda value: value.tolist())


torch.compiler.assume_constant_result(_as_text)


def objects(function: str, arguments: Mapping[str, Any]) -> Any:
    tensors = [name for name in arguments if isinstance(arguments[name], torch.Tensor)]
    others = [name for name in arguments if name not in tensors]
    options = _as_text(others, [_constant(arguments[name]) for name in others])
    results = ops.objects([arguments[name] for name in tensors], tensors, function, options)
    present = [None if one.ndim == ABSENT_AXES else one for one in results]
    fields, has_columns = FIELDS[function]
    own = dict(zip(fields, present[: len(fields)], strict=True))
    if not has_columns:
        return Components(**own)
    found = dict(zip(COLUMNS, present[len(fields) :], strict=True))
    order = arguments.get("properties")
    order = order if isinstance(order, list | tuple) else COLUMNS
    columns = {name: found[name] for name in order if found[name] is not None}
    return Spots(**own, properties=columns) if fields else columns
