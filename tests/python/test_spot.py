import threading

import numpy as np
import pytest
from scipy import ndimage
from skimage import data

import foveal
from conftest import need_gpu
from models import assert_table, components


def test_the_demo_image_agrees_with_numpy_and_scipy(arrays):
    image = data.hubble_deep_field()
    found = foveal.spot(arrays.put(image))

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
        ((9, 9), {"sigma": "wide"}, TypeError, "sigma is 'wide', but must be a number"),
        ((9, 9), {"top_k": 2.5}, TypeError, "top_k is 2.5, but must be an integer"),
        ((9, 9), {"top_k": 2**40}, ValueError, "top_k is 1099511627776"),
        ((9, 9), {"max_components": -1}, ValueError, "max_components is -1"),
        ((9, 9), {"threshold": "otsu"}, NotImplementedError, "threshold is unsupported"),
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


def test_threads_call_at_once_with_any_thread_limit(rng):
    image = rng.random((300, 400), np.float32)
    expected = foveal.spot(image)
    results = []
    threads = [
        threading.Thread(target=lambda: results.append(foveal.spot(image))) for _ in range(4)
    ]
    foveal.set_num_threads(3)
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    foveal.set_num_threads(0)
    assert len(results) == 4
    for found in results:
        np.testing.assert_array_equal(found.patches, expected.patches)
    with pytest.raises(ValueError, match="n is -1"):
        foveal.set_num_threads(-1)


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
    with torch.cuda.graph(graph):
        found = foveal.spot(first, max_components=2000)
        with pytest.raises(ValueError, match="pass max_components"):
            foveal.spot(first)
    first.copy_(second)
    graph.replay()
    expected = foveal.spot(second, max_components=2000)
    assert expected.count > 100
    for name, value in vars(expected).items():
        assert torch.equal(getattr(found, name), value), name
