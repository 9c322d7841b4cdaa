"""Runs a program of this project, and checks its results with NumPy: check.py COMMAND..."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

VECTORS = Path(__file__).parents[2] / "data/foveate"

# These two differ only in their kind of pyramid.
case, laplacian_case = json.loads((VECTORS / "cases.json").read_text())["cases"][:2]
rng = np.random.default_rng(0)
shapes = {"x": (40, 40, 48), "weight": (96, 48, 3, 3), "bias": 96, "rows": (3, 70001)}
inputs = {name: rng.standard_normal(shape, np.float32) for name, shape in shapes.items()}
inputs |= {"images": np.load(VECTORS / case["image"]), "gazes": np.float32(case["params"])}

with tempfile.TemporaryDirectory() as folder:
    for name, array in inputs.items():
        array.tofile(Path(folder, name))
    subprocess.run(sys.argv[1:], cwd=folder, check=True)
    y, quantiles, *patches = (
        np.fromfile(Path(folder, n), np.float32)
        for n in ("y", "quantiles", "patches", "laplacian_patches")
    )

windows = sliding_window_view(
    np.pad(inputs["x"].astype(float), [(1, 1), (1, 1), (0, 0)]), (3, 3), (0, 1)
)
expected = np.maximum(
    np.tensordot(windows, inputs["weight"], [(2, 3, 4), (1, 2, 3)]) + inputs["bias"], 0
)
assert np.linalg.norm(y - expected.ravel()) < 1e-5 * np.linalg.norm(expected)
np.testing.assert_array_equal(
    quantiles, np.float32(np.quantile(inputs["rows"].astype(float), 0.333, 1))
)
for actual, golden in zip(patches, (case, laplacian_case), strict=True):
    np.testing.assert_allclose(
        actual, np.load(VECTORS / golden["expected"]).ravel(), rtol=0, atol=1e-5
    )
print("All three are right.")
