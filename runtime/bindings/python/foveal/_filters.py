"""The steps of `spot` before labelling. A NaN or infinite pixel is missing, and harms no other."""

from collections.abc import Sequence

from . import _core
from ._frameworks import Array, framework_of
from ._options import REAL_TYPES, per_axis, trailing_axes
from ._routing import operators_for

__all__ = ["background", "gaussian", "threshold"]

DEFAULTS = _core.threshold_options
METHODS = ("auto", "otsu", "noise")


def gaussian(
    image: Array,
    sigma: float | Sequence[float],
    *,
    ndim: int | None = None,
    stream: int | None = None,
) -> Array:
    """Blurs with the edge repeated, in a time that stops growing at a sigma of 8.

    The result is float64 for float64 and for integers of 32 or 64 bits, and otherwise float32. A
    missing pixel gets its neighbours' average if they carry half the weight, and otherwise NaN.

    Args:
        image: One image or volume, or a batch of them.
        sigma: One number, or one for each axis of an image.
        ndim: 2 or 3: how many trailing axes make one image. None serves a 2-D array only.
        stream: The CUDA stream's handle, for GPU arrays other than PyTorch's and CuPy's.
    """
    sigmas = sigma if isinstance(sigma, (list, tuple)) else [sigma]
    if operators := operators_for(stream, image, *sigmas):
        return operators.gaussian(image, sigma, ndim)
    framework = framework_of(image, stream)
    image = framework.view("image", image, REAL_TYPES)
    ndim = trailing_axes("image", image.shape, ndim)
    sigma = per_axis("sigma", sigma, ndim)
    return _core.gaussian(framework, locals()).run()


def background(
    image: Array,
    size: int | Sequence[int] = 64,
    *,
    ndim: int | None = None,
    stream: int | None = None,
) -> Array:
    """The smooth level that objects stand on, from the medians of cells.

    Args:
        image: As for `gaussian`, which also gives the result's type.
        size: A cell's side, or one for each axis. Make it a few times an object's.
        ndim: 2 or 3: how many trailing axes make one image. None serves a 2-D array only.
        stream: The CUDA stream's handle, for GPU arrays other than PyTorch's and CuPy's.
    """
    if operators := operators_for(stream, image):
        return operators.background(image, size, ndim)
    framework = framework_of(image, stream)
    image = framework.view("image", image, REAL_TYPES)
    ndim = trailing_axes("image", image.shape, ndim)
    size = per_axis("size", size, ndim)
    return _core.background(framework, locals()).run()


def threshold(
    image: Array,
    method: str = DEFAULTS.method,
    *,
    snr: float = DEFAULTS.snr,
    ndim: int | None = None,
    stream: int | None = None,
) -> Array:
    """The level that each image's objects lie above: one number for each, on its device.

    Args:
        image: As for `gaussian`, which also gives the result's type.
        method: "otsu" parts two classes of brightness. "noise" is the median + `snr` times the
            noise, for faint and sparse objects. "auto" is Otsu's, but keeps clear of the noise.
        snr: For "noise".
        ndim: 2 or 3: how many trailing axes make one image. None serves a 2-D array only.
        stream: The CUDA stream's handle, for GPU arrays other than PyTorch's and CuPy's.
    """
    if operators := operators_for(stream, image):
        return operators.threshold(image, method, snr, ndim)
    framework = framework_of(image, stream)
    image = framework.view("image", image, REAL_TYPES)
    ndim = trailing_axes("image", image.shape, ndim)
    if not isinstance(method, str) or method not in METHODS:
        raise ValueError(
            f"method is {method!r}, but must be one of {', '.join(map(repr, METHODS))}"
        )
    return _core.threshold(framework, locals()).run()
