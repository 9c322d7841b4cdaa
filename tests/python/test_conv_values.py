"""conv on every real type, on long sums, and in the recipes for other libraries."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

import foveal
from conftest import arrays_of, need_gpu
from shell import run

WIDE = ["int32", "uint32", "int64", "uint64", "float64"]
NARROW = ["bool", "int8", "uint8", "int16", "uint16", "float16", "float32"]
TIMES = np.array([[1700000000, 1700000001, 1700000003]])
RECIPES = re.findall(
    r"^\| `(.*\btaps\b.*)` \| `(.*)` \|$",
    (Path(__file__).parents[2] / "docs/replacing.md").read_text(),
    re.MULTILINE,
)


@pytest.fixture(params=["numpy", "torch", "cupy"])  # JAX narrows 64 bits by itself.
def arrays(request):
    return arrays_of(request.param)


def assert_same(actual, expected, dtype):
    np.testing.assert_array_equal(actual, np.array(expected, dtype), strict=True)


@pytest.mark.parametrize("dtype", WIDE)
def test_wide_values_keep_their_differences(arrays, dtype):
    x = arrays.put(TIMES.astype(dtype))
    assert_same(arrays.get(foveal.conv(x, [[[-1, 1]]])), [[1, 2]], "float64")
    assert_same(arrays.get(foveal.im2col(x, 1)), TIMES, "float64")


@pytest.mark.parametrize("dtype", WIDE + NARROW)
def test_the_image_decides_how_weight_and_bias_are_rounded(arrays, dtype):
    x = arrays.put(np.array([[1, 0]], dtype))
    weight, bias = arrays.put(np.array([[[0.1]], [[0]]])), arrays.put(np.array([0, 0.7]))
    for result in (foveal.conv(x, weight, bias), foveal.Conv(weight, bias)(x)):
        real = "float64" if dtype in WIDE else "float16" if dtype == "float16" else "float32"
        assert_same(arrays.get(result), [[0.1, 0], [0.7, 0.7]], real)


def test_an_image_past_the_limit_is_refused_before_it_is_converted():
    vast = np.broadcast_to(np.int64(1), (1, 2**20, 2**20))
    for call in (lambda: foveal.conv(vast, np.ones((1, 1, 1, 1))), lambda: foveal.im2col(vast, 1)):
        with pytest.raises(ValueError, match="at most 2147483647"):
            call()


@pytest.mark.parametrize("side", [101, 1001])
def test_a_mean_filter_keeps_a_flat_image(arrays, side):
    x = arrays.put(np.full((1, side + 1, side + 1), 255, np.uint8))
    means = foveal.conv(x, np.full((1, 1, side, side), 1 / side**2))
    np.testing.assert_allclose(arrays.get(means), 255, rtol=1e-5)


@pytest.mark.parametrize("dtype", ["int32", "uint64", "float64", "int16"])
def test_dask_declares_and_gives_the_same_type(dtype):
    da, lazy = pytest.importorskip("dask.array"), pytest.importorskip("foveal.dask")
    x = (TIMES if dtype in WIDE else TIMES % 100).astype(dtype)
    result = lazy.conv(da.from_array(x, 1), [[[-1, 1]]], [0.1])
    assert result.dtype == ("float64" if dtype in WIDE else "float32")
    np.testing.assert_allclose(result.compute(), [[1.1, 2.1]], rtol=1e-6)
    assert_same(result.compute(), foveal.conv(x, [[[-1, 1]]], [0.1]), result.dtype)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_the_command_keeps_wide_values(device, tmp_path, monkeypatch):
    if device == "cuda":
        need_gpu()
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", TIMES.astype(np.int32))
    np.save("w.npy", [[[-1, 1]], [[0, 0.1]], [[0, 0]]])
    np.save("b.npy", [0, 0, 0.7])
    run(f"conv x.npy -w w.npy --bias b.npy --device {device}")
    assert_same(np.load("x.conv.npy"), [[1, 2], TIMES[0, 1:] * 0.1, [0.7, 0.7]], "float64")


@pytest.mark.parametrize("shape", [(1, 2), (2, 2), (3, 5), (4, 3), (5, 6), (8, 8)])
@pytest.mark.parametrize(("theirs", "ours"), RECIPES)
def test_each_recipe_holds_for_odd_and_even_kernels(rng, theirs, ours, shape):
    names = {"foveal": foveal, "ndimage": ndimage}
    names |= {"image": rng.random((20, 30)), "taps": rng.random(shape)}
    if "cv2" in theirs:
        names["cv2"] = pytest.importorskip("cv2")
    np.testing.assert_allclose(eval(ours, names), eval(theirs, names), rtol=1e-12)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize(("channels", "groups"), [(64, 1), (24, 24), (3, 1)])
def test_halves_give_pytorchs_sums_rounded_once(dtype, channels, groups):
    torch = need_gpu("torch")
    half = getattr(torch, dtype)
    shapes = (2, channels, 20, 21), (channels, channels // groups, 3, 3), (channels,)
    x, weight, bias = (torch.randint(-9, 10, shape, dtype=torch.float64) for shape in shapes)
    expected = torch.nn.functional.conv2d(x, weight, bias, padding=1, groups=groups).to(half)
    for device in ("cpu", "cuda"):
        image, *parameters = (tensor.to(device, half) for tensor in (x, weight, bias))
        plan = foveal.Conv(*parameters, padding=1, groups=groups)
        for result in (foveal.conv(image, *parameters, padding=1, groups=groups), plan(image)):
            torch.testing.assert_close(result.cpu(), expected, rtol=0, atol=0)


def test_numpys_bfloat16_stays_bfloat16():
    x = np.array([[1, 256, 3]], pytest.importorskip("ml_dtypes").bfloat16)
    for result in (foveal.conv(x, [[[1, 1]]]), foveal.Conv([[[1, 1]]])(x)):
        assert result.dtype == x.dtype
        assert result.astype(np.float32).tolist() == [[256, 260]]  # Both sums are ties.


def test_tf32_rounds_only_on_a_gpu_and_only_by_choice(arrays):
    x, weight = np.full((64, 5), 1 + 2**-15, np.float32), np.eye(64, dtype=np.float32)[..., None]
    image = arrays.put(x)
    assert_same(arrays.get(foveal.conv(image, weight)), x, "float32")
    rounded = x if image is x else np.ones_like(x)
    assert_same(arrays.get(foveal.conv(image, weight, precision="tf32")), rounded, "float32")
