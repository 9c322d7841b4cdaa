"""Which variants to try next for a shape."""

import itertools
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from kernels.operations import Buffer, Operation, tunable_kernels
from kernels.spaces import autoschedulers_of, fault_in, forms_for, schedule_of
from kernels.targets import FLOAT_LANES, VECTOR_REGISTERS
from kernels.variants import Variant, default_of_family
from schedules.common.space import Target

from .folder import Folder

_LEADERS = 3
_MOST_DRAWS = 100_000

_Item = TypeVar("_Item")


def _is_promising(operation: Operation, variant: Variant, instruction_set: str) -> bool:
    if fault_in(variant):
        return False
    arguments = operation.call(variant.device, variant).arguments
    extents = {
        name: value.extents for name, value in arguments.items() if isinstance(value, Buffer)
    }
    target = Target(extents, FLOAT_LANES[instruction_set], VECTOR_REGISTERS[instruction_set])
    return schedule_of(variant).is_promising(target)


def _anywhere(operation: Operation, device: str, form: str) -> Iterator[Variant]:
    """The defaults of the form's family, and then random knobs."""
    blank = Variant(operation.kernel, device, operation.type, form, ())
    defaults = default_of_family(blank).knobs
    yield replace(blank, knobs=defaults)
    space = tunable_kernels()[operation.kernel].values[device]
    draw = random.Random(form).choice
    for _ in range(_MOST_DRAWS if defaults else 0):
        yield replace(blank, knobs=tuple((name, draw(space[name])) for name, _ in defaults))


def in_turn(streams: Iterable[Iterator[_Item]]) -> Iterator[_Item]:
    """One from each, until all have run out."""
    return (one for turn in itertools.zip_longest(*streams) for one in turn if one is not None)


def _around(leaders: Sequence[Variant]) -> Iterator[Variant]:
    """One step in one knob of each leader, and then steps in two."""
    for count, leader in itertools.product((1, 2), leaders):
        space = tunable_kernels()[leader.kernel].values[leader.device]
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
    names = autoschedulers_of(operation.kernel, folder.device) if autoschedulers else ()
    automatic = (operation.autoscheduled(folder.device, name) for name in names)

    def promising(variants: Iterator[Variant]) -> Iterator[Variant]:
        return (v for v in variants if _is_promising(operation, v, folder.instruction_set))

    forms = forms_for(operation, folder.device)
    fresh = in_turn(promising(_anywhere(operation, folder.device, form)) for form in forms)
    for variant in itertools.chain(automatic, promising(_around(leaders[:_LEADERS])), fresh):
        if variant not in seen and variant.name not in folder.dropped:
            seen.add(variant)
            yield variant
