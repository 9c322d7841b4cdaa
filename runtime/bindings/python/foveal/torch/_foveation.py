"""`pyramid`, which gives only the planes that it makes, and `foveate`."""

from collections.abc import Sequence

import torch

from .. import _foveation
from .._frameworks import Array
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


pyramid = define(
    "pyramid",
    "(Tensor images, int levels, str kind, str layout) -> Tensor[]",
    _run_pyramid,
    _describe_pyramid,
)
foveate = define(
    "foveate",
    "(Tensor[] levels, Tensor gazes, int[] patch_size, str kind, str layout, str mode) -> Tensor",
    lambda levels, gazes, size, kind, layout, mode: _foveation.foveate(
        _foveation.Pyramid(levels, kind, layout), gazes, patch_size=size, mode=mode
    ),
    _describe_foveate,
)
