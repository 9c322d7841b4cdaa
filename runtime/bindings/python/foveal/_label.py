"""Connected-component labelling."""

import math
import numbers
import warnings
from dataclasses import dataclass

from . import _core
from ._frameworks import Array, Framework, framework_of, type_name
from ._options import NO_LIMIT, fill, refuse_unsupported
from ._tables import COLUMNS, compute_outputs

_TYPES = ("bool", "uint8", "int16", "uint16", "int32", "uint32", "float32")
_WIDER_THAN_FLOAT32 = ("int64", "uint64", "float64", "float128")


@dataclass(frozen=True)
class Components:
    """What `label` found. The table's columns are None without `stats`.

    Attributes:
        labels: int32, in the image's shape. 0 is background.
        count: int32, in the batch's shape: the true count, even if the table is shorter.
        area: int32 [..., M]. Row i describes the (i + 1)-th component; unused rows are zero.
        bbox: int32 [..., M, 4]: top, left, bottom + 1, right + 1.
        centroid: float64 [..., M, 2]: y, x.
        first: int32 [..., M]: the flat index of the first pixel.
    """

    labels: Array
    count: Array
    area: Array = None
    bbox: Array = None
    centroid: Array = None
    first: Array = None


def _check_axes(shape: tuple[int, ...], connectivity: int | None) -> None:
    if len(shape) == 3 and shape[2] in (3, 4) and min(shape[:2]) > shape[2]:
        warnings.warn(
            f"image has shape {shape}, like a colour photograph, but label takes no channel axis",
            stacklevel=3,
        )
    if connectivity is None and len(shape) > 2:
        raise ValueError(
            f"image has shape {shape}, which may be a volume or a batch: pass connectivity"
        )


def _mask(framework: Framework, image: Array, threshold: object) -> Array:
    """The foreground of a type that would lose values as float32."""
    if threshold is None:
        return framework.adopt((image < 0) | (image > 0))
    if not isinstance(threshold, numbers.Real):
        threshold = framework.real("threshold", threshold)[..., None, None]
    elif "int" in type_name(image) and abs(float(threshold)) < 2**63:
        threshold = math.floor(threshold)  # Against a float, large integers would be rounded.
    return framework.adopt(image > threshold)


def label(
    image: Array,
    *,
    connectivity: int | None = None,
    threshold: Array = None,
    multivalue: bool = False,
    compact: bool = True,
    min_area: int = 0,
    max_area: int | None = None,
    clear_border: bool = False,
    stats: bool = False,
    intensity: Array = None,
    max_components: int | None = None,
    stream: int | None = None,
) -> Components:
    """Numbers the connected components of each image as `scipy.ndimage.label` does.

    Args:
        image: [..., H, W]. Leading axes are a batch.
        connectivity: 4 or 8. None means 8 for a 2-D array, and is an error for any other.
        threshold: Foreground is `image > threshold`, a number or one per image. With None it is
            `image != 0`. NaN is background.
        multivalue: Unsupported in this version.
        compact: With False, a label is 1 + the flat index of its component's first pixel.
        min_area: Smaller components become background before numbering.
        max_area: So do larger ones.
        clear_border: So do those that touch the border.
        stats: Whether to fill the table.
        intensity: Unsupported in this version.
        max_components: The table's rows per image. None fits the largest count, which waits for
            the GPU and so cannot be captured in a graph.
        stream: The CUDA stream's handle, for GPU arrays other than PyTorch's and CuPy's.
    """
    refuse_unsupported(intensity=intensity)
    framework = framework_of(image, stream)
    image = framework.real("image", image)
    _check_axes(tuple(image.shape), connectivity)
    if type_name(image) in _WIDER_THAN_FLOAT32:
        image, threshold = _mask(framework, image, threshold), None
    tensor = framework.tensor(framework.typed("image", image, _TYPES))

    is_number = isinstance(threshold, numbers.Real)
    per_image = None if threshold is None or is_number else framework.floats("threshold", threshold)
    options = fill(
        _core.LabelOptions(),
        connectivity=8 if connectivity is None else connectivity,
        use_threshold=int(is_number),
        threshold=threshold if is_number else 0.0,
        multivalue=int(bool(multivalue)),
        compact=int(bool(compact)),
        clear_border=int(bool(clear_border)),
        min_area=min_area,
        max_area=NO_LIMIT if max_area is None else max_area,
    )
    return Components(
        **compute_outputs(
            framework,
            ("labels", "count", *(COLUMNS if stats else ())),
            options,
            max_components,
            lambda output: _core.label_query(tensor, options, output),
            lambda outputs: _core.label(framework.context, tensor, per_image, outputs, options),
        )
    )
