"""bench/summarise.py replaces the figures that it has benchmarks for, and no others."""

import json
import runpy
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from commands import ROOT, run

SCRIPT = ROOT / "bench/summarise.py"
summarise = SimpleNamespace(**runpy.run_path(str(SCRIPT)))
PAGE, X = summarise.PAGE.read_text(encoding="utf-8"), summarise.X
PYRAMID = [
    ("pyramid/standard/cpu/foveal", 2000),
    ("pyramid/standard/cpu/pyramid_opencv", 50_000),
    ("pyramid/laplacian/cpu/foveal", 7000),
    ("pyramid/channels_last/cpu/foveal", 1),
]


def report(runs, context=None, **fields) -> str:
    common = {"run_type": "iteration", "time_unit": "us"} | fields
    entries = [{"run_name": f"{name}/manual_time", "real_time": t} | common for name, t in runs]
    return json.dumps({"context": context or {}, "benchmarks": entries})


def summarised(folder: Path, *reports: str, status: int = 0) -> tuple[str, dict[str, list[str]]]:
    """What was printed, and the cells of the lines that changed, by their first."""
    page = shutil.copy(summarise.PAGE, folder / "page.md")
    paths = [folder / f"{index}.json" for index in range(len(reports))]
    for path, text in zip(paths, reports, strict=True):
        path.write_text(text)
    printed = run(sys.executable, SCRIPT, "--page", page, *paths, status=status)
    lines = zip(PAGE.splitlines(), page.read_text(encoding="utf-8").splitlines(), strict=True)
    changed = [summarise._cells(new) for old, new in lines if old != new]
    return printed, {cells[0]: cells[1:] for cells in changed}


def test_the_page_is_as_the_script_writes_it() -> None:
    assert summarise.rewrite(PAGE, {}) == (PAGE, [])


def test_one_operation_on_one_device_changes_its_table_and_the_summary(tmp_path: Path) -> None:
    repeats = [("pyramid/laplacian/cpu/foveal", time) for time in (1, 90_000)]
    aggregates = report([("pyramid/laplacian/cpu/foveal", 0)], run_type="aggregate")
    printed, changed = summarised(tmp_path, report(PYRAMID), report(repeats), aggregates)
    assert "pyramid on cpu." in printed
    assert [cells[2:] for cells in changed.values()] == [
        [f"25{X}", "OpenCV"],
        ["2.00", "50.0"],
        ["7.0", ""],
    ]
    assert f"| Gaussian | {changed['Gaussian'][0]} |" in PAGE


def test_only_a_run_with_one_thread_is_set_beside_cc3d(tmp_path: Path) -> None:
    runs = [
        (f"label/256x256x256/26/labels/{mask}/cpu/{library}", time * factor)
        for mask, time in {"a": 1000, "b": 2000, "c": 8000, "d": 16_000}.items()
        for library, factor in {"foveal": 1, "label:cc3d:26": 3}.items()
    ]
    _, changed = summarised(tmp_path, report(runs, {"threads": "1"}))
    assert [cells[2] for cells in changed.values()] == [f"3.0{X}", "4.0"]
    assert "no table shows" in summarised(tmp_path, report(runs), status=1)[0]


def test_conv_takes_the_better_layout_and_on_the_cpu_the_least_run(tmp_path: Path) -> None:
    groups = {
        "light": ["5x5_4K_1to1", "a_1to1", "depthwise7x7_56_96", *"abcdef"],
        "single": ["3x3_56_64to64", *"abcdef"],
        "odd": ["a_1to1", *"abcdefghi"],
    }
    runs = []
    for name in (f"conv/{group}/{layer}" for group, own in groups.items() for layer in own):
        peer = "opencv" if name.endswith("1to1") else "onednn"
        runs += [(f"{name}/first/cpu/foveal", 3000), (f"{name}/last/cpu/foveal", 2000)]
        least = 1000 if name.endswith("/a") else 4000
        runs += [(f"{name}/best/cpu/conv:{peer}:1x3", time) for time in (least, 9000, 9000)]
    _, changed = summarised(tmp_path, report(runs))
    assert changed["`conv`: ResNet, one image"][2] == f"1.64{X} (0.50 to 2.00)"
    assert changed["Layers of networks, and filters"][1] == f"1.50{X}"
    assert changed["ResNet, of 7"][3] == "1"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (report(PYRAMID[1:]), "pyramid/standard/cpu/foveal needs 1 benchmarks, but has 0"),
        (report([*PYRAMID, ("pyramid/new/cpu/foveal", 1)]), "pyramid/new/cpu/foveal is unknown"),
        (report(PYRAMID, {"threads": "1"}), "cpu1/foveal is unknown"),
        (report(PYRAMID, error_occurred=True, error_message="no GPU"), "failed: no GPU"),
        (report(PYRAMID, time_unit="ns"), "is in ns"),
        (report([]), "no table shows"),
        (report(PYRAMID)[:-9], "not Google Benchmark's JSON"),
    ],
    ids=["partial", "unknown", "threads", "failed", "unit", "empty", "cut"],
)
def test_unsound_input_changes_nothing(tmp_path: Path, text: str, words: str) -> None:
    printed, changed = summarised(tmp_path, text, status=1)
    assert words in printed
    assert not changed


def test_a_missing_marker_is_an_error() -> None:
    with pytest.raises(ValueError, match="<!--label-->"):
        summarise.rewrite(PAGE.replace("<!--label-->", ""), {})


def test_numbers_keep_their_digits() -> None:
    cases = [(9.96, 2), (0.0651, 2), (2620.4, 2), (22223, 2), (30, 3), (0.271, 3)]
    expected = ["10", "0.065", "2620", "22,223", "30.0", "0.27"]
    assert [summarise.number(*case) for case in cases] == expected
