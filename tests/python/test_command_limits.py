"""Each limit of docs/command.md is refused just past it, before any long work."""

import numpy as np
import pytest

from shell import run, written


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("dot.npy", np.pad([[1]], 4))
    np.save("one.npy", [[1]])


def command(line, status=0):
    return run(f"{line} -o out --device cpu", status=status, timeout=30).stderr


@pytest.mark.parametrize(
    ("line", "most", "words"),
    [
        ("spot dot.npy --max-elements {}", 2**31 - 1, "--max-elements is"),
        ("spot dot.npy --sigma {}", 1_000_000, "sigma is"),
        ("spot dot.npy --background-sigma {}", 1_000_000, "background_sigma is"),
        ("spot dot.npy --patch-size 1 --top-k {}", 4096, "top_k is"),
        ("spot dot.npy --top-k 0 --patch-size {}", 16384, "patch_size is"),
        ("spot dot.npy --extent {}", 10**6, "extent is"),
        ("foveate dot.npy --patch-size 1x{}", 16384, "patch_width is"),
        ("foveate dot.npy --levels {}", 8, "--levels is"),
        ("conv one.npy -w one.npy --padding 0x1048576 --stride 1x{}", 2**20, "stride is"),
    ],
)
def test_an_option_works_up_to_its_limit(line, most, words):
    assert words in command(line.format(most + 1), status=1)
    assert written() == []
    assert command(line.format(most)) == ""


@pytest.mark.parametrize(
    "line",
    [
        "spot dot.npy --top-k 8 --patch-size 16384",
        "foveate dot.npy --patch-size 16384" + " --gaze 4,4" * 8,
    ],
)
def test_a_result_has_under_2_to_the_31_elements(line):
    assert "over the 2147483647 elements" in command(line, status=1)


def test_a_padded_side_works_up_to_its_limit():
    line = "conv one.npy -w one.npy --stride 1048576 --padding 0x0:{}"
    assert "has a side of 1073741825" in command(line.format(2**30), status=1)
    command(line.format(2**30 - 1))
    assert np.load("out/one.conv.npy").size == 2**10


def test_a_picture_has_sides_of_at_most_a_million():
    np.save("over.npy", np.zeros((1, 10**6 + 1), np.uint8))
    assert "side may be at most 1000000" in command("spot over.npy --top-k 0", status=1)
    assert written() == []
    np.save("most.npy", np.zeros((1, 10**6), np.uint8))
    assert command("spot most.npy --top-k 0") == ""
