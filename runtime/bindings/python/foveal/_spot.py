"""The whole chain: find, measure and look."""

from dataclasses import dataclass, fields

from . import _core
from ._frameworks import Array, framework_of
from ._options import IMAGE_TYPES, LAYOUTS, NO_LIMIT, fill, image_layout, refuse_unsupported
from ._tables import compute_outputs


@dataclass(frozen=True)
class Spots:
    """What `spot` found. N is there if the images have it. Unused rows and patches are zero.

    Attributes:
        score: float32 [N, H, W]: the blurred mean of the channels.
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
    """Blurs each image, cuts it at a quantile, measures the objects and samples the largest.

    Args:
        images: [H, W], one image with channels, or a batch of those.
        sigma: Of the Gaussian blur, from 0 (none) to 128.
        background_sigma: Unsupported in this version.
        channel_weights: Unsupported in this version.
        weight: Unsupported in this version.
        dark: Finds dark objects, by negating the score.
        q: The quantile of each score image that becomes its threshold.
        threshold: Unsupported in this version.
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
    refuse_unsupported(
        background_sigma=background_sigma,
        channel_weights=channel_weights,
        weight=weight,
        threshold=threshold,
    )
    framework = framework_of(images, stream)
    tensor = framework.tensor(framework.typed("images", images, IMAGE_TYPES))
    options = fill(
        _core.SpotOptions(),
        layout=LAYOUTS.index(image_layout(tensor.shape, layout)),
        sigma=sigma,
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
    return Spots(
        **compute_outputs(
            framework,
            [field.name for field in fields(Spots)],
            options,
            max_components,
            lambda output: _core.spot_query(tensor, options, output),
            lambda outputs: _core.spot(framework.context, tensor, outputs, options),
        )
    )
