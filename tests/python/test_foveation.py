import json
from pathlib import Path

import numpy as np
import pytest

import foveal

VECTORS = Path(__file__).parents[1] / "data/foveate"
GOLDEN = json.loads((VECTORS / "cases.json").read_text())


def assert_golden(actual, name):
    np.testing.assert_allclose(actual, np.load(VECTORS / name), rtol=0, atol=GOLDEN["tolerance"])


@pytest.mark.parametrize("layout", ["channels_first", "channels_last"])
@pytest.mark.parametrize("case", GOLDEN["cases"], ids=lambda case: case["name"])
def test_foveate_gives_the_golden_vectors(arrays, case, layout):
    channel_axis = 1 if layout == "channels_first" else 3
    images = arrays.put(np.moveaxis(np.load(VECTORS / case["image"]), 1, channel_axis).copy())
    pyramid = foveal.pyramid(images, levels=case["depth"], kind=case["pyramid"], layout=layout)
    patches = foveal.foveate(pyramid, case["params"], patch_size=case["patch"], mode=case["mode"])
    assert_golden(np.moveaxis(arrays.get(patches), channel_axis, 1), case["expected"])


@pytest.mark.parametrize("kind", ["gaussian", "laplacian"])
@pytest.mark.parametrize("case", GOLDEN["pyramids"], ids=lambda case: case["image"])
def test_pyramid_gives_the_golden_planes(arrays, case, kind):
    images = arrays.put(np.load(VECTORS / case["image"]))
    pyramid = foveal.pyramid(images, levels=case["depth"], kind=kind)
    for level, name in zip(pyramid.levels, case[kind], strict=True):
        assert_golden(arrays.get(level), name)


def test_the_callers_arrays_are_not_copied(rng):
    image = rng.random((8, 8), np.float32)
    assert foveal.pyramid(image, levels=2).levels[0] is image
    half = image[::2, ::2]
    assert foveal.Pyramid.from_levels([image, half], kind="gaussian").levels[1] is half


def test_the_callers_planes_are_sampled(arrays):
    case = GOLDEN["cases"][1]
    (files,) = (p["laplacian"] for p in GOLDEN["pyramids"] if p["image"] == case["image"])
    planes = [arrays.put(np.load(VECTORS / name)) for name in files]
    pyramid = foveal.Pyramid.from_levels(planes, kind="laplacian")
    patches = foveal.foveate(pyramid, case["params"], patch_size=case["patch"])
    assert_golden(arrays.get(patches), case["expected"])


def test_the_callers_planes_may_have_any_strides_and_type(rng):
    built = foveal.pyramid(rng.integers(0, 256, (30, 41, 3), np.uint8), levels=3)
    first, second, third = built.levels
    planes = [np.asfortranarray(first), second[::-1].copy()[::-1], third.astype(float)]
    gazes = [[20, 15, 6, 9, 1], [3, 4, 20, 30, 0.5]]
    np.testing.assert_array_equal(
        foveal.foveate(foveal.Pyramid.from_levels(planes, kind="gaussian"), gazes, patch_size=9),
        foveal.foveate(built, gazes, patch_size=9),
    )


def test_gaze_gives_the_golden_parameters():
    cases = [case for case in GOLDEN["cases"] if "fractions" in case]
    assert cases
    for case in cases:
        fractions = np.array(case["fractions"])
        shape = np.load(VECTORS / case["image"]).shape[2:]
        gazes = foveal.gaze(shape, fractions[:, :2], fractions[:, 2], fractions[:, 3])
        np.testing.assert_allclose(gazes, case["params"], rtol=1e-6)
    helpers = GOLDEN["helpers"]
    gazes = foveal.gaze((50, 80), (0.5, 0.5), helpers["input"])
    np.testing.assert_allclose(gazes[:, 4], helpers["lod_sigma_from_sigma"], rtol=1e-6)
    np.testing.assert_array_equal(gazes[:, 2], gazes[:, 3])
    assert foveal.gaze((50, 80), (0.5, 0.2), 0.02).tolist() == [40, 10, 1, 1, 0.25]


def from_levels(*shapes, kind="gaussian"):
    return foveal.Pyramid.from_levels([np.zeros(shape) for shape in shapes], kind=kind)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: from_levels(), "levels is 0"),
        (lambda: from_levels((9, 9), (5, 5)), r"levels\[1\] .* must have shape \(4, 4\)"),
        (lambda: from_levels((9, 9), kind="haar"), "kind is 'haar'"),
        (lambda: foveal.foveate(from_levels((9, 9)), [0] * 5, patch_size=4, mode="x"), "mode is"),
        (lambda: foveal.gaze((9, 9, 3), (0.5, 0.5), 0.1), r"must be \(height, width\)"),
        (lambda: foveal.gaze((2**63, 9), (0.5, 0.5), 0.1), "out of range"),
        (lambda: foveal.gaze((9, 9), 0.5, 0.1), "must hold x and y"),
        (lambda: foveal.gaze((9, 9), (np.nan, 0.5), 0.1), "x is NaN"),
    ],
)
def test_bad_arguments_name_their_cause(call, words):
    with pytest.raises(ValueError, match=words):
        call()
