"""The command's examples in the documents and in --help work, and its page has every option."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage import data

from shell import FOVEAL, run

ROOT = Path(__file__).parents[2]
SUBCOMMANDS = re.findall(r"^  (\w+)  ", run("--help").stdout.split("Subcommands:")[1], re.M)


def documents():
    if not (ROOT / "docs").exists():
        pytest.skip("a bundle has no documents")
    return [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples_in(text):
    return re.findall(r"^ *(foveal [a-z]+\b.*)", text.replace("\\\n", " "), re.M)


@pytest.fixture
def run_example(tmp_path):
    coins = data.coins()
    Image.fromarray(data.hubble_deep_field()).save(tmp_path / "sky.jpg")
    Image.fromarray(data.chelsea()).save(tmp_path / "photo.png")
    Image.fromarray(coins).save(tmp_path / "coins.png")
    frames = np.stack([np.roll(coins, shift) for shift in range(5)])
    tifffile.imwrite(tmp_path / "stack.tif", frames > 120)
    cells = np.stack([255 - frames, frames], axis=1)
    tifffile.imwrite(tmp_path / "cells.tif", cells, imagej=True, metadata={"axes": "ZCYX"})
    tifffile.imwrite(tmp_path / "masks.tif", np.uint8(coins > 120))
    np.save(tmp_path / "frames.npy", frames)
    np.save(tmp_path / "sobel.npy", np.outer([1, 2, 1], [-1, 0, 1]))

    def run_in_a_shell(line):
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", line],
            cwd=tmp_path,
            env=os.environ | {"PATH": f"{FOVEAL.parent}:{os.environ['PATH']}"},
            capture_output=True,
            text=True,
            check=False,
        )
        assert (done.returncode, done.stderr) == (0, ""), line

    return run_in_a_shell


@pytest.mark.parametrize("subcommand", SUBCOMMANDS)
def test_help_ends_in_examples_that_work(subcommand, run_example):
    lines = examples_in(run(f"{subcommand} --help").stdout.partition("\nExample")[2])
    assert lines[0] in examples_in(run("--help").stdout)
    for line in lines:
        assert line.startswith(f"foveal {subcommand}")
        run_example(line)


def test_the_examples_of_the_documents_work(run_example):
    text = "\n".join(path.read_text() for path in documents())
    lines = examples_in("".join(re.findall(r"^```sh\n(.*?)^```", text, re.M | re.S)))
    assert {line.split()[1] for line in lines} == set(SUBCOMMANDS)
    for line in lines:
        run_example(line)


@pytest.mark.parametrize("subcommand", SUBCOMMANDS)
def test_the_reference_page_has_every_option(subcommand):
    [page] = [path.read_text() for path in documents() if path.name == "command.md"]
    common = page.split("\n## ")[0]
    section = page.split(f"\n## {subcommand}\n")[1].split("\n## ")[0]
    listed = set(re.findall(r"^  (?:-\w,)?(--[\w-]+)", run(f"{subcommand} --help").stdout, re.M))
    assert "--json" in listed
    assert listed - set(re.findall(r"--[\w-]+", common + section)) == set()
