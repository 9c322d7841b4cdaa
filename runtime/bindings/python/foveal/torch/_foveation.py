"""`pyramid`, which gives only the planes that it makes, and `foveate`."""

from collections.abc import Sequence
from typing import Any

import torch

from .. import _core, _foveation
from .._frameworks import Array, framework_of
from .._options import REAL_TYPES
from ._library import define


def _resized(shape: Sequence[int], layout: str, height: int, width: int) -> list[int]:
    if layout == "channels_last" and len(shape) > 2:
        return [*shape[:-3], height, width, shape[-1]]
    return [*shape[:-2], height, width]


def _run_pyramid(images: Array, levels: int, kind: str, layout: str) -> list[Array]:
    planes = _foveation.pyramid(images, levels=levels, kind=kind, layout=layout).levels
    return planes[kind == "gaussian" :]


def _describe_pyramid(images: Array, levels: int, kind: str, layout: str) -> list[Array]:
    is_last = layout == "channels_last" and images.ndim > 2
    sides = images.shape[-3:-1] if is_last else images.shape[-2:]
    shapes = [
        _resized(images.shape, layout, *(torch.sym_max(side // 2**level, 1) for side in sides))
        for level in range(kind == "gaussian", levels)
    ]
    return [images.new_empty(shape, dtype=torch.float32) for shape in shapes]


def _describe_foveate(
    levels: Sequence[Array], gazes: Array, size: Sequence[int], _kind: str, layout: str, _mode: str
) -> Array:
    image = levels[0].shape[-2 if layout == "grey" else -3 :]
    shape = [*gazes.shape[:-1], *_resized(image, layout, *size)]
    return levels[0].new_empty(shape, dtype=torch.float32)


def _run_backward(function: Any, name: str, planes: Sequence[Array], **arguments: Any) -> Array:
    """A C function whose parameter `name` takes all levels."""
    framework = framework_of(planes[0], None)
    arguments[name] = [framework.view(name, plane, REAL_TYPES) for plane in planes]
    return function(framework, arguments | {"level_count": len(planes)}).run()


def _foveate_options(size: Sequence[int], kind: str, layout: str, mode: str) -> dict[str, Any]:
    sides = {"patch_height": size[0], "patch_width": size[1]}
    return sides | {"kind": kind, "layout": layout, "mode": mode}


def _run_backward_gazes(
    levels: Sequence[Array], gazes: Array, gradient: Array, *rest: Any
) -> Array:
    arguments = {"gazes": gazes, "gradient": gradient} | _foveate_options(*rest)
    return _run_backward(_core.foveate_backward_gazes, "levels", levels, **arguments)


def _run_backward_level(
    levels: Sequence[Array], gazes: Array, gradient: Array, level: int, *rest: Any
) -> Array:
    arguments = {"gazes": gazes, "gradient": gradient, "level": level} | _foveate_options(*rest)
    return _run_backward(_core.foveate_backward_level, "levels", levels, **arguments)


def _floats_like(array: Array) -> Array:
    return array.new_empty(array.shape, dtype=torch.float32)


def _pyramid_backward(
    _kept: None,
    gradients: Sequence[Array],
    _needed: Any,
    images: Array,
    _levels: int,
    kind: str,
    layout: str,
) -> tuple[Array]:
    if kind == "gaussian":  # Autograd adds that of level 0, which is the input itself.
        gradients = [images.new_zeros((), dtype=torch.float32).expand(images.shape), *gradients]
    return (pyramid_backward(gradients, kind, layout),)


def _foveate_backward(
    _kept: None, gradient: Array, needed: Any, levels: Sequence[Array], gazes: Array, *options: Any
) -> tuple[list[Array], Array]:
    inputs = (levels, gazes, gradient)
    of_levels = [
        foveate_backward_level(*inputs, level, *options) if is_needed else None
        for level, is_needed in enumerate(needed[0])
    ]
    return of_levels, foveate_backward_gazes(*inputs, *options) if needed[1] else None


_SAMPLING = "int[] patch_size, str kind, str layout, str mode"

pyramid = define(
    "pyramid",
    "(Tensor images, int levels, str kind, str layout) -> Tensor[]",
    _run_pyramid,
    _describe_pyramid,
    _pyramid_backward,
)
pyramid_backward = define(
    "pyramid_backward",
    "(Tensor[] gradients, str kind, str layout) -> Tensor",
    lambda gradients, kind, layout: _run_backward(
        _core.pyramid_backward, "gradients", gradients, kind=kind, layout=layout
    ),
    lambda gradients, *_: _floats_like(gradients[0]),
)
foveate = define(
    "foveate",
    f"(Tensor[] levels, Tensor gazes, {_SAMPLING}) -> Tensor",
    lambda levels, gazes, size, kind, layout, mode: _foveation.foveate(
        _foveation.Pyramid(levels, kind, layout), gazes, patch_size=size, mode=mode
    ),
    _describe_foveate,
    _foveate_backward,
)
foveate_backward_gazes = define(
    "foveate_backward_gazes",
    f"(Tensor[] levels, Tensor gazes, Tensor gradient, {_SAMPLING}) -> Tensor",
    _run_backward_gazes,
    lambda _levels, gazes, *_: _floats_like(gazes),
)
foveate_backward_level = define(
    "foveate_backward_level",
    f"(Tensor[] levels, Tensor gazes, Tensor gradient, int level, {_SAMPLING}) -> Tensor",
    _run_backward_level,
    lambda levels, _gazes, _gradient, level, *_: _floats_like(levels[level]),
)
