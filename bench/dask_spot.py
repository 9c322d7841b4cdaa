"""foveal.dask.spot of made slides in Zarr, on two local workers of one thread and 2 GB each.

speed   at 16,384^2, beside spot in memory
peer    at 16,384^2, beside the same recipe in dask-image
growth  at 15,812^2, and at ten times the pixels: 50,000^2
kill    at 50,000^2, killing a worker on the way, and checking the stored labels
"""

import argparse
import importlib
import os
import signal
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import dask
import dask.array as da
import numpy as np
import zarr
from dask_image import ndfilters, ndmeasure
from distributed import wait
from skimage.filters import threshold_otsu

import foveal
import foveal.dask
from dask_label import cluster, peak_megabytes

Array = Any
CHUNK = 512
TILE = 4096
CELL = 70  # No multiple of it is a tile's side, so the seams cut objects everywhere.
RADIUS = 12
SHAPES = 64


def cells() -> tuple[Array, Array]:
    """Masks that hold one disc, two that overlap, or nothing; and how many each holds."""
    rng = np.random.default_rng(0)
    discs = rng.choice(3, SHAPES, p=[0.2, 0.4, 0.4])
    y, x = np.ogrid[:CELL, :CELL]
    masks = np.zeros((SHAPES, CELL, CELL), bool)
    for mask, count in zip(masks, discs, strict=True):
        middle, angle = CELL / 2 + rng.uniform(-7, 7, 2), rng.uniform(0, np.pi)
        for side in (-1, 1)[:count]:
            centre = middle + side * 0.85 * RADIUS * np.array([np.sin(angle), np.cos(angle)])
            mask |= np.hypot(y - centre[0], x - centre[1]) < RADIUS
    return masks, discs


