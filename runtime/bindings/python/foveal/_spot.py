"""The whole chain: find, measure and look."""

import numbers
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from . import _core
from ._filters import METHODS
from ._frameworks import Array, Framework, framework_of
from ._measure import column_names
from ._options import REAL_TYPES, image_layout, is_sequence, per_axis, spacing_of
from ._routing import traceable
from ._tables import COLUMNS, compute_outputs

__all__ = ["Spots", "spot"]

DEFAULTS = _core.spot_options
_PROPERTY = "properties."  # It starts the name of one of the further columns.
_COLUMNS = [name for name in _core.spot_outputs() if name in COLUMNS]
_OUTPUTS = [name for name in _core.spot_outputs() if name not in COLUMNS]
_NOT_OF_VOLUMES = dict.fromkeys(("gazes", "patches"))
_OF_VOLUMES = [name for name in _OUTPUTS if name not in _NOT_OF_VOLUMES]


@dataclass(frozen=True, eq=False)
class Spots:
    """What `spot` found. N is there if the images have it. Unused rows and patches are zero.

    Volumes have a depth before H, and z before y in boxes and centroids.

    Attributes:
        score: [N, H, W]: the filtered mix of the channels. float64 for images of float64 or of
            32- or 64-bit integers, and otherwise float32.
        threshold: [N], of the score's type.
        labels: int32 [N, H, W]: the components of `score > threshold`, after any split.
        count: int32 [N]: the true count, even if the table is shorter.
        area: int32 [N, M]. Row i describes label i + 1.
        bbox: int32 [N, M, 4]: top, left, bottom + 1, right + 1.
        centroid: float64 [N, M, 2]: y, x.
        chosen: int32 [N, K]: the labels of the largest components, largest first.
        chosen_area: int32 [N, K].
        chosen_bbox: int32 [N, K, 4].
        gazes: float32 [N, K, 5]: x, y, sigma, radius, lod_sigma. None for volumes.
        patches: float32 [N, K, C, P, P] or [N, K, P, P, C], as the images are laid out. Likewise.
        properties: The columns of `measure` that were named, each [N, M, ...].
    """

    score: Array
    threshold: Array
    labels: Array
    count: Array
    area: Array
    bbox: Array
    centroid: Array
    chosen: Array
    chosen_area: Array
    chosen_bbox: Array
    gazes: Array
    patches: Array
    properties: dict[str, Array]


def _threshold_options(framework: Framework, threshold: object, q: object) -> dict[str, object]:
    if threshold is None:
        if isinstance(q, numbers.Real) and q == DEFAULTS.q:  # C's way to leave it unset.
            raise ValueError(f"q is {q}, but must be from 0 to 1")
        return {"threshold": 0, "q": DEFAULTS.q if q is None else q}
    return {"q": DEFAULTS.q} | _given_threshold(framework, threshold)


def _given_threshold(framework: Framework, threshold: object) -> dict[str, object]:
    if isinstance(threshold, str):
        if threshold not in METHODS:
            names = ", ".join(map(repr, METHODS))
            raise ValueError(f"threshold is {threshold!r}, but must be numbers or one of {names}")
        return {"threshold": 0, "threshold_mode": threshold}
    if isinstance(threshold, numbers.Real):
        return {"threshold": float(threshold), "threshold_mode": "fixed"}
    each = framework.view("threshold", threshold, REAL_TYPES)
    return {"threshold": 0, "threshold_mode": "fixed", "thresholds": each}


def _layout_of(shape: Sequence[int], layout: str | None, has_weights: bool) -> str:
    """Three planes are a colour, but two or four are as often frames. Weights show channels."""
    if layout is not None or len(shape) != 3:
        return image_layout(shape, layout)
    first, last = shape[0] <= 4, shape[-1] <= 4
    if first == last or (shape[0] in (2, 4) and not has_weights):
        raise ValueError(
            f"images has shape {tuple(shape)}, which does not show its channel axis: pass "
            'layout="grey" for a batch of grey images, layout="channels_first" or "channels_last" '
            "for one image with channels, or connectivity=26 for a volume"
        )
    return image_layout(shape, layout)


def _sizes_per_axis(sigma: object, background_size: object, axes: int) -> dict[str, object]:
    sizes = [] if background_size is None else per_axis("background_size", background_size, axes)
    sigmas = per_axis("sigma", sigma, axes) if is_sequence(sigma) else []
    # C would take these for entries that are not set.
    if DEFAULTS.sigmas in sigmas:
        raise ValueError(f"sigma is {sigma!r}, but must be at least 0")
    if 0 in sizes:
        raise ValueError(f"background_size is {background_size!r}, but must be at least 1")
    return {"sigma": 0 if sigmas else sigma, "sigmas": sigmas, "background_size": sizes}


