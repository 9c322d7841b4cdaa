"""foveal spot."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage import data

import foveal
from conftest import need_gpu
from shell import FOVEAL, run, run_json, written

COINS = data.coins()
CAT = data.chelsea()
SUFFIXES = ["labels.tif", "objects.csv", "overlay.png", "patches.png"]


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def spot(*arguments, device="cpu", **environment):
    return subprocess.run(
        [FOVEAL, "spot", "-o", "out", "--device", device, *arguments],
        capture_output=True,
        text=True,
        env=os.environ | environment,
        check=False,
    )


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_files_hold_what_the_library_finds(device):
    image = CAT if device == "cpu" else need_gpu("cupy").asarray(CAT)
    Image.fromarray(CAT).save("my cät.v2.png")
    done = spot("my cät.v2.png", "--dark", "--q", "0.9", "--top-k", "5", device=device)
    assert done.returncode == 0, done.stderr
    assert written() == [f"my cät.v2.{suffix}" for suffix in SUFFIXES]

    found = foveal.spot(image, dark=True, q=0.9, top_k=5)
    host = {
        k: v if device == "cpu" else v.get() for k, v in vars(found).items() if k != "properties"
    }
    assert done.stdout.startswith(f"device: {device} (")
    assert f": {host['count']} objects" in done.stdout
    table = Path("out/my cät.v2.objects.csv").read_text().splitlines()
    assert table[0] == "label,area,y,x,top,left,bottom,right"
    columns = [np.arange(host["count"]) + 1, host["area"], host["centroid"], host["bbox"]]
    np.testing.assert_array_equal(np.loadtxt(table[1:], delimiter=","), np.column_stack(columns))
    np.testing.assert_array_equal(tifffile.imread("out/my cät.v2.labels.tif"), host["labels"])
    overlay = np.asarray(Image.open("out/my cät.v2.overlay.png"))
    assert 0.8 < (overlay == CAT).all(2).mean() < 1
    sheet = np.asarray(Image.open("out/my cät.v2.patches.png"))
    np.testing.assert_allclose(sheet[2:66, 68:132], host["patches"][1], atol=0.5)


def test_the_demo_image_holds_about_394_objects():
    assert spot(Path(data.data_dir) / "hubble_deep_field.jpg").returncode == 0
    rows = Path("out/hubble_deep_field.objects.csv").read_text().splitlines()[1:]
    assert abs(len(rows) - 394) <= 5


def test_the_table_holds_every_object(rng):
    noise = rng.random((400, 400), np.float32)
    np.save("noise.npy", noise)
    assert spot("noise.npy", "--sigma", "0", "--min-area", "1", "--q", "0.9").returncode == 0
    count = foveal.spot(noise, sigma=0, min_area=1, q=0.9).count
    assert len(Path("out/noise.objects.csv").read_text().splitlines()) - 1 == count > 8000


def test_an_evened_background_separates_the_24_coins():
    Image.fromarray(COINS).save("coins.png")
    done = run("spot coins.png --background-sigma 30 --q 0.68 --min-area 100")
    assert "coins.png: 24 objects" in done.stdout


KERNEL = np.float32([[1, 2, 0, -1], [0, 1, 3, 1], [1, 0, 0, 2]])
WEIGHT = np.stack([KERNEL, -KERNEL[::-1], KERNEL / 2])[None]


@pytest.mark.parametrize(
    ("words", "options"),
    [
        ("--background-sigma 12.5", {"background_sigma": 12.5}),
        ("--channel-weights -1,0.5,2", {"channel_weights": [-1, 0.5, 2]}),
        ("--weight weight.npy", {"weight": WEIGHT}),
        ("--weight kernel.npy", {"weight": np.stack([KERNEL / 3] * 3)[None]}),
        ("--sigma 1x3 --background-size 50x80", {"sigma": (1, 3), "background_size": (50, 80)}),
        ("--threshold noise --snr 1", {"threshold": "noise", "snr": 1}),
        ("--threshold otsu", {"threshold": "otsu"}),
        ("--threshold -60.5 --dark", {"threshold": -60.5, "dark": True}),
        ("--layout channels_first", {}),
    ],
)
def test_each_way_to_score_and_cut_is_that_of_the_package(words, options):
    Image.fromarray(CAT).save("cat.png")
    np.save("weight.npy", WEIGHT)
    np.save("kernel.npy", KERNEL)
    [record] = run_json(f"spot cat.png --device cpu {words}")["files"]
    found = foveal.spot(CAT, **options)
    assert record["count"] == found.count > 0
    assert np.float32(record["images"][0]["threshold"]) == found.threshold
    np.testing.assert_array_equal(tifffile.imread("cat.labels.tif"), found.labels)


@pytest.mark.parametrize("path", ["batch.tif", "batch.npy"])
def test_a_batch_gives_what_its_images_give_alone(path):
    images = np.stack([CAT, np.zeros_like(CAT), CAT[::-1] // 2])
    tifffile.imwrite("batch.tif", images, photometric="rgb")
    np.save("batch.npy", images.transpose(0, 3, 1, 2))
    assert "none in image 1: the score is 0 everywhere" in spot(path).stdout
    header, *rows = Path("out/batch.objects.csv").read_text().splitlines()
    assert header.startswith("image,label,")
    labels = tifffile.imread("out/batch.labels.tif")
    for index, image in enumerate(images):
        Image.fromarray(image).save("alone.png")
        assert spot("alone.png").returncode == 0
        alone = Path("out/alone.objects.csv").read_text().splitlines()[1:]
        assert [row[2:] for row in rows if row.startswith(f"{index},")] == alone
        np.testing.assert_array_equal(labels[index], tifffile.imread("out/alone.labels.tif"))
        for picture in ("overlay", "patches"):
            np.testing.assert_allclose(
                np.float32(Image.open(f"out/batch.{picture}.{index}.png")),
                np.float32(Image.open(f"out/alone.{picture}.png")),
                atol=1,
            )


def test_marking_most_of_the_frame_names_the_option_that_helps():
    np.save("slide.npy", np.pad(np.full((20, 20), 40, np.uint8), 40, constant_values=220))
    assert "of the image; for dark objects try --dark" in run("spot slide.npy").stdout
    assert "--dark" in run_json("spot slide.npy")["files"][0]["images"][0]["why_most"]
    assert re.search(
        r": 1 object above -\d+\.?\d*( ->|$)", run("spot slide.npy --dark").stdout, re.M
    )


def test_grey_frames_are_a_batch_when_told_and_their_thresholds_are_printed():
    np.save("frames.npy", np.stack([COINS, COINS // 2]))
    low, high = sorted(foveal.spot(np.load("frames.npy"), layout="grey").threshold)
    words = run("spot frames.npy --layout grey --device cpu").stdout
    shown = re.search(r"in 2 images, above (\S+) to (\S+)", words).groups()
    assert np.float32(shown).tolist() == [low, high]


def test_a_fourth_band_counts_unless_it_is_alpha():
    image = np.zeros((40, 40, 4), np.uint8)
    image[10:20, 10:20, 3] = 255
    np.save("rgba.npy", image)
    tifffile.imwrite("bands.tif", image, photometric="rgb", extrasamples=[0], metadata=None)
    assert [one["count"] for one in run_json("spot rgba.npy bands.tif")["files"]] == [0, 1]


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_volume_gets_a_table_labels_and_its_maximum_projection(device):
    if device == "cuda":
        need_gpu()
    volume = np.zeros((20, 50, 60), np.uint8)
    volume[2:7, 10:20, 10:20] = volume[13:18, 10:20, 10:20] = 200
    volume[8:12, 30:40, 35:50] = 150
    pair = np.stack([volume, volume], 1)
    tifffile.imwrite("stack.tif", pair, imagej=True, metadata={"axes": "ZCYX"})
    done = spot("stack.tif", "--connectivity", "26", "--sigma", "0", device=device)
    assert "3 objects above" in done.stdout
    assert written() == [f"stack.{suffix}" for suffix in SUFFIXES[:3]]
    header, *rows = Path("out/stack.objects.csv").read_text().splitlines()
    assert (header.split(",")[2], rows[0]) == ("z", "1,500,4,14.5,14.5,2,10,10,7,20,20")
    np.testing.assert_array_equal(tifffile.imread("out/stack.labels.tif") > 0, volume > 0)
    overlay = np.asarray(Image.open("out/stack.overlay.png"))
    assert [overlay[y, x].tolist() for y, x in [(15, 15), (35, 40), (29, 40), (26, 40)]] == [
        [255] * 3,
        [191] * 3,
        [0, 220, 255],
        [255, 200, 0],
    ]


CLIPPED = np.minimum(COINS, 100)
FLAT = np.full((30, 30), 7, np.uint8)
NOISE = np.random.default_rng(0).normal(0, 1, (99, 99))
NAN = np.full((30, 30), np.nan)


@pytest.mark.parametrize(
    ("image", "options", "why"),
    [
        (CLIPPED, "--q 0.95", f"{100 * (CLIPPED == 100).mean():.1f}% of the image is saturated"),
        (np.maximum(COINS, 100), "--dark --q 0.95", "% of the image is saturated"),
        (CLIPPED, "--threshold 100", "the highest score is 100; lower --threshold"),
        (COINS, "--threshold 50 --dark", "the highest score is -1; lower --threshold"),
        (COINS, "--q 1", "the highest score is 252; lower --q"),
        (CLIPPED, "--q 1", "the highest score is 100; lower --q"),
        (FLAT, "", "the score is 7 everywhere"),
        (FLAT, "--threshold otsu", "the score is 7 everywhere"),
        (COINS, "--channel-weights 0", "the score is 0 everywhere"),
        (NAN, "", "the whole score is NaN"),
        (NAN, "--threshold 1", "the whole score is NaN"),
        (NAN, "--threshold otsu", "the whole score is NaN"),
        (np.array([[-np.inf, np.inf]]), "--threshold otsu", "the whole score is NaN"),
        (NOISE, "", "for faint objects try --threshold noise, and for dark objects try --dark"),
        (NOISE, "--threshold noise --snr 9", "lower --snr"),
        (COINS, "--min-area 999999", "the area and border options removed them all"),
        (COINS, "--min-area 999999 --threshold otsu", "the area and border options"),
        (COINS, "--clear-border --threshold 0", "the area and border options"),
    ],
)
def test_finding_nothing_is_explained(image, options, why):
    np.save("image.npy", image)
    line = f"spot image.npy --sigma 0 {options}"
    [found] = run_json(line)["files"][0]["images"]
    assert found["count"] == 0
    assert why in found["why_none"]
    assert f"({found['why_none']})" in run(line).stdout


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["absent.png"], 1, "absent.png: No such file"),
        (["empty.png"], 1, "the file is empty"),
        (["notes.png"], 1, "not PNG, JPEG, TIFF, FITS or .npy"),
        (["."], 1, "Is a directory"),
        (["line.npy"], 1, "its shape is [9]"),
        (["cube.npy"], 1, "pass --layout"),
        (["good.png", "--q", "95"], 1, "q is 95, but must be from 0 to 1"),
        (["good.png", "--connectivity", "5"], 1, "connectivity is 5"),
        (["good.png", "--sigma", "wide"], 2, "--sigma"),
        (["good.png", "--colour"], 2, "--colour"),
        (["good.png", "--background-sigma", "-5"], 1, "background_sigma is -5"),
        (["good.png", "--q", "-1"], 1, "q is -1, but must be from 0 to 1"),
        (["good.png", "--sigma", "-1"], 1, "sigma is -1"),
        (["good.png", "--sigma", "1x2x3"], 1, "--sigma is for 3 axes, but there are 2"),
        (["good.png", "--background-size", "0"], 1, "background_size is 0"),
        (["good.png", "--connectivity", "26"], 1, "a volume needs Z"),
        (["pair.npy"], 1, "pass --layout grey for a batch"),
        (["good.png", "--channel-weights", "1,2"], 1, "1 channel, but --channel-weights is for 2"),
        (["good.png", "--weight", "colour.npy"], 1, "1 channel, but --weight is for 3"),
        (["good.png", "--weight", "cube.npy"], 1, "cube.npy: its shape is [9, 9, 9]"),
        (["good.png", "--weight", "colour.npy", "--sigma", "2"], 2, "excludes"),
        (["good.png", "--threshold", "high"], 2, "--threshold"),
        (["good.png", "--threshold", "otsu", "--q", "0.5"], 2, "excludes"),
    ],
)
def test_bad_input_gets_a_message_and_no_output(arguments, status, words):
    Image.fromarray(COINS).save("good.png")
    Path("empty.png").touch()
    Path("notes.png").write_text("not a picture")
    np.save("line.npy", np.ones(9))
    np.save("cube.npy", np.ones((9, 9, 9)))
    np.save("pair.npy", np.ones((2, 9, 9)))
    np.save("colour.npy", WEIGHT)
    done = spot(*arguments)
    assert (done.returncode, written()) == (status, [])
    assert words in done.stderr


def test_a_missing_gpu_is_an_error_unless_the_choice_is_left_open():
    Image.fromarray(COINS).save("coins.png")
    done = spot("coins.png", device="cuda", CUDA_VISIBLE_DEVICES="")
    assert (done.returncode, written()) == (1, [])
    assert "no CUDA GPU" in done.stderr
    assert spot("coins.png", device="auto", CUDA_VISIBLE_DEVICES="").stdout.startswith(
        "device: cpu"
    )


def test_a_failed_write_leaves_earlier_results_alone():
    Image.fromarray(COINS).save("coins.png")
    Path("out/coins.patches.png").mkdir(parents=True)
    Path("out/coins.objects.csv").write_text("earlier")
    done = spot("coins.png")
    assert done.returncode == 1
    assert "cannot write out/coins.patches.png" in done.stderr
    assert written() == ["coins.objects.csv", "coins.patches.png"]
    assert Path("out/coins.objects.csv").read_text() == "earlier"