def make_slide(side: int, path: Path) -> tuple[int, int]:
    """uint16 nuclei under noise. Returns how many there are, and how many clumps of them."""
    masks, discs = cells()
    rng = np.random.default_rng(1)
    kinds = rng.integers(0, SHAPES, (side // CELL + 1,) * 2)
    kinds[-1] = kinds[:, -1] = discs.argmin()  # The border cuts these cells.
    noise = rng.normal(200, 20, (CHUNK, 2 * side)).astype(np.uint16)
    slide = zarr.create_array(path, shape=(side, side), chunks=(CHUNK, CHUNK), dtype=np.uint16)
    for top in range(0, side, CHUNK):
        rows = np.arange(top, min(top + CHUNK, side))
        mask = masks[kinds[rows // CELL], rows[:, None] % CELL].reshape(len(rows), -1)[:, :side]
        start = rng.integers(side)
        slide[top : top + CHUNK] = noise[: len(rows), start : start + side] + mask * np.uint16(600)
    return int(discs[kinds].sum()), int(np.count_nonzero(discs[kinds]))


def ours(split: str | None, keeps_score: bool, path: Path) -> list[Any]:
    """The table's columns, and the storing of the labels."""
    store = path.with_name("score.zarr") if keeps_score else None
    found = foveal.dask.spot(da.from_zarr(path), split=split, score_store=store)
    return [found.area, found.centroid, found.bbox, stored(found.labels, path)]


def stored(labels: Array, path: Path) -> Any:
    """Beside the slide, when computed."""
    return da.to_zarr(labels, path.with_name("labels.zarr"), compute=False, overwrite=True)


def theirs(path: Path) -> list[Any]:
    """Without a split, since dask-image has no watershed, and without the table."""
    slide = da.from_zarr(path, chunks=TILE).astype(np.float32)
    score = ndfilters.gaussian_filter(slide, 1.5, mode="nearest", truncate=3)
    counts, edges = da.histogram(score, 256, dask.compute(score.min(), score.max()))
    level = threshold_otsu(hist=(counts.compute(), (edges[1:] + edges[:-1]) / 2))
    # Unless the workers hold the mask, it takes many minutes.
    mask = (score > level).persist()
    labels, count = ndmeasure.label(mask, np.ones((3, 3), bool))
    return list(dask.compute(count, stored(labels, path)))


def warm_up() -> None:
    """Has a worker import what it needs."""
    for module in ("foveal.dask", "zarr", "dask_image.ndfilters", "dask_image.ndmeasure"):
        importlib.import_module(module)


def timed(name: str, job: Callable[[], list[Any]], count: int) -> float:
    """From building the graph until the labels are stored and the table is here."""
    with cluster() as client:
        client.run(warm_up)
        start = time.perf_counter()
        first, *_ = dask.compute(*job())
        seconds = time.perf_counter() - start
        peak = max(client.run(peak_megabytes).values())
    found = len(first) if np.ndim(first) else int(first)
    print(f"{name}: {seconds:.1f} s, {peak:.0f} MB, {found} objects", flush=True)
    if found != count:
        raise AssertionError(f"there are {count}")
    return seconds


def in_memory(split: str | None, path: Path) -> tuple[float, float]:
    """The seconds of the call, and those with reading and storing too."""
    start = time.perf_counter()
    slide = zarr.open_array(path)[...]
    read = time.perf_counter()
    labels = foveal.spot(slide, split=split, top_k=0).labels
    call = time.perf_counter() - read
    zarr.create_array(
        path.with_name("whole.zarr"), data=labels, chunks=(TILE, TILE), overwrite=True
    )
    return call, time.perf_counter() - start


def held(split: str | None, path: Path) -> float:
    """The seconds for a slide in the workers' memory, until the table and all labels are made."""
    with cluster() as client:
        client.run(warm_up)
        slide = da.from_zarr(path, chunks=TILE).persist()
        wait(slide)
        start = time.perf_counter()
        found = foveal.dask.spot(slide, split=split)
        highest, area, *_ = dask.compute(found.labels.max(), found.area, found.centroid, found.bbox)
        assert highest == len(area) > 0
        return time.perf_counter() - start


def speed(path: Path) -> None:
    """Also checks that the labels are the same."""
    for split, count in zip(("shape", None), make_slide(16384, path), strict=True):
        call, job = map(min, zip(*(in_memory(split, path) for _ in range(3)), strict=True))
        print(f"{split=}, foveal.spot: {call:.1f} s, or {job:.1f} s from and to Zarr")
        seconds = held(split, path)
        print(f"{split=}, without Zarr: {seconds:.1f} s, {seconds / call:.1f} times as long")
        for keeps_score in (False, True):
            seconds = timed(
                f"{split=}, {keeps_score=}", partial(ours, split, keeps_score, path), count
            )
            print(f"  {seconds / job:.1f} times as long")
            lazy, whole = (da.from_zarr(path.with_name(n)) for n in ("labels.zarr", "whole.zarr"))
            if (lazy != whole).any().compute():
                raise AssertionError("the labels differ")


def peer(path: Path) -> None:
    """Both without a split."""
    _, clumps = make_slide(16384, path)
    seconds = timed("foveal", partial(ours, None, False, path), clumps)
    print(f"{timed('dask-image', partial(theirs, path), clumps) / seconds:.1f} times as long")


def growth(path: Path) -> None:
    """With a split, and without."""
    for side in (15812, 50000):
        slide = path.with_name(f"{side}.zarr")
        for split, count in zip(("shape", None), make_slide(side, slide), strict=True):
            timed(f"{side}^2, {split=}", partial(ours, split, False, slide), count)


def kill(path: Path) -> None:
    """The worker dies when half of the tiles are split, and takes its results along."""
    nuclei, _ = make_slide(50000, path)

    def surveyed(dask_scheduler: Any) -> float:
        tasks = [task for key, task in dask_scheduler.tasks.items() if "foveal-whole" in key[0]]
        return sum(task.state == "memory" for task in tasks) / max(len(tasks), 1)

    with cluster() as client:
        start = time.perf_counter()
        area, *rest = client.compute(ours("shape", False, path))
        while client.run_on_scheduler(surveyed) < 0.5:
            assert not area.done()
            time.sleep(0.5)
        os.kill(next(iter(client.run(os.getpid).values())), signal.SIGKILL)
        print(f"killed a worker after {time.perf_counter() - start:.0f} s", flush=True)
        area, *_ = client.gather([area, *rest])
        seconds = time.perf_counter() - start
    labels, painted = zarr.open_array(path.with_name("labels.zarr")), np.zeros(nuclei + 1, int)
    for box in da.core.slices_from_chunks(da.from_zarr(labels).chunks):
        painted += np.bincount(labels[box].ravel(), minlength=nuclei + 1)
    print(f"{len(area)} objects of {nuclei}, {seconds:.0f} s")
    if len(area) != nuclei or not np.array_equal(painted[1:], area):
        raise AssertionError("the count, or the labels' areas, are wrong")


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (speed, peer, growth, kill)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("job", choices=jobs)
    with tempfile.TemporaryDirectory() as scratch:
        jobs[parser.parse_args().job](Path(scratch) / "slide.zarr")
