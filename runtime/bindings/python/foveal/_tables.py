"""Runs label or spot, whose tables are sized by the caller or by the count."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from . import _core
from ._frameworks import Array, Framework

_ALL_COLUMNS = [name for name in _core.label_outputs() if name not in ("labels", "count")]
INTENSITY_COLUMNS = tuple(name for name in _ALL_COLUMNS if name.startswith("intensity"))
COLUMNS = tuple(name for name in _ALL_COLUMNS if name not in INTENSITY_COLUMNS)
PROPERTY = "properties."  # It starts the name of one of spot's further columns.

# The first try at a table of unknown size: one row per this many pixels.
_PIXELS_PER_ROW = 128


def compute_outputs(
    operation: Callable[[Framework, dict[str, Any]], _core.Call],
    framework: Framework,
    arguments: dict[str, Any],
    names: Sequence[str],
) -> dict[str, Array]:
    """The outputs in `names`. With no `max_components`, the table fits the largest count."""
    max_components = arguments.get("max_components")
    call = operation(framework, arguments | {"max_components": max_components or 0})
    if max_components is not None or "area" not in names:
        return call.run_for(names)

    def compute(wanted: Sequence[str], rows: int) -> dict[str, Array]:
        call.update({"max_components": rows})
        return call.run_for(wanted)

    columns = [name for name in names if name in _ALL_COLUMNS or name.startswith(PROPERTY)]
    batch, image = (call.query(name)[0] for name in ("count", "labels"))
    pixels = math.prod(image[len(batch) :])
    guess = math.ceil(pixels / _PIXELS_PER_ROW) + 16
    arrays = compute(names, guess)
    try:
        rows = framework.context.largest(framework.tensor(arrays["count"]))
    except ValueError as error:
        raise ValueError(f"pass max_components, so that nothing waits: {error}") from None
    if rows <= guess:
        cut = {name: framework.copy_of_rows(arrays[name], len(batch), rows) for name in columns}
        if all(column is not None for column in cut.values()):
            return arrays | cut
    return arrays | compute(columns, rows)
