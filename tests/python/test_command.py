import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage import data

import foveal
from conftest import PREFIX, need_gpu

COINS = data.coins()
CAT = data.chelsea()
SUFFIXES = ["labels.tif", "objects.csv", "overlay.png", "patches.png"]


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def spot(*arguments, device="cpu", **environment):
    return subprocess.run(
        [PREFIX / "bin/foveal", "spot", "-o", "out", "--device", device, *arguments],
        capture_output=True,
        text=True,
        env=os.environ | environment,
        check=False,
    )


def written():
    return sorted(path.name for path in Path("out").glob("*"))


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_files_hold_what_the_library_finds(device):
    image = CAT if device == "cpu" else need_gpu("cupy").asarray(CAT)
    Image.fromarray(CAT).save("my cät.v2.png")
    done = spot("my cät.v2.png", "--dark", "--q", "0.9", "--top-k", "5", device=device)
    assert done.returncode == 0, done.stderr
    assert written() == [f"my cät.v2.{suffix}" for suffix in SUFFIXES]

    found = foveal.spot(image, dark=True, q=0.9, top_k=5)
    host = {k: v if device == "cpu" else v.get() for k, v in vars(found).items()}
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


def _save_npy(path, array):
    with Path(path).open("wb") as file:
        np.save(file, array)


@pytest.mark.parametrize(
    ("pixels", "save"),
    [
        (COINS, lambda p: Image.fromarray(COINS).save(p, "PNG")),
        (COINS * np.uint16(200), lambda p: Image.fromarray(COINS * np.uint16(200)).save(p, "PNG")),
        (CAT, lambda p: Image.fromarray(CAT).convert("RGBA").save(p, "PNG")),
        (CAT, lambda p: tifffile.imwrite(p, CAT, tile=(64, 48), compression="zlib")),
        (
            CAT,
            lambda p: tifffile.imwrite(
                p, CAT.transpose(2, 0, 1), photometric="rgb", planarconfig="separate"
            ),
        ),
        (COINS / 7, lambda p: tifffile.imwrite(p, COINS / 7, byteorder=">", rowsperstrip=10)),
        (CAT, lambda p: _save_npy(p, CAT.transpose(2, 0, 1))),
        (COINS / 7, lambda p: _save_npy(p, np.asfortranarray(COINS / 7).astype(">f8"))),
    ],
)
def test_each_format_gives_its_pixels_whatever_its_name(pixels, save):
    save("image.dat")
    done = spot("image.dat")
    assert done.returncode == 0, done.stderr
    np.testing.assert_array_equal(
        tifffile.imread("out/image.labels.tif"), foveal.spot(pixels).labels
    )


def test_the_demo_image_holds_about_541_objects():
    assert spot(Path(data.data_dir) / "hubble_deep_field.jpg").returncode == 0
    rows = Path("out/hubble_deep_field.objects.csv").read_text().splitlines()[1:]
    assert abs(len(rows) - 541) <= 5


def test_the_table_holds_every_object(rng):
    noise = rng.random((400, 400), np.float32)
    np.save("noise.npy", noise)
    assert spot("noise.npy", "--sigma", "0", "--min-area", "1", "--q", "0.9").returncode == 0
    count = foveal.spot(noise, sigma=0, min_area=1, q=0.9).count
    assert len(Path("out/noise.objects.csv").read_text().splitlines()) - 1 == count > 8000


def test_a_saturated_image_is_explained():
    Image.fromarray(np.minimum(COINS, 100)).save("flat.png")
    done = spot("flat.png")
    assert done.returncode == 0
    assert "0 objects" in done.stdout
    assert "saturated" in done.stdout


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "npy"])
@pytest.mark.parametrize("kept", [0.001, 0.6])
def test_a_file_cut_short_is_refused(kind, kept):
    _save_npy("image", CAT) if kind == "npy" else Image.fromarray(CAT).save("image", kind)
    whole = Path("image").read_bytes()
    Path("image").write_bytes(whole[: max(9, int(kept * len(whole)))])
    done = spot("image")
    assert (done.returncode, written()) == (1, [])
    assert "foveal: image: corrupt" in done.stderr
    assert kind in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["absent.png"], 1, "absent.png: No such file"),
        (["empty.png"], 1, "the file is empty"),
        (["notes.png"], 1, "not PNG, JPEG, TIFF or .npy"),
        (["."], 1, "Is a directory"),
        (["line.npy"], 1, "it has 1 axes"),
        (["cube.npy"], 1, "pass --layout"),
        (["complex.npy"], 1, "type '<c8' is not supported"),
        (["good.png", "--q", "95"], 1, "q is 95, but must be from 0 to 1"),
        (["good.png", "--connectivity", "5"], 1, "connectivity is 5"),
        (["good.png", "--sigma", "wide"], 2, "--sigma"),
        (["good.png", "--colour"], 2, "--colour"),
        (["good.png", "./good.png"], 1, "would write the same files"),
    ],
)
def test_bad_input_gets_a_message_and_no_output(arguments, status, words):
    Image.fromarray(COINS).save("good.png")
    Path("empty.png").touch()
    Path("notes.png").write_text("not a picture")
    np.save("line.npy", np.ones(9))
    np.save("cube.npy", np.ones((9, 9, 9)))
    np.save("complex.npy", np.ones((9, 9), np.complex64))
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


def test_a_bad_file_does_not_stop_the_others():
    Image.fromarray(COINS).save("coins.png")
    assert spot("absent.png", "coins.png").returncode == 1
    assert written() == [f"coins.{suffix}" for suffix in SUFFIXES]


def test_a_failed_write_leaves_earlier_results_alone():
    Image.fromarray(COINS).save("coins.png")
    Path("out/coins.patches.png").mkdir(parents=True)
    Path("out/coins.objects.csv").write_text("earlier")
    done = spot("coins.png")
    assert done.returncode == 1
    assert "cannot write out/coins.patches.png" in done.stderr
    assert written() == ["coins.objects.csv", "coins.patches.png"]
    assert Path("out/coins.objects.csv").read_text() == "earlier"
