"""spot, pyramid and foveate on values that rounding or a narrower type would spoil."""

import numpy as np
import pytest
from PIL import Image
from skimage import data, filters

import foveal
from shell import run

INTEGERS = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "int64"]


def otsu(arrays, image):
    return arrays.get(foveal.spot(arrays.put(image), sigma=0, threshold="otsu", top_k=0).threshold)


def faint_object(level, height):
    image = np.full((60, 70), level, np.float64)
    image[20:30, 30:40] += height
    return image


def test_a_flat_image_has_nothing_above_its_value(arrays):
    found = foveal.spot(arrays.put(np.full((50, 50), 10, np.uint8)), threshold=10)
    assert arrays.get(found.count) == 0


def test_otsu_of_the_known_cases(arrays):
    assert otsu(arrays, np.uint16([[0, 200, 200, 65535, 65535]])) == 200
    assert otsu(arrays, data.coins()) == 107


@pytest.mark.parametrize("dtype", INTEGERS)
def test_otsu_of_integers_is_scikit_images(rng, dtype):
    limits = np.iinfo(dtype)
    for pixels in (3, 7, 1000, 300_000):
        for reach in (5, 300, 2**15, 2**20):
            values = rng.normal(reach / 2, reach / 2, (1, pixels))
            image = values.clip(max(limits.min, -reach), limits.max).astype(dtype)
            found = foveal.spot(image, sigma=0, threshold="otsu", top_k=0)
            assert found.threshold == filters.threshold_otsu(image.astype(np.int64))


def test_otsu_of_doubles_is_scikit_images(rng):
    image = 1e9 + rng.random((40, 50)) ** 3
    found = foveal.spot(image, sigma=0, threshold="otsu", top_k=0)
    assert found.threshold == pytest.approx(filters.threshold_otsu(image), abs=1e-6)


@pytest.mark.parametrize("threshold", [None, "otsu", 1e9 + 5, np.array(1_000_000_005)])
@pytest.mark.parametrize("dtype", ["float64", "int32", "uint64"])
def test_a_faint_object_on_a_high_level_is_found(dtype, threshold):
    found = foveal.spot(faint_object(1e9, 10).astype(dtype), threshold=threshold)
    assert (found.score.dtype, found.threshold.dtype) == (np.float64, np.float64)
    assert found.patches.dtype == np.float32
    np.testing.assert_allclose(found.centroid, [[24.5, 34.5]], atol=0.2)


def test_weights_keep_their_digits_on_a_wide_image():
    image = np.full((1, 4, 4), 1e9)
    for options in ({"channel_weights": [0.1]}, {"weight": [[[[0.1]]]]}):
        assert (foveal.spot(image, layout="channels_first", **options).score == 1e9 * 0.1).all()


@pytest.mark.parametrize("dtype", [*INTEGERS, "bool", "float16", "float64"])
def test_a_pyramid_of_any_type_starts_with_the_image_itself(rng, dtype):
    image = rng.integers(0, 100, (20, 30)).astype(dtype)
    built, single = (foveal.pyramid(x, levels=3) for x in (image, image.astype(np.float32)))
    assert built.levels[0] is image
    gaze = np.array([9, 9, 4, 6, 1])
    patch, expected = (foveal.foveate(p, gaze, patch_size=8) for p in (built, single))
    np.testing.assert_allclose(patch, expected, atol=1e-4)


@pytest.mark.parametrize(("level", "height"), [(1e9, 10), (1e300, 1e300), (0, 1e-300)])
def test_the_command_finds_and_draws_wide_values(tmp_path, monkeypatch, level, height):
    monkeypatch.chdir(tmp_path)
    np.save("plain.npy", faint_object(0, 1))
    np.save("wide.npy", faint_object(level, height))
    for command, names in [
        ("spot --threshold otsu", ["overlay", "patches"]),
        ("foveate", ["patches"]),
    ]:
        run(f"{command} -o out plain.npy wide.npy")
        for name in names:
            plain, wide = (np.asarray(Image.open(f"out/{x}.{name}.png")) for x in ("plain", "wide"))
            np.testing.assert_allclose(wide.astype(int), plain, atol=1)
    done = run(f"spot wide.npy -o out --threshold {level + height / 2!r}")
    assert "1 object above" in done.stdout
    assert float(done.stdout.split("above ")[1].split()[0]) == level + height / 2


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32", "float64"])
@pytest.mark.parametrize("weights", [None, [0.3, 0.6, 0.1]], ids=["mean", "weighted"])
def test_a_crop_of_a_colour_image_has_the_same_score(arrays, rng, dtype, weights):
    image = (200 * rng.random((40, 300, 3))).astype(dtype)

    def score(pixels):
        found = foveal.spot(arrays.put(pixels.copy()), channel_weights=weights, top_k=0)
        return arrays.get(found.score)

    whole = score(image)
    for left, right in [(3, 50), (101, 290)]:
        inner = score(image[:, left:right])[:, 10:-10]
        np.testing.assert_array_equal(inner, whole[:, left + 10 : right - 10])
