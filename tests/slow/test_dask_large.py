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
