"""What the perimeter and the Euler number are made of, from lists of pixels.

Both add up over the groups of an object's pixels that all touch each other. A group that spans
several boxes has only pixels on their rims. So a whole's counts are its boxes', less those of each
rim alone, plus those of all the rims together.
"""

from collections.abc import Sequence

import numpy as np

from ._graphs import Host, Table
from ._tiles import Box


def outline_counts(pixels: Table, width: int, labels: int) -> Host:
    """[labels, 3]: pairs along the axes, pairs along the diagonals, and the Euler number.

    `pixels` has their flat index "at", and a "label" from 0.
    """
    order = pixels["at"].argsort(kind="stable")
    at, label = pixels["at"][order], pixels["label"][order]
    column = at % width

    def has(up: int, across: int) -> Host:
        wanted = at - up * width + across
        found = at.searchsorted(wanted).clip(max=len(at) - 1)
        is_own = (at[found] == wanted) & (label[found] == label)
        exists: Host = is_own & (column + across >= 0) & (column + across < width)
        return exists.astype(np.int8)

    left, up_left, up, up_right = has(0, -1), has(1, -1), has(1, 0), has(1, 1)
    # A pixel is a new part, less one for each group of neighbours that it joins.
    parts = 1 - np.where(up, 1, (left | up_left) + up_right)
    counts = [np.bincount(label, one, labels) for one in (left + up, up_left + up_right, parts)]
    return np.stack(counts, 1).astype(np.int64)


def is_on_rim(at: Host, box: Box, shape: Sequence[int]) -> Host:
    """Of flat indices in an image of this shape."""
    places = zip(np.unravel_index(at, shape), box, strict=True)
    on_rim: Host = np.any([(i == side.start) | (i == side.stop - 1) for i, side in places], 0)
    return on_rim
