"""Draws the JPEGs beside this file, with foveal and its command, Pillow and scikit-image."""

import doctest
import subprocess
import tempfile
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
ZOOM = 4
CROWD = np.s_[1000:1400, 1680:2080]  # Of the deep field, zoomed.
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


def side_by_side(panels: list[Image.Image]) -> Image.Image:
    """Of one height."""
    padded = [
        np.pad(np.asarray(panel), [(0, 0), (0, GAP), (0, 0)], constant_values=255)
        for panel in panels
    ]
    return picture(np.hstack(padded)[:, :-GAP])


def draw_spots() -> Image.Image:
    """The examples of docs/spot.md, each cut to a square."""
    faint = {"sigma": 1, "background_size": 64, "threshold": "noise", "min_area": 3}
    cases: list[tuple[NDArray[Any], dict[str, Any], tuple[int, int, int]]] = [
        (data.cell(), {}, (246, 220, 303)),
        (data.hubble_deep_field(), faint, (100, 300, 303)),
        (data.coins(), {"min_area": 100, "background_size": 100}, (0, 0, 303)),
        (data.page(), {"sigma": 0, "dark": True, "background_size": 32}, (0, 0, 191)),
    ]
    panels = []
    for image, options, (left, top, side) in cases:
        panel = np.array(picture(image).convert("RGB"))
        outline = segmentation.find_boundaries(foveal.spot(image, **options).labels, mode="outer")
        panel[outline] = (255, 40, 0)
        panels.append(picture(panel[top : top + side, left : left + side]).resize((303, 303)))
    return side_by_side(panels)


def draw_splits() -> Image.Image:
    """The split examples of docs/spot.md, each beside the same without a split."""
    page: dict[str, Any] = {}
    for example in doctest.DocTestParser().get_examples((HERE.parent / "spot.md").read_text()):
        exec(example.source, page)
    panels = []
    cases: list[tuple[NDArray[Any], dict[str, Any], str, tuple[slice, slice]]] = [
        (page["nuclei"], {}, "shape", np.s_[:, :]),
        (page["field"], page["faint"], "peaks", CROWD),
    ]
    for image, options, split, crop in cases:
        for how in None, split:
            found = foveal.spot(image, split=how, properties="centroid_weighted", **options)
            zoom = np.ones((ZOOM, ZOOM), np.uint8)
            panel = np.kron(np.asarray(picture(image).convert("RGB")), zoom[..., None])
            panel[segmentation.find_boundaries(np.kron(found.labels, zoom))] = (255, 40, 0)
            for y, x in ((found.properties["centroid_weighted"] + 0.5) * ZOOM).astype(int):
                panel[max(y - 3, 0) : y + 3, max(x - 3, 0) : x + 3] = (0, 220, 255)
            panels.append(picture(panel[crop]).resize((303, 303)))
    return side_by_side(panels)


def draw_demo() -> Image.Image:
    """Part of the command's overlay of the deep field, and its patches."""
    field = Path(data.data_dir, "hubble_deep_field.jpg")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["foveal", "spot", field, "--patch-size", "130", "-o", folder], check=True)
        overlay, patches = (
            Image.open(Path(folder, f"{field.stem}.{name}.png")) for name in ("overlay", "patches")
        )
        return side_by_side([overlay.crop((0, 0, 760, patches.height)), patches])


if __name__ == "__main__":
    draw_gazes().save(HERE / "gazes.jpg", quality=85)
    draw_spots().save(HERE / "spot.jpg", quality=85, subsampling=0)
    draw_splits().save(HERE / "split.jpg", quality=85, subsampling=0)
    draw_demo().save(HERE / "demo.jpg", quality=85, subsampling=0)
