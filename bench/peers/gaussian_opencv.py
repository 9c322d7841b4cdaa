"""cv2.GaussianBlur, with a kernel no longer than it needs to be as accurate."""

import math

import cv2
import numpy as np

import foveal

from .timing import Timer, timer
from .workloads import Array


def prepare(image: Array, threads: int, sigma_text: str) -> Timer:
    """Checks the result. It is allocated beforehand, as foveal's is."""
    cv2.setNumThreads(threads)
    sigma = float(sigma_text)
    side = 2 * math.ceil((3 if sigma <= 8 else 3.7) * sigma) + 1
    result = np.empty_like(image)

    def run() -> None:
        cv2.GaussianBlur(image, (side, side), sigma, result, sigma, cv2.BORDER_REPLICATE)

    run()
    np.testing.assert_allclose(result, foveal.gaussian(image, sigma), atol=5e-4 * np.ptp(image))
    return timer(run, lambda: None)
