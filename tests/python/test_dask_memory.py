"""What foveal.dask reads and holds, the store of a score, and clusters."""

import os
import signal
import threading

import numpy as np
import pytest
from scipy import ndimage

import dask_support
import foveal
from dask_support import da, dask, on_host

lazy = pytest.importorskip("foveal.dask")
chunked = dask_support.chunked

SIDE, CHUNKS = 8, 12


class Watched:
    """An image that counts its chunks: those that were made, and the most that were held."""

    def __init__(self):
        lock, alive, self.held = threading.Lock(), set(), []

        class Chunk(np.ndarray):
            def __del__(self):
                alive.discard(id(self))

        def read():
            chunk = Chunk((SIDE, SIDE), np.float32)
            chunk[...] = np.pad(np.ones((4, 4)), 2)
            with lock:
                alive.add(id(chunk))
                self.held.append(len(alive))
            return np.asarray(chunk)

        chunks = ((SIDE,) * CHUNKS,) * 2
        self.array = da.map_blocks(read, chunks=chunks, meta=np.zeros((0, 0), np.float32))


@pytest.fixture
def watched():
    with dask.config.set({"scheduler": "threads", "num_workers": 2, "array.chunk-size": "2KiB"}):
        yield Watched()


MAKERS = {
    "slice": lambda x: x[3:, :-5],
    "rechunk": lambda x: x.rechunk((13, 16)),
    "concatenate": lambda x: np.concatenate([x[:50], x[50:]]),
    "stack": lambda x: np.stack([x[:48], x[48:]])[1],
    "mean": lambda x: x - x.mean(),
}
CALLS = {
    "label": lambda m, x: m.label(x, threshold=0.5).labels,
    "quantile": lambda m, x: m.quantile(x, 0.9, axis=None),
    "spot": lambda m, x: m.spot(x, sigma=0.5, threshold="otsu", split="shape").labels,
    "measure": lambda m, x: m.measure((x > 0.5).astype(np.uint8), x)["intensity_sum"],
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("maker", MAKERS)
def test_few_chunks_are_held_whatever_made_the_input(watched, maker, call):
    x = MAKERS[maker](watched.array)
    result = CALLS[call](lazy, x)
    assert not watched.held
    computed = result.compute()
    assert max(watched.held) < 40
    if maker == "mean":  # It is not computed anew for each tile.
        assert len(watched.held) < 20 * CHUNKS**2
    np.testing.assert_array_equal(computed, CALLS[call](foveal, x.compute()))


def test_images_that_share_a_chunk_share_its_reading():
    reads = []

    def read():
        reads.append(1)
        return np.tile(np.eye(9, dtype=np.float32), (20, 1, 1))

    frames = da.map_blocks(read, chunks=((20,), (9,), (9,)), meta=np.zeros((0, 0, 0), np.float32))
    assert lazy.label(frames, connectivity=4).labels.max().compute() == 9
    assert len(reads) == 2
    found = lazy.spot(frames, layout="grey", sigma=0, split="shape", threshold="otsu")
    assert found.labels.max().compute() == 1
    assert len(reads) == 2 + 3


def counted_spot(image, **options):
    """Checks the labels and the areas, and gives how often the image was read for them."""
    reads = []
    x = da.map_blocks(
        lambda: reads.append(1) or image,
        chunks=[(side,) for side in image.shape],
        meta=image[:0, :0],
    )
    found, expected = (
        module.spot(a, sigma=0, **options) for module, a in ((lazy, x), (foveal, image))
    )
    computed = dask.compute(found.labels, found.area, found.threshold)
    np.testing.assert_equal(computed, (expected.labels, expected.area, expected.threshold))
    assert expected.count > 0
    return len(reads)


def test_spot_reads_again_only_after_a_wrong_guess_or_for_short_runs(rng):
    image = np.zeros((68, 170), np.float32)
    image[10:30, 20:90] = 1
    assert counted_spot(image, threshold="otsu") == 2
    assert counted_spot(image, threshold=0.5) == 1
    image[:, 18:34] = 0.3  # The poll takes every 17th column, and so misses this.
    assert counted_spot(image, threshold="otsu") == 3
    assert counted_spot(rng.random(image.shape), threshold=0.5, min_area=1) == 2


def test_a_halo_takes_only_the_rim_of_a_large_chunk_in_memory(rng):
    image = rng.integers(0, 256, (2048, 2048), np.uint8)
    with dask.config.set({"array.chunk-size": "8B"}):
        found = lazy.spot((da.from_array(image, 1024) + 0).persist(), threshold="otsu")
    sizes = []

    def note(key, result, *_):
        if "foveal-rim" in key[0]:
            sizes.append(result.size)

    with pytest.importorskip("dask.callbacks").Callback(posttask=note):
        computed = dask.compute(found.score, found.labels)
    expected = foveal.spot(image, threshold="otsu")
    np.testing.assert_equal(computed, (expected.score, expected.labels))
    assert sorted(sizes) == [5 * 5] * 4 + [5 * 1024] * 8


def test_what_all_chunks_start_from_is_made_once():
    made = []
    whole = dask.delayed(lambda: made.append(1) or np.eye(8))()
    rows = [da.from_delayed(whole[i : i + 2], (2, 8), float) for i in range(0, 8, 2)]
    assert lazy.label(da.concatenate(rows)).labels.max().compute() == 1
    assert len(made) == 1
    cut = da.map_blocks(lambda: made.append(1) or np.eye(8), chunks=((8,), (8,)), meta=np.eye(0))
    assert lazy.label(cut.rechunk(2)).labels.max().compute() == 1
    assert len(made) == 2


@pytest.fixture
def cells(rng):
    field = ndimage.gaussian_filter(rng.normal(0, 1, (90, 110)), 3)
    return (200 * (field > 0.04) + rng.normal(30, 4, field.shape)).astype(np.float32)


def test_a_stored_score_is_computed_once(watched, tmp_path):
    zarr = pytest.importorskip("zarr")
    found = lazy.spot(watched.array, sigma=0, split="shape", score_store=tmp_path / "score")
    assert not (tmp_path / "score").exists()
    labels, count = dask.compute(found.labels, found.count)
    assert len(watched.held) < 3 * CHUNKS**2  # Once, with each tile's neighbours.
    expected = foveal.spot(watched.array.compute(), sigma=0, split="shape")
    assert count == expected.count == CHUNKS**2
    np.testing.assert_array_equal(labels, expected.labels)
    np.testing.assert_array_equal(zarr.open_array(tmp_path / "score")[...], expected.score)


def test_a_store_replaces_an_earlier_score_and_nothing_else(chunked, cells, tmp_path):
    zarr = pytest.importorskip("zarr")
    x, store = chunked(cells, 47), tmp_path / "score"
    for sigma in (1, 2, 2):
        labels = lazy.spot(x, sigma=sigma, score_store=store).labels.compute()
        expected = foveal.spot(chunked.put(cells), sigma=sigma).labels
        np.testing.assert_array_equal(on_host(labels), on_host(expected))

    zarr.create_array(tmp_path / "array", data=cells)
    zarr.create_group(tmp_path / "group")
    (store / "notes").write_text("mine")
    for taken in ("array", "group", "score", "score/notes", "."):
        with pytest.raises(FileExistsError, match="other than a score"):
            lazy.spot(x, score_store=tmp_path / taken)
    np.testing.assert_array_equal(zarr.open_array(tmp_path / "array")[...], cells)


def test_two_scores_cannot_share_a_store_at_once(cells, tmp_path):
    pytest.importorskip("zarr")
    x = da.from_array(cells, 50)
    with dask.config.set({"array.chunk-size": "8B"}):
        one, other = (lazy.spot(x, sigma=sigma, score_store=tmp_path).score for sigma in (1, 2))

    def meanwhile(chunk):
        other.compute(scheduler="synchronous")
        return chunk

    with pytest.raises(RuntimeError, match="its own store"):
        one.map_blocks(meanwhile, meta=one._meta).compute(scheduler="synchronous")


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    options = {"threads_per_worker": 1, "memory_limit": "2GB", "dashboard_address": None}
    with distributed.Client(n_workers=2, set_as_default=False, **options) as client:
        yield client


@pytest.mark.parametrize("split", [None, "shape", "peaks"])
def test_a_cluster_gives_the_same_spots(client, cells, split):
    options = {"split": split, "background_size": 40, "properties": None}
    expected = foveal.spot(cells, **options)
    with dask.config.set({"array.chunk-size": "8B"}):
        x = client.persist(da.from_array(cells, ((3, 40, 1, 46), (31, 2, 4, 37, 36))) + 0)
        found = lazy.spot(x, **options)
    names = ("score", "threshold", "labels", "count", "area", "bbox", "centroid", "chosen")
    fields = {name: getattr(found, name) for name in names}
    computed = dask.compute(fields, found.properties, scheduler=client)
    assert expected.count > 10
    np.testing.assert_equal(
        computed, ({n: getattr(expected, n) for n in names}, expected.properties)
    )


def test_a_component_too_large_for_a_worker_is_an_error(client):
    line = da.eye(6000, 1500, dtype=np.uint8)
    with pytest.raises(
        MemoryError, match=r"from \[0, 0\] to \[6000, 6000\].* too large for a worker"
    ):
        lazy.spot(line, sigma=0, split="shape").count.compute(scheduler=client)
    assert lazy.spot(line, sigma=0).area.compute(scheduler=client).tolist() == [6000]


def test_a_worker_may_die_on_the_way(client, cells, tmp_path):
    def dies_once(chunk, block_id):
        if block_id == (1, 1) and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return chunk

    with dask.config.set({"array.chunk-size": "8B"}):
        labels = lazy.spot(da.from_array(cells, 30), split="shape").labels
    computed = labels.map_blocks(dies_once, meta=labels._meta).compute(scheduler=client)
    assert (tmp_path / "died").exists()
    np.testing.assert_array_equal(computed, foveal.spot(cells, split="shape").labels)
