"""Labelling and the clean-ups, against SciPy and scikit-image."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage
from skimage import data, measure

import foveal
from conftest import PREFIX, need_gpu

REACH = {4: 1, 8: 2, 6: 1, 18: 2, 26: 3}


def structure(connectivity):
    return ndimage.generate_binary_structure(
        2 if connectivity in (4, 8) else 3, REACH[connectivity]
    )


def blobs(rng, connectivity):
    shape = (90, 300) if connectivity in (4, 8) else (9, 40, 270)
    return ndimage.gaussian_filter(rng.standard_normal(shape), 0.8).astype(np.float32)


def regions(labels, intensity):
    """A row per component: area, centroid, box, and the intensity's minimum, maximum and mean."""
    return np.array(
        [
            [r.area, *r.centroid, *r.bbox, r.intensity_min, r.intensity_max, r.intensity_mean]
            for r in measure.regionprops(labels, intensity.astype(float))
        ]
    )


def assert_regions(found, get, labels, intensity):
    np.testing.assert_array_equal(get(found.labels), labels)
    names = ("area", "centroid", "bbox", "intensity_min", "intensity_max", "intensity_mean")
    table = np.column_stack([get(getattr(found, name)) for name in names])
    np.testing.assert_allclose(table, regions(labels, intensity), rtol=1e-12)


@pytest.mark.parametrize("connectivity", REACH)
def test_labels_are_scipys_and_statistics_are_regionprops(arrays, rng, connectivity):
    image = blobs(rng, connectivity)
    given = arrays.put(image)
    found = foveal.label(given, connectivity=connectivity, threshold=0.25, intensity=given)
    assert_regions(
        found, arrays.get, ndimage.label(image > 0.25, structure(connectivity))[0], image
    )


@pytest.mark.parametrize("connectivity", REACH)
def test_several_values_are_labelled_as_by_scikit_image(arrays, rng, connectivity):
    classes = np.round(blobs(rng, connectivity) * 4).astype(np.int16)
    found = foveal.label(arrays.put(classes), connectivity=connectivity, multivalue=True)
    expected = measure.label(classes, connectivity=REACH[connectivity])
    np.testing.assert_array_equal(arrays.get(found.labels), expected)


@pytest.mark.parametrize(("name", "threshold"), [("coins", 107), ("page", 150), ("cell", 70)])
def test_real_images(arrays, name, threshold):
    image = getattr(data, name)()
    found = foveal.label(arrays.put(image), threshold=threshold, intensity=arrays.put(image))
    assert_regions(found, arrays.get, ndimage.label(image > threshold, structure(8))[0], image)


def test_every_4x4_mask_is_labelled_as_by_scipy(arrays):
    masks = (np.arange(2**16)[:, None] >> np.arange(16) & 1).astype(bool).reshape(-1, 4, 4)
    for connectivity in (4, 8):
        # A structure that joins nothing along the first axis labels the whole batch at once.
        running, _ = ndimage.label(
            masks, np.pad(structure(connectivity)[None], [(1, 1), (0, 0), (0, 0)])
        )
        before = np.maximum.accumulate(np.r_[0, running.max((1, 2))[:-1]])
        found = foveal.label(arrays.put(masks), connectivity=connectivity)
        np.testing.assert_array_equal(
            arrays.get(found.labels), (running - before[:, None, None]) * masks
        )


@pytest.mark.parametrize("connectivity", [4, 26])
def test_clean_ups_agree_with_scipy(arrays, rng, connectivity):
    image = blobs(rng, connectivity)
    given, options = arrays.put(image), {"connectivity": connectivity, "threshold": 0.25}
    labels, _ = ndimage.label(image > 0.25, structure(connectivity))
    area = np.bincount(labels.ravel())
    area[0] = 0
    for actual, expected in (
        (foveal.remove_small(given, 10, **options), (area >= 10)[labels]),
        (
            foveal.keep_largest(given, 3, **options),
            np.isin(labels, np.argsort(-area, kind="stable")[:3]),
        ),
        (
            foveal.fill_holes(given, connectivity=connectivity, threshold=-0.25),
            ndimage.binary_fill_holes(image > -0.25, structure(connectivity)),
        ),
    ):
        np.testing.assert_array_equal(arrays.get(actual), expected, strict=True)


@pytest.mark.parametrize(
    "values", [np.int8([-1, 5]), np.int64([7, 9]), np.int64([2**32, 2**33]), np.uint64([1, 2**63])]
)
def test_any_integers_keep_their_values_apart(values):
    a, b = values
    image = np.array([[a, a, b, 0, b, b]], values.dtype)
    assert foveal.label(image, multivalue=True).labels.tolist() == [[1, 1, 2, 0, 3, 3]]
    expected = np.array([[a, a, 0, 0, b, b]], values.dtype)
    np.testing.assert_array_equal(
        foveal.remove_small(image, 2, multivalue=True), expected, strict=True
    )


