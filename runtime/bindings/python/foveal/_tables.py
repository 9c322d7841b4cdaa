"""Runs label or spot, whose tables are sized by the caller or by the count."""

from collections.abc import Callable, Sequence
from typing import Any

from . import _core
from ._frameworks import Array, Framework

_ALL_COLUMNS = tuple(name for name in _core.label_outputs() if name not in ("labels", "count"))
INTENSITY_COLUMNS = tuple(name for name in _ALL_COLUMNS if name.startswith("intensity"))
COLUMNS = tuple(name for name in _ALL_COLUMNS if name not in INTENSITY_COLUMNS)


def compute_outputs(
    operation: Callable[[Framework, dict[str, Any]], _core.Call],
    framework: Framework,
    arguments: dict[str, Any],
    others: Sequence[str],
    columns: Sequence[str],
) -> dict[str, Array]:
    """The table's `columns`, and `others`. With no `max_components`, it fits the largest count."""
    if (rows := arguments.get("max_components")) is None:
        arguments["max_components"] = 0
    call = operation(framework, arguments)
    if rows is None and columns:
        return call.run_to_fit(others, columns)
    return call.run_for((*others, *columns))
