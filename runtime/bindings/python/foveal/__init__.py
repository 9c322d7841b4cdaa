"""Labelling, filters, thresholds, quantiles, pyramids and foveation, on CPUs and NVIDIA GPUs.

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
    _filters,
    _foveation,
    _label,
    _quantile,
    _spot,
)
from ._cleanup import *
from ._context import *
from ._conv import *
from ._device_array import *
from ._filters import *
from ._foveation import *
from ._label import *
from ._quantile import *
from ._spot import *

__version__ = _core.version()

# mypy follows the stars, but would take a computed list for an empty one.
if not _typing.TYPE_CHECKING:
    _MODULES = (
        _cleanup,
        _context,
        _conv,
        _device_array,
        _filters,
        _foveation,
        _label,
        _quantile,
        _spot,
    )
    __all__ = sorted(name for module in _MODULES for name in module.__all__)
