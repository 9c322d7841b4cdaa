"""foveal.dask's gaussian, background and threshold have the bits of those in memory."""

import numpy as np
import pytest

import dask_support
import foveal
from dask_support import assert_same, da, dask, on_host

lazy = pytest.importorskip("foveal.dask")
chunked = dask_support.chunked


def check(chunked, name, image, chunks, *arguments, **options):
    result = getattr(lazy, name)(chunked(image, chunks), *arguments, **options)
    # Dask finishes a threshold and starts a background's surface on the host, as a CPU does.
    put = chunked.put if name == "gaussian" else np.asarray
    expected = getattr(foveal, name)(put(image), *arguments, **options)
    rounds = chunked.on_gpu and name == "background" and expected.size > 0
    atol = 4 * np.finfo(expected.dtype).eps * np.nanmax(abs(expected)) if rounds else 0
    assert_same(result, result.compute(), expected, atol=atol)
    return on_host(expected)


def with_holes(image, rng):
    image[rng.random(image.shape) < 0.002] = np.nan
    image[..., 5:25, 30:50] = np.inf
    image[..., 17] = np.nan
    return image


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
@pytest.mark.parametrize("sigma", [0, 0.6, 1.5, 2.1, (0, 3), (7.9, 1)], ids=str)
def test_gaussian_with_chunks_smaller_than_the_blur(chunked, rng, dtype, sigma):
    image = (200 * rng.random((61, 83))).astype(dtype)
    check(chunked, "gaussian", image, (13, 22), sigma)
    if image.dtype.kind == "f":
        check(chunked, "gaussian", with_holes(image, rng), (21, 19), sigma)


@pytest.mark.parametrize("sigma", [8.5, 20, 33, (40, 2), (9, 40)], ids=str)
def test_a_wide_gaussian_keeps_its_coarse_grid(chunked, rng, sigma):
    image = 200 * rng.random((811, 1503), np.float32)
    check(chunked, "gaussian", image.astype(np.uint16), (401, 533), sigma)
    check(chunked, "gaussian", with_holes(image, rng), (401, 533), sigma)


def test_gaussian_of_volumes_batches_and_single_pixels(chunked, rng):
    volumes = rng.random((3, 11, 30, 35), np.float32)
    check(chunked, "gaussian", volumes, (2, 3, 11, 12), (0.7, 1, 2), ndim=3)
    check(chunked, "gaussian", rng.random((150, 6, 7)), (37, 4, 7), (9, 1, 0), ndim=3)
    check(chunked, "gaussian", volumes, None, 1.5, ndim=2)
    check(chunked, "gaussian", volumes[0, 0, :5, :6], 1, 1.5)


@pytest.mark.parametrize("dtype", ["bool", "uint16", "int8", "int64", "float32", "float64"])
@pytest.mark.parametrize("size", [1, 7, (10, 24), 40, 500], ids=str)
def test_background_with_cells_across_chunks(chunked, rng, dtype, size):
    y, x = np.ogrid[:97, :118]
    image = (rng.integers(0, 30, (97, 118)) * (1.01 * y + x % 50) / 50).astype(dtype)
    check(chunked, "background", image, (23, 41), size)


@pytest.mark.parametrize("size", [3, 6, 11])
def test_background_of_a_batch_with_missing_pixels(chunked, rng, size):
    images = with_holes(rng.normal(50, 9, (3, 47, 59)).astype(np.float32), rng)
    images[1, 20:] = images[2] = np.nan
    check(chunked, "background", images, (2, 9, 17), size, ndim=2)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("size", [3, (1, 6, 7), 11], ids=str)
def test_background_of_volumes_differs_only_by_rounding(chunked, rng, dtype, size):
    """The kernel orders the sums of three axes in a way that changes along a row."""
    volumes = with_holes(rng.normal(50, 9, (2, 14, 47, 59)).astype(dtype), rng)
    volumes[1, :, 20:] = np.nan
    expected = foveal.background(volumes, size, ndim=3)
    whole, cut = (lazy.background(chunked(volumes, n), size, ndim=3) for n in (-1, (1, 5, 20, 31)))
    assert_same(whole, whole.compute(), expected, rtol=4 * np.finfo(dtype).eps)
    assert_same(cut, cut.compute(), whole.compute())


