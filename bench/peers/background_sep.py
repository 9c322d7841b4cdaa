"""SEP's background, as an image. It has one thread."""

import numpy as np
import sep

import foveal

from .timing import Timer, timer
from .workloads import Array


def prepare(image: Array, _threads: int) -> Timer:
    """Checks the result. SEP takes a clipped mode, so they agree only to the noise, 5."""

    def run() -> Array:
        level: Array = sep.Background(image, bw=64, bh=64).back()
        return level

    assert np.abs(run() - foveal.background(image, 64)).mean() < 2.5
    return timer(run, lambda: None)
