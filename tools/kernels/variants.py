"""Reads schedules/variants.txt, and the lines and knobs of any table."""

import hashlib
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]  # The checkout, or the installed copy of its sources.
DEVICES = ("cpu", "cuda")
TYPES = ("uint8", "int16", "uint16", "int32", "uint32", "float32")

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
    def symbol(self) -> str:
        """A C identifier that no other variant has."""
        return f"fvl_{self.kernel}_{self.device}_{self.type}_{self.form}_{_digest(self.name)}"

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Variant":
        """The inverse of `dataclasses.asdict`, after JSON has made lists of its tuples."""
        pairs = {name: tuple(map(tuple, fields[name])) for name in ("knobs", "fixed")}
        return cls(**{**fields, **pairs})


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def parse_knobs(words: Sequence[str]) -> Knobs:
    """Reads words like `rows=8`. Raises ValueError."""
    knobs: dict[str, int] = {}
    for word in words:
        match = re.fullmatch(r"([a-z_]+)=([1-9][0-9]{0,5})", word)
        if not match:
            raise ValueError(f"expected a knob and a positive number, like rows=8, not {word!r}")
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


def _expand(words: Sequence[str]) -> Iterator[Variant]:
    if len(words) < 4:
        raise ValueError("expected a kernel, a device, a type and a form")
    kernel, device, types, forms, *knobs = words
    if device not in DEVICES:
        raise ValueError(f"the device is {device!r}, but must be cpu or cuda")
    for element, form in itertools.product(types.split(","), forms.split(",")):
        if element not in TYPES:
            raise ValueError(f"the type is {element!r}, but must be one of {', '.join(TYPES)}")
        yield Variant(kernel, device, element, form, parse_knobs(knobs))


def read_variants(path: Path) -> tuple[Variant, ...]:
    """Every variant of a list, in its order."""
    variants: list[Variant] = []
    for number, line in numbered_lines(path):
        try:
            variants += _expand(line.split())
        except ValueError as error:
            raise TableError(path, number, str(error)) from None
    return tuple(variants)


@cache
def listed_variants() -> tuple[Variant, ...]:
    """Those of the project's list."""
    return read_variants(ROOT / "schedules/variants.txt")


def default_variant(kernel: str, device: str, element: str, traits: Iterable[str]) -> Variant:
    """The one that dispatch takes without a tuning table, given what is true of the call."""
    true = {*traits}
    return next(
        variant
        for variant in listed_variants()
        if (variant.kernel, variant.device, variant.type) == (kernel, device, element)
        and variant.tags <= true
    )


def default_of_family(variant: Variant) -> Variant:
    """The listed variant whose form starts alike and shares the most. Raises ValueError."""
    kin = [
        other
        for other in listed_variants()
        if (other.kernel, other.device, other.type, other.family)
        == (variant.kernel, variant.device, variant.type, variant.family)
    ]
    if not kin:
        raise ValueError(f"no form for this device and type starts with {variant.family!r}")
    return max(
        kin, key=lambda other: len(other.tags & variant.tags) - len(other.tags - variant.tags)
    )
