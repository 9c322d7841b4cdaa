import numpy as np
import pytest
from scipy import ndimage
from skimage import data, filters

import foveal
from conftest import need_gpu
from models import assert_table, components


def test_the_demo_image_agrees_with_numpy_and_scipy(arrays):
    image = data.hubble_deep_field()
    found = foveal.spot(arrays.put(image), q=0.95)

    score = arrays.get(found.score)
    blurred = ndimage.gaussian_filter(image.mean(2), 1.5, mode="nearest", radius=5)
    np.testing.assert_allclose(score, blurred, atol=1e-4)
    threshold = np.float32(np.quantile(score.astype(np.float64), 0.95))
    assert arrays.get(found.threshold) == threshold
    expected = components(score > threshold, min_area=9)
    assert_table(found, arrays.get, expected)
    assert abs(arrays.get(found.count) - 541) <= 5  # JPEG decoders differ.

    largest = np.argsort(-expected[1], kind="stable")[:16]
    np.testing.assert_array_equal(arrays.get(found.chosen), largest + 1)
    patches = foveal.foveate(
        foveal.pyramid(arrays.put(image), levels=6), found.gazes, patch_size=64
    )
    assert patches.shape == (16, 64, 64, 3)
    np.testing.assert_array_equal(arrays.get(found.patches), arrays.get(patches))


def test_background_subtraction_finds_each_coin(arrays):
    image = data.coins()
    found = foveal.spot(arrays.put(image), background_sigma=30, q=0.68, min_area=100)
    fine, wide = (
        ndimage.gaussian_filter(image.astype(float), sigma, mode="nearest", radius=radius)
        for sigma, radius in [(1.5, 5), (30, 180)]
    )
    np.testing.assert_allclose(arrays.get(found.score), fine - wide, atol=5e-4 * 255)
    assert arrays.get(found.count) == 24
    # They lie in four rows of six, and each is about as wide as it is high.
    rows = np.digitize(arrays.get(found.centroid)[:, 0], [90, 160, 230])
    assert np.bincount(rows).tolist() == [6, 6, 6, 6]
    sides = np.diff(arrays.get(found.bbox).reshape(-1, 2, 2), axis=1)[:, 0]
    assert sides.min() > 30
    assert sides.max() < 70


def test_background_subtraction_separates_the_letters_of_a_page(arrays):
    def sizes(**options):
        found = foveal.spot(arrays.put(data.page()), sigma=0, dark=True, q=0.88, **options)
        return np.diff(arrays.get(found.bbox).reshape(-1, 2, 2), axis=1)[:, 0]

    letters = sizes(background_sigma=8)
    assert len(letters) > 200
    assert np.median(letters, axis=0).max() <= 10
    assert letters[:, 0].max() < 20  # None joins two lines.
    assert sizes()[:, 0].max() > 50  # Without it the shadow is one blob.


@pytest.mark.parametrize("name", ["coins", "page", "camera"])
def test_otsu_agrees_with_scikit_image(arrays, name):
    found = foveal.spot(arrays.put(getattr(data, name)()), threshold="otsu", top_k=0)
    score = arrays.get(found.score)
    expected = filters.threshold_otsu(score.astype(float))
    assert arrays.get(found.threshold) == np.float32(expected)
    assert_table(found, arrays.get, components(score > np.float32(expected), min_area=9))


def test_weights_filters_and_fixed_thresholds(arrays, rng):
    images = rng.integers(0, 256, (2, 30, 40, 3), np.uint8)
    red = foveal.spot(arrays.put(images), sigma=0, channel_weights=[1, -1, 0], threshold=[50, 99])
    score = images[..., 0].astype(float) - images[..., 1]
    np.testing.assert_array_equal(arrays.get(red.score), score)
    np.testing.assert_array_equal(arrays.get(red.labels)[1], components(score[1] > 99, 8, 9)[0])

    taps = rng.standard_normal((1, 3, 3, 5))
    found = foveal.spot(arrays.put(images), weight=taps, threshold=12.5)
    planes = np.moveaxis(images[0], 2, 0).astype(float)
    expected = sum(ndimage.correlate(planes[c], taps[0, c], mode="nearest") for c in range(3))
    np.testing.assert_allclose(arrays.get(found.score)[0], expected, atol=2e-3)
    assert arrays.get(found.threshold).tolist() == [12.5, 12.5]


