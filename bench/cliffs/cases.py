"""Each operation on given arrays, with its peers. Both sides allocate their results."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from typing import Any

import cc3d
import cv2
import edt
import numpy as np
import sep
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from skimage import filters, segmentation
from skimage.measure import regionprops_table
from skimage.morphology import remove_small_objects

import foveal
from peers import spot_common, spot_opencv
from peers.workloads import Array

Call = Callable[[], Any]
_REACH = {4: 1, 8: 2, 6: 1, 18: 2, 26: 3}


@dataclass
class Case:
    """`check` takes our result and a peer's."""

    title: str
    ours: Call
    peers: dict[str, Call]
    check: Callable[[Any, Any], None] = np.testing.assert_array_equal


def _title(array: Array, *options: object) -> str:
    flags = array.flags
    order = "" if flags.c_contiguous else " transposed" if flags.f_contiguous else " strided"
    return ", ".join([f"{array.dtype} {list(array.shape)}{order}", *map(str, options)])


def _within(bound: float) -> Callable[[Any, Any], None]:
    return lambda ours, theirs: np.testing.assert_allclose(
        ours, np.reshape(theirs, np.shape(ours)), rtol=0, atol=bound
    )


def _bytes(mask: Array) -> Array:
    return (mask if mask.itemsize == 1 else mask != 0).view(np.uint8)


def _for_opencv(image: Array) -> Array:
    """It filters these types into floats."""
    return image if image.dtype in (np.uint8, np.uint16, np.float32) else image.astype(float)


def _depth(image: Array) -> int:
    return cv2.CV_32F if image.dtype in (np.uint8, np.uint16, np.float32) else cv2.CV_64F


def label(image: Array, connectivity: Any, stats: bool = False, multivalue: bool = False) -> Case:
    """Peers give the count. OpenCV has no volumes and no values, and SciPy no table."""

    def opencv() -> int:
        find = cv2.connectedComponentsWithStats if stats else cv2.connectedComponents
        return int(find(_bytes(image), connectivity=connectivity)[0]) - 1

    def with_cc3d() -> int:
        labels, count = cc3d.connected_components(
            image, connectivity=connectivity, return_N=True, binary_image=not multivalue
        )
        if stats:
            cc3d.statistics(labels, no_slice_conversion=True)
        return int(count)

    structure = ndimage.generate_binary_structure(image.ndim, _REACH[connectivity])
    peers: dict[str, Call] = (
        {"cc3d": with_cc3d} if multivalue or image.ndim == 3 else {"OpenCV": opencv}
    )
    if not multivalue and not stats:
        peers["SciPy"] = lambda: ndimage.label(image, structure)[1]
    return Case(
        _title(image, connectivity, *["stats"] * stats, *["multivalue"] * multivalue),
        lambda: (
            foveal.label(image, connectivity=connectivity, stats=stats, multivalue=multivalue).count
        ),
        peers,
    )


def remove_small(mask: Array, area: int) -> Case:
    """With diagonals."""
    # Python 3.10's scikit-image has only the older keyword.
    is_older = "max_size" not in signature(remove_small_objects).parameters
    limit = {"min_size": area} if is_older else {"max_size": area - 1}
    return Case(
        _title(mask, area),
        lambda: foveal.remove_small(mask, area, connectivity=8 if mask.ndim == 2 else 26),
        {"scikit-image": lambda: remove_small_objects(mask != 0, connectivity=mask.ndim, **limit)},
    )


def keep_largest(mask: Array) -> Case:
    """Components can tie, so only their sizes are compared."""
    connectivity: Any = 8 if mask.ndim == 2 else 26
    return Case(
        _title(mask),
        lambda: foveal.keep_largest(mask, connectivity=connectivity),
        {"cc3d": lambda: cc3d.largest_k(mask != 0, 1, connectivity=connectivity)},
        lambda ours, theirs: np.testing.assert_equal(ours.sum(), np.count_nonzero(theirs)),
    )


