"""examples/zarr_objects.py, from each kind of file."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import foveal

distributed = pytest.importorskip("distributed")
zarr = pytest.importorskip("zarr")
SCRIPT = Path(__file__).parents[2] / "examples/zarr_objects.py"


@pytest.fixture(scope="module")
def scheduler():
    with distributed.LocalCluster(1, threads_per_worker=2, dashboard_address=None) as cluster:
        yield f"--scheduler={cluster.scheduler_address}"


def run(*arguments):
    return subprocess.run([sys.executable, SCRIPT, *arguments], text=True, capture_output=True)


def nuclei(rng):
    """Three, of which two touch."""
    y, x = np.ogrid[:100, :120]
    discs = [np.hypot(y - cy, x - cx) < 12 for cy, cx in [(30, 30), (32, 50), (70, 90)]]
    return (150 * np.any(discs, 0) + rng.integers(0, 20, (100, 120))).astype(np.uint8)


def test_a_zarr_volume_to_csv_on_a_cluster_of_its_own(tmp_path, rng):
    volume = rng.integers(0, 9, (40, 40, 40), np.uint16)
    volume[5:15, 10:20, 12:22] = volume[25:35, 28:38, 1:9] = 1000
    zarr.create_array(tmp_path / "in.zarr", data=volume, chunks=(16, 16, 16))
    result = run(tmp_path / "in.zarr", tmp_path / "out", "--q", "0.96")
    assert result.stdout == "2 objects\n"
    assert "100% Completed" in result.stderr
    rows = np.loadtxt(tmp_path / "out/objects.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(rows[:, 2:5], [[9.5, 14.5, 16.5], [29.5, 32.5, 4.5]], atol=0.1)
    labels = zarr.open_array(tmp_path / "out/labels.zarr")[...]
    assert np.bincount(labels.ravel())[1:].tolist() == rows[:, 1].tolist()

    again = run(tmp_path / "in.zarr", tmp_path / "out", "--q", "0.5")
    assert (again.returncode, "holds results already" in again.stderr) == (1, True)
    np.testing.assert_array_equal(zarr.open_array(tmp_path / "out/labels.zarr")[...], labels)


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_a_channel_of_ome_zarr_to_parquet(tmp_path, rng, scheduler, zarr_format):
    parquet = pytest.importorskip("pyarrow.parquet")
    image = nuclei(rng)
    finest = {"path": "s0", "coordinateTransformations": [{"type": "scale", "scale": [1] * 5}]}
    scales = {"multiscales": [{"axes": [{"name": a} for a in "tczyx"], "datasets": [finest]}]}
    attributes = {"ome": scales} if zarr_format == 3 else scales
    group = zarr.create_group(tmp_path / "in.zarr", zarr_format=zarr_format, attributes=attributes)
    planes = np.stack([image[::-1], image])[None, :, None]
    group.create_array("s0", data=planes, chunks=(1, 1, 1, 32, 32))
    options = "--channel=1", "--split=shape", "--table=parquet", f"--score-store={tmp_path}/score"
    assert run(tmp_path / "in.zarr", tmp_path, scheduler, *options).stdout == "3 objects\n"
    expected = foveal.spot(image, split="shape", properties="intensity_mean")
    table = parquet.read_table(tmp_path / "objects.parquet").to_pydict()
    assert table["x"] == expected.centroid[:, 1].tolist()
    assert table["y_stop"] == expected.bbox[:, 2].tolist()
    assert table["mean"] == expected.properties["intensity_mean"].tolist()
    np.testing.assert_array_equal(zarr.open_array(tmp_path / "labels.zarr")[...], expected.labels)


def test_a_tiled_tiff_with_a_pyramid(tmp_path, rng, scheduler):
    tifffile = pytest.importorskip("tifffile")
    slide = 255 - np.stack([nuclei(rng) for _ in range(3)], -1)
    with tifffile.TiffWriter(tmp_path / "in.ome.tif") as file:
        file.write(slide, tile=(32, 48), compression="zlib", subifds=1)
        file.write(slide[::2, ::2], tile=(32, 48), subfiletype=1)
    assert run(tmp_path / "in.ome.tif", tmp_path, scheduler, "--dark").stdout == "2 objects\n"
    expected = foveal.spot(slide, dark=True).labels
    np.testing.assert_array_equal(zarr.open_array(tmp_path / "labels.zarr")[...], expected)
