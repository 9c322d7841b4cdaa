"""distance, expand, watershed, measure and select, beside SciPy and scikit-image."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import data, measure, segmentation

import foveal

SHAPES = [((150, 210), None), ((150, 210), (0.7, 0.7)), ((150, 210), (2, 0.3))]
SHAPES += [((20, 40, 50), None), ((20, 40, 50), (2.9, 0.26, 0.31))]


def hills(rng, shape, sigma=3):
    return ndimage.gaussian_filter(rng.normal(size=shape), sigma)


@pytest.mark.parametrize(("shape", "spacing"), SHAPES)
def test_distance_is_scipys(arrays, rng, shape, spacing):
    mask = hills(rng, shape) > -0.05
    expected = ndimage.distance_transform_edt(mask, spacing)
    options = {"spacing": spacing, "ndim": len(shape)}
    found = arrays.get(foveal.distance(arrays.put(mask), **options))
    assert found.dtype == np.float32
    np.testing.assert_array_max_ulp(found, expected.astype(np.float32), 1 if spacing else 0)
    squares = arrays.get(foveal.distance(arrays.put(mask), squared=True, **options))
    assert squares.dtype == (np.float32 if spacing else np.int64)
    np.testing.assert_allclose(squares, expected**2, rtol=2e-7 if spacing else 1e-15)


def test_distance_is_exact_across_a_4k_frame():
    mask = np.ones((2160, 3840), bool)
    mask[0, 0] = False
    expected = np.hypot(*np.ogrid[:2160, :3840]).astype(np.float32)
    np.testing.assert_array_equal(foveal.distance(mask), expected)


@pytest.mark.parametrize(("shape", "spacing"), SHAPES)
@pytest.mark.parametrize("distance", [0, 1, 4.2, 100])
def test_expand_is_scikit_images(arrays, rng, shape, spacing, distance):
    labels = ndimage.label(hills(rng, shape, 2) > 0.12)[0].astype(np.uint16)
    found = foveal.expand(arrays.put(labels), distance, spacing=spacing, ndim=len(shape))
    found, expected = arrays.get(found), segmentation.expand_labels(labels, distance, spacing or 1)
    assert found.dtype == labels.dtype
    np.testing.assert_array_equal(found > 0, expected > 0)
    nearest = ndimage.distance_transform_edt(labels == 0, spacing)
    for label in np.unique(found[found != expected]):  # Ties may go either way.
        own = ndimage.distance_transform_edt(labels != label, spacing)
        np.testing.assert_allclose(own[found == label], nearest[found == label], rtol=1e-9)


def test_the_watershed_of_a_smooth_image_is_scikit_images(arrays, rng):
    image = hills(rng, (300, 400), 8).astype(np.float32)
    markers, count = ndimage.label(image == ndimage.minimum_filter(image, 3, mode="nearest"))
    expected = segmentation.watershed(image, markers, connectivity=2)
    marked = foveal.watershed(arrays.put(image), arrays.put(markers))
    assert marked.count is None
    assert np.mean(arrays.get(marked.labels) == expected) > 0.995
    free = foveal.watershed(arrays.put(image))
    assert arrays.get(free.count) == count
    renumbered = foveal.label(arrays.get(marked.labels), multivalue=True).labels
    np.testing.assert_array_equal(arrays.get(free.labels), renumbered)


@pytest.mark.parametrize(("shape", "spacing"), SHAPES)
@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_every_column_is_regionprops(arrays, rng, shape, spacing, dtype):
    labels = ndimage.label(hills(rng, shape, 1.5) > 0.05)[0] % 37  # So labels come in pieces.
    labels[labels == 5] = 0
    intensity = (rng.random(shape) * 60000).astype(dtype)
    found = foveal.measure(
        arrays.put(labels), arrays.put(intensity), spacing=spacing, ndim=len(shape)
    )
    found = {name: arrays.get(column) for name, column in found.items()}
    assert len(found) == (13 if len(shape) == 3 else 16 if spacing == (2, 0.3) else 17)
    assert all(len(column) == labels.max() and not column[4].any() for column in found.values())
    for region in measure.regionprops(labels, intensity.astype(float), spacing=spacing):
        for name, column in found.items():
            is_sum = name == "intensity_sum"
            expected = region.image_intensity.sum() if is_sum else region[name]
            # A flat object's is 0, where scikit-image has the root of its own rounding.
            power = 2 if name == "axis_minor_length" else 1
            own = column[region.label - 1]
            np.testing.assert_allclose(
                own**power, np.power(expected, power), 1e-9, 1e-9, err_msg=name
            )


def test_a_batch_has_rows_for_its_largest_label_unless_they_are_stated(arrays):
    labels = arrays.put(np.array([[[1, 1, 0]], [[3, -2, 1]]], np.int8))
    for rows, expected in [(None, [[2, 0, 0], [1, 0, 1]]), (1, [[2], [1]]), (0, [[], []])]:
        found = foveal.measure(labels, properties="area", max_label=rows, ndim=2)
        assert {name: arrays.get(area).tolist() for name, area in found.items()} == {
            "area": expected
        }


def test_select_takes_a_comparison_of_columns(arrays):
    labels = foveal.label(data.coins() > 107).labels
    keep = foveal.measure(labels)["area"] > 1000
    found = foveal.select(arrays.put(labels), arrays.put(keep))
    expected = foveal.label(data.coins() > 107, min_area=1001)
    assert arrays.get(found.count) == expected.count
    np.testing.assert_array_equal(arrays.get(found.labels), expected.labels)
    assert foveal.select(labels, []).count == 0


def test_a_hole_takes_the_one_label_around_it(arrays):
    labels = np.array([[7, 7, 7, 7, 7], [7, 0, 7, 0, 2], [7, 7, 7, 2, 2]], np.int16)
    filled = arrays.get(foveal.fill_holes(arrays.put(labels), multivalue=True))
    assert (filled.dtype, filled[1].tolist()) == (np.int16, [7, 7, 7, 0, 2])


ONES = np.ones((4, 5), np.int32)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: foveal.distance(ONES[None]), ValueError, "mask has shape.*pass ndim"),
        (lambda: foveal.distance(ONES, spacing=-1), ValueError, "spacing is -1"),
        (lambda: foveal.distance(ONES, spacing=(1, 2, 3)), ValueError, "one number or 2"),
        (lambda: foveal.expand(ONES / 2, 1), TypeError, "labels has type float64"),
        (lambda: foveal.watershed(ONES[None]), ValueError, "pass connectivity"),
        (lambda: foveal.watershed(ONES, ONES > 0), TypeError, "label them first"),
        (lambda: foveal.select(ONES, [1, 3]), TypeError, "a bool for each label"),
        (lambda: foveal.measure(ONES, properties=["size"]), ValueError, "'size' is no.*area, bbox"),
        (lambda: foveal.measure(ONES, properties="intensity_sum"), ValueError, "intensity;.*bbox"),
        (lambda: foveal.measure(ONES * np.int64(2**40)), ValueError, "renumber"),
        (lambda: foveal.spot(ONES, split="blobs"), ValueError, "None, 'shape', 'peaks'"),
        (lambda: foveal.spot(ONES, depth=1), ValueError, "split is not set"),
        (lambda: foveal.spot(ONES, split="shape", depth=-1), ValueError, "at least 0"),
        (lambda: foveal.spot(ONES, properties=["flux"]), ValueError, "intensity_sum"),
    ],
)
def test_refusals_name_the_cause(call, error, words):
    with pytest.raises(error, match=words):
        call()
