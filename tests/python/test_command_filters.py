"""foveal gaussian, background and threshold."""

import numpy as np
import pytest
from PIL import Image
from skimage import data

import foveal
from shell import run, run_json

CAT = data.chelsea()
PLANES = np.moveaxis(CAT, 2, 0)


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(CAT).save("cat.png")
    np.save("stack.npy", PLANES)


@pytest.mark.parametrize(
    ("name", "words", "value"),
    [("gaussian", "--sigma 1x20", (1, 20)), ("background", "", 64), ("background", "--size 9", 9)],
)
def test_each_channel_is_filtered_on_its_own(name, words, value):
    run(f"{name} cat.png --device cpu {words}")
    expected = getattr(foveal, name)(PLANES, value, ndim=2)
    np.testing.assert_array_equal(np.load(f"cat.{name}.npy"), np.moveaxis(expected, 0, 2))


def test_a_stack_must_say_whether_it_is_a_volume():
    assert "--ndim 3 for a volume" in run("gaussian stack.npy --sigma 1", status=1).stderr
    for ndim in (2, 3):
        run(f"gaussian stack.npy --device cpu --sigma 1 --ndim {ndim}")
        expected = foveal.gaussian(PLANES, 1, ndim=ndim)
        np.testing.assert_array_equal(np.load("stack.gaussian.npy"), expected)


def test_thresholds_are_printed():
    Image.fromarray(data.coins()).save("coins.png")
    assert "coins.png: 107\n" in run("threshold coins.png --method otsu").stdout
    [record] = run_json("threshold cat.png --method noise --snr 2")["files"]
    expected = foveal.threshold(PLANES, "noise", snr=2, ndim=2)
    assert (record["shape"], np.float32(record["thresholds"]).tolist()) == ([3], expected.tolist())


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("gaussian cat.png", 2, "--sigma is required"),
        ("gaussian cat.png --sigma -1", 1, "sigma is -1"),
        ("background cat.png --size 1x2x3", 1, "--size is for 3 axes"),
        ("background cat.png --ndim 4", 1, "--ndim is 4"),
        ("threshold cat.png --method fixed", 2, "not one of auto, otsu, noise"),
    ],
)
def test_bad_options_are_refused(line, status, words):
    assert words in run(line, status=status).stderr
