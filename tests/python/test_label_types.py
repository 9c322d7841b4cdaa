"""Labelling takes every real type at its own value: in memory, with Dask and in the command."""

import importlib
import math
import subprocess
from fractions import Fraction

import numpy as np
import pytest

import foveal
from conftest import PREFIX, arrays_of

INTEGERS = [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)]
TYPES = ["bool", *INTEGERS, "float16", "float32", "float64"]


@pytest.fixture(params=["numpy", "torch", "cupy"])
def arrays(request):
    """JAX has no 64-bit types by default."""
    return arrays_of(request.param)


def extremes(rng, dtype, shape):
    if dtype == "bool":
        return rng.random(shape) < 0.5
    if dtype in INTEGERS:
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    decades = {"float16": 4, "float32": 1, "float64": 300}[dtype]
    return (rng.choice([-1, 1], shape) * 10 ** rng.uniform(-decades, decades, shape)).astype(dtype)


def exact(number):
    number = number[()] if isinstance(number, np.ndarray) else number
    if isinstance(number, np.longdouble):
        return Fraction(*number.as_integer_ratio())
    return number.item() if isinstance(number, np.generic) else number


def test_nothing_lies_above_the_maximum(arrays):
    image = arrays.put(np.array([[0.1, 0.7]]))
    assert arrays.get(foveal.label(image, threshold=arrays.put(np.array(0.7))).count) == 0


def test_a_threshold_per_image_is_not_rounded(arrays):
    images = np.int32([[[2**24 + 1, 2**24 + 2]], [[2**24 + 3, 2**24 + 4]]])
    found = foveal.label(arrays.put(images), connectivity=8, threshold=[2**24 + 1, 2**24 + 3])
    assert arrays.get(found.labels).tolist() == [[[0, 1]], [[0, 1]]]


@pytest.mark.parametrize(
    "pixels",
    [
        np.int64([-(2**63), -(2**53) - 1, 0, 2**53, 2**53 + 1, 2**53 + 3, 2**53 + 4, 2**63 - 1]),
        np.uint64([0, 2**53 + 1, 2**53 + 2, 2**63, 2**64 - 2, 2**64 - 1]),
        np.float64([-math.inf, -1e308, 0.1, 2**53, 2**53 + 4, 2**64, 1e308, math.inf, math.nan]),
        np.float32([-math.inf, 0, 0.1, 2**24, 2**24 + 4, 2**64, math.inf]),
        np.float16([0.1, 2048, -1]),
        np.int8([-128, -1, 0, 127]),
    ],
    ids=lambda pixels: str(pixels.dtype),
)
def test_one_threshold_counts_at_its_own_value(arrays, pixels):
    typed = [np.float64(0.1), np.float32(0.1), np.float16(0.1), np.int32(2**24 + 3), np.True_]
    typed += [np.int64(2**53 + 3), np.uint64(2**64 - 2), np.float64(2**63), np.float64(-1e300)]
    typed += [np.float64(math.nan), np.float32(-math.inf)]
    thresholds = [*typed, *map(np.array, typed), np.longdouble(2**53) + 3]
    if pixels.dtype != np.float32:
        thresholds += [2**53 + 1, 2**53 + 3, -(2**53) - 1, -(2**63) - 1, 2**64 - 1, 2**64 + 1]
        thresholds += [10**400, -(10**400), 0.1, Fraction(1, 10), -1]
    images = arrays.put(np.tile(pixels, (2, 1, 1)))
    for threshold in thresholds:
        labels = arrays.get(foveal.label(images, connectivity=4, threshold=threshold).labels)
        expected = [pixel > exact(threshold) for pixel in pixels.tolist()]
        assert (labels[1, 0] != 0).tolist() == expected, repr(threshold)


def test_a_float32_image_rounds_a_python_number_as_numpy_does():
    assert foveal.label(np.float32([[0.1]]), threshold=0.1).count == 0


def test_long_doubles_are_compared_exactly():
    image = np.longdouble([[1, 2, 0]]) + 2**60
    assert foveal.label(image, threshold=2**60 + 1).labels.tolist() == [[0, 1, 0]]


def check_intensities(found, get, intensity):
    labels = get(found.labels)
    groups = [intensity[labels == label] for label in range(1, labels.max() + 1)]
    for column, reduce in ((found.intensity_min, np.min), (found.intensity_max, np.max)):
        np.testing.assert_array_equal(get(column), np.array([*map(reduce, groups)]), strict=True)
    means = [float(sum(map(Fraction, group.tolist())) / group.size) for group in groups]
    tolerance = 1e-12 if intensity.dtype == np.float32 else 2**-52
    np.testing.assert_allclose(get(found.intensity_mean), means, rtol=tolerance)


