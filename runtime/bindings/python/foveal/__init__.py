"""Labelling, convolution, quantiles, pyramids and foveated sampling, on CPUs and NVIDIA GPUs.

Every function takes NumPy, PyTorch, CuPy or any other DLPack arrays, and runs where they live.
"""

from ._cleanup import fill_holes, keep_largest, remove_small
from ._context import set_num_threads
from ._conv import Conv, conv, im2col
from ._core import version as _version
from ._device_array import DeviceArray
from ._foveation import Pyramid, foveate, gaze, pyramid
from ._label import Components, label
from ._quantile import quantile
from ._spot import Spots, spot

__version__ = _version()

__all__ = [
    "Components",
    "Conv",
    "DeviceArray",
    "Pyramid",
    "Spots",
    "conv",
    "fill_holes",
    "foveate",
    "gaze",
    "im2col",
    "keep_largest",
    "label",
    "pyramid",
    "quantile",
    "remove_small",
    "set_num_threads",
    "spot",
]
