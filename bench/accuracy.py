"""Scores `spot` on a folder of NAME.png, each beside its labels in NAME.truth.png, and on stars."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import sep
from numpy.typing import NDArray
from scipy.sparse.csgraph import maximum_bipartite_matching
from scipy.spatial import KDTree
from skimage.io import imread

import foveal
from peers import skimage_objects

Array = NDArray[Any]
SKY_SIDE, STAR_SIGMA, SKY_NOISE = 1024, 1.5, 10


def f1_score(labels: Array, truth: Array) -> float:
    """An object is right if it shares over half of its union with a true one."""
    shared = np.zeros((int(labels.max()) + 1, int(truth.max()) + 1), np.int64)
    np.add.at(shared, (labels, truth), 1)
    found, true = shared.sum(1)[1:], shared.sum(0)[1:]
    right = np.count_nonzero(3 * shared[1:, 1:] > found[:, None] + true)
    return 2 * int(right) / max(1, int(np.count_nonzero(found) + np.count_nonzero(true)))


def score_cells(pairs: list[tuple[Array, Array]]) -> None:
    """Prints the mean F1 of each way to find them."""
    finders: dict[str, Callable[[Array], Array]] = {
        "spot": lambda image: foveal.spot(image, top_k=0).labels,
        'spot, split="shape"': lambda image: foveal.spot(image, split="shape", top_k=0).labels,
        "scikit-image": skimage_objects.split,
    }
    for name, find in finders.items():
        mean = np.mean([f1_score(find(image), truth) for image, truth in pairs])
        print(f"{len(pairs)} images, {name}: mean F1 {mean:.4f}")


def star_field(count: int, seed: int) -> tuple[Array, Array]:
    """A sloping sky, and its stars' places. Half of the peaks are under 6 times the noise."""
    random = np.random.default_rng(seed)
    places = random.uniform(10, SKY_SIDE - 10, (count, 2))
    peaks = SKY_NOISE * np.minimum(3 + 3 * random.pareto(1, count), 3000)
    down, across = np.exp(-0.5 * ((np.arange(SKY_SIDE) - places.T[..., None]) / STAR_SIGMA) ** 2)
    sky = random.normal(np.linspace(1000, 1100, SKY_SIDE), SKY_NOISE, (SKY_SIDE, SKY_SIDE))
    return (sky + down.T * peaks @ across).astype(np.float32), places


def stars_by_spot(frame: Array) -> Array:
    """With the options of docs/spot.md."""
    options: dict[str, Any] = {
        "sigma": 1,
        "background_size": 64,
        "threshold": "noise",
        "min_area": 3,
    }
    found = foveal.spot(frame, split="peaks", properties="centroid_weighted", **options)
    return np.asarray(found.properties["centroid_weighted"])


def stars_by_sep(frame: Array) -> Array:
    """With its defaults, at 1.5 times the noise."""
    sky = sep.Background(frame)
    found = sep.extract(frame - sky, 1.5, err=sky.globalrms)
    return np.column_stack([found["y"], found["x"]])


def score_stars() -> None:
    """Prints recall and precision over five fields. A star takes one find within two pixels."""
    for count in 500, 4000:
        for name, find in {"spot": stars_by_spot, "SEP": stars_by_sep}.items():
            matched = total = 0
            for seed in range(5):
                frame, places = star_field(count, seed)
                found = find(frame)
                near = KDTree(places).sparse_distance_matrix(KDTree(found), 2).tocsr()
                matched += int(np.count_nonzero(maximum_bipartite_matching(near) >= 0))
                total += len(found)
            recall, precision = matched / (5 * count), matched / total
            print(f"{count} stars, {name}: recall {recall:.3f}, precision {precision:.3f}")


def main() -> None:
    """The folder is optional."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    if folder := parser.parse_args().folder:
        truths = sorted(folder.glob("*.truth.png"))
        if not truths:
            parser.error("the folder has no NAME.truth.png")
        images = [truth.with_name(truth.name.replace(".truth", "")) for truth in truths]
        score_cells(list(zip(map(imread, images), map(imread, truths), strict=True)))
    score_stars()


if __name__ == "__main__":
    main()
