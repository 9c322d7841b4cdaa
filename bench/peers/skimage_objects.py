"""scikit-image's watershed, regionprops_table, and the usual recipe that chains them."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage
from skimage import feature, filters, measure, segmentation

import foveal

from . import objects
from .timing import Timer, timer
from .workloads import Array

# It has no intensity_sum, which its users get from the mean.
COLUMNS = [name for name in foveal.measure([[1]], [[1]]) if name != "intensity_sum"]


def split(image: Array) -> Array:
    """Blur, Otsu's threshold, distance, peaks and watershed."""
    blurred = filters.gaussian(image, 1.5)
    mask = blurred > filters.threshold_otsu(blurred)
    distance = ndimage.distance_transform_edt(mask)
    peaks = feature.peak_local_max(distance, min_distance=7, exclude_border=False)
    markers = np.zeros(mask.shape, np.int32)
    markers[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    return np.asarray(segmentation.watershed(-distance, markers, mask=mask, connectivity=2))


def _watershed(relief: Array) -> Callable[[], object]:
    """Its markers are ready, one at the bottom of each of foveal's basins."""
    mask = relief < 0
    ours = foveal.watershed(relief, mask=mask, depth=0.75)
    numbers = np.arange(1, ours.count + 1)
    markers = np.zeros(relief.shape, np.int32)
    markers[tuple(np.transpose(ndimage.minimum_position(relief, ours.labels, numbers)))] = numbers

    def run() -> Array:
        return np.asarray(segmentation.watershed(relief, markers, mask=mask, connectivity=2))

    np.testing.assert_array_less(0.98, np.mean(run()[mask] == ours.labels[mask]))
    return run


def _measure(labels: Array) -> Callable[[], object]:
    image = objects.make("nuclei", labels.shape)

    def run() -> dict[str, Array]:
        return dict(measure.regionprops_table(labels, image, COLUMNS))

    theirs, ours = run(), foveal.measure(labels, image)
    for name in "area", "intensity_std", "axis_minor_length", "perimeter_crofton", "euler_number":
        np.testing.assert_allclose(theirs[name], ours[name], rtol=1e-9, atol=1e-6)
    return run


def _spot(image: Array) -> Callable[[], object]:
    def run() -> dict[str, Array]:
        return dict(measure.regionprops_table(split(image), image, COLUMNS))

    ours = foveal.spot(image, split="shape", top_k=0).count
    np.testing.assert_allclose(len(run()["area"]), ours, rtol=0.15)
    return run


def prepare(array: Array, _threads: int, step: str) -> Timer:
    """Checks the result. scikit-image has one thread."""
    steps = {"watershed": _watershed, "measure": _measure, "spot": _spot}
    return timer(steps[step](array), lambda: None)
