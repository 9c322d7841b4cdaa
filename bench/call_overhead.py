"""Times each Python call on a tiny NumPy array, where the binding is most of the cost."""

import timeit
from collections.abc import Callable

import numpy as np

import foveal

IMAGE = np.random.default_rng(0).random((8, 8), np.float32)
MASK = IMAGE > 0.5
PLANES, WEIGHT = IMAGE[None], np.ones((1, 1, 3, 3), np.float32)
LAYER = foveal.Conv(WEIGHT)
LEVELS = foveal.pyramid(IMAGE, levels=2)
GAZE = np.array([4, 4, 2, 3, 0.5], np.float32)

CALLS: dict[str, Callable[[], object]] = {
    "label": lambda: foveal.label(MASK),
    "label, with statistics": lambda: foveal.label(MASK, stats=True),
    "remove_small": lambda: foveal.remove_small(MASK, 2),
    "conv": lambda: foveal.conv(PLANES, WEIGHT),
    "Conv": lambda: LAYER(PLANES),
    "im2col": lambda: foveal.im2col(PLANES, 3),
    "quantile": lambda: foveal.quantile(IMAGE, 0.5),
    "pyramid": lambda: foveal.pyramid(IMAGE, levels=2),
    "foveate": lambda: foveal.foveate(LEVELS, GAZE, patch_size=4),
    "spot": lambda: foveal.spot(IMAGE, top_k=1, patch_size=4),
}

if __name__ == "__main__":
    for name, call in CALLS.items():
        seconds = min(timeit.repeat(call, number=100, repeat=100)) / 100
        print(f"{name}: {seconds * 1e6:.1f} µs")
