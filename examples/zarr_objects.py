"""Finds and measures the objects of an image or a volume larger than memory, on a Dask cluster.

    python zarr_objects.py slide.ome.zarr found --channel 0 --split shape --table parquet

Reads OME-Zarr, a plain Zarr array or a tiled TIFF. Writes found/labels.zarr, and found/objects.csv
or found/objects.parquet, in pixels. Needs foveal[dask], distributed and zarr; for TIFFs tifffile,
with imagecodecs for JPEG or LZW; and for Parquet pyarrow.
"""

import argparse
import contextlib
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
import zarr
from distributed import Client, progress

import foveal.dask

Array = Any
Table = dict[str, Array]
SPOT_OPTIONS = ("sigma", "dark", "background_size", "q", "split", "min_area", "score_store")


@dataclass(frozen=True)
class Image:
    """At its full resolution."""

    pixels: Array
    axes: str  # A letter for each, among t, c, z, y and x.
    steps: dict[str, float]  # A pixel's size along those that have one.


class WholeTiles(zarr.storage.WrapperStore):  # type: ignore[misc]
    """Zarr may ask for a part of a tile, which tifffile's store refuses."""

    async def get(self, key: str, prototype: Any, byte_range: Any = None) -> Any:
        tile = await super().get(key, prototype)
        return (
            tile if tile is None or byte_range is None else tile[byte_range.start : byte_range.end]
        )


class Tiff:
    """Opens its file for each read, since an open one cannot travel to the workers."""

    def __init__(self, path: Path, shape: tuple[int, ...], dtype: Any) -> None:
        self.path, self.shape, self.dtype, self.ndim = path, shape, dtype, len(shape)

    def __getitem__(self, box: tuple[slice, ...]) -> Array:
        import tifffile

        with tifffile.imread(self.path, level=0, aszarr=True) as store:
            return zarr.open_array(WholeTiles(store), mode="r")[box]


def open_tiff(path: Path) -> Image:
    """Its first series. Samples are channels, and pages without a meaning are planes."""
    import tifffile

    with tifffile.TiffFile(path) as file, file.aszarr(level=0) as store:
        series, chunks = file.series[0], zarr.open_array(store, mode="r").chunks
        axes = series.axes.lower().translate(str.maketrans("siq", "czz"))
        reader = Tiff(path.absolute(), series.shape, series.dtype)
    return Image(da.from_array(reader, chunks, meta=np.empty(0, reader.dtype)), axes, {})


def open_zarr(source: str) -> Image:
    """An array of two or three axes, or an OME-Zarr image of version 0.4 or 0.5."""
    node = zarr.open(source if "://" in source else Path(source).absolute(), mode="r")
    if isinstance(node, zarr.Array):
        return Image(da.from_zarr(node), "zyx"[-node.ndim :], {})
    if not (scales := node.attrs.get("ome", node.attrs).get("multiscales")):
        raise ValueError(f"{source} is a group, but no OME-Zarr image: name one inside it")
    finest, axes = (
        scales[0]["datasets"][0],
        "".join(a["name"][0].lower() for a in scales[0]["axes"]),
    )
    steps = dict(zip(axes, finest["coordinateTransformations"][0]["scale"], strict=True))
    return Image(da.from_zarr(node[finest["path"]]), axes, steps)


def one_image(image: Image, time: int | None, channel: int | None) -> tuple[Array, Table]:
    """The pixels to search, and the options that tell `spot` their axes."""
    pixels, given = image.pixels, {"t": time, "c": channel}
    if len(set(image.axes)) != pixels.ndim or set(image.axes) - set("tczyx"):
        raise ValueError(f"an image of shape {pixels.shape} and axes {image.axes} is not supported")
    for axis, side in zip(image.axes, pixels.shape, strict=True):
        if axis in "tcz" and side == 1 and given.get(axis) is None:
            given[axis] = 0
    pixels = pixels[tuple(slice(None) if given.get(a) is None else given[a] for a in image.axes)]
    axes = "".join(axis for axis in image.axes if given.get(axis) is None)
    layouts: dict[str, Table] = {
        "yx": {},
        "cyx": {"layout": "channels_first"},
        "yxc": {"layout": "channels_last"},
        "zyx": {"connectivity": 26},
    }
    if axes not in layouts:
        raise ValueError(f"the image has the axes {axes}: choose a --time or a --channel")
    return pixels, layouts[axes] | {"spacing": [image.steps.get(a, 1) for a in axes if a != "c"]}


