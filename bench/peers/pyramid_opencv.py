"""A Gaussian pyramid from cv2.pyrDown, in whichever layout is faster."""

from itertools import pairwise

import cv2
import numpy as np

import foveal

from .timing import Timer, least_time, timer
from .workloads import Array

_LEVELS = 6


def _timer(images: list[Array], expected: list[Array]) -> Timer:
    """`images` are planes, or one image with its channels last."""
    pyramids = [[image] for image in images]
    for levels in pyramids:
        for _ in range(1, _LEVELS):
            height, width, *channels = levels[-1].shape
            levels.append(np.empty((height // 2, width // 2, *channels), np.float32))

    def run() -> None:
        for levels in pyramids:
            for finer, coarser in pairwise(levels):
                cv2.pyrDown(finer, coarser, coarser.shape[1::-1], cv2.BORDER_REPLICATE)

    run()
    for levels, coarsest in zip(pyramids, expected, strict=True):
        np.testing.assert_allclose(levels[-1], coarsest, atol=1e-5)
    return timer(run, lambda: None)


def prepare(image: Array, threads: int) -> Timer:
    """Checks the result. The levels are allocated beforehand, as foveal's are."""
    cv2.setNumThreads(threads)
    coarsest = foveal.pyramid(image, levels=_LEVELS).levels[-1]
    packed = np.ascontiguousarray(np.moveaxis(image, 0, 2))
    timers = _timer(list(image), list(coarsest)), _timer([packed], [np.moveaxis(coarsest, 0, 2)])
    return min(timers, key=least_time)
