"""The default, the best and the floor for each shape, as a table and a plot."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from .apply import Verdict, microseconds, verdicts
from .folder import Folder


def _plot(results: Sequence[Verdict], title: str, path: Path) -> None:
    from matplotlib.figure import Figure  # Only this step needs more than the standard library.

    figure = Figure(figsize=(9, 1.4 + 0.9 * len(results)), layout="constrained")
    axes = figure.subplots()
    series = {"default": "#999999", "best": "#0072b2", "floor": "#222222"}
    for offset, (name, colour) in enumerate(series.items(), start=-1):
        times = [getattr(result, name) for result in results]
        shares = [time / result.default for time, result in zip(times, results, strict=True)]
        bars = axes.barh(
            [row + offset / 4 for row in range(len(results))],
            shares,
            0.23,
            color=colour,
            label=name,
        )
        axes.bar_label(bars, [f"{microseconds(time)} µs" for time in times], padding=3, fontsize=8)
    labels = [textwrap.fill(str(result.operation), 40) for result in results]
    axes.set_yticks(range(len(results)), labels, fontsize=8)
    axes.invert_yaxis()
    axes.margins(x=0.12)
    axes.set(title=title, xlabel="time over the default's")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path, dpi=110)


def report(folder: Folder) -> str:
    """Writes report.md and report.png, and returns the table."""
    results = verdicts(folder)
    table = [
        "| Shape | Default, µs | Best, µs | Floor, µs | Winner |",
        "| --- | --: | --: | --: | --- |",
    ]
    for result in results:
        times = " | ".join(map(microseconds, (result.default, result.best, result.floor)))
        table.append(f"| `{result.operation}` | {times} | `{result.winner.name}` |")

    notes = [f"- `{name}`: {reason}" for name, reason in folder.dropped.items()]
    for operation in folder.operations:
        for variant, outcome in folder.outcomes(operation).items():
            if outcome.rejection or variant.autoscheduler:
                fate = outcome.rejection or f"{microseconds(outcome.seconds)} µs"
                notes.append(f"- `{variant.name}` at `{operation}`: {fate}")
    title = folder.machine().name
    _plot(results, title, folder.path / "report.png")
    page = [f"# Tuning on {title}", "", *table, "", "![The same times](report.png)"]
    if notes:
        page += ["", "## Dropped, rejected and automatically scheduled candidates", "", *notes]
    (folder.path / "report.md").write_text("\n".join(page) + "\n", "utf-8")
    return "\n".join(table)
