"""`label`, `watershed`, `select`, `measure` and `spot`, as one operator.

Its results are those of `FIELDS`. One that the call lacks has more axes than any other can have.
"""

import dataclasses
import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import torch

from .. import _label, _measure, _regions, _spot
from .._frameworks import Array
from ._library import define

ABSENT_AXES = 13
COLUMNS = tuple(_measure.EVERY_COLUMN)
_COMPONENTS = tuple(field.name for field in dataclasses.fields(_label.Components))
_SPOTS = tuple(
    field.name for field in dataclasses.fields(_spot.Spots) if field.name != "properties"
)
# Per function: its own fields, and then any columns of measure.
FIELDS = dict.fromkeys(("label", "watershed", "select"), (_COMPONENTS, False))
FIELDS |= {"measure": ((), True), "spot": (_SPOTS, True)}

_MODULES = {"label": _label, "measure": _measure, "spot": _spot}


def _run(arrays: Sequence[Array], names: Sequence[str], function: str, options: str) -> list[Array]:
    arguments = json.loads(options) | dict(zip(names, arrays, strict=True))
    found = getattr(_MODULES.get(function, _regions), function)(**arguments)
    fields, has_columns = FIELDS[function]
    results = [getattr(found, name) for name in fields]
    if has_columns:
        results += map(getattr(found, "properties", found).get, COLUMNS)
    return [arrays[0].new_empty([0] * ABSENT_AXES) if one is None else one for one in results]


@lru_cache(64)
def _specs(inputs: tuple[tuple[tuple[int, ...], Any], ...], *call: Any) -> list[tuple[Any, Any]]:
    """From a call on blank arrays, as no shape depends on their values."""
    with torch.utils._python_dispatch._disable_current_modes():
        blanks = [
            torch.ones((), dtype=dtype, device="cpu").expand(shape) for shape, dtype in inputs
        ]
        return [(one.shape, one.dtype) for one in _run(blanks, *call)]


def _describe(arrays: Sequence[Array], names: Sequence[str], *call: str) -> list[Array]:
    inputs = tuple((tuple(map(int, one.shape)), one.dtype) for one in arrays)
    specs = _specs(inputs, tuple(names), *call)
    return [arrays[0].new_empty(shape, dtype=dtype) for shape, dtype in specs]


objects = define(
    "objects",
    "(Tensor[] arrays, str[] names, str function, str options) -> Tensor[]",
    _run,
    _describe,
)
