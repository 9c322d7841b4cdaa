"""Finds and measures the bright objects of a Zarr volume, on a Dask cluster.

    python zarr_objects.py volume.zarr found [--scheduler tcp://HOST:8786]

Writes found/labels.zarr and found/objects.csv. Needs foveal[dask], distributed and zarr.
"""

import argparse
from pathlib import Path

import dask
import dask.array as da
import numpy as np
from distributed import Client

import foveal.dask


def find_objects(source: str, folder: Path, q: float, min_area: int) -> int:
    """Smooths the volume, cuts it at a quantile, and returns the count."""
    volume = da.from_zarr(source)
    box = np.full((1, 1, 3, 3, 3), 1 / 27)
    smooth = foveal.dask.conv(volume[None], box, padding="same", padding_mode="replicate")[0]
    threshold = float(foveal.dask.quantile(smooth, q, axis=None).compute())
    found = foveal.dask.label(
        smooth, connectivity=26, threshold=threshold, min_area=min_area, intensity=volume
    )

    # Computed together, the labels and the table share their first pass.
    stored = da.to_zarr(found.labels, folder / "labels.zarr", compute=False)
    _, *columns = dask.compute(stored, found.area, found.centroid, found.intensity_mean)
    count = len(columns[0])
    np.savetxt(
        folder / "objects.csv",
        np.column_stack([np.arange(1, count + 1), *columns]),
        fmt=["%d", "%d", "%.3f", "%.3f", "%.3f", "%g"],
        delimiter=",",
        header="label,area,z,y,x,mean",
        comments="",
    )
    return count


def main() -> None:
    """Reads the command line."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("volume", help="a Zarr array of three axes")
    parser.add_argument("output", type=Path, help="a folder that the workers can write to")
    parser.add_argument("--q", type=float, default=0.95, help="the quantile to cut at")
    parser.add_argument("--min-area", type=int, default=27, help="in voxels")
    parser.add_argument("--scheduler", help="a running cluster; by default, one on this machine")
    given = parser.parse_args()
    with Client(given.scheduler) if given.scheduler else Client(dashboard_address=None):
        print(find_objects(given.volume, given.output, given.q, given.min_area), "objects")


if __name__ == "__main__":
    main()
