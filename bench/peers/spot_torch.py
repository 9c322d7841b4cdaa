"""spot's steps from CuPy and PyTorch, on the GPU."""

import cupy
import numpy as np
import torch
from cupyx.scipy import ndimage
from torch.nn import functional

from . import spot_common as common
from .spot_common import LEVELS, RADIUS, Array, Found
from .timing import Steps, Timer, timer

_TAPS = torch.tensor(common.TAPS, device="cuda")
_CUPY_TAPS = cupy.from_dlpack(_TAPS)
_BINOMIAL = torch.tensor([1, 4, 6, 4, 1], device="cuda") / 16
_REDUCE = torch.outer(_BINOMIAL, _BINOMIAL)[None, None]
_POSITIONS = torch.tensor(common.POSITIONS, dtype=torch.float32, device="cuda")
_LEVELS = torch.arange(LEVELS, device="cuda")[:, None, None, None]
_NEIGHBOURS = np.ones((3, 3), bool)


def _conv2d(frame: Array) -> Array:
    padded = functional.pad(frame.float()[None, None], [RADIUS] * 4, mode="replicate")
    rows = functional.conv2d(padded, _TAPS.view(1, 1, -1, 1))
    return functional.conv2d(rows, _TAPS.view(1, 1, 1, -1))[0, 0]


def _correlate1d(frame: Array) -> Array:
    score = cupy.from_dlpack(frame)
    for axis in (0, 1):
        score = ndimage.correlate1d(score, _CUPY_TAPS, axis, output=cupy.float32, mode="nearest")
    return torch.from_dlpack(score)


def _histc(score: Array) -> Array:
    low, high = torch.aminmax(score)
    counts = torch.histc(score, common.BINS, low.item(), high.item())
    return common.otsu(torch, counts.double(), low, high)


def _cupy_histogram(score: Array) -> Array:
    counts, edges = cupy.histogram(cupy.from_dlpack(score), common.BINS)
    ends = torch.from_dlpack(edges)
    return common.otsu(torch, torch.from_dlpack(counts).double(), ends[0], ends[-1])


def _label(mask: Array) -> tuple[Array, int]:
    labels, count = ndimage.label(cupy.from_dlpack(mask), _NEIGHBOURS)
    return torch.from_dlpack(labels), int(count) + 1


def _measure(mask: Array, labels: Array, rows: int) -> tuple[Array, ...]:
    """Over the foreground alone: the background would pile its atomics onto one row."""
    pixels = mask.nonzero()
    y, x = pixels.T
    owner = labels[y, x].long()
    ones_y_x = functional.pad(pixels, (1, 0), value=1)
    sums = pixels.new_zeros((rows, 3)).index_add_(0, owner, ones_y_x)
    corners = torch.cat([-pixels, pixels + 1], 1)
    bbox = pixels.new_empty((rows, 4)).scatter_reduce_(
        0, owner[:, None].expand(-1, 4), corners, "amax", include_self=False
    )
    stays = sums[:, 0] >= common.MIN_AREA
    labels = torch.zeros_like(labels)
    labels[y, x] = (stays.cumsum(0) * stays).int()[owner]
    kept = torch.cat([sums, bbox.abs()], 1)[stays]
    return labels, kept[:, 0], kept[:, 3:], kept[:, 1:3].double() / kept[:, :1]


def _patches(frame: Array, gazes: Array) -> Array:
    x, y, wanted = common.warp(torch, _POSITIONS, gazes)
    grid = torch.stack([x * (2 / frame.shape[1]) - 1, y * (2 / frame.shape[0]) - 1], -1)
    grid = grid.flatten(0, 1)[None]
    plane = frame.float()[None, None]
    values = []
    for level in range(LEVELS):
        if level > 0:
            height, width = plane.shape[2] // 2, plane.shape[3] // 2
            padded = functional.pad(plane, [2] * 4, mode="replicate")
            plane = functional.conv2d(padded, _REDUCE, stride=2)[..., :height, :width]
        values.append(
            functional.grid_sample(plane, grid, padding_mode="border", align_corners=False)
        )
    weights = torch.softmax((wanted - _LEVELS).square() * (-0.5 / common.LOD_SIGMA**2), 0)
    return functional.avg_pool2d((weights * torch.cat(values).view_as(weights)).sum(0), 4)


def _look(frame: Array, bbox: Array, centroid: Array) -> Array:
    return _patches(frame, common.aim(torch, bbox, centroid).float())


class _GraphedLook:
    """The last step has fixed shapes and many small kernels, so a CUDA graph can replay it."""

    def __init__(self, frame: Array) -> None:
        self._bbox = torch.zeros((common.TOP_K, 4), dtype=torch.int64, device="cuda")
        self._centroid = torch.zeros((common.TOP_K, 2), dtype=torch.float64, device="cuda")
        _look(frame, self._bbox, self._centroid)
        self._graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self._graph):
            self._patches = _look(frame, self._bbox, self._centroid)

    def replay(self, _frame: Array, bbox: Array, centroid: Array) -> Array:
        self._bbox.copy_(bbox)
        self._centroid.copy_(centroid)
        self._graph.replay()
        return self._patches


def _spot(steps: Steps, graphed: _GraphedLook, frame: Array) -> Found:
    score = steps.run((_conv2d, _correlate1d), frame)
    threshold = steps.run((_histc, _cupy_histogram), score)
    mask = score > threshold
    labels, area, bbox, centroid = steps.run((_measure,), mask, *steps.run((_label,), mask))
    chosen = area.topk(common.TOP_K).indices
    patches = steps.run((_look, graphed.replay), frame, bbox[chosen], centroid[chosen])
    return Found(threshold, labels, area, bbox, centroid, chosen, patches)


def prepare(frame: Array, _threads: int) -> Timer:
    """Picks the routines and checks the result."""
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    on_gpu = torch.tensor(frame, device="cuda")
    steps = Steps(torch.cuda.synchronize)
    graphed = _GraphedLook(on_gpu)
    found = _spot(steps, graphed, on_gpu)
    common.check(
        frame,
        Found(*(value.cpu().numpy() for value in vars(found).values())),
        lambda gazes: _patches(on_gpu, torch.tensor(gazes, device="cuda")).cpu().numpy(),
    )
    return timer(lambda: _spot(steps, graphed, on_gpu), torch.cuda.synchronize)
