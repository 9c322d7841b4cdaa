"""OpenCV's filter2D, for one channel."""

import importlib

import numpy as np

from .conv import Layer, Way
from .timing import timer


def ways(layer: Layer, threads: int, _precision: str) -> list[Way]:
    """It has one."""
    cv2 = importlib.import_module("cv2")
    cv2.setNumThreads(threads)
    image, kernel, output = layer.x[0, 0], layer.weight[0, 0], np.zeros_like(layer.x[0, 0])

    def run() -> None:
        cv2.filter2D(
            image, -1, kernel, output, delta=float(layer.bias[0]), borderType=cv2.BORDER_CONSTANT
        )

    return [(timer(run, wait=lambda: None), output)]
