"""Reads and updates tuning tables. docs/tuning.md has the format."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from .operations import Offer, Operation, parse_operation
from .spaces import autoschedulers_of, demanded_tags, fault_in, forms_for, is_retired, serves
from .targets import INSTRUCTION_SETS
from .variants import (
    TableError,
    Variant,
    default_of_family,
    listed_kernels,
    numbered_lines,
    parse_knobs,
    read_lines,
)

FORMAT = 1


@dataclass(frozen=True)
class Machine:
    """What a row was measured on. A GPU's instruction set is always "baseline"."""

    device: str
    instruction_set: str
    name: str

    def __str__(self) -> str:
        return f"device {self.instruction_set if self.device == 'cpu' else 'cuda'} {self.name}"


@dataclass(frozen=True)
class Row:
    """The variant to take for shapes near one."""

    machine: Machine
    operation: Operation
    variant: Variant
    comment: str = field(default="", compare=False)

    def __str__(self) -> str:
        tags = (t for t in self.variant.form.split("_") if t not in demanded_tags(self.operation))
        schedule = self.variant.autoscheduler or " ".join(
            ["_".join(tags), *(f"{name}={value}" for name, value in self.variant.knobs)]
        )
        return f"{self.operation} | {schedule}" + (f"  # {self.comment}" if self.comment else "")

    @property
    def key(self) -> tuple[object, ...]:
        """Rows with the same key compete for the same calls."""
        description = self.operation.describe(self.machine.device)
        call = description.calls[-1]
        # The signature is of one call, and a front may split a large input into several.
        size = math.prod(next(iter(description.tensors.values())).shape)
        return (
            self.machine,
            call.variant.kernel,
            call.variant.type,
            self.operation.type,
            size,
            *call.traits,
            *call.signature,
        )

    @property
    def offer(self) -> Offer:
        """As dispatch sees it."""
        return self.variant, self.operation.call(self.machine.device).signature


def _parse_machine(words: Sequence[str]) -> Machine:
    kinds = (*INSTRUCTION_SETS, "cuda")
    if len(words) < 2 or words[0] not in kinds:
        raise ValueError(f"expected `device KIND NAME`, where KIND is one of {', '.join(kinds)}")
    name = " ".join(words[1:])
    if not (name.isascii() and name.isprintable()):
        raise ValueError(f"the name is {name!a}, but must be ASCII, as `foveal info` shows it")
    return (
        Machine("cuda", "baseline", name) if words[0] == "cuda" else Machine("cpu", words[0], name)
    )


def _parse_variant(words: Sequence[str], operation: Operation, device: str, asks: bool) -> Variant:
    form, *knobs = words or [""]
    variant = Variant(operation.kernel, device, operation.type, form, ())
    if not knobs and form in autoschedulers_of(operation.kernel, device):
        planned = replace(variant, autoscheduler=form, shape=str(operation))
        return operation.autoscheduled(device, form) if asks else planned
    listed_kernels()[operation.kernel].check_form(form)
    whole = "_".join([form, *(tag for tag in demanded_tags(operation) if tag not in variant.tags)])
    if asks and not serves(replace(variant, form=whole), operation):
        usable = " or ".join(forms_for(operation, device))
        raise ValueError(f"the form {form!r} cannot serve this shape, but {usable} can")
    # A knob that a later version adds keeps its default.
    defaults = dict(default_of_family(variant).knobs)
    variant = replace(variant, knobs=tuple((defaults | dict(parse_knobs(knobs))).items()))
    if fault := fault_in(variant):
        raise ValueError(fault)
    return replace(variant, form=whole)


def _check_format(words: Sequence[str]) -> None:
    if len(words) != 2 or words[0] != "format" or not words[1].isdecimal():
        raise ValueError(f"a table must start with `format {FORMAT}`")
    if int(words[1]) != FORMAT:
        raise ValueError(f"the table has format {words[1]}, but this version reads format {FORMAT}")


def _numbered_rows(path: Path, asks: bool = True) -> Iterable[tuple[int, Machine | Row]]:
    machine = None
    lines = list(numbered_lines(path)) or [(1, "")]
    seen: dict[tuple[object, ...], int] = {}
    for number, line in lines:
        try:
            if number == lines[0][0]:
                _check_format(line.split())
            elif line.split()[0] == "device":
                yield number, (machine := _parse_machine(line.split()[1:]))
            elif machine is None or "|" not in line:
                raise ValueError("expected `device KIND NAME`, and under it `SHAPE | FORM KNOBS`")
            else:
                shape, _, schedule = line.partition("|")
                if is_retired(Operation(shape)):
                    continue
                operation = parse_operation(shape) if asks else Operation(shape)
                variant = _parse_variant(schedule.split(), operation, machine.device, asks)
                row = Row(machine, operation, variant)
                if asks and seen.setdefault(row.key, number) != number:
                    raise ValueError(f"line {seen[row.key]} has the same device and shape")
                yield number, row
        except ValueError as error:
            raise TableError(path, number, str(error)) from None


def read_rows(paths: Iterable[Path], asks: bool = True) -> list[Row]:
    """All of them. Unless it `asks` the front, shapes go unchecked, and only symbols are sure."""
    return [row for path in paths for _, row in _numbered_rows(path, asks) if isinstance(row, Row)]


def read_tables(paths: Iterable[Path]) -> list[Row]:
    """Their rows. Where two tables have one device and shape, the earlier table's row counts."""
    rows: dict[tuple[object, ...], Row] = {}
    for row in read_rows(paths):
        rows.setdefault(row.key, row)
    return list(rows.values())


def update_table(path: Path, row: Row) -> None:
    """Replaces the row with the same key, or adds it under its device. Other lines stay."""
    path = path.resolve()  # A link stays a link.
    exists = path.exists()
    entries = list(_numbered_rows(path)) if exists else []
    lines = read_lines(path) if exists else [f"format {FORMAT}"]
    same = [n for n, entry in entries if isinstance(entry, Row) and entry.key == row.key]
    own = [n for n, entry in entries if getattr(entry, "machine", entry) == row.machine]
    if same:
        lines[same[0] - 1] = str(row)
    elif own:
        lines.insert(own[-1], str(row))
    else:
        lines += ["", str(row.machine), str(row)]
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.new")
    draft.write_text("\n".join(lines) + "\n", "utf-8", errors="surrogateescape")
    draft.replace(path)
