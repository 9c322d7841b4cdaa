"""Finds, splits, measures and looks at the objects in images, on CPUs and NVIDIA GPUs.

Every function takes NumPy, PyTorch, CuPy or any other DLPack arrays, and runs where they live.
"""

# ruff: noqa: F403
import typing as _typing

from . import (
    _cleanup,
    _context,
    _conv,
    _core,
    _device_array,
    _distance,
    _filters,
    _foveation,
    _label,
    _measure,
    _quantile,
    _regions,
    _spot,
)
from ._cleanup import *
from ._context import *
from ._conv import *
from ._device_array import *
from ._distance import *
from ._filters import *
from ._foveation import *
from ._label import *
from ._measure import *
from ._quantile import *
from ._regions import *
from ._spot import *

__version__ = _core.version()

# mypy follows the stars, but would take a computed list for an empty one.
if not _typing.TYPE_CHECKING:
    _MODULES = (
        _cleanup,
        _context,
        _conv,
        _device_array,
        _distance,
        _filters,
        _foveation,
        _label,
        _measure,
        _quantile,
        _regions,
        _spot,
    )
    __all__ = sorted(name for module in _MODULES for name in module.__all__)
