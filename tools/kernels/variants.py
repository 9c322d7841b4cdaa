"""Reads schedules/*/variants.txt, and the lines and knobs of any table."""

import hashlib
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from . import ROOT
from .targets import INSTRUCTION_SETS

DEVICES = ("cpu", "cuda")

Knobs = tuple[tuple[str, int], ...]


class TableError(Exception):
    """A line of a table that cannot be read."""

    def __init__(self, path: Path, line: int, reason: str) -> None:
        super().__init__(f"{path}:{line}: {reason}")


@dataclass(frozen=True)
class Variant:
    """One kernel, compiled for one device, type and form, with one setting of its knobs."""

    kernel: str
    device: str
    type: str
    form: str
    knobs: Knobs
    autoscheduler: str = ""  # Takes the place of the schedule, for the one shape in `fixed`.
    fixed: Knobs = ()  # Extents, strides and scalars that are known when generating.
    shape: str = ""  # The one that an autoscheduler was given.

    @property
    def name(self) -> str:
        """What the library calls it."""
        schedule = ",".join(f"{name}={value}" for name, value in self.knobs)
        if self.fixed:
            schedule = f"{self.autoscheduler or schedule}@{_digest(repr(self.fixed))}"
        return ".".join(filter(None, (self.kernel, self.device, self.type, self.form, schedule)))

    @property
    def tags(self) -> frozenset[str]:
        """What its form needs to be true of a call."""
        return frozenset(self.form.split("_"))

    @property
    def family(self) -> str:
        """The first tag, which settles the knobs that it has."""
        return self.form.partition("_")[0]

    @property
    def is_stage(self) -> bool:
        """Whether it only calls an extern stage, and so needs the library."""
        return self.family in listed_kernels()[self.kernel].stages

    @property
    def symbol(self) -> str:
        """A C identifier that no other variant has."""
        stem = f"fvl_{self.kernel}_{self.device}_{self.type}"
        if self.autoscheduler:  # The build must know this before the front can tell the form.
            return f"{stem}_{self.autoscheduler}_{_digest(self.shape)}"
        return f"{stem}_{self.form}_{_digest(self.name)}"

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Variant":
        """The inverse of `dataclasses.asdict`, after JSON has made lists of its tuples."""
        pairs = {name: tuple(map(tuple, fields[name])) for name in ("knobs", "fixed")}
        return cls(**{**fields, **pairs})


@dataclass
class Kernel:
    """One Halide pipeline, as its operation's list describes it."""

    name: str
    operation: str
    tags: list[str] = field(default_factory=list)  # N stands for a number.
    stages: list[str] = field(default_factory=list)  # Families that are extern stages.
    variants: list[Variant] = field(default_factory=list)  # In dispatch's order.
    spares: list[Variant] = field(default_factory=list)  # Those of them that the library lacks.
    # The last instruction set that a variant is compiled for, where later ones gain nothing.
    ceilings: dict[Variant, str] = field(default_factory=dict)

    def check_form(self, form: str) -> None:
        """Raises ValueError for a tag that no front sets."""
        tags = form.split("_")
        if len({*tags}) != len(tags):
            raise ValueError(f"the form {form!r} has a tag twice")
        for tag in tags:
            if not {tag, re.sub(r"[0-9]+", "N", tag)} & {*self.tags}:
                raise ValueError(
                    f"the tag {tag!r} is unknown; those of {self.name} are {', '.join(self.tags)}"
                )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def parse_knobs(words: Sequence[str]) -> Knobs:
    """Reads words like `rows=8`. Raises ValueError."""
    knobs: dict[str, int] = {}
    for word in words:
        match = re.fullmatch(r"([a-z_]+)=(0|[1-9][0-9]{0,5})", word)
        if not match:
            raise ValueError(f"expected a knob and a whole number, like rows=8, not {word!r}")
        if match[1] in knobs:
            raise ValueError(f"the knob {match[1]} is set twice")
        knobs[match[1]] = int(match[2])
    return tuple(knobs.items())


def read_lines(path: Path) -> list[str]:
    """As an editor counts them. Bytes that are not UTF-8 can be written back."""
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        return [line.removesuffix("\n") for line in file]


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines of a table that hold more than a comment."""
    for number, line in enumerate(read_lines(path), start=1):
        if "\0" in line:
            raise TableError(path, number, "this is not UTF-8 text; save it as that")
        if content := line.partition("#")[0].strip():
            yield number, content


def _expand(kernel: Kernel, words: Sequence[str]) -> Iterator[Variant]:
    if len(words) < 3:
        raise ValueError("expected a device, a type and a form")
    device, types, forms, *knobs = words
    if device not in DEVICES:
        raise ValueError(f"the device is {device!r}, but must be cpu or cuda")
    for element, form in itertools.product(types.split(","), forms.split(",")):
        kernel.check_form(form)
        yield Variant(kernel.name, device, element, form, parse_knobs(knobs))


def read_kernels(path: Path) -> list[Kernel]:
    """Those of one operation's list. docs/architecture.md has its format."""
    kernels: list[Kernel] = []
    for number, line in numbered_lines(path):
        try:
            match line.split():
                case ["kernel", name]:
                    kernels.append(Kernel(name, path.parent.name))
                case _ if not kernels:
                    raise ValueError("a list must start with `kernel NAME`")
                case ["tags", *tags]:
                    kernels[-1].tags += tags
                case ["stages", *families]:
                    kernels[-1].tags += families
                    kernels[-1].stages += families
                case ["spare", *words]:
                    spares = list(_expand(kernels[-1], words))
                    kernels[-1].variants += spares
                    kernels[-1].spares += spares
                case ["upto", ceiling, *words]:
                    if ceiling not in INSTRUCTION_SETS:
                        raise ValueError(f"{ceiling!r} is not one of {', '.join(INSTRUCTION_SETS)}")
                    capped = dict.fromkeys(_expand(kernels[-1], words), ceiling)
                    kernels[-1].variants += capped
                    kernels[-1].ceilings |= capped
                case words:
                    kernels[-1].variants += _expand(kernels[-1], words)
        except ValueError as error:
            raise TableError(path, number, str(error)) from None
    return kernels


@cache
def listed_kernels() -> Mapping[str, Kernel]:
    """The project's, by name."""
    lists = sorted(ROOT.glob("schedules/*/variants.txt"))
    return {kernel.name: kernel for path in lists for kernel in read_kernels(path)}


def listed_variants() -> list[Variant]:
    """Of all those."""
    return [variant for kernel in listed_kernels().values() for variant in kernel.variants]


def default_of_family(variant: Variant) -> Variant:
    """The listed variant whose form starts alike and shares the most. Raises ValueError."""
    # A GPU's schedules for float32 serve halves too.
    is_half = variant.device == "cuda" and variant.type.endswith("float16")
    kin = [
        other
        for other in listed_kernels()[variant.kernel].variants
        if (other.device, other.family) == (variant.device, variant.family)
        and other.type == ("float32" if is_half else variant.type)
    ]
    if not kin:
        raise ValueError(f"no form for this device and type starts with {variant.family!r}")
    return max(
        kin, key=lambda other: len(other.tags & variant.tags) - len(other.tags - variant.tags)
    )
