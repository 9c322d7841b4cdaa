"""No output replaces a file that the command did not write for the same input."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile

from shell import FOVEAL, run, run_json, written

OPERATIONS = ["spot", "label", "conv -w kernel.npy", "quantile --q 0.5 --axis 0", "foveate"]


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("kernel.npy", [[1]])
    save_dots("a.npy", 2)


def save_dots(path, count, images=None):
    Path(path).parent.mkdir(exist_ok=True)
    dots = np.uint8([[1, 0] * count])
    np.save(path, dots if images is None else np.tile(dots, (images, 1, 1, 1)))


def contents():
    return {name: Path("out", name).read_bytes() for name in written()}


def assert_refused(line, path, why):
    before = contents()
    message = run(f"{line} -o out --verbose", status=1).stderr
    assert f"cannot write {path}: {why}" in message
    assert "--force" in message
    assert "variant:" not in message  # No kernel ran.
    assert contents() == before


@pytest.mark.parametrize("operation", OPERATIONS)
def test_a_second_run_replaces_its_own_outputs_but_no_changed_one(operation):
    [record] = run_json(f"{operation} a.npy -o out")["files"]
    first = contents()
    save_dots("a.npy", 3)
    run(f"{operation} -o ./out/", Path("a.npy").resolve())
    second = contents()
    assert second.keys() == first.keys()
    assert second != first
    for path in map(Path, record["outputs"]):
        path.write_bytes(path.read_bytes()[:-1] + b"\x5a")
        assert_refused(f"{operation} a.npy", path, "it has changed")
        run(f"{operation} a.npy -o out --force")
        assert contents() == second


def test_the_result_of_another_input_stays():
    save_dots("day1/a.npy", 1)
    save_dots("day2/a.npy", 3)
    run("label day1/a.npy -o out")
    why = f"it is a result of {Path('day1/a.npy').resolve()}"
    assert_refused("label day2/a.npy", "out/a.labels.tif", why)
    run("label day2/a.npy -o out --force")
    assert tifffile.imread("out/a.labels.tif").max() == 3
    assert_refused("label day1/a.npy", "out/a.labels.tif", "it is a result of")


@pytest.mark.parametrize("record", [None, "", "[1]", '{".labels.tif": 1}'])
def test_a_file_without_a_record_stays(record):
    run("label a.npy -o out")
    Path("out/.foveal/a.json").unlink()
    if record is not None:
        Path("out/.foveal/a.json").write_text(record)
    assert_refused("label a.npy", "out/a.labels.tif", "it exists")
    run("label a.npy -o out --force")
    run("label a.npy -o out")


def test_a_link_stays_and_other_inputs_go_on():
    Path("out").mkdir()
    Path("out/a.objects.csv").symlink_to("elsewhere")
    save_dots("b.npy", 1)
    assert run_json("label a.npy b.npy -o out", status=1)["done"] == 1
    assert written() == ["a.objects.csv", "b.labels.tif", "b.objects.csv"]


def test_stale_outputs_are_removed_unless_they_were_changed():
    save_dots("a.npy", 4, images=3)
    run("spot a.npy -o out")
    Path("out/a.overlay.2.png").write_text("my notes")
    Path("out/a.overlay.9.png").write_text("mine too")
    save_dots("a.npy", 4, images=1)
    [record] = run_json("spot a.npy -o out --force")["files"]
    assert record["removed"] == [
        f"out/a.{name}.png" for name in ("overlay.1", "patches.1", "patches.2")
    ]
    kept = ["a.overlay.2.png", "a.overlay.9.png"]
    assert written() == sorted([Path(path).name for path in record["outputs"]] + kept)


def test_only_what_shows_a_replaced_result_is_stale():
    for operation in ("spot", "conv -w kernel.npy", "quantile --q 1", "foveate"):
        assert "stale" not in run(f"{operation} a.npy -o out").stdout
    assert "removed the stale out/a.overlay.png\n" in run("label a.npy -o out").stdout
    names = ["conv.npy", "labels.tif", "objects.csv", "patches.npy", "patches.png"]
    assert written() == [f"a.{name}" for name in names]


def test_a_stale_output_that_is_an_input_stays():
    run("spot a.npy -o out")
    run("label a.npy -o out --intensity out/a.overlay.png --intensity-channel 0")
    assert "a.overlay.png" in written()


def test_outputs_may_move_with_their_input_but_not_to_another():
    save_dots("day1/a.npy", 1)
    run("label day1/a.npy -o day1/out")
    Path("day1").rename("monday")
    run("label monday/a.npy -o monday/out")
    save_dots("tuesday/a.npy", 2)
    shutil.move("monday/out", "tuesday/out")
    assert "it is a result of" in run("label tuesday/a.npy -o tuesday/out", status=1).stderr


def test_of_commands_that_race_for_a_name_one_wins():
    for count in range(1, 7):
        save_dots(f"day{count}/a.npy", count)
    racers = [
        subprocess.Popen(
            [FOVEAL, "label", f"day{count}/a.npy", "-o", "out", "--device", "cpu"],
            stderr=subprocess.DEVNULL,
        )
        for count in range(1, 7)
    ]
    [winner] = [count for count, racer in enumerate(racers, 1) if racer.wait() == 0]
    assert tifffile.imread("out/a.labels.tif").max() == winner
