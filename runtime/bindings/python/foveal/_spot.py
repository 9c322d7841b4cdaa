"""The whole chain: find, measure and look."""

import numbers
from dataclasses import dataclass, fields
from functools import partial

from . import _core
from ._frameworks import Array, Framework, framework_of
from ._options import IMAGE_TYPES, LAYOUTS, NO_LIMIT, fill, image_layout
from ._tables import compute_outputs

_FIXED, _OTSU = 1, 2  # FOVEAL_THRESHOLD_*


@dataclass(frozen=True, eq=False)
class Spots:
    """What `spot` found. N is there if the images have it. Unused rows and patches are zero.

    Attributes:
        score: float32 [N, H, W]: the filtered mix of the channels.
        threshold: float32 [N].
        labels: int32 [N, H, W]: the components of `score > threshold`.
        count: int32 [N]: the true count, even if the table is shorter.
        area: int32 [N, M]. Row i describes label i + 1.
        bbox: int32 [N, M, 4]: top, left, bottom + 1, right + 1.
        centroid: float64 [N, M, 2]: y, x.
        chosen: int32 [N, K]: the labels of the largest components, largest first.
        chosen_area: int32 [N, K].
        chosen_bbox: int32 [N, K, 4].
        gazes: float32 [N, K, 5]: x, y, sigma, radius, lod_sigma.
        patches: float32 [N, K, C, P, P] or [N, K, P, P, C], as the images are laid out.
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


_FIELDS = tuple(field.name for field in fields(Spots))


def _set_threshold(
    framework: Framework, options: _core.SpotOptions, threshold: object
) -> _core.Tensor | None:
    """Returns the thresholds, if each image has its own."""
    if threshold is None:
        return None
    if isinstance(threshold, str):
        if threshold != "otsu":
            raise ValueError(f'threshold is {threshold!r}, but must be numbers or "otsu"')
        fill(options, threshold_mode=_OTSU)
        return None
    fill(options, threshold_mode=_FIXED)
    if isinstance(threshold, numbers.Real):
        fill(options, threshold=float(threshold))
        return None
    return framework.floats("threshold", threshold)


def spot(
    images: Array,
    *,
    sigma: float = 1.5,
    background_sigma: float | None = None,
    channel_weights: Array = None,
    weight: Array = None,
    dark: bool = False,
    q: float = 0.95,
    threshold: Array = None,
    connectivity: int = 8,
    min_area: int = 9,
    max_area: int | None = None,
    clear_border: bool = False,
    top_k: int = 16,
    patch_size: int = 64,
    extent: float = 0.75,
    max_components: int | None = None,
    layout: str | None = None,
    stream: int | None = None,
) -> Spots:
    """Filters each image, cuts it at a threshold, measures the objects and samples the largest.

    Args:
        images: [H, W], one image with channels, or a batch of those.
        sigma: Of the Gaussian blur, from 0 (none) to 128.
        background_sigma: Of a second, wider blur that is subtracted, to remove uneven light.
        channel_weights: [C]: the channels are summed under these, not averaged.
        weight: [1, C, kh, kw]: the score is this convolution, with the edge repeated, in place of
            the three above.
        dark: Finds dark objects, by negating the score.
        q: The quantile of each score image that becomes its threshold.
        threshold: In place of `q`: a number, one per image, or "otsu".
        connectivity: 4 or 8.
        min_area: Smaller components become background.
        max_area: So do larger ones.
        clear_border: So do those that touch the border.
        top_k: How many of the largest components get a patch.
        patch_size: A patch's side.
        extent: A patch's radius, as a share of the longer side of its component's box.
        max_components: The table's rows per image. None fits the largest count, which waits for
            the GPU and so cannot be captured in a graph.
        layout: "channels_first" or "channels_last". None takes the axis of at most 4 entries.
        stream: The CUDA stream's handle, for GPU arrays other than PyTorch's and CuPy's.
    """
    framework = framework_of(images, stream)
    tensor = framework.tensor(framework.typed("images", images, IMAGE_TYPES))
    options = fill(
        _core.SpotOptions(),
        layout=LAYOUTS.index(image_layout(tensor.shape, layout)),
        sigma=sigma,
        background_sigma=0 if background_sigma is None else background_sigma,
        dark=int(bool(dark)),
        q=q,
        connectivity=connectivity,
        min_area=min_area,
        max_area=NO_LIMIT if max_area is None else max_area,
        clear_border=int(bool(clear_border)),
        top_k=top_k,
        patch_size=patch_size,
        extent=extent,
    )
    channels = (
        None if channel_weights is None else framework.floats("channel_weights", channel_weights)
    )
    taps = None if weight is None else framework.floats("weight", weight)
    thresholds = _set_threshold(framework, options, threshold)
    return Spots(
        **compute_outputs(
            framework,
            _FIELDS,
            options,
            max_components,
            partial(_core.spot_query, tensor, options),
            lambda outputs: _core.spot(
                framework.context, tensor, channels, taps, thresholds, outputs, options
            ),
        )
    )
