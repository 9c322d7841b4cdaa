"""Warped sampling from PyTorch's grid_sample, with the warp tabulated per axis."""

import json
import math
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

import foveal

from . import workloads
from .spot_common import Array
from .timing import Timer, graph_timer, least_time, timer

_VECTORS = Path(__file__).parents[2] / "tests/data/foveate"
_PATCH, _LEVELS = (32, 32), 3


def _positions(patch: tuple[int, int], device: str) -> list[Array]:
    """Per axis, x first: [2, 4 P], each pixel's centre and its subsamples, from -1 to 1."""
    shifts = torch.tensor([[0] * 4, [-3, -1, 1, 3]], dtype=torch.float64)[:, None] / 8
    centres = [torch.arange(side)[:, None] + 0.5 - side / 2 for side in reversed(patch)]
    return [((at + shifts).flatten(1) / (max(*patch, 2) / 2)).to(device) for at in centres]


def _reused(tensor: Array) -> Array | None:
    """As `out`. Working in place is faster, but autograd needs the old values."""
    return None if tensor.requires_grad else tensor


class _Tables:
    """Each sample's offset and weights. `shapes` is [N, K, 3]: sigma, radius and lod_sigma."""

    def __init__(self, shapes: Array, positions: list[Array], pyramid: foveal.Pyramid) -> None:
        sigma, radius, spread = shapes.double().clamp(min=1e-3)[..., None, None].unbind(2)
        mass = torch.erf(radius / sigma / math.sqrt(2)).clamp(max=0.999)
        half = max(*(at.shape[1] / 4 for at in positions), 2) / 2
        height, width = pyramid.levels[0].shape[2:]
        offset, radial, detail = [], [], []
        for at, side in zip(positions, (width, height), strict=True):
            log = torch.log1p(-(mass * at).square())
            t = 2 / (0.147 * math.pi) + log / 2
            e2 = -log / 0.147 / (t + (t * t - log / 0.147).sqrt())
            scale = sigma * mass * (math.sqrt(math.pi / 2) / half / 1.25) * e2.exp()
            offset.append((sigma * at.sign() * (2 * e2).sqrt() * (2 / side)).float())
            radial.append((2 * e2).float())
            detail.append(scale.log2().float())
        shrunk = (detail[0][:, :, 0, None, :] > 0) | (detail[1][:, :, 0, :, None] > 0)

        def spread_out(tables: list[Array]) -> tuple[Array, Array]:
            x, y = tables[0][..., None, :], tables[1][..., None]
            return x[:, :, 1].where(shrunk, x[:, :, 0]), y[:, :, 1].where(shrunk, y[:, :, 0])

        self.offsets = torch.stack(spread_out(offset), -1)
        count = len(pyramid.levels)
        wanted = torch.add(*spread_out(radial)).log2_().mul_(0.5)
        wanted = wanted.maximum(torch.maximum(*spread_out(detail))).clamp_(0, count - 1)
        levels = torch.arange(count, device=shapes.device).view(-1, 1, 1, 1, 1)
        weights = (wanted - levels).square_().mul_((-0.5 / spread.square()).float()).exp_()
        if count > 4:
            weights *= (levels - wanted.floor()).abs_() <= 3
        weights = torch.div(weights, weights.sum(0), out=_reused(weights))
        if pyramid.kind == "laplacian":
            for level in range(1, count):
                weights[level] += weights[level - 1]
        self.weights = weights


def _sample(levels: list[Array], centres: Array, tables: _Tables) -> Array:
    """`centres` is [N, K, 2], from -1 to 1."""
    grid = centres[:, :, None, None] + tables.offsets
    total = None
    for plane, weight in zip(levels, tables.weights, strict=True):
        values = functional.grid_sample(
            plane, grid.flatten(1, 2), padding_mode="border", align_corners=False
        ).unflatten(2, grid.shape[1:3])
        share = weight[:, None]
        if total is None:
            total = torch.mul(values, share, out=_reused(values))
        else:
            total = torch.addcmul(total, values, share, out=_reused(total))
    assert total is not None
    pooled = functional.avg_pool2d(total.flatten(1, 2), 4)
    return pooled.unflatten(1, total.shape[1:3]).transpose(1, 2)


class Sampler:
    def __init__(self, pyramid: foveal.Pyramid, gazes: Array, patch: tuple[int, int]) -> None:
        self._pyramid, self._gazes = pyramid, gazes
        self._positions = _positions(patch, gazes.device)
        self._scale = 2 / gazes.new_tensor(pyramid.levels[0].shape[:1:-1])
        self._shared: _Tables | None = None

    def share_tables(self) -> None:
        """For gazes that differ only in their centres. This work is then never timed."""
        self._shared = _Tables(self._gazes[:1, :1, 2:], self._positions, self._pyramid)

    def run(self, chunk: int) -> Array:
        """Takes `chunk` images at a time."""
        parts = []
        for first in range(0, len(self._gazes), chunk):
            gazes = self._gazes[first : first + chunk]
            tables = self._shared or _Tables(gazes[..., 2:], self._positions, self._pyramid)
            levels = [level[first : first + chunk] for level in self._pyramid.levels]
            parts.append(_sample(levels, gazes[..., :2] * self._scale - 1, tables))
        return torch.cat(parts)


def _check_golden_vectors(device: str) -> None:
    golden = json.loads((_VECTORS / "cases.json").read_text())
    for case in (case for case in golden["cases"] if case["mode"] == "warped"):
        images = torch.tensor(np.load(_VECTORS / case["image"]), device=device)
        pyramid = foveal.pyramid(
            images, levels=case["depth"], kind=case["pyramid"], layout="channels_first"
        )
        gazes = torch.tensor(case["params"], device=device)[:, None]
        patches = Sampler(pyramid, gazes, case["patch"]).run(len(images))[:, 0].cpu()
        expected = np.load(_VECTORS / case["expected"])
        np.testing.assert_allclose(patches, expected, rtol=0, atol=golden["tolerance"])


def prepare(images: Array, threads: int, device: str, tables: str) -> Timer:
    """Checks the result, and picks the fastest chunk. `tables` is "per_gaze" or "shared"."""
    torch.set_num_threads(threads)
    _check_golden_vectors(device)
    pyramid = foveal.pyramid(torch.tensor(images, device=device), levels=_LEVELS, kind="laplacian")
    gazes = torch.tensor(workloads.make(f"gazes:{len(images)}x16"), device=device)
    sampler = Sampler(pyramid, gazes, _PATCH)
    if tables == "shared":
        sampler.share_tables()
    expected = foveal.foveate(pyramid, gazes, patch_size=_PATCH)
    torch.testing.assert_close(sampler.run(8), expected, rtol=0, atol=1e-4)

    def timed(chunk: int) -> Timer:
        if device == "cuda":
            return graph_timer(lambda: sampler.run(chunk), 1)
        return timer(lambda: sampler.run(chunk), lambda: None)

    return min(map(timed, (8, 64, 512) if device == "cuda" else (2, 4, 16)), key=least_time)
