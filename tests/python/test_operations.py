import numpy as np
import pytest
from scipy import ndimage
from skimage import data

import foveal
from conftest import need_gpu
from models import assert_table, components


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
        (np.uint64([[2**63 + 1, 2**63, 0, 2**64 - 1]]), 2.0**63, [1, 0, 0, 2]),
        (np.array([[-1, 0, 5, 0]], np.int8), None, [1, 0, 2, 0]),
        (np.array([[256, 0, 1, 0]], ">u2"), 255, [1, 0, 0, 0]),
        (np.broadcast_to([True, False, True, True], (1, 4)), None, [1, 0, 2, 2]),
        ([[1, 0, 0, 1]], None, [1, 0, 0, 2]),
    ],
)
def test_label_converts_without_changing_the_foreground(image, threshold, labels):
    assert foveal.label(image, threshold=threshold).labels.tolist() == [labels]


def test_label_warns_of_what_looks_like_a_photograph():
    with pytest.warns(UserWarning, match="colour photograph"):
        foveal.label(np.zeros((9, 9, 3), bool), connectivity=8)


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


def test_an_array_without_axes_is_one_number(rng):
    x, two = rng.random((1, 5, 6), np.float32), np.array(2)
    np.testing.assert_array_equal(foveal.im2col(x, two, stride=two), foveal.im2col(x, 2, stride=2))


def test_results_compare_and_hash_by_identity():
    x = np.eye(4, dtype=np.float32)
    for make in (foveal.label, foveal.spot, lambda x: foveal.pyramid(x, levels=2)):
        first, second = make(x), make(x)
        assert first != second
        assert len({first, second, first}) == 2


def test_a_conv_object_keeps_its_weights_and_serves_any_shape(arrays, rng):
    weight, bias = rng.standard_normal((6, 2, 3, 3), np.float32), rng.random(6, np.float32)
    options = {"groups": 2, "padding": "same", "activation": "relu", "layout": "channels_last"}
    given = weight.copy()
    layer = foveal.Conv(arrays.put(given), arrays.put(bias), **options)
    given[:] = 0
    for shape in ((2, 9, 40, 4), (5, 3, 4)):
        x = rng.integers(0, 256, shape, np.uint8)
        actual = arrays.get(layer(arrays.put(x)))
        assert actual.shape == (*shape[:-1], 6)
        np.testing.assert_allclose(actual, foveal.conv(x, weight, bias, **options), atol=2e-3)
    with pytest.raises(ValueError, match="x has 3 channels"):
        layer(arrays.put(np.zeros((5, 5, 3), np.float32)))


def test_a_conv_object_refuses_an_array_on_another_device():
    cupy = need_gpu("cupy")
    with pytest.raises(ValueError, match="another device"):
        foveal.Conv(np.ones((1, 1, 1)))(cupy.ones((1, 4)))


def test_im2col_gives_the_windows(arrays, rng):
    x = rng.standard_normal((2, 3, 9, 11), np.float32)
    padded = np.pad(x, [(0, 0), (0, 0), (1, 1), (2, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (5, 3), (2, 3))[:, :, :, ::2, ::2]
    expected = windows.transpose(0, 1, 4, 5, 2, 3).reshape(2, 27, -1)
    options = {"stride": (1, 2), "padding": (1, (2, 0)), "dilation": (2, 1)}
    np.testing.assert_array_equal(arrays.get(foveal.im2col(arrays.put(x), 3, **options)), expected)
    last = arrays.put(np.ascontiguousarray(x[0].transpose(1, 2, 0)))
    one = foveal.im2col(last, (3, 3), layout="channels_last", **options)
    np.testing.assert_array_equal(arrays.get(one), expected[0])


def test_conv_and_im2col_agree_with_pytorch():
    torch = need_gpu("torch")
    x, weight = torch.randn(2, 6, 19, 23).cuda(), torch.randn(8, 3, 3, 5).cuda()
    options = {"stride": 2, "padding": (1, 3), "dilation": (2, 1)}
    assert torch.equal(
        foveal.im2col(x, (3, 5), **options), torch.nn.functional.unfold(x, (3, 5), **options)
    )
    expected = torch.nn.functional.conv2d(x.double(), weight.double(), groups=2, **options)
    torch.testing.assert_close(foveal.conv(x, weight, groups=2, **options), expected.float())


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.uint16, np.float32])
def test_quantile_agrees_with_numpy_along_any_axis(arrays, rng, dtype):
    x = rng.integers(-30000, 30000, (5, 70, 21, 40)).astype(dtype)
    q = np.linspace(0, 1, 11)
    for axis in (0, 1, 2, 3, (0, 2), (2, 3), (0, 1), None):
        expected = np.quantile(x.astype(np.float64), q, axis=axis).astype(np.float32)
        actual = arrays.get(foveal.quantile(arrays.put(x), q, axis=axis))
        np.testing.assert_array_equal(actual, expected, strict=True)


def test_views_are_read_where_they_lie(rng):
    x = rng.standard_normal((30, 40), np.float32)
    for view in (x[::-1, ::-3], x.T, x[3:, 1:], np.broadcast_to(x[:, :1], (30, 99))):
        np.testing.assert_array_equal(foveal.quantile(view, 0.3), foveal.quantile(view.copy(), 0.3))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: foveal.conv(x, np.ones((1, 4, 1)), stride=0), "stride is 0"),
        (lambda x: foveal.conv(x, np.ones((1, 4, 1)), stride=(1, 1)), "one number or 1"),
        (lambda x: foveal.conv(x, np.ones((1, 4, 1)), padding="full"), "padding is 'full'"),
        (lambda x: foveal.conv(x, np.ones((3, 3))), r"weight has shape \[3, 3\]"),
        (lambda x: foveal.Conv(np.ones((3, 1, 1)), groups=2), "not a multiple of groups"),
        (lambda x: foveal.im2col(x, 0), "kernel_size is 0"),
        (lambda x: foveal.im2col(x, (1, 1, 1, 1)), "kernel_size is"),
        (lambda x: foveal.quantile(x, 1.5), "q is 1.5"),
        (lambda x: foveal.quantile(x, 0.5, axis=2), "axis is 2"),
        (lambda x: foveal.quantile(x, 0.5, method="median"), "method is 'median'"),
        (lambda _: foveal.set_num_threads(-1), "n is -1"),
        (lambda x: foveal.pyramid(x, levels=9), "levels is 9"),
        (lambda x: foveal.foveate(foveal.pyramid(x, levels=2), [1, 2], patch_size=4), "gazes has"),
    ],
)
def test_bad_arguments_name_their_cause(call, words):
    with pytest.raises(ValueError, match=words):
        call(np.zeros((4, 4), np.float32))
