"""Builds and runs the C, C++ and Rust programs of the README and the docs.

A `text` block straight after a program is what it must print.
"""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from commands import CMAKE, NINJA, ROOT, run
from installed import STRICT, cargo_run, install_and_move, pkg_config, rust_project

BLOCK = re.compile(r"^```(c|cpp|rust)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.M | re.S)
COMPILERS = {"c": ("cc", "-std=c99"), "cpp": ("c++", "-std=c++17")}
# That fragment calls a kernel of foveal_add_kernel, and has a test of its own.
LAYER = '#include "layer.h"\n'


@dataclass
class Example:
    page: str
    language: str
    code: str
    output: str


EXAMPLES = [
    Example(page.name, *block)
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    for block in BLOCK.findall(page.read_text())
]
PROGRAMS = [example for example in EXAMPLES if not example.code.startswith(LAYER)]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return install_and_move(tmp_path_factory.mktemp("install"))


def test_each_language_has_a_program_with_its_output() -> None:
    assert {example.language for example in PROGRAMS if example.output} == {"c", "cpp", "rust"}


@pytest.mark.parametrize("example", PROGRAMS, ids=lambda e: f"{e.page}-{e.language}")
def test_a_program_runs(prefix: Path, tmp_path: Path, example: Example) -> None:
    source = tmp_path / f"main.{example.language}"
    source.write_text(example.code)
    if example.language == "rust":
        printed = cargo_run(rust_project(tmp_path, source, prefix / "share/foveal/rust"))
    else:
        flags = (*STRICT, *pkg_config(prefix, "foveal-static"))
        run(*COMPILERS[example.language], source, *flags, "-o", tmp_path / "program")
        printed = run(tmp_path / "program")
    if example.output:
        assert printed == example.output


def test_the_embedded_layer_runs(prefix: Path, tmp_path: Path) -> None:
    (fragment,) = [example for example in EXAMPLES if example not in PROGRAMS]
    (rules,) = re.findall(r"```cmake\n(.*?)```", (ROOT / "docs" / fragment.page).read_text(), re.S)
    (tmp_path / "my-table.txt").write_text("format 1\n")
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.24)\nproject(user C)\n"
        f"add_executable(my_program main.c)\n{rules}"
    )
    (tmp_path / "main.c").write_text(
        f"{LAYER}#include <stdio.h>\n"
        "float weight[32 * 8 * 5 * 5], bias[32] = {7}, x[32 * 64 * 64], y[32 * 64 * 64];\n"
        f"int main(void) {{\n{fragment.code.removeprefix(LAYER)}"
        'printf("%d %g", status, y[0]);\n}\n'
    )
    paths = (f"-DCMAKE_PREFIX_PATH={prefix}", f"-DPython_EXECUTABLE={sys.executable}")
    run(CMAKE, "-S", tmp_path, "-B", tmp_path / "build", *NINJA, *paths)
    run(CMAKE, "--build", tmp_path / "build")
    assert run(tmp_path / "build/my_program") == "0 7"
