"""Runs label or spot, whose tables are sized by the caller or by the count."""

import math
from collections.abc import Callable, Mapping, Sequence

from . import _core
from ._frameworks import Array, Framework
from ._options import fill

# In the order of the C constants FOVEAL_OUTPUT_*.
_OUTPUTS = (
    *("labels", "count", "area", "bbox", "centroid", "first", "score", "threshold"),
    *("chosen", "chosen_area", "chosen_bbox", "gazes", "patches"),
    *("intensity_min", "intensity_max", "intensity_mean"),
)
_CONSTANTS = {name: constant for constant, name in enumerate(_OUTPUTS)}
COLUMNS = ("area", "bbox", "centroid", "first")
INTENSITY_COLUMNS = _OUTPUTS[-3:]
_ALL_COLUMNS = frozenset(COLUMNS + INTENSITY_COLUMNS)

# The first try at a table of unknown size: one row per this many pixels.
_PIXELS_PER_ROW = 128


def compute_outputs(
    framework: Framework,
    names: Sequence[str],
    options: _core.LabelOptions | _core.SpotOptions,
    max_components: int | None,
    query: Callable[[int], _core.Spec],
    run: Callable[[Mapping[int, _core.Tensor]], None],
) -> dict[str, Array]:
    """The outputs in `names`. With no `max_components`, the table fits the largest count."""

    def compute(wanted: Sequence[str], rows: int) -> dict[str, Array]:
        fill(options, max_components=rows)
        arrays, tensors = {}, {}
        for name in wanted:
            constant = _CONSTANTS[name]
            arrays[name] = array = framework.empty(query(constant))
            tensors[constant] = framework.tensor(array)
        run(tensors)
        return arrays

    if max_components is not None or "area" not in names:
        return compute(names, max_components or 0)

    columns = [name for name in names if name in _ALL_COLUMNS]
    batch = query(_CONSTANTS["count"]).shape
    pixels = math.prod(query(_CONSTANTS["labels"]).shape[len(batch) :])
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
