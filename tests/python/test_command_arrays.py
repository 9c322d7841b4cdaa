"""foveal conv and foveal quantile."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage import data

import foveal
from conftest import need_gpu
from shell import run

CAT = data.chelsea()


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(CAT).save("cat.png")


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        need_gpu()
    return request.param


def command(words, device="cpu", status=0):
    done = run(f"{words} -o out --device {device}", status=status)
    return done.stdout + done.stderr


def test_a_plain_kernel_filters_each_channel(device):
    sobel = np.outer([1, 2, 1], [-1, 0, 1])
    np.save("sobel.npy", sobel)
    Image.fromarray(CAT[..., 1]).save("grey.png")
    command("conv cat.png grey.png -w sobel.npy --padding same --padding-mode replicate", device)
    expected = ndimage.correlate(CAT.astype(np.float32), sobel[..., None], mode="nearest")
    np.testing.assert_array_equal(np.load("out/cat.conv.npy"), expected, strict=True)
    np.testing.assert_array_equal(np.load("out/grey.conv.npy"), expected[..., 1], strict=True)


def test_conv_takes_every_option(device, rng):
    x, weight, bias = rng.random((2, 4, 9, 11)), rng.standard_normal((6, 2, 3, 2)), rng.random(6)
    for name, array in (("x", x), ("w", weight), ("b", bias)):
        np.save(name, array)
    options = "--stride 2x1 --dilation 2 --padding 1:2x0 --groups 2 --activation relu"
    assert "[2, 6, 4, 9]" in command(f"conv x.npy --weight w.npy --bias b.npy {options}", device)
    expected = foveal.conv(
        x, weight, bias, stride=(2, 1), dilation=2, padding=((1, 2), 0), groups=2, activation="relu"
    )
    np.testing.assert_allclose(np.load("out/x.conv.npy"), expected, atol=1e-5)


def test_quantile_prints_those_of_all_values(device):
    Path("other").mkdir()
    np.save("other/cat.npy", np.array([-3, np.nan, 0.5]))
    printed = command("quantile -q 0.5,1 cat.png other/cat.npy --nan-policy omit", device)
    assert printed.splitlines()[1:] == [
        f"cat.png: q0.5={np.median(CAT):g} q1={CAT.max()}",
        "other/cat.npy: q0.5=-1.25 q1=0.5",
        "2 files: 2 done, 0 failed",
    ]
    assert not Path("out").exists()


def test_quantile_writes_those_along_axes(device, rng):
    frames = rng.integers(-999, 999, (8, 20, 30), np.int16)
    np.save("frames.npy", frames)
    for words, q, axis in (("0.5 --axis 0", 0.5, 0), ("0,0.3 --axis -1,1", [0, 0.3], (1, 2))):
        command(f"quantile frames.npy --method lower --q {words}", device)
        expected = np.quantile(frames, q, axis, method="lower").astype(np.float32)
        np.testing.assert_array_equal(np.load("out/frames.quantile.npy"), expected, strict=True)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("conv cat.png -w missing.npy", "missing.npy: No such file"),
        ("conv cat.png -w line.npy", "line.npy: its shape is [3]"),
        ("conv cat.png -w layer.npy", "cat.png: x has 3 channels"),
        (
            "conv cat.png -w layer.npy --stride 1x2x3",
            "--stride is for 3 axes, but the weight's kernel has 2",
        ),
        ("conv cat.png -w layer.npy --stride 0", "stride is 0"),
        pytest.param(
            f"conv cat.png -w layer.npy --padding {'1x' * 40000}1", "for 40001 axes", id="long"
        ),
        ("quantile cat.png -q 50", "q is 50"),
        ("quantile cat.png -q 0.5 --axis 3", "axis is 3"),
    ],
)
def test_a_bad_request_names_its_cause_and_writes_nothing(words, message):
    np.save("line.npy", np.ones(3))
    np.save("layer.npy", np.ones((4, 2, 3, 3)))
    assert message in command(words, status=1)
    assert not list(Path("out").glob("*"))
