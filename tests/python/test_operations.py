import json
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage
from skimage import data

import foveal
from models import assert_table, components

VECTORS = Path(__file__).parents[1] / "data/foveate"
GOLDEN = json.loads((VECTORS / "cases.json").read_text())
WARPED = [c for c in GOLDEN["cases"] if (c["pyramid"], c["mode"]) == ("gaussian", "warped")]


@pytest.mark.parametrize("case", WARPED, ids=lambda case: case["name"])
def test_foveate_gives_the_golden_vectors(arrays, case):
    images = arrays.put(np.load(VECTORS / case["image"]))
    pyramid = foveal.pyramid(images, levels=case["depth"], layout="channels_first")
    patches = foveal.foveate(pyramid, case["params"], patch_size=case["patch"])
    expected = np.load(VECTORS / case["expected"])
    np.testing.assert_allclose(arrays.get(patches), expected, rtol=0, atol=GOLDEN["tolerance"])


@pytest.mark.parametrize("case", GOLDEN["pyramids"], ids=lambda case: case["image"])
def test_pyramid_gives_the_golden_planes(arrays, case):
    pyramid = foveal.pyramid(
        arrays.put(np.load(VECTORS / case["image"])), levels=len(case["gaussian"])
    )
    for level, name in zip(pyramid.levels, case["gaussian"], strict=True):
        expected = np.load(VECTORS / name)
        np.testing.assert_allclose(arrays.get(level), expected, rtol=0, atol=GOLDEN["tolerance"])


def test_level_zero_is_the_input_itself(rng):
    image = rng.random((8, 8), np.float32)
    assert foveal.pyramid(image, levels=2).levels[0] is image


@pytest.mark.parametrize("connectivity", [4, 8])
def test_label_agrees_with_scipy(arrays, rng, connectivity):
    # The noise overflows the first guess at the table's size, and the coins do not.
    for image, threshold in ((data.coins(), 107), (rng.random((90, 300), np.float32), 0.8)):
        found = foveal.label(
            arrays.put(image), connectivity=connectivity, threshold=threshold, stats=True
        )
        assert_table(found, arrays.get, components(image > threshold, connectivity))


def test_a_batch_gets_the_table_of_its_largest_count(arrays):
    images = arrays.put(np.array([[[1, 0, 2, 0, 3]]] * 2, np.uint8))
    found = foveal.label(images, connectivity=4, threshold=[0, 2], stats=True)
    assert arrays.get(found.count).tolist() == [3, 1]
    assert arrays.get(found.first).tolist() == [[0, 2, 4], [4, 0, 0]]
    assert foveal.label(images, connectivity=4).area is None


@pytest.mark.parametrize(
    ("image", "threshold", "labels"),
    [
        (np.array([[1e-300, 0, np.nan, -1e-300]]), None, [1, 0, 0, 2]),
        (np.array([[1 + 1e-12, 1, 1 + 1e-12, 0]]), 1, [1, 0, 2, 0]),
        (np.array([[2**32, 0, 2**60, 0]]), None, [1, 0, 2, 0]),
        (np.array([[2**60 + 1, 2**60, 0, 2**61]]), 2.0**60, [1, 0, 0, 2]),
        (np.array([[-1, 0, 5, 0]], np.int8), None, [1, 0, 2, 0]),
        (np.array([[256, 0, 1, 0]], ">u2"), 255, [1, 0, 0, 0]),
        (np.broadcast_to([True, False, True, True], (1, 4)), None, [1, 0, 2, 2]),
        ([[1, 0, 0, 1]], None, [1, 0, 0, 2]),
    ],
)
def test_label_converts_without_changing_the_foreground(image, threshold, labels):
    assert foveal.label(image, threshold=threshold).labels.tolist() == [labels]


def test_label_asks_what_three_axes_mean():
    with pytest.raises(ValueError, match="a volume or a batch"):
        foveal.label(np.zeros((2, 3, 9), bool))
    with pytest.warns(UserWarning, match="colour photograph"):
        foveal.label(np.zeros((9, 9, 3), bool), connectivity=8)
    with pytest.raises(TypeError, match="positional"):
        foveal.label(np.eye(2), 4)


@pytest.mark.parametrize("method", ["linear", "lower", "higher", "nearest", "midpoint"])
def test_quantile_agrees_with_numpy(arrays, rng, method):
    x = rng.standard_normal((3, 4, 2001), np.float32)
    for q, axis, keepdims in ((0.95, -1, False), ([0, 0.3, 1], (0, 2), True), (0.5, None, False)):
        actual = foveal.quantile(arrays.put(x), q, axis=axis, method=method, keepdims=keepdims)
        expected = np.quantile(x.astype(np.float64), q, axis=axis, method=method, keepdims=keepdims)
        np.testing.assert_array_equal(arrays.get(actual), expected.astype(np.float32), strict=True)


def test_conv_agrees_with_scipy(arrays, rng):
    image, kernel = rng.random((40, 51), np.float32), rng.standard_normal((5, 3), np.float32)
    x, weight = arrays.put(image[None]), arrays.put(kernel[None, None])
    for mode, scipy_mode in (
        ("zeros", "constant"),
        ("replicate", "nearest"),
        ("reflect", "mirror"),
    ):
        expected = ndimage.correlate(image.astype(float), kernel, mode=scipy_mode) + 2
        for padding in ("same", (2, 1), ((2, 2), (1, 1))):
            actual = foveal.conv(x, weight, [2], padding=padding, padding_mode=mode, stride=(1, 2))
            np.testing.assert_allclose(arrays.get(actual)[0], expected[:, ::2], atol=1e-5)


def test_views_are_read_where_they_lie(rng):
    x = rng.standard_normal((30, 40), np.float32)
    for view in (x[::-1, ::-3], x.T, x[3:, 1:]):
        np.testing.assert_array_equal(foveal.quantile(view, 0.3), foveal.quantile(view.copy(), 0.3))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: foveal.conv(x, np.ones((1, 4, 1)), stride=0), "stride is 0"),
        (lambda x: foveal.conv(x, np.ones((1, 4, 1)), stride=(1, 1)), "one number or 1"),
        (lambda x: foveal.conv(x, np.ones((1, 4, 1)), padding="full"), "padding is 'full'"),
        (lambda x: foveal.conv(x, np.ones((3, 3))), r"weight has shape \[3, 3\]"),
        (lambda x: foveal.quantile(x, 1.5), "q is 1.5"),
        (lambda x: foveal.quantile(x, 0.5, axis=2), "axis is 2"),
        (lambda x: foveal.quantile(x, 0.5, method="median"), "method is 'median'"),
        (lambda x: foveal.pyramid(x, levels=9), "levels is 9"),
        (lambda x: foveal.foveate(foveal.pyramid(x, levels=2), [1, 2], patch_size=4), "gazes has"),
    ],
)
def test_bad_arguments_name_their_cause(call, words):
    with pytest.raises(ValueError, match=words):
        call(np.zeros((4, 4), np.float32))