def fill_holes(mask: Array) -> Case:
    """The background joins across faces."""
    return Case(
        _title(mask),
        lambda: foveal.fill_holes(mask, connectivity=4 if mask.ndim == 2 else 6),
        {"SciPy": lambda: ndimage.binary_fill_holes(mask)},
    )


def conv(image: Array, kernel: Array, *remarks: str) -> Case:
    """One odd kernel on each channel of [H, W, C]."""
    channels = image.shape[2]
    weight = np.tile(kernel, (channels, 1, 1, 1))
    padding = [side // 2 for side in kernel.shape]
    # OpenCV's transform for large kernels is less accurate than a direct sum.
    bound = 1e-4 * float(np.abs(kernel).sum()) * float(np.abs(image).max())
    return Case(
        _title(image, "x".join(map(str, kernel.shape)), *remarks),
        lambda: foveal.conv(
            image, weight, padding=padding, groups=channels, layout="channels_last"
        ),
        {
            "OpenCV": lambda: cv2.filter2D(
                _for_opencv(image), _depth(image), kernel, borderType=cv2.BORDER_CONSTANT
            )
        },
        _within(bound),
    )


def im2col(planes: Array, side: int) -> Case:
    """Of [C, H, W], without padding."""

    def copy() -> Array:
        windows = sliding_window_view(planes, (side, side), (1, 2)).transpose(0, 3, 4, 1, 2)
        return windows.astype(np.result_type(planes, np.float32), order="C")

    return Case(
        _title(planes, side), lambda: foveal.im2col(planes, side), {"NumPy": copy}, _within(0)
    )


def quantile(values: Array, shares: int, axis: int | None) -> Case:
    """Evenly spaced values of q."""
    q = [share / (shares + 1) for share in range(1, shares + 1)]
    return Case(
        _title(values, f"{shares} q", f"axis {axis}"),
        lambda: foveal.quantile(values, q, axis=axis),
        {"NumPy": lambda: np.quantile(values, q, axis=axis)},
        _within(1e-6 * float(np.abs(values).max())),
    )


def pyramid(image: Array, levels: int) -> Case:
    """Of [H, W, C]. OpenCV's levels must be floats too."""

    def opencv() -> Array:
        level: Array = np.asarray(image, np.float32)
        for _ in range(1, levels):
            size = [max(side // 2, 1) for side in level.shape[1::-1]]
            level = cv2.pyrDown(level, None, size, cv2.BORDER_REPLICATE)
        return level

    return Case(
        _title(image, f"{levels} levels"),
        lambda: foveal.pyramid(image, levels=levels, layout="channels_last").levels[-1],
        {"OpenCV": opencv},
        _within(1e-5 * float(np.abs(image).max())),
    )


def foveate(image: Array, places: Array) -> Case:
    """Patches as `spot` takes them, at each x, y and radius."""
    levels = foveal.pyramid(image, levels=spot_common.LEVELS)
    planes = [np.asarray(level, np.float32, order="C") for level in levels.levels]
    x, y, radius = places.T
    gazes = np.stack([x, y, radius / 1.5, radius, np.full_like(x, spot_common.LOD_SIGMA)], 1)
    return Case(
        _title(image, f"{len(places)} gazes"),
        lambda: foveal.foveate(levels, gazes, patch_size=spot_common.PATCH),
        {"OpenCV": lambda: spot_opencv.gaze_by_gaze(planes, places)},
        _within(0.03 * float(np.ptp(image))),  # OpenCV rounds places to a 32nd of a pixel.
    )


def gaussian(image: Array, sigma: float) -> Case:
    """OpenCV for an image, and SciPy for a volume."""
    radius, real = int(np.ceil(3 * sigma)), np.result_type(image, np.float32)
    taps = cv2.getGaussianKernel(2 * radius + 1, sigma)

    def opencv() -> Array:
        source, border = _for_opencv(image), cv2.BORDER_REPLICATE
        return cv2.sepFilter2D(source, _depth(image), taps, taps, borderType=border)

    def scipy() -> Any:
        return ndimage.gaussian_filter(image, sigma, output=real, mode="nearest", radius=radius)

    return Case(
        _title(image, f"sigma {sigma}"),
        lambda: foveal.gaussian(image, sigma, ndim=image.ndim),
        {"OpenCV": opencv} if image.ndim == 2 else {"SciPy": scipy},
        _within(5e-3 * float(np.abs(image).max())),
    )


def background(image: Array, size: int) -> Case:
    """SEP takes a clipped mode, which is near the median only for noise."""
    real = np.result_type(image, np.float32)
    return Case(
        _title(image, size),
        lambda: foveal.background(image, size),
        {"SEP": lambda: sep.Background(np.ascontiguousarray(image, real), bw=size, bh=size).back()},
        lambda ours, theirs: _within(0.1 * image.std())(ours.mean(), theirs.mean()),
    )


def threshold(image: Array) -> Case:
    """Otsu's."""
    return Case(
        _title(image),
        lambda: foveal.threshold(image, "otsu", ndim=image.ndim),
        {"scikit-image": lambda: filters.threshold_otsu(image)},
        _within(float(np.ptp(image)) / 50),
    )


def distance(mask: Array) -> Case:
    """The mask has a zero."""
    return Case(
        _title(mask),
        lambda: foveal.distance(mask, ndim=mask.ndim),
        {"edt": lambda: edt.edt(_bytes(mask), parallel=cv2.getNumThreads())},
        _within(1e-6 * max(mask.shape)),
    )


def expand(labels: Array, reach: int) -> Case:
    """Labels can tie for a pixel, so only what they cover is compared."""
    return Case(
        _title(labels, reach),
        lambda: foveal.expand(labels, reach, ndim=labels.ndim),
        {"scikit-image": lambda: segmentation.expand_labels(labels, reach)},
        lambda ours, theirs: np.testing.assert_array_equal(ours != 0, theirs != 0),
    )


def watershed(relief: Array, markers: Array) -> Case:
    """The two break ties differently, so only the markers that they keep are compared."""
    return Case(
        _title(relief, f"{np.count_nonzero(markers)} markers"),
        lambda: foveal.watershed(relief, markers, connectivity=4 if relief.ndim == 2 else 6).labels,
        {"scikit-image": lambda: segmentation.watershed(relief, markers)},
        lambda ours, theirs: np.testing.assert_array_equal(np.unique(ours), np.unique(theirs)),
    )


def measure(labels: Array, intensity: Array) -> Case:
    """The columns that most people ask for."""
    columns = ["area", "bbox", "centroid", "intensity_mean"]
    return Case(
        _title(labels, f"{labels.max()} labels", f"{intensity.dtype} intensity"),
        lambda: foveal.measure(labels, intensity, properties=columns, ndim=labels.ndim)["area"],
        {"scikit-image": lambda: regionprops_table(labels, intensity, columns)["area"]},
        lambda ours, theirs: np.testing.assert_array_equal(ours[ours > 0], theirs),
    )


def select(labels: Array, keep: Array) -> Case:
    """NumPy looks each label up in a table."""

    def look_up() -> Array:
        return np.concatenate([[0], keep.cumsum() * keep], dtype=np.int32).take(labels)

    return Case(
        _title(labels, f"{len(keep)} labels"),
        lambda: foveal.select(labels, keep, ndim=labels.ndim).labels,
        {"NumPy": look_up},
    )


def spot(images: Array, level: float) -> Case:
    """A batch of grey images, to each one's table. Rounding can move a pixel across the level."""
    taps, border = spot_common.TAPS, cv2.BORDER_REPLICATE

    def count(image: Array) -> int:
        score = cv2.sepFilter2D(_for_opencv(image), _depth(image), taps, taps, borderType=border)
        table = cv2.connectedComponentsWithStats(_bytes(score > level))[2]
        return int(np.count_nonzero(table[1:, cv2.CC_STAT_AREA] >= spot_common.MIN_AREA))

    return Case(
        _title(images),
        lambda: foveal.spot(images, threshold=level, top_k=0, layout="grey").count.sum(),
        {"OpenCV": lambda: sum(map(count, images))},
        lambda ours, theirs: np.testing.assert_allclose(ours, theirs, rtol=0.01, atol=2),
    )
