"""Image pyramids and foveated sampling."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._core import MAX_LEVELS
from ._frameworks import Array, framework_of
from ._options import NO_LIMIT, REAL_TYPES, image_layout, integer, per_axis
from ._routing import operators_for

__all__ = ["Pyramid", "foveate", "gaze", "pyramid"]


@dataclass(frozen=True, eq=False)
class Pyramid:
    """Built once by `pyramid`, and sampled many times by `foveate`.

    Attributes:
        levels: Finest first. Level 0 of a Gaussian pyramid is the input itself; the other planes
            that `pyramid` gives are float32.
        kind: "gaussian" or "laplacian".
        layout: "channels_first", "channels_last" or "grey".
    """

    levels: list[Array]
    kind: str
    layout: str

    @classmethod
    def from_levels(
        cls, levels: Sequence[Array], *, kind: str, layout: str | None = None
    ) -> "Pyramid":
        """Takes planes that you built, of any real types, without a copy.

        Args:
            levels: 1 to 8 arrays, finest first. Each has the axes of the first, with the height and
                width halved again: rounded down, and at least 1.
            kind: "gaussian" or "laplacian".
            layout: As for `pyramid`, going by the first.
        """
        if not isinstance(levels, (list, tuple)):
            raise TypeError(f"levels is a {type(levels).__name__}, but must be a list of arrays")
        _require_level_count(len(levels))
        if operators_for(None, *levels):  # `foveate` checks the shapes.
            return cls(list(levels), kind, image_layout(levels[0].shape, layout))
        framework = framework_of(levels[0], None)
        planes = [
            framework.typed(f"levels[{i}]", level, REAL_TYPES) for i, level in enumerate(levels)
        ]
        finest = framework.tensor(planes[0])
        layout = image_layout(finest.shape, layout)
        call = _core.pyramid(framework, {"images": finest, "kind": kind, "layout": layout})
        for i, plane in enumerate(planes):
            wanted, _ = call.query(i)
            if tuple(plane.shape) != wanted:
                raise ValueError(
                    f"levels[{i}] has shape {tuple(plane.shape)}, but must have shape {wanted}"
                )
        return cls(planes, kind, layout)


def _require_level_count(count: int) -> None:
    if not 1 <= count <= MAX_LEVELS:
        raise ValueError(f"the number of levels is {count}, but must be from 1 to {MAX_LEVELS}")


def pyramid(
    images: Array,
    *,
    levels: int,
    kind: str = _core.pyramid_options.kind,
    layout: str | None = None,
    stream: int | None = None,
) -> Pyramid:
    """Blurs and halves each image again and again.

    Args:
        images: [H, W], one image with channels, or a batch of those.
        levels: From 1 to 8, counting the images themselves.
        kind: "gaussian", or "laplacian", where each level but the last holds only the detail that
            the next one lacks.
        layout: "channels_first", "channels_last", or "grey" for no channel axis. None takes the
            axis of at most 4 entries.
        stream: The CUDA stream's handle, for GPU arrays other than PyTorch's and CuPy's.
    """
    _require_level_count(integer("levels", levels))
    if operators := operators_for(stream, images):
        layout = image_layout(images.shape, layout)
        return Pyramid(operators.pyramid(images, levels, kind, layout), kind, layout)
    framework = framework_of(images, stream)
    finest = framework.typed("images", images, REAL_TYPES)
    images = framework.tensor(finest)
    layout = image_layout(images.shape, layout)
    call = _core.pyramid(framework, locals() | {"level_count": levels})
    planes = [finest] if kind == "gaussian" else []
    planes += [framework.empty(*call.query(i)) for i in range(len(planes), levels)]
    call.run_into(list(map(framework.tensor, planes)))
    return Pyramid(planes, kind, layout)


def foveate(
    pyramid: Pyramid,
    gazes: Array,
    *,
    patch_size: int | Sequence[int],
    mode: str = _core.foveate_options.mode,
    stream: int | None = None,
) -> Array:
    """Cuts a patch around each gaze: sharp in the middle, compressed and blurred at the rim.

    Args:
        pyramid: From `foveal.pyramid` or `Pyramid.from_levels`.
        gazes: [N, 5] or [N, K, 5], without N if the images lack it: x, y, sigma and radius in
            pixels, then lod_sigma in levels. One that is not finite gives a patch of NaN.
        patch_size: One side, or (height, width).
        mode: "warped", or "patched", which fades between plain crops of the two levels that the
            radius picks, and ignores sigma and lod_sigma.
        stream: The CUDA stream's handle, for GPU arrays other than PyTorch's and CuPy's.

    Returns:
        float32: the leading axes of `gazes`, then one image's axes at the patch's size.
    """
    if not isinstance(pyramid, Pyramid):
        raise TypeError(f"pyramid is a {type(pyramid).__name__}, but must come from foveal.pyramid")
    if operators := operators_for(stream, *pyramid.levels, gazes):
        return operators.foveate(
            pyramid.levels, gazes, patch_size, pyramid.kind, pyramid.layout, mode
        )
    framework = framework_of(pyramid.levels[0], stream)
    levels = [framework.tensor(level) for level in pyramid.levels]
    gazes = framework.view("gazes", gazes, REAL_TYPES)
    patch_height, patch_width = per_axis("patch_size", patch_size, 2)
    planes = {"level_count": len(levels), "kind": pyramid.kind, "layout": pyramid.layout}
    return _core.foveate(framework, locals() | planes).run()


def gaze(
    shape: Sequence[int], centre: ArrayLike, width: ArrayLike, radius: ArrayLike | None = None
) -> NDArray[np.float32]:
    """Gazes for `foveate`, from fractions of an image. The arguments broadcast, on the CPU.

    Args:
        shape: The image's (height, width).
        centre: [..., 2]: x and y, each held to [0.001, 0.999] of its side.
        width: Of the fovea, over the shorter side. It is held to [0.001, radius], and also sets
            lod_sigma, from 0.25 at 0.03 or less to 2 at 0.5 or more.
        radius: Of the view, over the shorter side, held to [0.001, 1]. None is `width`.

    Returns:
        [..., 5]: x, y, sigma, radius, lod_sigma.
    """
    if np.shape(shape) != (2,):
        raise ValueError(f"shape is {shape}, but must be (height, width)")
    sides = [integer("a side of shape", side) for side in shape]
    if max(map(abs, sides)) > NO_LIMIT:
        raise ValueError(f"shape is {shape}, which is out of range")
    centres = np.asarray(centre, np.float64)
    if centres.shape[-1:] != (2,):
        raise ValueError(f"centre has shape {centres.shape}, but its last axis must hold x and y")
    sizes = [np.asarray(size, np.float64) for size in (width, width if radius is None else radius)]
    fractions = np.broadcast(centres[..., 0], centres[..., 1], *sizes)
    gazes = [_core.gaze(sides[0], sides[1], *four) for four in fractions]
    return np.array(gazes, np.float32).reshape(*fractions.shape, 5)
