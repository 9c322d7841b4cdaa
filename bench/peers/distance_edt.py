"""The package edt, on the same threads."""

import edt
import numpy as np

import foveal

from .timing import Timer, timer
from .workloads import Array


def prepare(mask: Array, threads: int) -> Timer:
    """Checks the result. The mask is bool, for which edt has its fastest code."""
    flags = mask.astype(bool)

    def run() -> Array:
        return np.asarray(edt.edt(flags, parallel=threads))

    np.testing.assert_allclose(run(), foveal.distance(mask, ndim=mask.ndim), rtol=1e-6)
    return timer(run, lambda: None)
