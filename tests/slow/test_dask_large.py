"""An image with more pixels than one call takes."""

import dask.array as da
import numpy as np

import foveal.dask


def test_an_image_past_two_to_the_31_pixels_is_labelled_in_chunks():
    side = 46_341
    image = da.zeros((side, side), dtype=np.uint8, chunks=8192)
    image[0, 0] = image[-1, -1] = 1
    found = foveal.dask.label(image)
    labels = found.labels
    corners = da.compute(found.count, labels[0, 0], labels[-1, -1], da.count_nonzero(labels))
    assert corners == (2, 1, 2, 2)


def test_spot_splits_and_measures_past_two_to_the_31_pixels():
    """Two discs that overlap lie on a corner of four tiles, near the end."""
    side, corner = 46_341, 45_056 - 30
    y, x = np.ogrid[:60, :60]
    pair = 200 * ((np.hypot(y - 30, x - 20) < 12) | (np.hypot(y - 28, x - 40) < 12)).astype(
        np.uint8
    )
    image = da.zeros((side, side), dtype=np.uint8, chunks=4096)
    box = (slice(corner, corner + 60),) * 2
    image[box] = pair
    options = {"split": "shape", "threshold": 100, "properties": ["perimeter_crofton"]}
    found, expected = foveal.dask.spot(image, **options), foveal.spot(pair, **options)
    labels, bbox, columns, patches = da.compute(
        found.labels[box], found.bbox, found.properties, found.patches
    )
    assert (labels.dtype, labels.max()) == (np.int64, 2)
    np.testing.assert_array_equal(labels, expected.labels)
    np.testing.assert_array_equal(bbox, expected.bbox + corner)
    np.testing.assert_equal(columns, expected.properties)
    np.testing.assert_allclose(patches[:2, 32, 32], 200, rtol=1e-5)
