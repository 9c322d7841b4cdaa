"""Draws the summary of docs/performance.md, so that its figures are written only there."""

import argparse
import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

DOCS = Path(__file__).parents[1] / "docs"
PAGE, CHART = DOCS / "performance.md", DOCS / "images/speed.svg"

_TITLES = {"GPU": "GPU: NVIDIA H200", "CPU": "CPU: two cores"}
_FASTER, _SLOWER, _INK, _FAINT = "#6aa6d6", "#f0883e", "#1f2328", "#59636e"
_TIMES = "\N{MULTIPLICATION SIGN}"
_CELL = re.compile(rf"([\d.]+){_TIMES}(?: \(([\d.]+) to ([\d.]+)\))?")


@dataclass(frozen=True)
class SpeedUp:
    """The peer's time over foveal's."""

    workload: str
    device: str
    peer: str
    text: str  # The mean as the page rounds it.
    least: float
    most: float

    @property
    def mean(self) -> float:
        return float(self.text)


def read_summary(page: str) -> list[SpeedUp]:
    """In the table's order. A cell that is neither empty nor a speed-up is an error."""
    section = page.partition("\n## Summary\n")[2].partition("\n## ")[0]
    plain = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", section).replace("`", "")
    rows = [
        [cell.strip() for cell in line.split("|")[1:-1]]
        for line in plain.splitlines()
        if line.startswith("|")
    ]
    if len(rows) < 3:
        raise ValueError("the page has no table under '## Summary'")
    found = []
    for cells in rows[2:]:
        row = dict(zip(rows[0], cells, strict=True))
        for device in filter(row.get, _TITLES):
            match, peer = _CELL.fullmatch(row[device]), row[f"{device} peer"]
            if match is None or not peer:
                raise ValueError(f"{row['Workload']}: {row[device]!r} needs a speed-up and a peer")
            mean, least, most = match.groups(match[1])
            found.append(SpeedUp(row["Workload"], device, peer, mean, float(least), float(most)))
    return found


def fingerprint(figures: list[SpeedUp]) -> str:
    """Of all that a chart is drawn from. Its bytes also depend on matplotlib's version."""
    return hashlib.sha256(repr(figures).encode() + Path(__file__).read_bytes()).hexdigest()


def _draw_panel(axes: Axes, figures: list[SpeedUp], workloads: list[str]) -> None:
    for figure in figures:
        y, is_loss = workloads.index(figure.workload), figure.mean < 1
        axes.barh(y, figure.mean - 1, 0.62, left=1, color=_SLOWER if is_loss else _FASTER)
        if figure.least < figure.most:
            axes.plot([figure.least, figure.most], [y, y], "|-", color=_INK, lw=0.8, ms=5)
        number = axes.annotate(
            figure.text + _TIMES,
            (max(figure.most, 1), y),
            (5, 0),
            textcoords="offset points",
            va="center",
            weight="bold",
            color="#b3440b" if is_loss else _INK,
        )
        axes.annotate(
            figure.peer,
            (1, 0.5),
            (4, 0),
            xycoords=number,
            textcoords="offset points",
            va="center",
            size=8,
            color=_FAINT,
        )
    compared = {figure.workload for figure in figures}
    for y in (y for y, workload in enumerate(workloads) if workload not in compared):
        axes.text(1.15, y, "not compared", va="center", size=8, style="italic", color="#8c959f")
    operations = [workload.partition(":")[0] for workload in workloads]
    for y in range(1, len(workloads)):
        if operations[y] != operations[y - 1]:
            axes.axhline(y - 0.5, color="#d1d9e0", lw=0.6)
    axes.axvline(1, color=_INK, lw=1)
    ticks = [0.1, 1, 10, 100]
    axes.set_xticks(ticks, [f"{tick}{_TIMES}" for tick in ticks])
    axes.minorticks_off()
    axes.grid(axis="x", color="#e6eaef", lw=0.6)
    axes.set_axisbelow(True)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def draw(figures: list[SpeedUp], path: Path) -> None:
    """A panel per device, on one scale. The suffix of `path` chooses SVG or PNG."""
    workloads = list(dict.fromkeys(figure.workload for figure in figures))
    with mpl.rc_context({"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "foveal"}):
        chart = Figure((11, 1.3 + 0.29 * len(workloads)), layout="constrained")
        panels = chart.subplots(1, len(_TITLES), sharex=True, sharey=True)
        panels[0].set_xscale("log")
        # The room on the right is for the peers' names.
        panels[0].set_xlim(min(f.least for f in figures) / 1.3, max(f.most for f in figures) * 25)
        panels[0].set_yticks(range(len(workloads)), workloads)
        panels[0].set_ylim(len(workloads) - 0.5, -0.5)
        for axes, (device, title) in zip(panels, _TITLES.items(), strict=True):
            axes.set_title(title, weight="bold")
            _draw_panel(axes, [f for f in figures if f.device == device], workloads)
        chart.suptitle("foveal's speed-up over the best peer (log scale)", size=12)
        key = [
            Patch(color=_FASTER, label="foveal is faster"),
            Patch(color=_SLOWER, label="foveal is slower"),
            Line2D([], [], color=_INK, lw=0.8, label="range over the layers or shapes"),
        ]
        chart.legend(handles=key, loc="outside lower center", ncols=len(key), frameon=False)
        chart.savefig(path, metadata={"Description": fingerprint(figures), "Date": None})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", nargs="?", type=Path, default=CHART, help="an SVG or a PNG")
    draw(read_summary(PAGE.read_text(encoding="utf-8")), parser.parse_args().output)
