"""The command still writes, and reads, the files in golden/. Those must never change."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from shell import run, run_json

GOLDEN = Path(__file__).parent / "golden"
REPORTS = json.loads((GOLDEN / "reports.json").read_text())  # By command line.


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(GOLDEN / "in", tmp_path / "work"))


def array_of(path):
    readers = {".npy": np.load, ".tif": tifffile.imread, ".png": Image.open}
    return np.asarray(readers[path.suffix](path))


@pytest.mark.parametrize("line", REPORTS)
def test_a_run_gives_the_same_report_and_files(line):
    report = run_json(f"{line} -o out --device cpu", status=REPORTS[line]["failed"])
    report["device"]["name"] = ""
    for file, stored in zip(report["files"], REPORTS[line]["files"], strict=True):
        for added in file.keys() - stored.keys():  # A version may add fields.
            del file[added]
    assert report == REPORTS[line]
    for path in (Path(name) for file in report["files"] for name in file.get("outputs", [])):
        if path.suffix == ".csv":
            assert path.read_bytes() == (GOLDEN / path).read_bytes()
        else:  # The bytes depend on the version of a codec.
            np.testing.assert_array_equal(array_of(path), array_of(GOLDEN / path), strict=True)


@pytest.mark.parametrize(
    "path", sorted(p for p in GOLDEN.glob("out/*") if p.suffix != ".csv"), ids=lambda p: p.name
)
def test_an_output_is_read_whole(path):
    run("conv -w identity.npy --device cpu", path)
    np.testing.assert_array_equal(np.load(f"{path.stem}.conv.npy"), array_of(path))
