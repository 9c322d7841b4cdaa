"""Connected-component labelling."""

from dataclasses import dataclass
from typing import Any

from . import _core
from ._foreground import Foreground
from ._frameworks import Array
from ._options import REAL_TYPES
from ._routing import traceable
from ._tables import COLUMNS, INTENSITY_COLUMNS, compute_outputs

__all__ = ["Components", "label"]

DEFAULTS = _core.label_options


@dataclass(frozen=True, eq=False)
class Components:
    """What `label`, `watershed` or `select` found. Only `label` with `stats` fills the table.

    Attributes:
        labels: int32, in the image's shape. 0 is background.
        count: int32, in the batch's shape: the true count, even if the table is shorter.
        area: int32 [..., M]. Row i describes the (i + 1)-th component; unused rows are zero.
        bbox: int32 [..., M, 4 or 6]: minima, then maxima + 1, in axis order.
        centroid: float64 [..., M, 2 or 3], in axis order.
        first: int32 [..., M]: the flat index of the first pixel.
        intensity_min: [..., M], in the type of `intensity`. None without one.
        intensity_max: Likewise.
        intensity_mean: Likewise, as float64. One NaN pixel makes all three NaN.
    """

    labels: Array
    count: Array
    area: Array = None
    bbox: Array = None
    centroid: Array = None
    first: Array = None
    intensity_min: Array = None
    intensity_max: Array = None
    intensity_mean: Array = None


@traceable
def label(
    image: Array,
    *,
    connectivity: int | None = None,
    threshold: Array = None,
    multivalue: bool = DEFAULTS.multivalue,
    compact: bool = DEFAULTS.compact,
    min_area: int = DEFAULTS.min_area,
    max_area: int | None = None,
    clear_border: bool = DEFAULTS.clear_border,
    stats: bool = False,
    intensity: Array = None,
    max_components: int | None = None,
    stream: int | None = None,
) -> Components:
    """Numbers the connected components of each image as `scipy.ndimage.label` does.

    Args:
        image: [..., H, W] or [..., D, H, W]. Leading axes are a batch.
        connectivity: 4 or 8 labels the last two axes, and 6, 18 or 26 the last three. None means 8
            for a 2-D array, and is an error for any other.
        threshold: Foreground is `image > threshold`, a number or one per image. With None it is
            `image != 0`. NaN is background. The comparison is exact, except that a float32 image
            rounds a plain Python number to float32, as NumPy does.
        multivalue: Only equal integers join. Cannot go with a threshold.
        compact: With False, a label is 1 + the flat index of its component's first pixel.
        min_area: Smaller components become background before numbering.
        max_area: So do larger ones.
        clear_border: So do those that touch the border.
        stats: Whether to fill the table.
        intensity: An image of the same shape, for three more columns. Implies `stats`.
        max_components: The table's rows per image. None fits the largest count, which waits for
            the GPU and so cannot be captured in a graph.
        stream: The CUDA stream's handle, for GPU arrays other than PyTorch's and CuPy's.
    """
    source = Foreground(image, connectivity, threshold, multivalue, stream, 5)
    connectivity = DEFAULTS.connectivity if connectivity is None else connectivity
    max_area = DEFAULTS.max_area if max_area is None else max_area
    return components_of(source, COLUMNS if stats or intensity is not None else (), locals())


def components_of(
    source: Foreground, columns: tuple[str, ...], options: dict[str, Any]
) -> Components:
    """With only these columns, and those of an intensity among the options."""
    framework = source.framework
    arguments = options | source.fields
    if (intensity := options.get("intensity")) is not None:
        arguments["intensity"] = framework.view("intensity", intensity, REAL_TYPES)
        columns += INTENSITY_COLUMNS
    found = compute_outputs(_core.label, framework, arguments, ("labels", "count"), columns)
    components = object.__new__(Components)  # A frozen class's __init__ takes a microsecond.
    vars(components).update(found)
    return components
