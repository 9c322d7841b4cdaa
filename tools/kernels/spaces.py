"""Puts a variant or a shape to its kernel's search space, in schedules/OPERATION/space.py."""

from collections.abc import Sequence
from dataclasses import replace

from schedules.common.space import Schedule

from .operations import Operation, tunable_kernels
from .variants import Variant, default_of_family, listed_kernels

_AUTOSCHEDULERS = {"cpu": ("Adams2019", "Mullapudi2016"), "cuda": ("Anderson2021",)}


def autoschedulers_of(kernel: str, device: str) -> Sequence[str]:
    """Those that may take the place of its schedule."""
    return _AUTOSCHEDULERS[device] if tunable_kernels()[kernel].can_be_autoscheduled else ()


def schedule_of(variant: Variant) -> Schedule:
    """Its point in the space."""
    tags = tuple(variant.form.split("_"))
    return tunable_kernels()[variant.kernel](
        variant.device, variant.type, tags, dict(variant.knobs)
    )


def demanded_tags(operation: Operation) -> list[str]:
    """Those that every variant for it has, and that a table therefore leaves out."""
    return tunable_kernels()[operation.kernel].demanded_tags(operation.words)


def is_retired(operation: Operation) -> bool:
    """Whether its rows no longer apply to any call."""
    return tunable_kernels()[operation.kernel].is_retired(operation.words)


def serves(variant: Variant, operation: Operation) -> bool:
    """Whether the schedule can be built for its form, and the front would take it."""
    taken = operation.call(variant.device, variant).variant
    return taken == replace(variant, knobs=()) and schedule_of(variant).is_whole()


def forms_for(operation: Operation, device: str) -> list[str]:
    """Those worth tuning."""
    call = operation.call(device)
    listed = [
        variant.form
        for variant in listed_kernels()[operation.kernel].variants
        if (variant.device, variant.type) == (device, operation.type)
        and variant.tags <= {*call.traits}
    ]
    return tunable_kernels()[operation.kernel].forms(device, call.traits, listed, call.signature)


def fault_in(variant: Variant) -> str | None:
    """Why these knobs cannot be built or launched, if so."""
    values = tunable_kernels()[variant.kernel].values[variant.device]
    space = {name: values[name] for name, _ in default_of_family(variant).knobs}
    for name, value in variant.knobs:
        if name not in space:
            return f"the knob {name} is unknown; the knobs are {', '.join(space)}"
        if value not in space[name]:
            return f"{name} is {value}, but must be one of {', '.join(map(str, space[name]))}"
    return schedule_of(variant).fault()
