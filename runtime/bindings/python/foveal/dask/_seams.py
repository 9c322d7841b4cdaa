"""Which pieces of neighbouring chunks touch, from their faces alone."""

from collections.abc import Sequence

import numpy as np

from ._graphs import Host
from ._survey import Faces, Rules, Side
from ._tables import Packed

Step = Sequence[int]  # From a chunk to a neighbour: -1, 0 or 1 along each axis.


def _rim(faces: dict[Side, Packed], step: Step) -> Host:
    """The face, edge or corner that a chunk turns to its neighbour, with all of its axes."""
    axis = int(np.flatnonzero(step)[0])
    face = np.expand_dims(faces[axis, -1 if step[axis] > 0 else 0].values(), axis)
    ends = {-1: slice(1), 0: slice(None), 1: slice(-1, None)}
    return face[tuple(ends[way] for way in step)]


def _side_by_side(step: Step, own: Host, other: Host) -> Host:
    """Two rims where they lie in the image, with background around them."""

    def placed(rim: Host, towards: int) -> Host:
        return np.pad(rim, [(int(way * towards < 0), int(way * towards > 0)) for way in step])

    both: Host = placed(own, 1) + placed(other, -1)
    return both


def _links(rules: Rules, step: Step, own: Faces, other: Faces) -> Host:
    """Labels the two rims together, and links each piece to the first of its component there."""
    back = [-way for way in step]
    theirs = _rim(other.pieces, back).astype(np.int64)
    theirs[theirs != 0] += len(own.first)
    pieces = _side_by_side(step, _rim(own.pieces, step), theirs)
    image = pieces != 0
    if rules.multivalue:
        image = _side_by_side(step, _rim(own.values, step), _rim(other.values, back))
    leaders = rules.label(image, compact=False).labels.ravel()
    pieces = pieces.ravel()

    # One pixel of each stretch tells as much as all of them.
    changes = np.diff(pieces, prepend=0) | np.diff(leaders, prepend=0)
    at = np.flatnonzero((changes != 0) & (pieces != 0))
    first = np.concatenate([own.first, other.first])
    pairs = np.unique((pieces[at] - 1) * len(first) + pieces[leaders[at] - 1] - 1)
    links: Host = first[np.stack(np.divmod(pairs, max(len(first), 1)))]
    return links


def seams(rules: Rules, steps: Sequence[Step], own: Faces, others: Sequence[Faces]) -> Host:
    """[2, links]: the first pixels of pieces that belong together."""
    found = [_links(rules, step, own, other) for step, other in zip(steps, others, strict=True)]
    links = np.concatenate([np.zeros((2, 0), np.int64), *found], 1)
    return links.compress(links[0] != links[1], 1)
