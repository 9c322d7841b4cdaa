"""Reads schedules/variants.txt."""

import hashlib
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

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

    @property
    def name(self) -> str:
        """What the library calls it."""
        knobs = ",".join(f"{name}={value}" for name, value in self.knobs)
        return ".".join(filter(None, (self.kernel, self.device, self.type, self.form, knobs)))

    @property
    def symbol(self) -> str:
        """A C identifier that no other variant has."""
        digest = hashlib.sha256(self.name.encode()).hexdigest()[:8]
        return f"fvl_{self.kernel}_{self.device}_{self.type}_{self.form}_{digest}"

    @classmethod
    def from_name(cls, name: str) -> "Variant":
        """The inverse of `name`."""
        kernel, device, element, form, *knobs = name.split(".")
        return cls(kernel, device, element, form, parse_knobs(knobs[0].split(",") if knobs else ()))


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


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines of a table that hold more than a comment."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    for number, line in enumerate(text.splitlines(), start=1):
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


def read_variants(path: Path) -> list[Variant]:
    """Every variant of the list, in its order."""
    variants: list[Variant] = []
    for number, line in numbered_lines(path):
        try:
            variants += _expand(line.split())
        except ValueError as error:
            raise TableError(path, number, str(error)) from None
    return variants