@pytest.mark.parametrize("dtype", TYPES)
def test_intensities_are_exact(arrays, rng, dtype):
    mask, intensity = rng.random((20, 30)) < 0.45, extremes(rng, dtype, (20, 30))
    found = foveal.label(arrays.put(mask), intensity=arrays.put(intensity))
    check_intensities(found, arrays.get, intensity)


@pytest.fixture
def da():
    module = pytest.importorskip("dask.array")
    importlib.import_module("foveal.dask")
    return module


@pytest.mark.parametrize("dtype", TYPES)
def test_intensities_are_exact_across_chunks(rng, dtype, da):
    mask, intensity = rng.random((20, 30)) < 0.45, extremes(rng, dtype, (20, 30))
    found = foveal.dask.label(da.from_array(mask, (10, 12)), intensity=intensity)
    check_intensities(found, lambda array: array.compute(), intensity)


@pytest.mark.parametrize(
    ("row", "mean"),
    [
        ([1e300, 1, -1e300, 1e-300], 0.25),
        ([1.7e308] * 4, 1.7e308),
        ([1e300, 5e-324 * 4, -1e300, 0], 5e-324),
        ([2**63 - 1, 3, -(2**63), 0], 0.5),
        ([math.inf, 1, 2, 3], math.inf),
        ([math.inf, 1, -math.inf, 3], math.nan),
        ([1, 2, math.nan, 3], math.nan),
    ],
)
def test_a_mean_survives_cancellation_and_overflow_across_chunks(row, mean, da):
    found = foveal.dask.label(da.ones((1, 4), chunks=2), intensity=np.array([row]))
    np.testing.assert_array_equal(found.intensity_mean.compute(), [mean])


@pytest.mark.parametrize(
    "threshold", [2**53 + 1, np.int64(2**53 + 1), np.array(2**53 + 1), [2**53 + 1] * 2], ids=repr
)
def test_dask_compares_exactly(threshold, da):
    images = da.from_array(2**53 + np.int64([[[1, 2, 2, 0]]] * 2), 2)
    found = foveal.dask.label(images, connectivity=4, threshold=threshold)
    assert found.labels.compute().tolist() == [[[0, 1, 1, 0]]] * 2


@pytest.mark.parametrize("dtype", INTEGERS)
def test_each_class_of_any_integer_type_keeps_its_largest(arrays, dtype):
    a, b = np.iinfo(dtype).max, np.iinfo(dtype).max - 1
    classes = arrays.put(np.array([[a, b, b, a, a, 0, b, b, 3]], dtype))
    np.testing.assert_array_equal(
        arrays.get(foveal.keep_largest(classes, multivalue=True)),
        np.array([[0, b, b, a, a, 0, 0, 0, 3]], dtype),
        strict=True,
    )


def test_pytorch_types_that_it_cannot_compare_itself():
    torch = pytest.importorskip("torch")
    image = torch.from_numpy(np.uint64([[2**64 - 1, 2**64 - 2, 0, 1]]))
    assert foveal.label(image).labels.tolist() == [[1, 1, 0, 2]]
    assert foveal.label(image, threshold=2**64 - 2).labels.tolist() == [[1, 0, 0, 0]]
    assert foveal.label(image, multivalue=True).labels.tolist() == [[1, 2, 0, 3]]
    found = foveal.label(image, intensity=torch.tensor([[1, 2, 3, 4]], dtype=torch.bfloat16))
    assert found.intensity_max.dtype == torch.bfloat16
    assert found.intensity_mean.tolist() == [1.5, 4]


def test_the_command_keeps_wide_integers(tmp_path):
    def rows(*options):
        line = [PREFIX / "bin/foveal", "label", "ids.npy", "--intensity", "ids.npy", *options]
        subprocess.run([*line, "-o", "out"], cwd=tmp_path, check=True, capture_output=True)
        lines = (tmp_path / "out/ids.objects.csv").read_text().splitlines()[1:]
        return [[int(line.split(",")[i]) for i in (1, -3, -2)] for line in lines]

    a, b = 2**60 + 1, 2**60 + 2
    np.save(tmp_path / "ids.npy", np.int64([[a, b, b, a, a, b]]))
    assert rows("--threshold", str(a)) == [[2, b, b], [1, b, b]]
    assert rows("--threshold", str(a), "--keep-largest", "1") == [[2, b, b]]
    assert rows("--multivalue", "--keep-largest", "1") == [[2, b, b], [2, a, a]]
