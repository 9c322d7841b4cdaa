"""gaussian, background and threshold, beside SciPy and scikit-image."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import data, filters

import foveal


@pytest.mark.parametrize("sigma", [0, 1.5, 8, (0.5, 4)])
def test_a_narrow_gaussian_is_scipys_cut_at_three_sigma(arrays, sigma):
    image = data.coins()
    radius = np.ceil(3 * np.broadcast_to(sigma, 2)).astype(int).tolist()
    expected = ndimage.gaussian_filter(image.astype(float), sigma, mode="nearest", radius=radius)
    found = arrays.get(foveal.gaussian(arrays.put(image), sigma))
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, expected, atol=2e-4)


@pytest.mark.parametrize("sigma", [8.1, 30, 200, (9, 70)])
def test_a_wide_gaussian_is_the_uncut_one(arrays, sigma):
    mask = data.horse()
    expected = ndimage.gaussian_filter(mask.astype(float), sigma, mode="nearest", truncate=6)
    found = foveal.gaussian(arrays.put(mask.astype(np.uint8)), sigma)
    np.testing.assert_allclose(arrays.get(found), expected, atol=5e-4)


def test_ndim_tells_a_volume_from_a_batch(rng):
    stack = rng.random((2, 6, 20, 30))
    for ndim, sigma in [(2, (0, 0, 1, 1)), (3, (0, 1, 1, 1))]:
        expected = ndimage.gaussian_filter(stack, sigma, mode="nearest", truncate=3)
        np.testing.assert_allclose(foveal.gaussian(stack, 1, ndim=ndim), expected, rtol=1e-13)
        assert foveal.background(stack, ndim=ndim).shape == stack.shape
        assert foveal.threshold(stack, ndim=ndim).shape == stack.shape[:-ndim]
    np.testing.assert_allclose(foveal.background(stack, ndim=3)[1], np.median(stack[1]))


def test_the_background_passes_under_stars_and_through_gaps(arrays, rng):
    y, x = np.indices((300, 500))
    sky = 1000 + 0.2 * x - 0.1 * y
    frame = (sky + rng.normal(0, 10, sky.shape)).astype(np.float32)
    frame[rng.random(sky.shape) < 0.01] = 30_000
    frame[100:160, 120:190] += 500
    frame[:, 333] = np.nan
    level = arrays.get(foveal.background(arrays.put(frame), 32))
    assert (
        np.abs(level - sky).max() < 15
    )  # Beside the object, a median slips a cell down the slope.
    assert np.abs(level - sky).mean() < 0.7


def test_each_method_and_label_takes_the_result(arrays, rng):
    coins = arrays.put(data.coins())
    level = foveal.threshold(coins, "otsu")
    assert arrays.get(level) == filters.threshold_otsu(data.coins())
    expected = ndimage.label(data.coins() > 107, np.ones((3, 3)))[1]
    assert arrays.get(foveal.label(coins, threshold=level).count) == expected

    noise = arrays.put(rng.normal(50, 2, (600, 700)).astype(np.float32))
    assert arrays.get(foveal.threshold(noise, "noise", snr=5)) == pytest.approx(60, abs=0.3)
    assert arrays.get(foveal.threshold(noise)) > 60


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: foveal.gaussian(x[None], 1), ValueError, "pass ndim=2 .* or ndim=3"),
        (lambda x: foveal.gaussian(x, 1, ndim=3), ValueError, "at least 3 axes"),
        (lambda x: foveal.gaussian(x, (1, 2, 3)), ValueError, "one number or 2"),
        (lambda x: foveal.gaussian(x, np.nan), ValueError, "sigma is nan"),
        (lambda x: foveal.background(x, 0), ValueError, "size is 0"),
        (lambda x: foveal.background(x, 2.5), TypeError, "size is 2.5"),
        (lambda x: foveal.background(x, ndim=1), ValueError, "ndim is 1"),
        (lambda x: foveal.threshold(x, "fixed"), ValueError, "one of 'auto', 'otsu', 'noise'"),
        (lambda x: foveal.threshold(x, snr=-1), ValueError, "snr is -1"),
    ],
)
def test_bad_arguments_name_their_cause(call, error, words):
    with pytest.raises(error, match=words):
        call(np.zeros((5, 5)))
