"""spot finds the objects that are really there, with no options."""

import numpy as np
import pytest
from scipy.spatial import KDTree
from skimage import data

import foveal


def square():
    return np.pad(np.full((25, 25), 255, np.uint8), (37, 38))


def with_stars(frame, places, peaks):
    y, x = np.indices((21, 21)) - 10
    for (row, column), peak in zip(places, peaks, strict=True):
        top, left = int(row) - 10, int(column) - 10
        away = (y - row % 1) ** 2 + (x - column % 1) ** 2
        frame[top : top + 21, left : left + 21] += peak * np.exp(-away / 4.5)
    return frame.astype(np.float32)


SCENES = {
    "noise": (lambda: np.random.default_rng(0).normal(0, 1, (1024, 1024)), 0),
    "flat": (lambda: np.full((200, 300), 7.3), 0),
    "square": (square, 1),
    "squares": (lambda: np.tile(np.pad(np.ones((16, 16), np.uint8), 8), (16, 16)), 256),
    "small squares": (lambda: np.tile(np.pad(np.ones((8, 8), np.uint8), 4), (16, 16)), 256),
    "crowded squares": (lambda: np.tile(np.pad(np.ones((12, 12), np.uint8), 2), (9, 9)), 81),
    "cell": (data.cell, 1),
    "horse": (lambda: ~data.horse(), 1),
}


@pytest.mark.parametrize("name", SCENES)
def test_each_scene_has_its_true_count_at_any_gain_and_level(arrays, name):
    make, count = SCENES[name]
    floats = make().astype(np.float32)
    for image in (make(), floats * 1000, floats + 10_000, floats / 1e6 - 1e-4):
        assert arrays.get(foveal.spot(arrays.put(image), top_k=0).count) == count


@pytest.mark.parametrize("mean", [0.05, 0.07, 0.1, 0.2, 0.5, 1, 10, 100])
def test_shot_noise_holds_no_objects(arrays, rng, mean):
    counts = rng.poisson(mean, (1024, 1024)).astype(np.uint16)
    for image in (counts, counts * np.float32(1000), counts + 10_000):
        assert arrays.get(foveal.spot(arrays.put(image), top_k=0).count) <= 2


def test_missing_pixels_cost_no_star_and_split_none(arrays, rng):
    places = [(y, x) for y in (40, 100, 160) for x in (40, 100, 160)]
    frame = with_stars(rng.normal(100, 5, (200, 200)), places, [300] * 9)
    frame[rng.random(frame.shape) < 0.01] = np.nan
    frame[:, 40::60] = np.nan
    found = foveal.spot(arrays.put(frame))
    assert arrays.get(found.count) == 9
    assert KDTree(arrays.get(found.centroid)).query(places)[0].max() < 0.7
    assert np.isfinite(arrays.get(found.patches)).all()


def test_faint_stars_on_an_uneven_sky(arrays, rng):
    places = np.mgrid[20:500:40, 20:500:40].reshape(2, -1).T + rng.uniform(-5, 5, (144, 2))
    sky = 1000 + np.linspace(0, 200, 512) + rng.normal(0, 10, (512, 512))
    frame = with_stars(sky, places, np.geomspace(40, 10_000, 144))
    options = {"sigma": 1, "background_size": 64, "threshold": "noise", "min_area": 3}
    centroid = arrays.get(foveal.spot(arrays.put(frame), **options).centroid)
    assert KDTree(centroid).query(places)[0].max() < 2
    assert len(centroid) <= 146
    negative = foveal.spot(arrays.put(-frame), dark=True, **options)
    np.testing.assert_allclose(arrays.get(negative.centroid), centroid)


def test_spot_is_made_of_the_public_steps(rng):
    frame = with_stars(rng.normal(100, 5, (150, 200)), [(50, 60), (99, 140)], [200, 90])
    found = foveal.spot(frame, background_size=(32, 50), threshold="noise", snr=5)
    score = foveal.gaussian(frame - foveal.background(frame, (32, 50)), 1.5)
    np.testing.assert_array_equal(found.score, score)
    assert found.threshold == foveal.threshold(score, "noise", snr=5)
    assert found.count == 2


def test_a_volume_has_objects_and_no_patches(arrays, rng):
    z, y, x = np.indices((24, 60, 70))
    centres = [(6, 15, 15), (6, 40, 50), (18, 15, 15)]
    balls = sum((3 * (z - a)) ** 2 + (y - b) ** 2 + (x - c) ** 2 < 81 for a, b, c in centres)
    volume = rng.poisson(20 + 60 * balls).astype(np.uint16)
    found = foveal.spot(arrays.put(volume), connectivity=26, sigma=(0.5, 1.5, 1.5))
    assert KDTree(arrays.get(found.centroid)).query(centres)[0].max() < 0.3
    assert (found.bbox.shape, found.chosen_bbox.shape) == ((3, 6), (16, 6))
    assert (found.gazes, found.patches) == (None, None)
    both = foveal.spot(arrays.put(np.stack([volume, volume * 0])), connectivity=6)
    assert arrays.get(both.count).tolist() == [3, 0]


@pytest.mark.parametrize("frames", [2, 4, 9])
def test_a_stack_must_say_what_it_is(frames):
    stack = np.stack([square()] * frames)
    with pytest.raises(ValueError, match=r'layout="grey" for a batch.*connectivity=26'):
        foveal.spot(stack)
    assert foveal.spot(stack, layout="grey").count.tolist() == [1] * frames
    assert foveal.spot(stack, layout="channels_first").count == 1
    assert foveal.pyramid(stack, levels=2, layout="grey").levels[1].shape == (frames, 50, 50)


def test_alpha_has_no_weight(rng):
    alpha = np.kron(rng.integers(0, 2, (5, 5), np.uint8) * 255, np.ones((20, 20), np.uint8))
    rgba = np.dstack([square() // 8] * 3 + [alpha])
    np.testing.assert_array_equal(foveal.spot(rgba).score, foveal.spot(rgba[..., :3]).score)
    assert foveal.spot(rgba).count == 1