@pytest.mark.parametrize(
    ("shape", "layout", "score", "patches"),
    [
        ((20, 30), None, (20, 30), (16, 8, 8)),
        ((3, 20, 30), None, (20, 30), (16, 3, 8, 8)),
        ((20, 30, 1), None, (20, 30), (16, 8, 8, 1)),
        ((2, 20, 30, 4), None, (2, 20, 30), (2, 16, 8, 8, 4)),
        ((2, 5, 20, 30), None, (2, 20, 30), (2, 16, 5, 8, 8)),
        ((5, 20, 30), "channels_last", (5, 20), (16, 8, 8, 30)),
    ],
)
def test_outputs_follow_the_layout(rng, shape, layout, score, patches):
    found = foveal.spot(rng.random(shape), patch_size=8, layout=layout)
    assert (found.score.shape, found.patches.shape) == (score, patches)


@pytest.mark.parametrize(
    ("shape", "options", "error", "words"),
    [
        ((9,), {}, ValueError, r"images has shape \[9\]"),
        ((9, 9, 9), {}, ValueError, "pass layout"),
        ((9, 9), {"layout": "rgb"}, ValueError, "layout is 'rgb'"),
        ((9, 9), {"q": 2}, ValueError, "q is 2, but must be from 0 to 1"),
        ((9, 9), {"q": -1}, ValueError, "q is -1, but must be from 0 to 1"),
        ((9, 9), {"sigma": "wide"}, TypeError, "sigma is 'wide', but must be a number"),
        ((9, 9), {"sigma": (1, -1)}, ValueError, r"sigma is \(1, -1\)"),
        ((9, 9), {"background_size": 0}, ValueError, "background_size is 0"),
        ((9, 9), {"connectivity": 26}, ValueError, "its connectivity needs 3 axes"),
        ((9, 9, 3), {"connectivity": 6, "layout": "channels_last"}, ValueError, "no channels"),
        ((9, 9), {"top_k": 2.5}, TypeError, "top_k is 2.5, but must be an integer"),
        ((9, 9), {"top_k": 2**40}, ValueError, "top_k is 1099511627776"),
        ((9, 9), {"max_components": -1}, ValueError, "max_components is -1"),
        ((9, 9), {"threshold": "mean"}, ValueError, "threshold is 'mean'"),
        ((9, 9), {"threshold": [1, 2]}, ValueError, r"thresholds has shape \[2\]"),
        ((9, 9), {"channel_weights": [1, 2]}, ValueError, r"must have shape \[1\]"),
        ((9, 9), {"weight": np.ones((3, 3))}, ValueError, r"\[1, 1, kh, kw\]"),
        ((9, 9), {"weight": np.ones((1, 1, 0, 3))}, ValueError, "weight has a kernel of size 0"),
        ((9, 9), {"weight": [[[[1]]]], "background_sigma": 3}, ValueError, "cannot go with"),
        ((9, 9), {"stream": 1}, ValueError, "stream is only for"),
    ],
)
def test_bad_arguments_name_their_cause(shape, options, error, words):
    with pytest.raises(error, match=words):
        foveal.spot(np.zeros(shape, np.uint8), **options)


@pytest.mark.parametrize("images", [np.zeros((4, 4), complex), "sky.png", None])
def test_what_is_not_numbers_is_a_type_error(images):
    with pytest.raises(TypeError, match="must hold real numbers"):
        foveal.spot(images)


def test_a_missing_gpu_is_an_error():
    class Elsewhere:
        def __dlpack_device__(self):
            return 2, 999

    with pytest.raises(RuntimeError, match="CUDA GPU"):
        foveal.spot(Elsewhere())


def test_a_torch_graph_replays_on_new_pixels():
    torch = need_gpu("torch")
    first, second = (torch.tensor(data.hubble_deep_field()[..., c], device="cuda") for c in (0, 2))
    foveal.spot(first, max_components=2000)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):
        found = foveal.spot(first, max_components=2000)
        with pytest.raises(ValueError, match="pass max_components"):
            foveal.spot(first)
    first.copy_(second)
    graph.replay()
    expected = foveal.spot(second, max_components=2000)
    assert expected.count > 100
    assert found.properties == {}
    for name in vars(expected).keys() - {"properties"}:
        assert torch.equal(getattr(found, name), getattr(expected, name)), name
