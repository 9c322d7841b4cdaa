"""What the libraries bring into a program."""

import subprocess
import sys

import pytest

from conftest import PREFIX, need_gpu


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


def test_the_shared_library_needs_neither_cuda_nor_halide_to_load():
    needed = subprocess.check_output(["ldd", PREFIX / "lib/libfoveal.so.0"], text=True).lower()
    assert "libc.so" in needed
    assert not any(name in needed for name in ("libcuda", "libhalide", "libllvm"))


def test_the_static_library_shares_no_symbol_with_another_halide_runtime():
    names = symbols("--extern-only", static_library())
    assert "fvl_halide_malloc" in names
    assert [name for name in names if name.lstrip("_").startswith("halide_")] == []


def test_nothing_runs_at_start_or_exit_so_calls_work_then():
    names = symbols(static_library())
    assert [name for name in names if "atexit" in name or name.startswith("_GLOBAL__sub")] == []


def test_a_c_program_links_only_the_operation_that_it_calls():
    program = PREFIX / "bin/foveal_c99_program"
    assert subprocess.check_output([program], text=True) == "1 2 1\n"
    static_library()
    kernels = {name.split("_")[1] for name in symbols(program) if name.startswith("fvl_")}
    assert "label" in kernels
    assert not kernels & {"conv", "quantile", "pyramid", "foveate", "score"}


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        need_gpu()
    return request.param


@pytest.mark.parametrize("order", ["before", "after"])
def test_linked_beside_another_halide_library_both_work(order, device):
    program = PREFIX / f"bin/foveal_{order}_neighbour"
    ran = subprocess.run([program, device], capture_output=True, text=True, check=False)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "both work\n", "")


def run_python(source, *arguments):
    command = [sys.executable, "-c", source, *arguments]
    ran = subprocess.run(command, capture_output=True, text=True, check=False, cwd=PREFIX / "lib")
    assert (ran.returncode, ran.stderr) == (0, ""), ran.stdout
    return ran.stdout


LOAD_IN_ORDER = """
import ctypes, sys
for name in sys.argv[2:]:
    ctypes.CDLL("./" + name, ctypes.RTLD_GLOBAL)
ctypes.CDLL("./libneighbour_program.so").take_turns(sys.argv[1] == "cuda")
"""


@pytest.mark.parametrize("step", [1, -1], ids=["before", "after"])
def test_loaded_beside_another_halide_library_both_work(step, device):
    assert "halide_error" in symbols("--dynamic", PREFIX / "lib/libneighbour_shared.so")
    libraries = ["libfoveal.so.0", "libneighbour_shared.so"][::step]
    assert run_python(LOAD_IN_ORDER, device, *libraries) == "both work\n"


CLOSE = """
import _ctypes, ctypes
_ctypes.dlclose(ctypes.CDLL("./libfoveal.so.0")._handle)
print("libfoveal" in open("/proc/self/maps").read())
"""


def test_closing_the_shared_library_leaves_its_code_for_the_workers():
    assert run_python(CLOSE) == "True\n"
