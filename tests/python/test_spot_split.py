"""spot parts touching objects, and measures them."""

import numpy as np
import pytest
from scipy.spatial import KDTree
from skimage import data

import foveal
from test_spot_scenes import with_stars


def balls(shape, centres, radius, spacing=1):
    places = np.moveaxis(np.indices(shape), 0, -1)
    away = [np.linalg.norm((places - centre) * spacing, axis=-1) for centre in centres]
    return (np.min(away, 0) < radius).astype(np.uint8) * 200


def test_round_things_are_cut_at_their_necks_and_single_ones_stay_whole(arrays, rng):
    centres = [(30, 30), (34, 52), (54, 64), (90, 105)]
    image = arrays.put(balls((120, 130), centres, 14) + rng.integers(0, 30, (120, 130), np.uint8))
    assert arrays.get(foveal.spot(image).count) == 2
    found = foveal.spot(image, split="shape")
    np.testing.assert_allclose(arrays.get(found.centroid), centres, atol=1.5)
    assert arrays.get(foveal.spot(image, split="shape", depth=14).count) == 2
    assert arrays.get(foveal.spot(image, split="shape", max_area=700).count) == 4


@pytest.mark.parametrize("radius", [3, 5, 9, 20, 45, 120])
def test_no_disc_is_split_wherever_its_centre_lies(rng, radius):
    side = 2 * radius + 20
    discs = [balls((side, side), [side / 2 + rng.random(2)], radius) for _ in range(20)]
    assert (foveal.spot(np.stack(discs), split="shape", layout="grey").count == 1).all()


def test_an_object_that_fills_the_frame_survives_a_split():
    for split in "shape", "peaks":
        assert foveal.spot(np.ones((9, 9)), threshold=0, split=split).area.tolist() == [81]


def test_the_spacing_makes_flat_balls_round_again(arrays):
    centres, spacing = [(8, 30, 30), (14, 30, 30)], (4, 1, 1)
    volume = arrays.put(balls((24, 60, 60), centres, 16, spacing))
    options = {"connectivity": 26, "sigma": 0, "split": "shape", "properties": ["centroid"]}
    found = foveal.spot(volume, spacing=spacing, **options)
    np.testing.assert_allclose(arrays.get(found.centroid), centres, atol=0.5)
    scaled = arrays.get(found.properties["centroid"])
    np.testing.assert_array_equal(scaled, arrays.get(found.centroid) * spacing)
    assert arrays.get(foveal.spot(volume, **options).count) == 1


@pytest.mark.parametrize("threshold", ["noise", "auto", "otsu", 60])
def test_close_stars_are_parted_and_their_light_is_measured(arrays, rng, threshold):
    places = np.array([(40.3, 40.6), (42.1, 47.2), (100.5, 90.2), (106.9, 91.4), (150.2, 30.7)])
    frame = with_stars(rng.normal(1000, 5, (200, 200)), places, [900, 700, 800, 1000, 900])
    frame[148, 28] = np.nan
    options = {"sigma": 1, "background_size": 64, "threshold": threshold, "min_area": 3}
    found = foveal.spot(arrays.put(frame), split="peaks", properties=None, **options)
    centres = arrays.get(found.properties["centroid_weighted"])
    assert len(centres) == 5
    assert KDTree(centres).query(places)[0].max() < 0.3
    if threshold == "noise":
        flux = arrays.get(found.properties["intensity_sum"])
        np.testing.assert_allclose(flux[-1], 900 * 4.5 * np.pi, rtol=0.02)


def test_the_noise_does_not_split_a_broad_peak_at_any_gain(rng):
    y, x = np.indices((200, 200)) - 100
    frame = 300 * np.exp(-(y**2 + x**2) / 200) + rng.normal(0, 5, (200, 200))
    frames = np.stack([frame, frame * 1000, frame / 1000])
    assert foveal.spot(frames, split="peaks", layout="grey").count.tolist() == [1, 1, 1]


@pytest.mark.parametrize("dark", [False, True])
def test_spot_is_its_public_steps(arrays, dark):
    image = arrays.put(data.coins())
    options = {"dark": dark, "background_size": 100, "min_area": 0, "spacing": 0.5}
    found = foveal.spot(image, split="shape", properties=None, **options)
    mask = arrays.get(found.score) > arrays.get(found.threshold)
    basins = foveal.watershed(-foveal.distance(mask, spacing=0.5), mask=mask, depth=0.375)
    np.testing.assert_array_equal(arrays.get(found.labels), basins.labels)
    light = (data.coins() - arrays.get(foveal.background(image, 100))) * (-1 if dark else 1)
    expected = foveal.measure(basins.labels, light, spacing=0.5)
    assert list(found.properties) == list(expected)
    for name, column in expected.items():
        np.testing.assert_allclose(arrays.get(found.properties[name]), column, 1e-14, 1e-15)


def test_colour_is_measured_on_its_mix_and_a_long_table_is_whole():
    dots = np.zeros((90, 90, 3), np.uint8)
    dots[::2, ::2] = 30, 60, 120
    found = foveal.spot(dots, sigma=0, min_area=1, properties=["intensity_max"])
    assert found.properties["intensity_max"].tolist() == [70] * 45**2
    assert foveal.spot(dots).properties == {}
