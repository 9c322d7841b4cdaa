"""Labelling by other libraries, each into an output that it has already touched where it can."""

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.ndimage import generate_binary_structure

import foveal

from .timing import Timer, timer
from .workloads import Bytes

Run = Callable[[], Any]  # Gives the count.


def _opencv(mask: Bytes, threads: int, connectivity: int, stats: bool = False) -> Run:
    cv2 = importlib.import_module("cv2")
    cv2.setNumThreads(threads)
    labels = np.zeros(mask.shape, np.int32)
    function = cv2.connectedComponentsWithStats if stats else cv2.connectedComponents
    return lambda: function(mask, labels, connectivity=connectivity, ltype=cv2.CV_32S)[0] - 1


def _cc3d(mask: Bytes, _threads: int, connectivity: int) -> Run:
    """It has one thread."""
    label = importlib.import_module("cc3d").connected_components
    binary = mask.view(bool)
    return lambda: label(binary, connectivity=connectivity, return_N=True, binary_image=True)[1]


def _cupy(mask: Bytes, _threads: int, connectivity: int) -> Run:
    """A batch is stacked into one image, with background between, which is its fastest way."""
    cupy = importlib.import_module("cupy")
    label = importlib.import_module("cupyx.scipy.ndimage").label
    axes, reach = {4: (2, 1), 8: (2, 2), 26: (3, 3)}[connectivity]
    if mask.ndim > axes:
        mask = np.pad(mask, [(0, 0), (0, 2), (0, 0)]).reshape(-1, mask.shape[-1])
    image, labels = cupy.asarray(mask), cupy.zeros(mask.shape, np.int32)
    structure = generate_binary_structure(axes, reach)
    return lambda: label(image, structure, labels)


def prepare(mask: Bytes, threads: int, library: str, connectivity: str) -> Timer:
    """Checks the peer's count against foveal's."""
    makers: dict[str, Callable[[Bytes, int, int], Run]] = {
        "opencv": _opencv,
        "opencv_stats": partial(_opencv, stats=True),
        "cc3d": _cc3d,
        "cupy": _cupy,
    }
    run = makers[library](mask, threads, int(connectivity))
    expected = foveal.label(mask, connectivity=int(connectivity)).count.sum()
    if (count := int(run())) != expected:
        raise ValueError(f"{library} finds {count} components, and foveal {expected}")
    if library == "cupy":
        return timer(run, importlib.import_module("cupy").cuda.Device().synchronize)
    return timer(run, wait=lambda: None)
