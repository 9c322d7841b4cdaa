"""From an object's totals to its row, by the same steps as runtime/ops/measure/columns.h."""

import ctypes
import math
from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np

from ._graphs import Host, Table
from ._totals import FixedPoint

# NumPy's own may differ from the C library's in the last bit.
_atan2 = np.vectorize(math.atan2, [float])
_c_cbrt = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(("cbrt", ctypes.CDLL("libm.so.6")))
_cbrt = np.vectorize(_c_cbrt, [float])  # math has it only from Python 3.11 on.


def _sizes(totals: Table, spacing: Sequence[float]) -> Table:
    pixels = totals["area"].astype(float)
    area = math.prod(spacing, start=pixels)
    is_flat = len(spacing) == 2
    return {
        "area": area,
        "bbox": np.hstack([totals["low"], totals["high"]]),
        "centroid": totals["position_sum"].astype(float) / pixels[:, None] * spacing,
        "extent": pixels / (totals["high"] - totals["low"]).astype(float).prod(1),
        "equivalent_diameter_area": np.sqrt(4 * area / np.pi)
        if is_flat
        else _cbrt(6 * area / np.pi),
    }


def _ellipse(
    scatter: Sequence[Host], spaced: Sequence[Host], pixel: float
) -> tuple[Host, Host, Table]:
    yy, yx, xx = spaced
    gap = np.sqrt((yy - xx) * (yy - xx) + 4 * yx * yx)
    major = (yy + xx + gap) / 2
    product = (scatter[0] * scatter[2] - scatter[1] * scatter[1]) * (pixel * pixel)
    diagonal = np.where(yx > 0, np.pi, -np.pi) / 4
    columns = {
        "eccentricity": np.where(major > 0, np.fmin(np.sqrt(gap / major), 1), 0),
        "orientation": np.where(yy != xx, _atan2(2 * yx, yy - xx) / 2, diagonal),
    }
    return 16 * major, 16 * np.fmin(product / major, major), columns


def _rotate(aa: Host, bb: Host, ab: Host, ac: Host, bc: Host) -> None:
    """One of Jacobi's rotations, in place."""
    ratio = (bb - aa) / (2 * ab)
    tangent = np.where(
        ab == 0, 0, np.copysign(1, ratio) / (abs(ratio) + np.sqrt(ratio * ratio + 1))
    )
    cosine = 1 / np.sqrt(tangent * tangent + 1)
    ac[:], bc[:] = cosine * (ac - tangent * bc), cosine * (bc + tangent * ac)
    aa -= tangent * ab
    bb += tangent * ab
    ab[:] = 0


def _ellipsoid(spaced: Sequence[Host]) -> tuple[Host, Host, Table]:
    zz, zy, zx, yy, yx, xx = spaced
    for _ in range(6):
        _rotate(zz, yy, zy, zx, yx)
        _rotate(zz, xx, zx, zy, yx)
        _rotate(yy, xx, yx, zy, zx)
    return 20 * np.max([zz, yy, xx], 0), 20 * np.min([zz, yy, xx], 0), {}


def _axes(totals: Table, spacing: Sequence[float]) -> Table:
    pairs = list(combinations_with_replacement(range(len(spacing)), 2))
    area, sums = totals["area"], totals["position_sum"].T
    scatter = [
        (products * area.astype(object) - sums[a] * sums[b]).astype(float)
        for products, (a, b) in zip(totals["product_sum"].T, pairs, strict=True)
    ]
    spaced = [one * (spacing[a] * spacing[b]) for one, (a, b) in zip(scatter, pairs, strict=True)]
    major, minor, columns = (
        _ellipse(scatter, spaced, math.prod(spacing)) if len(spacing) == 2 else _ellipsoid(spaced)
    )
    return columns | {
        "axis_major_length": np.where(major > 0, np.sqrt(major) / area, 0),
        "axis_minor_length": np.where(minor > 0, np.sqrt(minor) / area, 0),
    }


def _outline(totals: Table, spacing: Sequence[float]) -> Table:
    straight, diagonal = 4.0 * totals["area"] - 2.0 * totals["outline"][:, :2].T
    return {
        "perimeter_crofton": np.pi / 8 * (straight + diagonal / np.sqrt(2)) * spacing[-1],
        "euler_number": totals["outline"][:, 2],
    }


def centres_of_light(totals: Table, spacing: Sequence[float]) -> Host:
    """The column centroid_weighted."""
    flux = totals["value_sum"].astype(float)[:, None]
    centres: Host = (
        totals["weighted_sum"].astype(float) / np.where(flux != 0, flux, np.nan) * spacing
    )
    return centres


def _light(totals: Table, numbers: FixedPoint, spacing: Sequence[float]) -> Table:
    count, unlit = np.maximum(totals["lit"], 1), np.where(totals["lit"] == 0, np.nan, 0)
    columns = {
        "intensity_sum": np.ldexp(totals["value_sum"].astype(float), numbers.unit),
        "intensity_mean": np.ldexp((totals["value_sum"] / count).astype(float), numbers.unit)
        + unlit,
        "centroid_weighted": centres_of_light(totals, spacing),
    }
    if (rises := totals.get("rise_sum")) is not None:
        whole, rest, pixels = rises // count, rises % count, count.astype(float)
        squares = (totals["square_sum"] - whole * (rises + rest)).astype(float)
        variance = np.fmax(squares - (rest * rest).astype(float) / pixels, 0) / pixels
        columns["intensity_std"] = (
            np.ldexp(np.sqrt(variance), numbers.unit + numbers.coarser) + unlit
        )
    return columns


def columns_of(totals: Table, numbers: FixedPoint | None, spacing: Sequence[float]) -> Table:
    """All that these totals give."""
    with np.errstate(all="ignore"):  # Both sides of each choice are computed.
        columns = _sizes(totals, spacing) | _axes(totals, spacing)
        if "outline" in totals:
            columns |= _outline(totals, spacing)
        return columns if numbers is None else columns | _light(totals, numbers, spacing)
