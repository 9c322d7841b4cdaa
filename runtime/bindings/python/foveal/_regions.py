"""Labels from a watershed, and from a choice among other labels."""

from . import _core
from ._frameworks import Array, framework_of
from ._label import Components
from ._options import REAL_TYPES, trailing_axes
from ._routing import traceable

__all__ = ["select", "watershed"]

DEFAULTS = _core.watershed_options
_OUTPUTS = _core.regions_outputs()


@traceable
def watershed(
    image: Array,
    markers: Array = None,
    *,
    mask: Array = None,
    depth: float = DEFAULTS.depth,
    connectivity: int | None = None,
    stream: int | None = None,
) -> Components:
    """Cuts the mask into basins around the image's minima, or around the markers.

    Without markers, `.labels` are numbered as `label` numbers them. With markers they have their
    type and numbers, a part of the mask without one is 0, and `.count` is None.

    Args:
        image: [..., H, W] or [..., D, H, W]. Negate it for basins around its peaks. A NaN or
            infinite pixel is missing, and gets 0.
        markers: Integers in the image's shape; 0 is none.
        mask: In the image's shape. Pixels where it is 0 or NaN get 0.
        depth: Two basins stay apart only if both reach more than this below the pass between them.
            Not with markers.
        connectivity: As for `label`.
        stream: The CUDA stream's handle, for GPU arrays other than PyTorch's and CuPy's.
    """
    framework = framework_of(image, stream)
    image = framework.view("image", image, REAL_TYPES)
    if connectivity is None and len(image.shape) > 2:
        raise ValueError(
            f"image has shape {image.shape}, which may be a volume or a batch: pass connectivity"
        )
    connectivity = DEFAULTS.connectivity if connectivity is None else connectivity
    mask = None if mask is None else framework.view("mask", mask, REAL_TYPES)
    markers = None if markers is None else framework.view("markers", markers, REAL_TYPES)
    found = _core.watershed(framework, locals()).run_for(
        _OUTPUTS if markers is None else ["labels"]
    )
    return Components(found["labels"], found.get("count"))


@traceable
def select(
    labels: Array, keep: Array, *, ndim: int | None = None, stream: int | None = None
) -> Components:
    """Keeps some labels, and numbers them 1 to `.count` in their order. The rest become 0.

    Args:
        labels: Integers: one image or volume, or a batch of them.
        keep: bool [..., M], as a comparison of a column gives it: entry i is for label i + 1.
        ndim: 2 or 3: how many trailing axes make one image. None serves a 2-D array only.
        stream: The CUDA stream's handle, for GPU arrays other than PyTorch's and CuPy's.
    """
    framework = framework_of(labels, stream)
    labels = framework.view("labels", labels, REAL_TYPES)
    ndim = trailing_axes("labels", labels.shape, ndim)
    keep = framework.adopt(keep)
    if 0 in keep.shape:  # An empty list has no type.
        keep = framework.convert(keep, "bool")
    keep = framework.view("keep", keep, REAL_TYPES)
    if keep.dtype != "bool":  # They may be meant as a list of labels.
        raise TypeError(f"keep has type {keep.dtype}, but must hold a bool for each label")
    return Components(**_core.select(framework, locals()).run_for(_OUTPUTS))
