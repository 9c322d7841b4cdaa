"""foveal.dask.label of Zarr volumes, on two local workers of one thread and 2 GB each.

speed   beside dask-image at 512^3, and alone at ten times the voxels
memory  after a slice, a rechunk and a concatenate
large   past 2^31 voxels, killing a worker on the way, and checking every label
"""

import argparse
import math
import os
import re
import signal
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
import zarr
from dask_image import ndmeasure
from distributed import Client, wait
from scipy import ndimage

import foveal.dask
from peers import workloads

Array = Any
CHUNK = 128
NEIGHBOURS = np.ones((3, 3, 3), bool)


def cluster() -> Client:
    """Fresh workers, whose peak memory is then that of one job."""
    return Client(n_workers=2, threads_per_worker=1, memory_limit="2GB", dashboard_address=None)


def peak_megabytes() -> float:
    """Of the calling process. `getrusage` would count its parent's too."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def tiled(tile: Array, repeats: Sequence[int], path: Path) -> Array:
    """Stores copies of a tile, and reads them lazily."""
    shape = [side * count for side, count in zip(tile.shape, repeats, strict=True)]
    store = zarr.create_array(path, shape=shape, chunks=[CHUNK] * 3, dtype=tile.dtype)
    for place in da.core.slices_from_chunks(da.empty(shape, chunks=CHUNK).chunks):
        store[place] = tile[within_tile(place, tile.shape)]
    return da.from_zarr(path)


def within_tile(place: Sequence[slice], tile: Sequence[int]) -> tuple[Array, ...]:
    """Indexes a tile with a box of the volume."""
    return np.ix_(*(np.arange(s.start, s.stop) % n for s, n in zip(place, tile, strict=True)))


def ours(connectivity: int, volume: Array) -> Array:
    """The labels."""
    return foveal.dask.label(volume, connectivity=connectivity).labels


def theirs(connectivity: int, volume: Array) -> Array:
    """The labels, in dask-image's own order."""
    return ndmeasure.label(volume, NEIGHBOURS if connectivity == 26 else None)[0]


def timed(
    name: str, label: Callable[[Array], Array], volume: Array, in_memory: bool = False
) -> int:
    """From building the graph until every chunk of labels is made. Returns the count."""
    with cluster() as client:
        label(volume[: 2 * CHUNK, :CHUNK, :CHUNK]).max().compute()  # Workers import what they need.
        if in_memory:
            volume = volume.persist()
            wait(volume)
        start = time.perf_counter()
        count = int(label(volume).max().compute())
        seconds = time.perf_counter() - start
        peak = max(client.run(peak_megabytes).values())
    print(f"{name}, {volume.shape}: {seconds:.1f} s, {peak:.0f} MB, {count} objects", flush=True)
    return count


def speed(folder: Path, mask: str, connectivity: int) -> None:
    """`mask` is one of the workloads' random cells."""
    tile = workloads.make(f"mask:{mask}:256x256x256")
    volume = tiled(tile, (2, 2, 2), folder / "one.zarr")
    count = timed("foveal", partial(ours, connectivity), volume)
    timed("foveal", partial(ours, connectivity), tiled(tile, (5, 4, 4), folder / "ten.zarr"))
    # From Zarr it takes many minutes, so it alone gets its input in the workers' memory.
    if timed("dask-image", partial(theirs, connectivity), volume, in_memory=True) != count:
        raise AssertionError("the counts differ")


def memory(folder: Path) -> None:
    """Of a volume of 1 GiB."""
    volume = tiled(workloads.make("mask:d10g4:256x256x256"), (4, 4, 4), folder / "volume.zarr")
    inputs = {
        "as stored": volume,
        "sliced": volume[5:, 3:, :-7],
        "rechunked": volume.rechunk(150),
        "concatenated": da.concatenate([volume[512:], volume[:512]]),
    }
    for name, array in inputs.items():
        timed(name, partial(ours, 6), array)


def count_wrong(tile_labels: Array, numbers: Array, labels: Array, block_info: Any) -> Array:
    """`numbers` is each tile's labels, by their label in the lone tile."""
    place = [slice(*ends) for ends in block_info[0]["array-location"]]
    sides = tile_labels.shape
    tiles = np.ix_(*(np.arange(s.start, s.stop) // n for s, n in zip(place, sides, strict=True)))
    expected = numbers[(*tiles, tile_labels[within_tile(place, sides)])]
    return np.full((1, 1, 1), np.count_nonzero(labels != expected))


def large(folder: Path) -> None:
    """Tiles that no chunk lines up with, held by one lattice that runs through them all."""
    repeats = (13, 13, 13)
    tile = np.pad(workloads.make("mask:d10g4:128x128x128")[:97, :97, :97], (2, 1))
    tile[:, 0, 0] = tile[0, :, 0] = tile[0, 0, :] = 1
    volume = tiled(tile, repeats, folder / "volume.zarr")

    tile_labels, _ = ndimage.label(tile, NEIGHBOURS)
    own_first = np.unique(tile_labels, return_index=True)[1][2:]  # After background and lattice.
    offsets = np.reshape(np.unravel_index(own_first, tile.shape), (3, 1, 1, 1, -1))
    first = np.ravel_multi_index(np.indices(repeats)[..., None] * len(tile) + offsets, volume.shape)
    numbers = np.zeros((*repeats, len(own_first) + 2), np.int64)
    numbers[..., 1] = 1
    numbers[..., 2:] = first.ravel().argsort().argsort().reshape(first.shape) + 2

    with cluster() as client:
        start = time.perf_counter()
        found = foveal.dask.label(volume, connectivity=26, stats=True)
        stored = da.to_zarr(found.labels, folder / "labels.zarr", compute=False)
        done, count, area = client.compute([stored, found.count, found.area])
        while sum(path.is_file() for path in folder.glob("labels.zarr/c/*/*/*")) < 300:
            time.sleep(1)
        assert not done.done()
        os.kill(next(iter(client.run(os.getpid).values())), signal.SIGKILL)
        done.result()
        seconds = time.perf_counter() - start
        assert count.result() == numbers.max()
        assert area.result().sum() == int(tile.sum()) * math.prod(repeats)
        labels = da.from_zarr(folder / "labels.zarr")
        check = partial(count_wrong, tile_labels.astype(np.uint16), numbers.astype(np.int32))
        assert labels.map_blocks(check, chunks=(1, 1, 1), dtype=int).sum().compute() == 0
    print(f"{volume.size} voxels, {numbers.max()} objects, {labels.dtype}: right, {seconds:.0f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("job", choices=["speed", "memory", "large"])
    parser.add_argument("--mask", default="d10g4", help="for speed: density and cell size")
    parser.add_argument("--connectivity", type=int, choices=[6, 26], default=6, help="for speed")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if given.job == "speed":
            speed(Path(scratch), given.mask, given.connectivity)
        else:
            (memory if given.job == "memory" else large)(Path(scratch))
