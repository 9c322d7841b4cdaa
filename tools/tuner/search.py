"""Which variants to try next for a shape."""

import itertools
import math
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from kernels.conv import FLAT_FAMILIES, Conv
from kernels.operation import Operation
from kernels.spaces import (
    AUTOSCHEDULERS,
    SPACES,
    accumulators,
    block_threads,
    fault_in,
    spills_on_cpu,
)
from kernels.targets import FLOAT_LANES
from kernels.variants import Variant, default_of_family

from .folder import Folder

_LEADERS = 3
_MOST_DRAWS = 100_000
_MOST_GPU_SUMS = 128

_Item = TypeVar("_Item")


def _useful_share(layer: Conv, variant: Variant, instruction_set: str) -> float:
    """How much of the work of its tiles falls inside the output."""
    knobs = dict(variant.knobs)
    width, height, _ = layer.output_xyz
    if variant.family in FLAT_FAMILIES:
        width, height = math.prod(layer.result) * (layer.batch if layer.channels_last else 1), 1
    sizes = {"x": width, "y": height, "c": layer.outputs_per_group, "g": layer.groups}
    dense = {"rows": "x", "groups": "g"}.get(variant.family, "c")
    share = 1.0
    for axis, size in sizes.items():
        tile = knobs.get(f"tile_{axis}", 1) * knobs.get(f"threads_{axis}", 1)
        if variant.device == "cpu" and axis == dense:
            size = math.ceil(size / FLOAT_LANES[instruction_set])
        share *= size / (math.ceil(size / tile) * tile)
    return share


def _suits_gpu(layer: Conv, variant: Variant) -> bool:
    knobs = dict(variant.knobs)
    along = {"rows": "x", "channels": "c", "groups": "g"}.get(variant.family)
    # A warp's stores should fill whole sectors of 32 bytes.
    in_line = along is None or knobs[f"threads_{along}"] * knobs[f"tile_{along}"] >= 7
    idle_channels = -layer.inputs_per_group % knobs["depth"]
    return (
        in_line
        and block_threads(variant) <= 512
        and 4 * idle_channels <= layer.inputs_per_group
        and knobs["registers"] >= accumulators(variant) + 24
    )


def _is_promising(operation: Operation, variant: Variant, instruction_set: str) -> bool:
    if fault_in(variant) or (variant.device == "cuda" and block_threads(variant) < 32):
        return False
    if not isinstance(operation, Conv):
        return True
    if spills_on_cpu(variant, instruction_set) or accumulators(variant) > _MOST_GPU_SUMS:
        return False
    if variant.device == "cuda" and not _suits_gpu(operation, variant):
        return False
    # A CPU needs several sums in flight to hide the latency of adding to one.
    enough_sums = variant.device == "cuda" or accumulators(variant) >= 6
    return enough_sums and _useful_share(operation, variant, instruction_set) >= 0.7


def _anywhere(operation: Operation, device: str, form: str) -> Iterator[Variant]:
    """The defaults of the form's family, and then random knobs."""
    blank = Variant(operation.kernel, device, operation.type, form, ())
    defaults = default_of_family(blank).knobs
    yield replace(blank, knobs=defaults)
    space = SPACES[operation.kernel, device]
    draw = random.Random(form).choice
    for _ in range(_MOST_DRAWS):
        yield replace(blank, knobs=tuple((name, draw(space[name])) for name, _ in defaults))


def in_turn(streams: Iterable[Iterator[_Item]]) -> Iterator[_Item]:
    """One from each, until all have run out."""
    return (one for turn in itertools.zip_longest(*streams) for one in turn if one is not None)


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

    def promising(variants: Iterator[Variant]) -> Iterator[Variant]:
        return (v for v in variants if _is_promising(operation, v, folder.instruction_set))

    forms = operation.forms(folder.device)
    fresh = in_turn(promising(_anywhere(operation, folder.device, form)) for form in forms)
    for variant in itertools.chain(automatic, promising(_around(leaders[:_LEADERS])), fresh):
        if variant not in seen and variant.name not in folder.dropped:
            seen.add(variant)
            yield variant