def find_objects(client: Client, pixels: Array, options: Table, labels: Path) -> Table:
    """Stores the labels, and returns the table."""
    found = foveal.dask.spot(pixels, properties=["intensity_mean"], **options)
    # Computed together, the labels and the table share their passes.
    stored = da.to_zarr(found.labels, labels, compute=False)
    columns = [found.area, found.centroid, found.properties["intensity_mean"], found.bbox]
    futures = client.compute([stored, *columns])
    with contextlib.redirect_stdout(sys.stderr):
        progress(futures, notebook=False)
    _, area, centroid, mean, bbox = client.gather(futures)
    axes = "zyx"[-centroid.shape[1] :]
    ends = [f"{axis}_{end}" for end in ("start", "stop") for axis in axes]
    return {
        "label": np.arange(1, len(area) + 1),
        "area": area,
        **dict(zip(axes, centroid.T, strict=True)),
        "mean": mean,
        **dict(zip(ends, bbox.T, strict=True)),
    }


def writer_of(kind: str) -> Callable[[Table, Path], None]:
    """Asked for first, so that a missing package costs no work."""
    if kind == "parquet":
        import pyarrow.parquet

        return lambda table, path: pyarrow.parquet.write_table(pyarrow.table(table), path)
    return lambda table, path: np.savetxt(
        path, np.column_stack([*table.values()]), "%.15g", ",", header=",".join(table), comments=""
    )


def main() -> None:
    """Reads the command line."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("image", help="OME-Zarr, a Zarr array or a tiled TIFF")
    parser.add_argument("output", type=Path, help="a folder that the workers can write to")
    parser.add_argument("--table", choices=["csv", "parquet"], default="csv")
    parser.add_argument("--channel", type=int, help="from 0; by default, an image's are averaged")
    parser.add_argument("--time", type=int, help="from 0")
    parser.add_argument("--sigma", type=float, help="of the blur")
    parser.add_argument("--dark", action="store_true", help="find dark objects")
    parser.add_argument("--background-size", type=int, help="even the light, in cells of this size")
    parser.add_argument("--q", type=float, help="a quantile to cut at, not the automatic threshold")
    parser.add_argument("--split", choices=["shape", "peaks"], help="part objects that touch")
    parser.add_argument("--min-area", type=int, help="in pixels")
    parser.add_argument("--score-store", help="keep the score in Zarr here, between the passes")
    parser.add_argument("--scheduler", help="a running cluster; by default, one on this machine")
    given = parser.parse_args()

    write, folder = writer_of(given.table), given.output.absolute()
    labels, rows = folder / "labels.zarr", folder / f"objects.{given.table}"
    options = {name: v for name in SPOT_OPTIONS if (v := getattr(given, name)) is not None}
    try:
        if labels.exists() or rows.exists():
            raise FileExistsError(f"{folder} holds results already: name another folder")
        path = Path(given.image)
        image = open_tiff(path) if path.is_file() else open_zarr(given.image)
        pixels, axes = one_image(image, given.time, given.channel)
        with (
            Client(given.scheduler) if given.scheduler else Client(dashboard_address=None) as client
        ):
            table = find_objects(client, pixels, options | axes, labels)
    except (OSError, ValueError, IndexError, MemoryError) as error:
        sys.exit(f"{parser.prog}: {error}")
    write(table, rows)
    print(len(table["label"]), "objects")


if __name__ == "__main__":
    main()
