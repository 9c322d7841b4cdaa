"""Convolution by other libraries, each in the fastest of its layouts, with no conversion timed."""

import importlib
from dataclasses import dataclass
from typing import Any

import numpy as np

import foveal

from . import workloads
from .timing import Timer, least_time

_TOLERANCES = {"scipy": 1e-13, "cudnn_tf32": 5e-3, "cudnn_float16": 5e-3}


@dataclass(frozen=True)
class Layer:
    """Channels first. Only oneDNN and OpenCV add the bias. GPU peers take turns among `sets` x."""

    x: workloads.Array
    weight: workloads.Array
    bias: workloads.Array
    stride: int
    dilation: int
    groups: int
    sets: int

    @property
    def padding(self) -> int:
        """On each side of each axis. An even kernel has none."""
        reach, is_odd = divmod(self.weight.shape[-1], 2)
        return int(self.dilation * reach * is_odd)

    def expected(self, with_bias: bool, padding_mode: str) -> Any:
        """By foveal on the CPU."""
        return foveal.conv(
            self.x,
            self.weight,
            self.bias if with_bias else None,
            stride=self.stride,
            padding=self.padding,
            dilation=self.dilation,
            groups=self.groups,
            padding_mode=padding_mode,
        )


Way = tuple[Timer, Any]  # With its result.


def prepare(x: workloads.Array, threads: int, library: str, numbers: str) -> Timer:
    """Checks the peer's result against foveal's."""
    outputs, kernel, stride, dilation, groups, sets = map(int, numbers.split("x"))
    random = np.random.default_rng(0)
    weight = random.standard_normal(
        [outputs, x.shape[1] // groups, *[kernel] * (x.ndim - 2)], np.float32
    )
    bias = random.standard_normal(outputs, np.float32)
    layer = Layer(x, weight, bias, stride, dilation, groups, sets)
    name, _, precision = library.partition("_")
    ways: list[Way] = importlib.import_module(f".conv_{name}", __package__).ways(
        layer, threads, precision
    )
    timer, result = min(ways, key=lambda way: least_time(way[0]))
    expected = layer.expected(
        name in ("onednn", "opencv"), "replicate" if name == "npp" else "zeros"
    )
    error = np.linalg.norm(result.reshape(expected.shape) - expected) / np.linalg.norm(expected)
    if not error < _TOLERANCES.get(library, 1e-5):
        raise ValueError(f"{library} differs from foveal by {error:.1e}")
    return timer
