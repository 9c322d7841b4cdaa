"""foveal foveate."""

import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage import data

import foveal
from conftest import need_gpu
from shell import run, run_json, written

CAT = data.chelsea()
GOLDEN = Path(__file__).parents[1] / "data/foveate"
VECTORS = json.loads((GOLDEN / "cases.json").read_text())
GAZES = np.float32([[170, 115, 40, 60, 0.5], [-20, 135.5, 30, 200, 1], [400, 9, 5, 8, 0.25]])


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(CAT).save("cat.png")
    np.save("gazes.npy", GAZES)


def patches_of(path, options, device="cpu"):
    run(f"foveate -o out --device {device} {options}", path)
    return np.load(f"out/{Path(path).stem}.patches.npy")


def repeated(option, gazes):
    return " ".join(f"{option} {','.join(map(str, gaze))}" for gaze in gazes)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("case", VECTORS["cases"], ids=lambda case: case["name"])
def test_golden_vectors(case, device):
    if device == "cuda":
        need_gpu()
    height, width = case["patch"]
    options = (
        f"--kind {case['pyramid']} --mode {case['mode']} --levels {case['depth']} "
        f"--patch-size {height}x{width} --layout channels_first "
    )
    image, expected = GOLDEN / case["image"], np.load(GOLDEN / case["expected"])
    np.save("own.npy", np.array(case["params"])[:, None])
    found = [patches_of(image, options + "--gaze-file own.npy", device)[:, 0]]
    # Every image gets all the gazes of these options, and its own lie on the diagonal.
    own = np.arange(len(expected))
    for option, key in (("--gaze", "params"), ("--gaze-fraction", "fractions")):
        if key in case:
            found.append(patches_of(image, options + repeated(option, case[key]), device)[own, own])
    for patches in found:
        np.testing.assert_allclose(patches, expected, rtol=0, atol=VECTORS["tolerance"])


@pytest.mark.parametrize("kind", ["gaussian", "laplacian"])
@pytest.mark.parametrize("mode", ["warped", "patched"])
def test_a_photograph_gives_the_patches_of_the_package_and_a_sheet_of_them(kind, mode):
    patches = patches_of(
        "cat.png", f"--gaze-file gazes.npy --patch-size 20x33 --kind {kind} --mode {mode}"
    )
    pyramid = foveal.pyramid(CAT, levels=6, kind=kind)
    expected = foveal.foveate(pyramid, GAZES, patch_size=(20, 33), mode=mode)
    np.testing.assert_array_equal(patches, expected, strict=True)
    assert written() == ["cat.patches.npy", "cat.patches.png"]
    sheet = np.asarray(Image.open("out/cat.patches.png"))
    assert sheet.shape == (2 * 22 + 2, 2 * 35 + 2, 3)
    for patch, (top, left) in zip(patches, [(2, 2), (2, 37), (24, 2)], strict=True):
        np.testing.assert_allclose(
            sheet[top : top + 20, left : left + 33], patch.clip(0, 255), atol=0.5
        )


@pytest.mark.parametrize(
    ("array", "layout", "is_given"),
    [
        (CAT[..., 0], None, False),
        (CAT, "channels_last", False),
        (CAT.transpose(2, 0, 1), "channels_first", False),
        (np.dstack([CAT, CAT]), "channels_last", True),
        (np.dstack([CAT, CAT]).transpose(2, 0, 1), "channels_first", True),
    ],
)
def test_patches_follow_the_layout_of_an_array(array, layout, is_given):
    np.save("array.npy", array)
    options = "--gaze-file gazes.npy --levels 3" + is_given * f" --layout {layout}"
    expected = foveal.foveate(foveal.pyramid(array, levels=3, layout=layout), GAZES, patch_size=64)
    np.testing.assert_array_equal(patches_of("array.npy", options), expected, strict=True)
    first = np.moveaxis(expected[0], 0, -1) if layout == "channels_first" else expected[0]
    sheet = np.asarray(Image.open("out/array.patches.png"))
    np.testing.assert_allclose(sheet[2:66, 2:66, 0], np.atleast_3d(first)[..., 0], atol=0.501)


def test_pages_are_a_batch():
    pages = CAT.transpose(2, 0, 1)
    tifffile.imwrite("pages.tif", pages, photometric="minisblack", metadata=None)
    expected = [foveal.foveate(foveal.pyramid(p, levels=6), GAZES, patch_size=64) for p in pages]
    np.testing.assert_array_equal(patches_of("pages.tif", "--gaze-file gazes.npy"), expected)
    assert written() == [f"pages.patches.{end}" for end in ("0.png", "1.png", "2.png", "npy")]


def from_fractions(*fractions):
    x, y, *sizes = fractions
    return foveal.gaze(CAT.shape[:2], (x, y), *sizes)


@pytest.mark.parametrize(
    ("option", "fractions"),
    [
        ("", (0.5, 0.5, 0.1)),
        ("--gaze-fraction 0.2,0.7", (0.2, 0.7, 0.1)),
        ("--gaze-fraction 0.2,0.7,0.25", (0.2, 0.7, 0.25)),
        ("--gaze 90.2,210", (0.2, 0.7, 0.1)),
        ("--gaze 90.2,210,75", (0.2, 0.7, 0.25)),
        ("--gaze 90.2,210,75,120", (0.2, 0.7, 0.25, 0.4)),
    ],
)
def test_what_a_gaze_leaves_out_is_filled_in_as_by_the_package(option, fractions):
    [record] = run_json(f"foveate cat.png {option}")["files"]
    assert record["shape"] == [1, 64, 64, 3]
    np.testing.assert_allclose(record["gazes"], [from_fractions(*fractions)], rtol=1e-6)


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("--gaze 1", 2, "must be 2 to 5 numbers"),
        ("--gaze 1,2,3,4,5,6", 2, "must be 2 to 5 numbers"),
        ("--gaze-fraction 0,0,1,1,1", 2, "must be 2 to 4 numbers"),
        ("--gaze 1,,3", 2, "not a finite number"),
        ("--gaze 1,1e300", 2, "out of range"),
        ("--gaze 1,2 --gaze-file gazes.npy", 2, "excludes"),
        ("--gaze-file absent.npy", 1, "absent.npy: No such file"),
        ("--gaze-file cat.png", 1, "but gazes are [5], [K, 5] or [N, K, 5]"),
        ("--gaze-file two.npy", 1, "it holds 1 image, but two.npy has gazes for 2"),
        ("--levels 0", 1, "--levels is 0"),
        ("--levels 9", 1, "--levels is 9"),
        ("--patch-size 8x0", 1, "patch_width is 0"),
        ("--patch-size 8x8x8", 2, "over two sides"),
        ("--kind sharp", 2, "not one of gaussian, laplacian"),
    ],
)
def test_a_bad_request_names_its_cause_and_writes_nothing(options, status, words):
    np.save("two.npy", [GAZES, GAZES])
    assert words in run(f"foveate cat.png -o out {options}", status=status).stderr
    assert written() == []
