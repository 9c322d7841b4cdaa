"""What the libraries bring into a program."""

import subprocess

import pytest

from conftest import PREFIX


def symbols(*arguments):
    listing = subprocess.run(
        ["nm", "--portability", *arguments], capture_output=True, text=True, check=True
    )
    return {line.split()[0] for line in listing.stdout.splitlines() if not line.endswith(":")}


def static_library():
    path = PREFIX / "lib/libfoveal.a"
    if not path.exists():
        pytest.skip("a bundle has no static library")
    return path


def test_the_shared_library_exports_only_the_c_interface():
    exported = symbols("--dynamic", "--defined-only", PREFIX / "lib/libfoveal.so.0")
    assert "foveal_spot" in exported
    assert [name for name in exported if not name.startswith("foveal_")] == []


def test_the_shared_library_needs_neither_cuda_nor_halide_to_load():
    needed = subprocess.check_output(["ldd", PREFIX / "lib/libfoveal.so.0"], text=True).lower()
    assert "libc.so" in needed
    assert not any(name in needed for name in ("libcuda", "libhalide", "libllvm"))


def test_the_static_library_shares_no_symbol_with_another_halide_runtime():
    names = symbols("--extern-only", static_library())
    assert "fvl_halide_malloc" in names
    assert [name for name in names if name.lstrip("_").startswith("halide_")] == []


def test_a_c_program_links_only_the_operation_that_it_calls():
    program = PREFIX / "bin/foveal_c99_program"
    assert subprocess.check_output([program], text=True) == "1 2 1\n"
    static_library()
    kernels = {name.split("_")[1] for name in symbols(program) if name.startswith("fvl_")}
    assert "label" in kernels
    assert not kernels & {"conv", "quantile", "pyramid", "foveate", "score"}
