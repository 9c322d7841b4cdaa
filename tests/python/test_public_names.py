"""What public_names.txt lists is promised for good. The package may only add to it."""

import importlib
import inspect
import operator
import re
from inspect import Parameter, Signature
from pathlib import Path

import pytest

import foveal

LINES = Path(__file__).with_name("public_names.txt").read_text().splitlines()
PROMISES = [line for line in LINES if line and not line.startswith("#")]


def signature_of(arguments: str) -> Signature:
    return inspect.signature(eval(f"lambda {arguments}: 0"))


def breaks(promised: Signature, actual: Signature) -> list[str]:
    """The parameters through which a call that the promise allows could now fail or differ."""

    def described(signature: Signature) -> dict[str, tuple[object, ...]]:
        return {
            name: (p.kind, repr(p.default), None if p.kind is Parameter.KEYWORD_ONLY else place)
            for place, (name, p) in enumerate(signature.parameters.items())
        }

    before, now = described(promised), described(actual)
    required = [name for name, p in actual.parameters.items() if p.default is Parameter.empty]
    changed = [name for name in before if now.get(name) != before[name]]
    return changed + [name for name in required if name not in before]


def attributes_of(owner: type) -> set[str]:
    return {*dir(owner), *inspect.get_annotations(owner)}


@pytest.mark.parametrize("promise", PROMISES, ids=lambda line: re.split("[(:]", line)[0])
def test_a_promise_still_holds(promise: str) -> None:
    path, arguments, attributes = re.fullmatch(r"([\w.]+)(?:\((.*)\)|: (.*))?", promise).groups()
    module = foveal
    if path.startswith("dask."):
        pytest.importorskip("dask")
        module, path = importlib.import_module("foveal.dask"), path.removeprefix("dask.")
    assert path.startswith("__") or path.partition(".")[0] in module.__all__
    found = operator.attrgetter(path)(module)
    if arguments is not None:
        assert breaks(signature_of(arguments), inspect.signature(found)) == []
    if attributes is not None:
        assert set(attributes.split()) <= attributes_of(found)


@pytest.mark.parametrize(
    ("arguments", "broken"),
    [
        ("x, k=1, *, a=0, b=None", []),
        ("x, k=1, more=2, *, new=3, b=None, a=0", []),
        ("x, k=1, *, a=0", ["b"]),
        ("image, k=1, *, a=0, b=None", ["x", "image"]),
        ("x, more=2, k=1, *, a=0, b=None", ["k"]),
        ("x, *, k=1, a=0, b=None", ["k"]),
        ("x, k=1, *, a=False, b=None", ["a"]),
        ("x, k=1, *, a=0, b=None, new", ["new"]),
    ],
)
def test_only_additions_pass(arguments: str, broken: list[str]) -> None:
    assert breaks(signature_of("x, k=1, *, a=0, b=None"), signature_of(arguments)) == broken


def test_nothing_else_looks_public() -> None:
    assert {name for name in vars(foveal) if name[0] != "_"} - {"dask", "torch"} == set(
        foveal.__all__
    )
