"""Scores `spot` on a folder of NAME.png, each beside its labels in NAME.truth.png."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from skimage import io

import foveal


def f1_score(labels: NDArray[Any], truth: NDArray[Any]) -> float:
    """An object is right if it shares over half of its union with a true one."""
    shared = np.zeros((int(labels.max()) + 1, int(truth.max()) + 1), np.int64)
    np.add.at(shared, (labels, truth), 1)
    found, true = shared.sum(1)[1:], shared.sum(0)[1:]
    right = np.count_nonzero(3 * shared[1:, 1:] > found[:, None] + true)
    return float(2 * right / max(1, np.count_nonzero(found) + np.count_nonzero(true)))


def main() -> None:
    """Prints the mean F1."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    scores = []
    for truth in sorted(parser.parse_args().folder.glob("*.truth.png")):
        image = io.imread(truth.with_name(truth.name.replace(".truth", "")))
        scores.append(f1_score(foveal.spot(image, top_k=0).labels, io.imread(truth)))
    if not scores:
        parser.error("the folder has no NAME.truth.png")
    print(f"{len(scores)} images, mean F1 {np.mean(scores):.4f}")


if __name__ == "__main__":
    main()
