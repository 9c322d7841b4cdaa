"""Image pyramids and foveated sampling."""

from collections.abc import Sequence
from dataclasses import dataclass

from . import _core
from ._frameworks import Array, framework_of
from ._options import IMAGE_TYPES, LAYOUTS, choice, fill, image_layout, integer, per_axis

_KINDS = ("gaussian", "laplacian")
_MOST_LEVELS = 8


@dataclass(frozen=True)
class Pyramid:
    """Built once by `pyramid`, and sampled many times by `foveate`.

    Attributes:
        levels: Finest first. Level 0 is the input itself; the others are float32.
        kind: "gaussian".
        layout: "channels_first" or "channels_last".
    """

    levels: list[Array]
    kind: str
    layout: str


def pyramid(
    images: Array,
    *,
    levels: int,
    kind: str = "gaussian",
    layout: str | None = None,
    stream: int | None = None,
) -> Pyramid:
    """Blurs and halves each image again and again.

    Args:
        images: [H, W], one image with channels, or a batch of those.
        levels: From 1 to 8, counting the images themselves.
        kind: "gaussian". "laplacian" is unsupported in this version.
        layout: "channels_first" or "channels_last". None takes the axis of at most 4 entries.
        stream: The CUDA stream's handle, for GPU arrays other than PyTorch's and CuPy's.
    """
    if not 1 <= integer("levels", levels) <= _MOST_LEVELS:
        raise ValueError(f"levels is {levels}, but must be from 1 to {_MOST_LEVELS}")
    framework = framework_of(images, stream)
    finest = framework.typed("images", images, IMAGE_TYPES)
    source = framework.tensor(finest)
    layout = image_layout(source.shape, layout)
    options = fill(
        _core.PyramidOptions(), layout=LAYOUTS.index(layout), kind=choice("kind", kind, _KINDS)
    )
    coarser = [framework.empty(_core.pyramid_query(source, options, i)) for i in range(1, levels)]
    _core.pyramid(framework.context, [source, *map(framework.tensor, coarser)], options)
    return Pyramid([finest, *coarser], kind, layout)


def foveate(
    pyramid: Pyramid,
    gazes: Array,
    *,
    patch_size: int | Sequence[int],
    mode: str = "warped",
    stream: int | None = None,
) -> Array:
    """Cuts a patch around each gaze: sharp in the middle, compressed and blurred at the rim.

    Args:
        pyramid: From `foveal.pyramid`.
        gazes: [N, 5] or [N, K, 5], without N if the images lack it: x, y, sigma and radius in
            pixels, then lod_sigma in levels. One that is not finite gives a patch of NaN.
        patch_size: One side, or (height, width).
        mode: "warped". "patched" is unsupported in this version.
        stream: The CUDA stream's handle, for GPU arrays other than PyTorch's and CuPy's.

    Returns:
        float32: the leading axes of `gazes`, then one image's axes at the patch's size.
    """
    if not isinstance(pyramid, Pyramid):
        raise TypeError(f"pyramid is a {type(pyramid).__name__}, but must come from foveal.pyramid")
    framework = framework_of(pyramid.levels[0], stream)
    levels = [framework.tensor(level) for level in pyramid.levels]
    points = framework.floats("gazes", gazes)
    height, width = per_axis("patch_size", patch_size, 2)
    options = fill(
        _core.FoveateOptions(),
        layout=choice("layout", pyramid.layout, LAYOUTS),
        kind=choice("kind", pyramid.kind, _KINDS),
        mode=choice("mode", mode, ("warped", "patched")),
        patch_height=height,
        patch_width=width,
    )
    patches = framework.empty(_core.foveate_query(levels, points, options))
    _core.foveate(framework.context, levels, points, framework.tensor(patches), options)
    return patches
