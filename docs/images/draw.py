"""Draws gazes.jpg and spot.jpg beside this file, with foveal, Pillow and scikit-image."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from skimage import data, segmentation

import foveal

HERE = Path(__file__).parent
GAZE = {"x": 224, "y": 120, "sigma": 60, "radius": 120, "lod_sigma": 0.25}
SWEEPS: list[tuple[str, str, list[float]]] = [
    ("warped", "x", [64, 144, 224, 304, 384, 464]),
    ("warped", "y", [40, 120, 200, 280, 360, 440]),
    ("warped", "sigma", [15, 30, 45, 60, 120, 1000]),
    ("warped", "radius", [20, 40, 80, 120, 160, 200]),
    ("warped", "lod_sigma", [0.25, 0.5, 1, 1.5, 2, 4]),
    ("patched", "radius", [1, 51, 102, 154, 205, 307]),
]
PATCH, GAP, CAPTION = 128, 6, 18


def picture(pixels: NDArray[Any]) -> Image.Image:
    """From values of 0 to 255."""
    return Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8))


def draw_gazes() -> Image.Image:
    """A row for each sweep."""
    levels = foveal.pyramid(data.astronaut(), levels=6)
    across, down = PATCH + GAP, PATCH + CAPTION
    sheet = Image.new("RGB", (6 * across - GAP, len(SWEEPS) * down), "white")
    for row, (mode, name, values) in enumerate(SWEEPS):
        gazes = [list((GAZE | {name: value}).values()) for value in values]
        patches = foveal.foveate(levels, gazes, patch_size=PATCH, mode=mode)
        for column, (value, patch) in enumerate(zip(values, patches, strict=True)):
            sheet.paste(picture(patch), (column * across, row * down))
            caption = f"{'patched, ' * (mode == 'patched')}{name} {value}"
            ImageDraw.Draw(sheet).text((column * across, row * down + PATCH + 2), caption, "black")
    return sheet


def draw_spots() -> Image.Image:
    """The examples of docs/spot.md, without and with their background."""
    cases: list[tuple[NDArray[Any], float, dict[str, Any]]] = [
        (data.coins(), 30, {"q": 0.68, "min_area": 100}),
        (data.page(), 8, {"sigma": 0, "dark": True, "q": 0.88}),
    ]
    rows = []
    for image, background, options in cases:
        panels = []
        for sigma in (None, background):
            labels = foveal.spot(image, background_sigma=sigma, **options).labels
            panel = np.dstack([image] * 3)
            panel[segmentation.find_boundaries(labels, mode="inner")] = (255, 40, 0)
            panels.append(np.pad(panel, [(0, GAP), (0, GAP), (0, 0)], constant_values=255))
        rows.append(np.hstack(panels))
    return picture(np.vstack(rows)[:-GAP, :-GAP])


if __name__ == "__main__":
    draw_gazes().save(HERE / "gazes.jpg", quality=85)
    draw_spots().save(HERE / "spot.jpg", quality=85, subsampling=0)