def test_each_class_keeps_its_largest(arrays):
    classes = arrays.put(np.uint8([[1, 2, 2, 1, 1, 0, 2, 2, 3]]))
    kept = foveal.keep_largest(classes, multivalue=True)
    assert arrays.get(kept).tolist() == [[0, 2, 2, 1, 1, 0, 0, 0, 3]]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: foveal.label(x, multivalue=True, threshold=1), ValueError, "cannot go with"),
        (lambda x: foveal.label(x / 2, multivalue=True), TypeError, "needs integers"),
        (lambda x: foveal.label(x, connectivity=6), ValueError, "at least 3 axes"),
        (lambda x: foveal.label(x, intensity=x[1:]), ValueError, "intensity has shape"),
        (lambda x: foveal.label(x, threshold=[0, 1]), ValueError, r"must have shape \[\]"),
        (lambda x: foveal.label(x / 2, threshold=[0, 1]), ValueError, r"must have shape \[\]"),
        (lambda x: foveal.keep_largest(x, -1), ValueError, "k is -1"),
        (lambda x: foveal.keep_largest(x / 2, multivalue=True), TypeError, "needs integers"),
        (lambda x: foveal.remove_small(x, 2.5), TypeError, "min_area is 2.5"),
        (lambda x: foveal.fill_holes(x[None]), ValueError, "a volume or a batch"),
        (lambda x: foveal.fill_holes(x, connectivity=0), ValueError, "connectivity is 0"),
    ],
)
def test_bad_arguments_name_their_cause(call, error, words):
    with pytest.raises(error, match=words):
        call(np.ones((5, 6), np.uint8))


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: subprocess.run(
        [PREFIX / "bin/foveal", "label", "-o", "out", *line.split()],
        capture_output=True,
        text=True,
        check=False,
    )


def table_of(stem):
    header, *rows = Path(f"out/{stem}.objects.csv").read_text().splitlines()
    return header, np.loadtxt(rows, delimiter=",", ndmin=2)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_the_command_cleans_labels_and_measures(command, device):
    if device == "cuda":
        need_gpu()
    coins = data.coins()
    Image.fromarray(coins).save("coins.png")
    done = command(
        "coins.png --threshold 130 --fill-holes --keep-largest 20 "
        f"--intensity coins.png --device {device}"
    )
    assert "coins.png: 20 objects" in done.stdout, done.stderr
    labels, _ = ndimage.label(ndimage.binary_fill_holes(coins > 130), structure(8))
    largest = 1 + np.argsort(-np.bincount(labels.ravel())[1:], kind="stable")[:20]
    labels, _ = ndimage.label(np.isin(labels, largest), structure(8))
    np.testing.assert_array_equal(tifffile.imread("out/coins.labels.tif"), labels)
    header, table = table_of("coins")
    assert (
        header == "label,area,y,x,top,left,bottom,right,intensity_min,intensity_max,intensity_mean"
    )
    np.testing.assert_allclose(table[:, 1:], regions(labels, coins), rtol=1e-12)


def test_the_command_takes_volumes_and_stacks(command, rng):
    classes = rng.integers(0, 3, (3, 5, 7)) << 40
    np.save("cube.npy", classes)
    assert command("cube.npy --connectivity 6 --multivalue").returncode == 0
    labels = measure.label(classes, connectivity=1)
    np.testing.assert_array_equal(tifffile.imread("out/cube.labels.tif"), labels)
    header, table = table_of("cube")
    assert header == "label,area,z,y,x,front,top,left,back,bottom,right"
    np.testing.assert_allclose(table[:, 1:], regions(labels, labels)[:, :-3])

    np.save("stack.npy", [[[0, 1e-300, 0, 1]], [[np.nan, 0, 1, 1]]])
    assert "3 objects" in command("stack.npy --connectivity 4 --no-compact").stdout
    header, table = table_of("stack")
    assert header.startswith("image,label,area,")
    assert table[:, :3].tolist() == [[0, 2, 1], [0, 4, 1], [1, 3, 2]]


def test_the_command_takes_a_denormal_threshold(command):
    np.save("faint.npy", [[2e-320, 0, 1e-320, 0, 3e-320]])
    assert "2 objects" in command("faint.npy --threshold 1e-320").stdout
    assert "out of range" in command("faint.npy --threshold 1e-400").stderr


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("cube.npy", 1, "pass --connectivity"),
        ("colour.png", 1, "3 channels that differ"),
        ("flat.npy --connectivity 26", 1, "a volume has 3 axes"),
        ("flat.npy --connectivity 5", 1, "connectivity is 5"),
        ("flat.npy --multivalue", 1, "needs integers"),
        ("flat.npy --multivalue --threshold 1", 2, "excludes"),
        ("flat.npy --intensity cube.npy", 1, "intensity has shape"),
        ("flat.npy --intensity absent.png", 1, "absent.png: No such file"),
    ],
)
def test_the_command_refuses_with_a_message_and_no_output(command, line, status, words):
    np.save("cube.npy", np.ones((5, 5, 5)))
    np.save("flat.npy", np.ones((5, 5)))
    Image.fromarray(data.chelsea()).save("colour.png")
    done = command(line)
    assert (done.returncode, list(Path("out").glob("*"))) == (status, [])
    assert words in done.stderr


def test_tables_fit_each_call_whatever_the_calls_before_counted(arrays, rng):
    for densities in ([0.001, 0.01], [0.3, 0.1], [0.1, 0.32], [0, 0], [0.002, 0], [0.3, 0.3]):
        masks = rng.random((2, 90, 130)) < np.reshape(densities, (2, 1, 1))
        found = foveal.label(arrays.put(masks), connectivity=4, stats=True)
        areas = [np.bincount(ndimage.label(mask)[0].ravel())[1:] for mask in masks]
        rows = max(map(len, areas))
        assert tuple(found.centroid.shape) == (2, rows, 2)
        expected = [np.pad(own, (0, rows - len(own))) for own in areas]
        np.testing.assert_array_equal(arrays.get(found.area), expected)
