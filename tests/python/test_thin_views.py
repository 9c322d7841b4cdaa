"""A view gives the same result as its dense copy, whichever of its axes have one entry.

Axes get merged and dropped on the way to a kernel, and then take one another's strides.
"""

import itertools

import numpy as np
import pytest

import foveal
from conftest import arrays_of

LAYOUTS = ("channels_first", "channels_last")
BOUND = 255 * 1e-5  # That of docs/foveation.md. Whole numbers must therefore be equal.


def channels_of(x, layout):
    return x.shape[1 if layout == "channels_first" else -1]


def small_integers(*shape):
    """As weights they make every order of summation exact."""
    return np.random.default_rng(1).integers(1, 4, shape).astype(np.float32)


def conv(x, put):
    for layout, size, (grouped, outputs) in itertools.product(
        LAYOUTS, (1, 3), ((False, 1), (False, 5), (True, 1), (True, 2))
    ):
        groups = channels_of(x, layout) if grouped else 1
        weight = small_integers(groups * outputs, channels_of(x, layout) // groups, size, size)
        yield foveal.conv(x, put(weight), padding="same", groups=groups, layout=layout)


def im2col(x, _put):
    for layout, size in itertools.product(LAYOUTS, (1, 3)):
        yield foveal.im2col(x, (size, size), padding=size // 2, layout=layout)


def label(x, _put):
    for connectivity in (4, 26):
        options = {"connectivity": connectivity, "threshold": 100}
        found = foveal.label(x, stats=True, intensity=x, **options)
        yield from (found.labels, found.bbox, found.intensity_max)
        yield foveal.fill_holes(x, **options)


def quantile(x, _put):
    for count in range(1, 5):
        for axes in itertools.combinations(range(4), count):
            yield foveal.quantile(x, [0.3, 1], axis=axes)


def look(x, put):
    gazes = np.tile(np.float32(foveal.gaze((8, 8), (4, 4), 6)), (len(x), 1, 1))
    for layout, kind in itertools.product(LAYOUTS, ("gaussian", "laplacian")):
        pyramid = foveal.pyramid(x, levels=3, kind=kind, layout=layout)
        yield from pyramid.levels
        yield foveal.foveate(pyramid, put(gazes), patch_size=4)


def spot(x, put):
    for layout, size in itertools.product(LAYOUTS, (1, 3)):
        weight = put(small_integers(1, channels_of(x, layout), size, size))
        spots = foveal.spot(x, weight=weight, q=0.5, min_area=1, patch_size=4, layout=layout)
        yield from (spots.score, spots.labels, spots.patches)
        yield foveal.spot(x, top_k=0, layout=layout).score


def thin_crops():
    entries = (slice(1), slice(8), slice(None, None, 4))
    return itertools.product((slice(1), slice(2)), entries, entries, entries)


@pytest.mark.parametrize("framework", ["numpy", "cupy"])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize("operation", [conv, im2col, label, quantile, look, spot])
def test_a_thin_view_gives_the_result_of_its_copy(framework, dtype, operation, rng):
    arrays = arrays_of(framework)
    whole = rng.integers(0, 256, (2, 8, 8, 8)).astype(dtype)
    placed = arrays.put(whole)
    for crop in thin_crops():
        of_view = operation(placed[crop], arrays.put)
        of_copy = operation(arrays.put(whole[crop].copy()), arrays.put)
        for actual, expected in zip(of_view, of_copy, strict=True):
            np.testing.assert_allclose(
                arrays.get(actual), arrays.get(expected), rtol=0, atol=BOUND, err_msg=str(crop)
            )
