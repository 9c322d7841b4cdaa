"""foveal measure, and spot's split and properties."""

import csv
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage import data

import foveal
from shell import run, run_json

COINS = data.coins()
LABELS = foveal.label(COINS > 107, min_area=100).labels


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(COINS).save("coins.png")
    tifffile.imwrite("labels.tif", LABELS.astype(np.uint16))


def table_of(path):
    rows = list(csv.DictReader(Path(path).read_text().splitlines()))
    return {name: [row[name] for row in rows] for name in rows[0]}


def assert_holds(table, columns):
    parts = {"centroid": ["y", "x"], "bbox": ["top", "left", "bottom", "right"]}
    parts["centroid_weighted"] = ["centroid_weighted_y", "centroid_weighted_x"]
    for name, column in columns.items():
        found = np.array([table[part] for part in parts.get(name, [name])], column.dtype)
        np.testing.assert_allclose(found.T.reshape(column.shape), column, 1e-15, err_msg=name)


def test_measure_writes_every_column_that_applies():
    assert f"{LABELS.max()} objects" in run("measure labels.tif --intensity coins.png").stdout
    assert_holds(table_of("labels.measure.csv"), foveal.measure(LABELS, COINS))
    run("measure labels.tif --spacing 2x0.5")
    assert_holds(table_of("labels.measure.csv"), foveal.measure(LABELS, spacing=(2, 0.5)))
    run("measure labels.tif --properties extent,area --properties euler_number")
    header = "label area y x top left bottom right extent euler_number"
    assert list(table_of("labels.measure.csv")) == header.split()


def test_labels_give_one_table_however_another_tool_saved_them():
    run("measure labels.tif")
    expected = table_of("labels.measure.csv")
    tifffile.imwrite("floats.tif", LABELS.astype(np.float32), imagej=True)
    palette = Image.fromarray(LABELS.astype(np.uint8))
    palette.putpalette(np.random.default_rng(0).bytes(768))
    palette.save("palette.png")
    np.save("sparse.npy", LABELS.astype(np.uint64) << np.uint64(58))
    run("measure floats.tif palette.png sparse.npy")
    assert table_of("floats.measure.csv") == table_of("palette.measure.csv") == expected
    ids = [str(int(label) << 58) for label in expected["label"]]
    assert table_of("sparse.measure.csv") == expected | {"label": ids}


def test_a_stack_is_a_volume_or_a_batch_whose_images_may_be_empty():
    stack = np.stack([0 * LABELS, LABELS, LABELS * (LABELS > 20)])
    np.save("stack.npy", stack)
    assert "--ndim 3 for a volume" in run("measure stack.npy", status=1).stderr
    [record] = run_json("measure stack.npy --ndim 2 --intensity stack.npy")["files"]
    assert [image["count"] for image in record["images"]] == [0, LABELS.max(), LABELS.max() - 20]
    table = table_of("stack.measure.csv")
    assert (table["image"][-1], table["label"]) == ("2", table["intensity_max"])
    run("measure stack.npy --ndim 3")
    minor = np.float64(table_of("stack.measure.csv")["axis_minor_length"])
    np.testing.assert_array_equal(minor, foveal.measure(stack, ndim=3)["axis_minor_length"])


def test_spot_splits_and_adds_the_columns_that_are_named():
    run("spot coins.png --device cpu --split shape --depth 1 --spacing 0.5 --properties all")
    found = foveal.spot(COINS, split="shape", depth=1, spacing=0.5, properties=None)
    assert_holds(table_of("coins.objects.csv"), found.properties)
    np.testing.assert_array_equal(tifffile.imread("coins.labels.tif"), found.labels)


def test_the_overlay_shows_the_cut():
    np.save("pair.npy", np.uint8([[90, 50, 40, 80]] * 3))
    run("spot pair.npy --sigma 0 --threshold 0 --min-area 1 --top-k 0 --split peaks --depth 1")
    overlay = np.asarray(Image.open("pair.overlay.png"))
    assert tifffile.imread("pair.labels.tif")[1].tolist() == [1, 1, 2, 2]
    assert (np.ptp(overlay[1], axis=1) > 0).tolist() == [False, True, False, False]


def test_label_fills_holes_with_their_own_value():
    np.save("ring.npy", np.pad(np.zeros((3, 3), np.uint8), 1, constant_values=9))
    run("label ring.npy --multivalue --fill-holes")
    assert table_of("ring.objects.csv")["area"] == ["25"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("measure labels.tif --properties size", '"size" is no column; the columns here are area'),
        ("measure labels.tif --properties intensity_sum", "needs an intensity; the columns here"),
        ("measure labels.tif --spacing 1x2 --properties perimeter_crofton", "square pixels"),
        ("measure labels.tif --spacing 0", "spacing is 0"),
        ("measure labels.tif --intensity halves.npy", "but the intensity's is [1, 2]"),
        ("measure halves.npy", "it holds 0.5, but labels must be whole numbers"),
        ("measure negative.npy", "it holds -1"),
        ("spot coins.png --depth 2", "split is not set"),
        ("spot coins.png --connectivity 26 --properties orientation", "is not for volumes"),
    ],
)
def test_refusals_name_the_cause_and_write_nothing(line, words):
    np.save("halves.npy", [[1, 0.5]])
    np.save("negative.npy", [[1, -1]])
    assert words in run(line, status=1).stderr
    assert not list(Path().glob("*.csv"))
