"""spot's steps from OpenCV and NumPy."""

import cv2
import numpy as np

from . import spot_common as common
from .spot_common import LEVELS, PATCH, TAPS, Array, Found
from .timing import Steps, Timer, timer

_POSITIONS = common.POSITIONS.astype(np.float32)


def _separable_filter(frame: Array) -> Array:
    return cv2.sepFilter2D(frame, cv2.CV_32F, TAPS, TAPS, borderType=cv2.BORDER_REPLICATE)


def _gaussian_blur(frame: Array) -> Array:
    size = (len(TAPS), len(TAPS))
    floats = frame.astype(np.float32)
    return cv2.GaussianBlur(floats, size, common.SIGMA, borderType=cv2.BORDER_REPLICATE)


def _otsu(score: Array) -> Array:
    low, high = score.min(), score.max()
    edges = [float(low), float(np.nextafter(high, np.inf))]
    counts = cv2.calcHist([score], [0], None, [common.BINS], edges)
    return common.otsu(np, counts.ravel().astype(float), low, high)


def _with_stats(mask: Array) -> tuple[Array, ...]:
    _, labels, stats, centroid = cv2.connectedComponentsWithStats(mask, connectivity=8)
    left, top, width, height, area = stats.T
    stays = area >= common.MIN_AREA
    stays[0] = False
    at = np.flatnonzero(mask.view(bool))
    flat = labels.ravel()
    flat[at] = (np.cumsum(stays) * stays)[flat[at]]
    bbox = np.stack([top, left, top + height, left + width], 1)
    return labels, area[stays], bbox[stays], centroid[stays, ::-1]


def _labels_then_numpy(mask: Array) -> tuple[Array, ...]:
    count, labels = cv2.connectedComponents(mask, connectivity=8)
    at = np.flatnonzero(mask.view(bool))
    flat = labels.ravel()
    owner = flat[at].astype(np.intp)
    area = np.bincount(owner, minlength=count)
    stays = area >= common.MIN_AREA
    flat[at] = (np.cumsum(stays) * stays)[owner]
    low, high = np.full((2, count), mask.size), np.zeros((2, count), np.int64)
    sums = []
    for axis, position in enumerate(np.divmod(at, mask.shape[1])):
        np.minimum.at(low[axis], owner, position)
        np.maximum.at(high[axis], owner, position)
        sums.append(np.bincount(owner, position, count)[stays])
    bbox = np.concatenate([low, high + 1]).T[stays]
    return labels, area[stays], bbox, (np.stack(sums) / area[stays]).T


def _pyramid(frame: Array) -> list[Array]:
    planes = [frame.astype(np.float32)]
    while len(planes) < LEVELS:
        size = (planes[-1].shape[1] // 2, planes[-1].shape[0] // 2)
        planes.append(cv2.pyrDown(planes[-1], dstsize=size, borderType=cv2.BORDER_REPLICATE))
    return planes


def _all_gazes(planes: list[Array], gazes: Array) -> Array:
    x, y, wanted = (a.reshape(-1, 4 * PATCH) for a in common.warp(np, _POSITIONS, gazes))
    total, weights = np.zeros_like(x), np.zeros_like(x)
    # Levels further than this from every sample's own weigh under 1e-7.
    for level, plane in enumerate(planes[: int(wanted.max() + 1.5) + 1]):
        exponent = np.square(wanted - level) * (-0.5 / common.LOD_SIGMA**2)
        weight = np.exp(exponent.clip(min=-60))
        across = x * (plane.shape[1] / planes[0].shape[1]) - 0.5
        down = y * (plane.shape[0] / planes[0].shape[0]) - 0.5
        total += weight * cv2.remap(
            plane, across, down, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )
        weights += weight
    means = cv2.resize(total / weights, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    return means.reshape(-1, PATCH, PATCH)


def gaze_by_gaze(planes: list[Array], gazes: Array) -> Array:
    """The patch at each x, y and radius. Its temporary arrays stay in the cache."""
    return np.concatenate([_all_gazes(planes, gaze[None]) for gaze in gazes])


def _spot(steps: Steps, frame: Array) -> Found:
    score = steps.run((_separable_filter, _gaussian_blur), frame)
    threshold = steps.run((_otsu,), score)
    mask = (score > np.float32(threshold)).view(np.uint8)
    labels, area, bbox, centroid = steps.run((_with_stats, _labels_then_numpy), mask)
    chosen = np.argsort(-area, kind="stable")[: common.TOP_K]
    gazes = common.aim(np, bbox[chosen], centroid[chosen]).astype(np.float32)
    patches = steps.run((_all_gazes, gaze_by_gaze), steps.run((_pyramid,), frame), gazes)
    return Found(threshold, labels, area, bbox, centroid, chosen, patches)


def prepare(frame: Array, threads: int) -> Timer:
    """Picks the routines and checks the result."""
    cv2.setNumThreads(threads)
    steps = Steps(wait=lambda: None)
    common.check(frame, _spot(steps, frame), lambda gazes: gaze_by_gaze(_pyramid(frame), gazes))
    return timer(lambda: _spot(steps, frame), wait=lambda: None)