@traceable
def spot(
    images: Array,
    *,
    sigma: float | Sequence[float] = DEFAULTS.sigma,
    background_sigma: float | None = None,
    background_size: int | Sequence[int] | None = None,
    channel_weights: Array = None,
    weight: Array = None,
    dark: bool = DEFAULTS.dark,
    q: float | None = None,
    threshold: Array = None,
    snr: float = DEFAULTS.snr,
    split: str | None = None,
    depth: float | None = None,
    spacing: float | Sequence[float] | None = None,
    properties: str | Iterable[str] | None = (),
    connectivity: int = DEFAULTS.connectivity,
    min_area: int = DEFAULTS.min_area,
    max_area: int | None = None,
    clear_border: bool = DEFAULTS.clear_border,
    top_k: int = DEFAULTS.top_k,
    patch_size: int = DEFAULTS.patch_size,
    extent: float = DEFAULTS.extent,
    max_components: int | None = None,
    layout: str | None = None,
    stream: int | None = None,
) -> Spots:
    """Filters each image, cuts it at a threshold, measures the objects and samples the largest.

    A NaN or infinite pixel is missing: it harms no other, and reads as 0 in a patch.

    Args:
        images: [H, W], one image with channels, or a batch of those; or see `connectivity`.
        sigma: Of the Gaussian blur, or one for each axis; 0 is none.
        background_sigma: Of a second, wider blur that is subtracted, to remove uneven light.
        background_size: Subtracts the `background` of this size first, which bright objects do not
            lift.
        channel_weights: [C]: the channels are summed under these. Otherwise they are averaged,
            without the fourth of four that are last, which is alpha.
        weight: [1, C, kh, kw]: the score is this convolution, with the edge repeated, in place of
            the four above.
        dark: Finds dark objects, by negating the score.
        q: Cuts at this quantile of each score, unless `threshold` is given.
        threshold: A number, one per image, or a method of `foveal.threshold`: "auto", "otsu" or
            "noise". With neither it nor `q`, it is "auto".
        snr: For "noise": how many times the noise above the median.
        split: Parts objects that touch. "shape" cuts at the necks between round ones, by the
            `watershed` of the mask's `distance`. "peaks" cuts between the peaks of the score.
        depth: Of that watershed, in the units of the distance or the score. More splits less. None
            is 0.75 of a pixel's shortest side, or the score's noise.
        spacing: A pixel's size, or one for each axis. It shapes the distance and scales the
            properties. Everything else stays in pixels.
        properties: Names columns of `measure`, or None for all. Their intensity is the mix of the
            channels, less any `background_size`, negated by `dark`, and not blurred.
        connectivity: 4 or 8. With 6, 18 or 26, `images` is a volume [D, H, W] or a batch of those.
        min_area: Smaller objects become background, after any split.
        max_area: So do larger ones.
        clear_border: So do those that touch the border.
        top_k: How many of the largest components get a patch.
        patch_size: A patch's side.
        extent: A patch's radius, as a share of the longer side of its component's box.
        max_components: The table's rows per image. None fits the largest count, which waits for
            the GPU and so cannot be captured in a graph.
        layout: "channels_first", "channels_last", or "grey" for a batch [N, H, W]. None takes the
            axis of at most 4 entries, but [2, H, W] and [4, H, W] must say.
        stream: The CUDA stream's handle, for GPU arrays other than PyTorch's and CuPy's.
    """
    framework = framework_of(images, stream)
    images = framework.view("images", images, REAL_TYPES)
    if channel_weights is not None:
        channel_weights = framework.view("channel_weights", channel_weights, REAL_TYPES)
    if weight is not None:
        weight = framework.view("weight", weight, REAL_TYPES)
    is_volume = not is_sequence(connectivity) and connectivity in (6, 18, 26)
    if is_volume:
        layout = DEFAULTS.layout if layout is None else layout
    else:
        layout = _layout_of(images.shape, layout, channel_weights is not None or weight is not None)
    background_sigma = DEFAULTS.background_sigma if background_sigma is None else background_sigma
    max_area = DEFAULTS.max_area if max_area is None else max_area
    if isinstance(depth, numbers.Real) and depth == DEFAULTS.depth:  # C's way to leave it unset.
        raise ValueError(f"depth is {depth}, but must be at least 0")
    depth = DEFAULTS.depth if depth is None else depth
    axes = 3 if is_volume else 2
    spacing = spacing_of(spacing, axes)
    arguments = locals() | _threshold_options(framework, threshold, q)
    arguments |= _sizes_per_axis(sigma, background_size, axes)
    columns = (
        []
        if isinstance(properties, tuple) and not properties
        else column_names(properties, True, axes, spacing)
    )
    table = _COLUMNS + [_PROPERTY + name for name in columns]
    others = _OF_VOLUMES if is_volume else _OUTPUTS
    found = compute_outputs(_core.spot, framework, arguments, others, table)
    measured = {name: found.pop(_PROPERTY + name) for name in columns}
    return Spots(**_NOT_OF_VOLUMES | found, properties=measured)
