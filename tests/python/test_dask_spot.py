"""foveal.dask.spot against spot in memory."""

import numpy as np
import pytest
from scipy import ndimage

import dask_support
import foveal
from dask_support import assert_same, da, dask, on_host

lazy = pytest.importorskip("foveal.dask")
chunked = dask_support.chunked


def blobs(rng, shape, width=2.5, share=0.3):
    """Objects of every shape that touch each other and the border, under noise."""
    field = ndimage.gaussian_filter(rng.normal(0, 1, shape), width)
    field = (field - np.quantile(field, 1 - share)) / field.std()
    return (30 + 60 * (field > 0) + 50 * field.clip(0) + rng.normal(0, 4, shape)).clip(0, 255)


def assert_same_spots(chunked, found, expected, brightest):
    (computed,) = dask.compute(found)
    assert list(found.properties) == list(expected.properties)
    for name, column in expected.properties.items():
        rtol = dask_support.last_bit(chunked, name)
        assert_same(found.properties[name], computed.properties[name], column, rtol=rtol)
    for name, value in vars(expected).items():
        if value is None:
            assert getattr(found, name) is None
        elif name != "properties":
            atol = 1e-5 * brightest * (name == "patches")
            rtol = dask_support.last_bit(chunked, name)
            assert_same(getattr(found, name), getattr(computed, name), value, atol=atol, rtol=rtol)


def check(chunked, image, chunks, **options):
    options = {"top_k": 2, "patch_size": 8} | options
    on_device = {n: chunked.put(v) if isinstance(v, np.ndarray) else v for n, v in options.items()}
    expected = foveal.spot(chunked.put(image), **on_device)
    found = lazy.spot(chunked(image, chunks), **options)
    brightest = abs(image[np.isfinite(image)]).max(initial=1)
    if chunked.on_gpu and {"background_size", "weight"} & options.keys():
        # A GPU's kernels round these scores their own way.
        (computed,) = dask.compute(found)
        atol = 1e-5 * np.nanmax(abs(on_host(expected.score)))
        assert_same(found.score, computed.score, expected.score, atol=atol)
        assert_same(found.count, computed.count, expected.count)
    else:
        assert_same_spots(chunked, found, expected, brightest)
    return on_host(expected.count)


SPLITS = [None, "shape", "peaks"]


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("chunks", [(29, 41), (4, 97), (83, 3), (83, 97)], ids=str)
def test_odd_chunks_some_smaller_than_the_blur(chunked, rng, chunks, split):
    image = blobs(rng, (83, 97)).astype(np.uint8)
    assert check(chunked, image, chunks, split=split, properties=None) > 10


@pytest.mark.parametrize("options", [{}, {"min_area": 400, "clear_border": True}], ids=str)
@pytest.mark.parametrize("shape", [(170, 410), (2, 170, 410), (9, 40, 410)], ids=str)
def test_objects_wide_enough_to_be_painted_from_runs(chunked, rng, shape, options):
    is_volume = shape[0] == 9
    image = blobs(rng, shape, (0.6, 2, 12) if is_volume else (0, 5, 12)[-len(shape) :], 0.15)
    options = options | ({"connectivity": 6} if is_volume else {"layout": "grey"})
    chunks = (5, 61, 150)[-len(shape) :]
    assert check(chunked, image.astype(np.float32), chunks, properties=None, **options).all()


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("connectivity", [6, 18, 26])
def test_volumes(chunked, rng, connectivity, split):
    volume = blobs(rng, (15, 26, 31), 1.3, 0.15).astype(np.float32)
    options = {
        "sigma": (0.4, 0.8, 0.8),
        "spacing": (2, 0.5, 0.5),
        "properties": None,
        "min_area": 2,
    }
    assert (
        check(chunked, volume, (6, 14, 11), connectivity=connectivity, split=split, **options) > 5
    )


@pytest.mark.parametrize("connectivity", [4, 8, 6, 18, 26])
def test_a_split_joins_across_corners_of_single_pixels(chunked, rng, connectivity):
    shape, share = ((6, 7), 0.5) if connectivity in (4, 8) else ((3, 4, 3), 0.3)
    image = rng.random(shape)
    options = {"sigma": 0, "threshold": 1 - share, "min_area": 1, "depth": 0.1, "top_k": 0}
    assert check(chunked, image, 1, connectivity=connectivity, split="peaks", **options) > 1


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize(
    "options",
    [
        {"dark": True, "connectivity": 4},
        {"background_sigma": 6, "threshold": "otsu", "clear_border": True},
        {"background_size": 32, "threshold": "noise", "snr": 1, "properties": "centroid_weighted"},
        {"background_size": (16, 32), "dark": True, "q": 0.7, "properties": None},
        {
            "sigma": (3, 0.5),
            "threshold": "otsu",
            "min_area": 30,
            "max_area": 150,
            "max_components": 3,
            "top_k": 40,
        },
        {"threshold": 70.1, "spacing": (0.3, 0.7), "max_components": 99, "properties": ["area"]},
        {"weight": np.outer([1, 2, 1], [1, 1, 1, 1])[None, None] / 16},
        {"sigma": 0, "dark": True},
    ],
    ids=lambda options: "-".join(options),
)
def test_options(chunked, rng, options, split):
    assert check(chunked, blobs(rng, (64, 96)).astype(np.uint16), (33, 35), split=split, **options)


