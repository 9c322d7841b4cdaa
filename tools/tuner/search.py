"""Which variants to try next for a shape."""

import itertools
import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from kernels.operations import Conv, Operation
from kernels.spaces import (
    AUTOSCHEDULERS,
    SPACES,
    accumulators,
    block_threads,
    fault_in,
    spills_on_cpu,
)
from kernels.targets import FLOAT_LANES
from kernels.variants import Variant

from .folder import Folder

_LEADERS = 3
_MOST_GPU_SUMS = 128


def _useful_share(layer: Conv, variant: Variant, instruction_set: str) -> float:
    """How much of the work of its tiles falls inside the output."""
    knobs = dict(variant.knobs)
    sizes = {"x": layer.result[-1], "y": [1, *layer.result][-2], "c": layer.outputs // layer.groups}
    dense = "c" if variant.form == "interleaved" else "x"
    share = 1.0
    for axis, size in sizes.items():
        tile = knobs[f"tile_{axis}"] * knobs.get(f"threads_{axis}", 1)
        if variant.device == "cpu" and axis == dense:
            size = math.ceil(size / FLOAT_LANES[instruction_set])
        share *= size / (math.ceil(size / tile) * tile)
    return share


def _is_promising(operation: Operation, variant: Variant, instruction_set: str) -> bool:
    if fault_in(variant) or (variant.device == "cuda" and block_threads(variant) < 32):
        return False
    if not isinstance(operation, Conv):
        return True
    if spills_on_cpu(variant, instruction_set) or accumulators(variant) > _MOST_GPU_SUMS:
        return False
    if variant.device == "cuda" and block_threads(variant) > 512:
        return False
    # A CPU needs several sums in flight to hide the latency of adding to one.
    enough_sums = variant.device == "cuda" or accumulators(variant) >= 6
    return enough_sums and _useful_share(operation, variant, instruction_set) >= 0.7


def _anywhere(default: Variant, seed: str) -> Iterator[Variant]:
    space = SPACES[default.kernel, default.device]
    names = [name for name, _ in default.knobs]
    points = list(itertools.product(*(space[name] for name in names)))
    random.Random(seed).shuffle(points)
    return (replace(default, knobs=tuple(zip(names, point, strict=True))) for point in points)


def _around(leaders: Sequence[Variant]) -> Iterator[Variant]:
    """One step in one knob of each leader, and then steps in two."""
    for count, leader in itertools.product((1, 2), leaders):
        space = SPACES[leader.kernel, leader.device]
        steps = [
            (name, space[name][index])
            for name, value in leader.knobs
            for index in (space[name].index(value) + 1, space[name].index(value) - 1)
            if 0 <= index < len(space[name])
        ]
        changes = list(itertools.combinations(steps, count))
        random.Random(leader.name).shuffle(changes)
        for change in changes:
            yield replace(leader, knobs=tuple((dict(leader.knobs) | dict(change)).items()))


def proposals(folder: Folder, operation: Operation, autoschedulers: bool) -> Iterator[Variant]:
    """New ones, best guess first: from the whole space, or once it is measured, around its best."""
    default = operation.default(folder.device)
    seen = {default, *folder.candidates[str(operation)]}
    leaders = [variant for variant, _ in folder.ranking(operation) if not variant.autoscheduler]
    names = AUTOSCHEDULERS[folder.device] if autoschedulers and operation.kernel != "score" else ()
    automatic = (operation.autoscheduled(folder.device, name) for name in names)
    by_hand = itertools.chain(_around(leaders[:_LEADERS]), _anywhere(default, operation.kernel))
    promising = (v for v in by_hand if _is_promising(operation, v, folder.instruction_set))
    for variant in itertools.chain(automatic, promising):
        if variant not in seen and variant.name not in folder.dropped:
            seen.add(variant)
            yield variant
