"""A call of each operation, for tests of what they have in common."""

from collections.abc import Callable
from typing import Any

import numpy as np

import foveal

IMAGE = np.random.default_rng(0).random((300, 400), np.float32)
ONES = np.ones((3, 5), np.float32)

# Each takes an image and a small array of ones, and gives one array.
OPERATIONS = {
    "label": lambda x, _, **on: (
        foveal.label(x, threshold=0.5, stats=True, max_components=99, **on).area
    ),
    "fill_holes": lambda x, _, **on: foveal.fill_holes(x, threshold=0.3, **on),
    "conv": lambda x, ones, **on: foveal.conv(x[None], ones[None, None], **on),
    "im2col": lambda x, _, **on: foveal.im2col(x, 3, **on),
    "quantile": lambda x, _, **on: foveal.quantile(x, [0.2, 0.9], axis=None, **on),
    "gaussian": lambda x, _, **on: foveal.gaussian(x, 0, **on),
    "background": lambda x, _, **on: foveal.background(x, 999, **on),
    "threshold": lambda x, _, **on: foveal.threshold(x, "otsu", **on),
    "distance": lambda x, _, **on: foveal.distance(
        foveal.remove_small(x, 0, threshold=0.01, **on), **on
    ),
    "watershed": lambda x, _, **on: foveal.watershed(x, depth=0.3, **on).labels,
    "measure": lambda x, _, **on: foveal.measure(
        foveal.watershed(x, **on).labels, x, max_label=99, **on
    )["intensity_std"],
    "spot_split": lambda x, _, **on: foveal.spot(
        x, sigma=0, threshold=0.1, split="shape", properties=["extent"], max_components=9, **on
    ).properties["extent"],
    "foveate": lambda x, ones, **on: foveal.foveate(
        foveal.pyramid(x, levels=3, kind="laplacian", **on), ones, patch_size=8, **on
    ),
    "spot": lambda x, _, **on: (
        foveal.spot(x, sigma=0, threshold="otsu", max_components=9, **on).patches
    ),
    "spot_fixed": lambda x, _, **on: (
        foveal.spot(x, sigma=0, threshold=0.75, max_components=9, **on).labels
    ),
}

# From each place that can refuse: Python, the extension, a query, and the operation itself.
REFUSALS: list[Callable[[Any, Any], object]] = [
    lambda x, _: foveal.label(x, min_area=1.5),
    lambda x, _: foveal.label(x, connectivity=5),
    lambda x, ones: foveal.label(x, intensity=ones),
    lambda x, ones: foveal.remove_small(x, 2, threshold=ones),
    lambda x, ones: foveal.conv(x[None], ones[None, None], ones),
    lambda _, ones: foveal.Conv(ones[None, None], groups=2),
    lambda x, _: foveal.quantile(x, 2),
    lambda x, _: foveal.foveate(foveal.pyramid(x, levels=2), x, patch_size=4),
    lambda x, ones: foveal.spot(x, channel_weights=ones),
    lambda x, _: foveal.spot(x, layout="rgb"),
]
