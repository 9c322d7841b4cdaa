"""foveal.dask's measure and select have the bits of those in memory."""

import numpy as np
import pytest

import dask_support
import foveal
from dask_support import assert_same, da, dask

lazy = pytest.importorskip("foveal.dask")
chunked = dask_support.chunked


def patches_of_labels(rng, shape, count=40):
    """Ragged, with holes, in several parts, and with absent numbers."""
    coarse = rng.integers(-3, count, [side // 4 + 1 for side in shape])
    labels = coarse[np.ix_(*(np.arange(side) // 4 for side in shape))]
    labels[(rng.random(shape) < 0.15) | (labels == 5)] = 0
    labels.flat[:3] = count + 1  # One that stays in its tile.
    return labels


def check(chunked, labels, intensity, chunks, **options):
    shades = None if intensity is None else chunked(intensity)
    found = lazy.measure(chunked(labels, chunks), shades, **options)
    (computed,) = dask.compute(found)
    expected = foveal.measure(labels, intensity, **options)
    assert list(found) == list(expected)
    for name, column in expected.items():
        assert_same(found[name], computed[name], column, rtol=dask_support.last_bit(chunked, name))
    return expected


@pytest.mark.parametrize(
    "dtype", ["bool", "uint8", "int16", "int64", "uint64", "float16", "float32", "float64"]
)
@pytest.mark.parametrize("spacing", [None, 0.3, (0.7, 0.2)], ids=str)
def test_every_column_of_an_image(chunked, rng, dtype, spacing):
    shape = (37, 45)
    if np.dtype(dtype).kind == "f":
        intensity = (rng.normal(0, 1, shape) * 10 ** rng.uniform(-12, 3, shape)).astype(dtype)
    else:
        intensity = rng.integers(0, 2**64, shape, np.uint64).astype(dtype)
    check(chunked, patches_of_labels(rng, shape, 150), intensity, (14, 17), spacing=spacing)


@pytest.mark.parametrize("spacing", [None, (2, 0.3, 0.3)], ids=str)
def test_every_column_of_volumes(chunked, rng, spacing):
    shape = (3, 9, 14, 15)
    labels, intensity = patches_of_labels(rng, shape), rng.normal(9, 2, shape)
    check(chunked, labels, intensity, (2, 5, 6, 7), spacing=spacing, ndim=3)


def test_chunks_of_one_pixel_keep_outlines(chunked, rng):
    labels = rng.integers(0, 3, (7, 8)).astype(np.uint8)
    for chunks in (1, (1, 8), (7, 1), 2):
        check(chunked, labels, None, chunks)


def test_objects_larger_than_a_tile_and_lines(chunked, rng):
    labels = (rng.random((900, 1300)) < 0.9).astype(np.int16)
    labels[400], labels[:, 77] = 2, 3
    np.fill_diagonal(labels, 4)
    intensity = rng.normal(1e6, 1, labels.shape).astype(np.float32)
    check(chunked, labels, intensity, (600, 1000))


def test_missing_intensities(chunked, rng):
    labels = patches_of_labels(rng, (30, 40), 12)
    intensity = rng.normal(5, 1, labels.shape).astype(np.float32)
    intensity[(labels == 2) | (rng.random(labels.shape) < 0.1)] = np.nan
    intensity[:10, :15], intensity[labels == 3] = np.inf, 0
    expected = check(chunked, labels, intensity, (10, 15))
    assert np.isnan(expected["intensity_mean"][1])


@pytest.mark.parametrize("max_label", [None, 0, 7, 90])
@pytest.mark.parametrize("properties", ["area", ["intensity_max", "euler_number"], []], ids=str)
def test_named_columns_and_rows_of_a_batch(chunked, rng, max_label, properties):
    labels = patches_of_labels(rng, (3, 15, 18))
    labels[1], labels[2] = 0, labels[2] // 2
    options = {"properties": properties, "max_label": max_label, "ndim": 2}
    check(chunked, labels, rng.random(labels.shape), (2, 8, 7), **options)


def test_empty_labels(chunked):
    for shape in [(0, 5), (6, 7)]:
        check(chunked, np.zeros(shape, int), np.ones(shape), None)
        found = lazy.select(chunked(np.zeros(shape, int)), [])
        assert (found.labels.compute().shape, int(found.count.compute())) == (shape, 0)


def test_select_takes_a_lazy_column_or_a_list(chunked, rng):
    labels = patches_of_labels(rng, (3, 21, 25))
    keep = foveal.measure(labels, ndim=2)["eccentricity"] < 0.8
    expected = foveal.select(labels, keep, ndim=2)
    assert 0 < expected.count.min() < keep.shape[1]
    x = chunked(labels, (2, 9, 11))
    for given in (lazy.measure(x, ndim=2)["eccentricity"] < 0.8, keep.tolist(), chunked(keep)):
        found = lazy.select(x, given, ndim=2)
        for name in ("labels", "count"):
            result = getattr(found, name)
            assert_same(result, result.compute(), getattr(expected, name))


def test_sparse_ids_are_refused():
    with pytest.raises(ValueError, match="renumber"):
        lazy.measure(da.full((4, 4), 2**40, chunks=2))["area"].compute()


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: lazy.measure(x, x[1:]), ValueError, "intensity has shape"),
        (lambda x: lazy.measure(x, properties="roundness"), ValueError, "no column"),
        (lambda x: lazy.measure(x, properties="intensity_sum"), ValueError, "intensity"),
        (lambda x: lazy.measure(x / 2), TypeError, "labels"),
        (lambda x: lazy.select(x, [1, 2]), TypeError, "a bool for each"),
        (lambda x: lazy.select(x, [[True]]), ValueError, "keep has shape"),
    ],
)
def test_bad_arguments_are_refused_at_once(call, error, words):
    with pytest.raises(error, match=words):
        call(da.ones((8, 8), dtype=int, chunks=2))
