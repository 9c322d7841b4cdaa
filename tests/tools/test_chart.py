"""bench/chart.py reads the performance page, and the committed chart shows what that says."""

import runpy
from dataclasses import astuple
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from commands import ROOT

chart = SimpleNamespace(**runpy.run_path(str(ROOT / "bench/chart.py")))
TIMES = "\N{MULTIPLICATION SIGN}"
PAGE = f"""# Performance

## Summary

| Workload | GPU | GPU peer | CPU | CPU peer |
| --- | --: | --- | --: | --- |
| [`one`](#one): small | 2.50{TIMES} (0.9 to 7) | Hare | 0.4{TIMES} | Fox |
| `two` | | | 12{TIMES} | Snail |

## Method

| Other | Table |
"""


def test_each_cell_of_the_summary_is_read() -> None:
    assert list(map(astuple, chart.read_summary(PAGE))) == [
        ("one: small", "GPU", "Hare", "2.50", 0.9, 7),
        ("one: small", "CPU", "Fox", "0.4", 0.4, 0.4),
        ("two", "CPU", "Snail", "12", 12, 12),
    ]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [("Summary", "Gist", "no table"), ("12", "about 12", "two: 'about"), ("Snail", "", "a peer")],
)
def test_what_cannot_be_read_is_not_skipped(old: str, new: str, words: str) -> None:
    with pytest.raises(ValueError, match=words):
        chart.read_summary(PAGE.replace(old, new))


def test_a_chart_shows_each_figure_and_is_the_same_every_time(tmp_path: Path) -> None:
    first, second = tmp_path / "first.svg", tmp_path / "second.svg"
    for path in (first, second):
        chart.draw(chart.read_summary(PAGE), path)
    assert first.read_bytes() == second.read_bytes()
    texts = set(ElementTree.parse(first).getroot().itertext())
    assert {"one: small", f"2.50{TIMES}", "Hare", f"0.4{TIMES}", "Fox", f"12{TIMES}"} <= texts


def test_the_committed_chart_is_not_stale() -> None:
    page, drawn = (path.read_text(encoding="utf-8") for path in (chart.PAGE, chart.CHART))
    is_current = chart.fingerprint(chart.read_summary(page)) in drawn
    assert is_current, "run bench/chart.py"