@pytest.mark.parametrize("dtype", ["bool", "int8", "int32", "float16", "float64"])
def test_types(chunked, rng, dtype):
    image = (blobs(rng, (40, 50)) // (70 if dtype == "bool" else 2)).astype(dtype)
    for options in ({"sigma": 0}, {"split": "peaks", "properties": None}):
        assert check(chunked, image, (21, 27), **options) > 1


@pytest.mark.parametrize(
    ("shape", "chunks", "options"),
    [
        ((40, 50, 3), (21, 27, 2), {}),
        ((40, 50, 4), (21, 27, 1), {"background_size": 16}),
        (
            (3, 40, 50),
            (1, 21, 27),
            {"channel_weights": [1, 0, 0.5], "background_sigma": 5, "q": 0.8},
        ),
        ((7, 40, 50), (3, 21, 27), {"layout": "channels_first", "weight": np.ones((1, 7, 3, 3))}),
        ((1, 40, 50), (1, 21, 27), {"sigma": 0}),
        ((3, 40, 50), (2, 21, 27), {"layout": "grey", "threshold": np.array([60, 300, 80])}),
        ((6, 2, 40, 50), (4, 1, 21, 50), {"split": "peaks", "background_size": 8}),
        ((2, 40, 50, 3), (1, 40, 27, 3), {"split": "shape", "q": 0.7}),
        (
            (2, 8, 20, 25),
            (2, 5, 11, 25),
            {"connectivity": 26, "background_size": (1, 8, 8), "q": 0.8},
        ),
    ],
    ids=str,
)
def test_channels_and_batches(chunked, rng, shape, chunks, options):
    images = blobs(rng, shape).astype(np.float32)
    assert check(chunked, images, chunks, properties=["intensity_mean"], **options).any()


@pytest.mark.parametrize(
    "options", [{}, {"background_size": 16}, {"weight": np.ones((1, 1, 5, 5))}]
)
def test_missing_pixels(chunked, rng, options):
    image = blobs(rng, (64, 80)).astype(np.float32)
    image[:, 27] = image[30:50, 45:70] = np.nan
    image[rng.random(image.shape) < 0.01] = np.inf
    assert check(chunked, image, (31, 28), split="peaks", properties=None, **options) > 5


@pytest.mark.parametrize("split", SPLITS)
def test_empty_and_full_frames(chunked, rng, split):
    options = {"split": split, "properties": None}
    assert check(chunked, rng.normal(0, 1, (50, 60)), 31, **options) == 0
    assert check(chunked, np.full((20, 20), np.nan), 11, **options) == 0
    assert check(chunked, np.ones((20, 20)), 7, threshold=0, **options) == 1
    assert check(chunked, np.ones((0, 20)), None, **options) == 0


def test_patches_of_objects_larger_than_a_tile(chunked, rng):
    image = blobs(rng, (611, 735), 25).astype(np.uint8)
    assert check(chunked, image, (301, 250), top_k=5, patch_size=33, extent=1.5) > 5


def test_a_tile_with_many_objects_splits_them_in_groups(chunked, rng):
    image = blobs(rng, (1700, 2100), 4).astype(np.uint8)
    image[100:900, 200:1500] = 30
    options = {"split": "shape", "properties": ["centroid_weighted", "bbox"]}
    assert check(chunked, image, (1500, 1900), **options) > 2000


def test_a_lazy_threshold(chunked, rng):
    image = blobs(rng, (50, 60))
    x = chunked(image, 27)
    labels = lazy.spot(x, threshold=x.max() / 3, split="shape").labels
    expected = foveal.spot(image, threshold=image.max() / 3, split="shape").labels
    assert_same(labels, labels.compute(), expected)


def test_integers_widen_where_they_may_not_fit():
    for split in SPLITS:
        found = lazy.spot(da.zeros((2**15, 2**16), chunks=2**12), split=split, properties="area")
        wide = found.labels, found.count, found.area, found.chosen, found.properties["area"]
        assert {array.dtype for array in wide} == {np.dtype(np.int64)}
        assert found.bbox.dtype == np.int32


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, r"shape \(9, 8, 8\), which does not show"),
        ({"layout": "planar"}, "layout"),
        ({"layout": "grey", "threshold": [1, 2]}, r"must have shape \(9,\)"),
        ({"layout": "grey", "threshold": "li"}, "threshold is 'li'"),
        ({"layout": "channels_first", "channel_weights": [1, 2]}, r"must have shape \[9\]"),
        ({"connectivity": 26, "split": "necks"}, "split"),
        ({"connectivity": 26, "depth": 1}, "split is not set"),
        ({"connectivity": 26, "properties": "eccentricity"}, "eccentricity"),
    ],
    ids=str,
)
def test_bad_arguments_are_refused_at_once(options, words):
    with pytest.raises(ValueError, match=words):
        lazy.spot(da.ones((9, 8, 8), chunks=2), **options)
