"""Runs a target written in Python: `NAME search OPTION...` or `NAME replay FILE...`.

A target is a module with `check` and `mutate`. Only searching needs atheris, Python's libFuzzer.
"""

import sys
from functools import partial
from importlib import import_module
from pathlib import Path


def search(name: str, options: list[str]) -> None:
    """Takes libFuzzer's options."""
    atheris = import_module("atheris")
    with atheris.instrument_imports(include=["kernels"]):
        target = import_module(name)

    def mutate_bytes(data: bytes, most: int) -> bytes:
        return bytes(atheris.Mutate(data, most))  # Fuzz() replaces this function.

    mutator = partial(target.mutate, mutate_bytes)
    atheris.Setup([f"{name}_fuzzer", *options], target.check, custom_mutator=mutator)
    atheris.Fuzz()


def replay(name: str, files: list[str]) -> None:
    """Prints as replay.cpp does."""
    for file in files:
        print(file, flush=True)
        import_module(name).check(Path(file).read_bytes())


if __name__ == "__main__":
    {"search": search, "replay": replay}[sys.argv[2]](sys.argv[1], sys.argv[3:])
