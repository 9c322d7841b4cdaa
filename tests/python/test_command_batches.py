"""What every subcommand does with many files, odd names and failures, and with --json."""

import contextlib
import os
import pty
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage import data

import foveal
from shell import FOVEAL, run, run_json, written

COINS = data.coins()
OPERATIONS = ["spot", "label", "conv -w kernel.npy", "quantile --q 0.5 --axis 0", "foveate"]


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(COINS).save("coins.png")
    np.save("kernel.npy", np.ones((3, 3)))


def save_dots(path, count):
    """A mask with that many objects."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.uint8([[1, 0] * count])).save(path, "PNG")


@pytest.mark.parametrize("operation", OPERATIONS)
def test_a_bad_file_is_reported_and_the_rest_go_on(operation):
    Path("bad.png").write_text("not a picture")
    Image.fromarray(COINS).save("last.png")
    line = f"{operation} coins.png bad.png last.png -o out --device cpu"
    done = run(line, status=1)
    assert done.stderr == "foveal: bad.png: it is not PNG, JPEG, TIFF, FITS or .npy\n"
    assert done.stdout.endswith("\n3 files: 2 done, 1 failed\n")

    report = run_json(line, status=1)
    first, bad, last = report["files"]
    assert (report["device"]["type"], report["done"], report["failed"]) == ("cpu", 2, 1)
    assert bad == {"input": "bad.png", "error": "it is not PNG, JPEG, TIFF, FITS or .npy"}
    assert (first["input"], last["input"]) == ("coins.png", "last.png")
    assert sorted(first["outputs"] + last["outputs"]) == [f"out/{name}" for name in written()]
    assert all(f"\n  {path}\n" in done.stdout for path in last["outputs"])


def on_a_terminal(*arguments):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen([FOVEAL, *arguments], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):  # The end of a terminal's output is an error.
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return shown.decode()


def test_a_terminal_gets_a_progress_bar_that_leaves_no_trace():
    shown = on_a_terminal("quantile", "--q", "1", "coins.png", "absent.png", "kernel.npy")
    assert all(f"-] {finished}/3" in shown for finished in range(3))
    assert [line.split("\r\x1b[K")[-1] for line in shown.split("\r\n")[1:]] == [
        "coins.png: q1=252",
        "foveal: absent.png: No such file or directory",
        "kernel.npy: q1=1",
        "3 files: 2 done, 1 failed",
        "",
    ]
    assert on_a_terminal("quantile", "--q", "1", "coins.png").endswith(")\r\ncoins.png: q1=252\r\n")


@pytest.mark.parametrize("order", [1, -1])
def test_inputs_that_share_a_stem_get_distinct_names_in_any_order(order):
    stems = {
        "alone.png": "alone",
        "a.png": "a.png",
        "a.tif": "a.tif",
        "day1/b.png": "day1_b.png",
        "day2/b.png": "day2_b.png",
        "x/raw/c.png": "x_raw_c.png",
        "y/raw/c.png": "y_raw_c.png",
        "a.tif.png": "a.tif.png",
    }
    stems["a.tif"] = f"{Path.cwd().name}_a.tif"  # Its whole name is the last one's stem.
    for count, path in enumerate(stems, 1):
        save_dots(path, count)
    run("label -o out", *list(stems)[::order])
    assert len(written()) == 2 * len(stems)
    for count, stem in enumerate(stems.values(), 1):
        assert tifffile.imread(f"out/{stem}.labels.tif").max() == count


def test_a_file_listed_twice_is_done_once():
    report = run_json("label coins.png ./coins.png -o out", str(Path("coins.png").resolve()))
    assert report["done"] == 1
    assert written() == ["coins.labels.tif", "coins.objects.csv"]


@pytest.mark.parametrize(
    ("line", "endangered"),
    [
        ("spot coins.png out/coins.overlay.png", "coins.overlay.png"),
        ("spot link coins.png", "coins.patches.png"),
        ("label coins.png --intensity out/../out/coins.labels.tif", "coins.labels.tif"),
        ("conv coins.png -w link", "coins.conv.npy"),
    ],
)
@pytest.mark.parametrize("force", ["", "--force"])
def test_no_output_overwrites_an_input(line, endangered, force):
    path = Path("out", endangered)
    path.parent.mkdir()
    original = Path("coins.png").read_bytes()
    path.write_bytes(original)
    Path("link").symlink_to(path)
    assert f"cannot write {path}: it is an input" in run(f"{line} -o out {force}", status=1).stderr
    assert path.read_bytes() == original
    assert "coins.objects.csv" not in written()


@pytest.mark.parametrize("operation", OPERATIONS)
def test_a_write_that_fails_midway_leaves_the_earlier_results(operation):
    run(f"{operation} coins.png -o out")
    earlier = {name: Path("out", name).read_bytes() for name in written()}
    room = max(map(len, earlier.values())) // 2
    Image.fromarray(COINS[::-1]).save("coins.png")
    done = run(
        f"{operation} coins.png -o out",
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert "cannot write out/coins." in done.stderr
    assert "File too large" in done.stderr
    assert {name: Path("out", name).read_bytes() for name in written()} == earlier
    run(f"{operation} coins.png -o out")


def test_a_long_name_gets_all_its_outputs_or_none():
    fits = "n" * (255 - len(".objects.csv"))
    for stem in (fits, fits + "n"):
        save_dots(f"{stem}.png", 1)
    assert "too long" in run(f"label {fits}.png {fits}n.png -o out", status=1).stderr
    assert written() == [f"{fits}.labels.tif", f"{fits}.objects.csv"]


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_while_writing_leaves_nothing(interruption, rng):
    np.save("noise.npy", rng.integers(0, 256, (2500, 2500), np.uint8))
    with subprocess.Popen(
        [FOVEAL, "spot", "noise.npy", "-o", "out"],
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(interruption, signal.SIG_DFL),
    ) as process:
        while not written() and process.poll() is None:
            time.sleep(0.001)
        process.send_signal(interruption)
    assert (process.returncode, written()) == (-interruption, [])


def test_a_full_standard_output_is_a_failure():
    with Path("/dev/full").open("w") as full:
        line = [FOVEAL, "quantile", "coins.png", "--q", "1"]
        done = subprocess.run(line, stdout=full, stderr=subprocess.PIPE, check=False)
    assert (done.returncode, done.stderr) == (1, b"foveal: cannot write to standard output\n")


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ('né "à", 目'.encode(), 'né "à", 目'),
        (b"a\x1b[2J\n\x7f\\b", r"a\x1b[2J\x0a\x7f\\b"),
        ("\x9b\u202e".encode(), r"\xc2\x9b\xe2\x80\xae"),
        (b"caf\xe9 \xc0\x80", r"caf\xe9 \xc0\x80"),
        (b"cut\xe7\x9b", r"cut\xe7\x9b"),
    ],
)
def test_names_are_escaped(name, shown):
    save_dots(os.fsdecode(name), 2)
    done = run("label -o out", name, name + b"!", status=1)
    assert f"\n{shown}: 2 objects\n  out/{shown}.objects.csv\n" in done.stdout
    assert done.stderr == f"foveal: {shown}!: No such file or directory\n"
    assert os.fsdecode(name + b".objects.csv") in written()
    assert shown in run("label coins.png --threshold", name, status=2).stderr

    assert run("label -o out --json", name).stdout.isascii()
    [record] = run_json("label -o out", name)["files"]
    assert record["input"] == name.decode(errors="replace")


def test_json_holds_each_result():
    found = foveal.spot(COINS)
    [record] = run_json("spot coins.png --device cpu")["files"]
    [image] = record["images"]
    assert record["count"] == image["count"] == found.count
    assert np.float32(image["threshold"]) == found.threshold

    save_dots("dots.png", 3)
    assert run_json("label dots.png")["files"][0]["count"] == 3
    assert run_json("conv coins.png -w kernel.npy")["files"][0]["shape"] == [301, 382]

    np.save("ends.npy", np.float32([-np.inf, 0.1, np.inf]))
    np.save("nan.npy", [np.nan])
    ends, nan = run_json("quantile ends.npy nan.npy --q 0,0.5 --q 1")["files"]
    assert ends == {
        "input": "ends.npy",
        "outputs": [],
        "format": ".npy",
        "axes": [{"name": "Q", "size": 3, "use": "reduced"}],
        "quantiles": ["-Infinity", 0.1, "Infinity"],
    }
    assert nan["quantiles"] == ["NaN"] * 3


def test_info_says_the_same_in_json():
    report = run_json("info --variants")
    lines = [f"foveal {report['version']}"]
    lines += [f"{device['type']} ({device['name']})" for device in report["devices"]]
    lines += [report["cuda_error"]] if len(report["devices"]) == 1 else []
    assert lines + report["variants"] == run("info --variants").stdout.splitlines()


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("spot coins.png --q 2", 1, "q is 2"),
        ("spot coins.png --max-elements 0", 1, "--max-elements is 0"),
        ("label coins.png --keep-largest -1", 1, "--keep-largest is -1"),
        ("label coins.png --connectivity 0", 1, "connectivity is 0"),
        ("spot coins.png --min-area 1.5", 2, '--min-area: "1.5" is not a whole number'),
        ("spot coins.png --top-k 99999999999", 2, "out of range"),
        ("spot coins.png --sigma 1,5", 2, '--sigma: "1,5" is not a finite number'),
        ("label coins.png --threshold nan", 2, "not a finite number"),
        ("label coins.png -o ''", 2, "--output: the value is empty"),
        ("spot coins.png --device tpu", 2, "not one of auto, cpu, cuda"),
        ("conv coins.png -w kernel.npy --padding full", 2, '--padding: "full" is not a whole'),
        ("conv coins.png -w kernel.npy --padding 1:2:3", 2, "more than before and after"),
        ("conv coins.png -w kernel.npy --stride 2,1", 2, '--stride: "2,1" is not a whole'),
        ("conv coins.png", 2, "--weight is required"),
        ("spto coins.png", 2, "one of spot, label, measure, gaussian, background,"),
        ("spot coins.png --channel -1", 2, '--channel: "-1" is negative'),
        ("spot coins.png --axes HW", 2, "must have one Y and one X"),
        ("label coins.png --intensity-channel 1", 1, "needs --intensity"),
        ("spot", 2, "FILE is required"),
    ],
)
def test_a_run_that_cannot_start_says_why_in_json_too(line, status, words):
    assert words in run(line, status=status).stderr
    report = run_json(line, status=status)
    assert list(report) == ["error"]
    assert words in report["error"]


def test_label_runs_once_unless_the_objects_crowd_its_table():
    dots = np.zeros((64, 64), bool)
    dots[::16, ::16] = True
    np.save("sparse.npy", dots)
    dots[::2, ::2] = True
    np.save("dense.npy", dots)
    for name, runs, count in (("sparse", 1, 16), ("dense", 2, 1024)):
        assert run(f"label {name}.npy --verbose").stderr.count("variant: label.") == runs
        areas = np.loadtxt(f"{name}.objects.csv", delimiter=",", skiprows=1)[:, 1]
        assert areas.tolist() == [1] * count