def scenes(rng, shape):
    objects = rng.random(shape) < 0.2
    yield rng.normal(40, 4, shape) + 50 * objects
    yield rng.normal(60, 9, shape)
    yield rng.gamma(5, 3, shape)
    yield rng.poisson(0.05, shape)
    yield np.full(shape, 7)


@pytest.mark.parametrize(
    "dtype", ["bool", "uint8", "int8", "uint16", "int32", "float16", "float32", "float64"]
)
def test_thresholds_of_every_type(chunked, rng, dtype):
    for image in scenes(rng, (45, 52)):
        for method in ("auto", "otsu", "noise"):
            check(chunked, "threshold", image.astype(dtype), (23, 31), method, snr=3.3)


@pytest.mark.parametrize(
    ("dtype", "scale", "offset"),
    [
        ("int16", 300, -30000),
        ("uint32", 1e5, 0),
        ("int64", 1e15, -5e16),
        ("uint64", 3, 2**50),
        ("float32", 1e36, 0),
        ("float64", 1e306, -5e307),
        ("float64", 1e-300, 0),
    ],
)
def test_thresholds_of_wide_ranges(chunked, rng, dtype, scale, offset):
    image = (next(scenes(rng, (70, 80))) * scale + offset).astype(dtype)
    for method in ("auto", "otsu"):
        check(chunked, "threshold", image, (33, 47), method)


@pytest.mark.parametrize(
    "shape", [(400, 517), (40, 50, 60), (9000, 8), (30, 2, 3), (1, 1)], ids=str
)
def test_the_noise_has_the_same_sample(chunked, rng, shape):
    image = rng.normal(0, 1, shape).astype(np.float32)
    for method in ("auto", "noise"):
        check(chunked, "threshold", image, [n // 2 + 1 for n in shape], method, ndim=len(shape))


def test_thresholds_of_a_batch_with_missing_pixels(chunked, rng):
    images = with_holes(np.stack([*scenes(rng, (40, 60))]).astype(np.float32), rng)
    images[3, :20] = images[4] = np.nan
    for method in ("auto", "otsu", "noise"):
        found = check(chunked, "threshold", images, (2, 20, 25), method, ndim=2)
        assert np.isnan(found).tolist() == [False] * 4 + [True]


@pytest.mark.parametrize("shape", [(0, 7), (0, 6, 7), (2, 0, 7)], ids=str)
def test_empty_images(chunked, shape):
    for name, argument in [("gaussian", 1), ("background", 4), ("threshold", "auto")]:
        check(chunked, name, np.zeros(shape, np.uint8), None, argument, ndim=2)


def test_small_chunks_merge_into_equal_tiles_and_huge_ones_are_cut():
    def sides(chunks):
        return lazy.gaussian(da.zeros((20000, 20000), dtype=np.uint8, chunks=chunks), 1).chunksize

    assert sides(1024) == (4096, 4096)
    assert sides((300, -1)) == (600, 20000)
    assert sides(-1) == (2500, 5000)
    with dask.config.set({"array.chunk-size": "32MiB"}):
        assert sides(1024) == (2048, 2048)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: lazy.gaussian(x, 1), r"shape \(9, 8, 8\), and a batch and a volume"),
        (lambda x: lazy.gaussian(x, -1, ndim=3), "sigma is -1"),
        (lambda x: lazy.gaussian(x, (1, 2), ndim=3), "one number or 3"),
        (lambda x: lazy.background(x, 0, ndim=2), "size is 0"),
        (lambda x: lazy.threshold(x, "li", ndim=2), "method is 'li'"),
        (lambda x: lazy.threshold(x, snr=-1, ndim=2), "snr is -1"),
    ],
)
def test_bad_arguments_are_refused_at_once(call, words):
    with pytest.raises(ValueError, match=words):
        call(da.ones((9, 8, 8), chunks=2))
