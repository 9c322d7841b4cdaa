"""foveal_add_kernel, as a user meets it: from an installed copy, in a project of their own."""

import platform
import shutil
import sys
from pathlib import Path

import pytest

from commands import BUILD, CMAKE, NINJA, run

PROJECT = Path(__file__).parent / "embedded"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    path = tmp_path_factory.mktemp("prefix")
    run(CMAKE, "--install", BUILD, "--prefix", path)
    return path


@pytest.fixture(scope="module")
def build(prefix, tmp_path_factory):
    generators = tmp_path_factory.mktemp("generators")  # Shared only to save time.

    def configure_and_build(*options, source=PROJECT, status=0):
        folder = tmp_path_factory.mktemp("build")
        (folder / "foveal_generators").symlink_to(generators)
        paths = (
            f"-Dfoveal_DIR={next(prefix.glob('lib*/**/cmake/foveal'))}",
            f"-DPython_EXECUTABLE={sys.executable}",
        )
        printed = run(CMAKE, "-S", source, "-B", folder, *NINJA, *paths, *options, status=status)
        return folder, printed if status else run(CMAKE, "--build", folder)

    return configure_and_build


def check(*command):
    assert "All three are right" in run(sys.executable, PROJECT / "check.py", *command)


def test_kernels_for_the_host_are_right_small_and_need_only_the_c_library(build):
    folder, printed = build()
    check(folder / "all_three")
    if platform.machine() == "x86_64":
        assert "tile_x=5,tile_y=1,tile_c=2,span=32,rows=2" in printed
    run("strip", folder / "only_conv")
    assert (folder / "only_conv").stat().st_size < 500_000
    needed = {
        line.split()[1]
        for line in run("objdump", "-p", folder / "only_conv").splitlines()
        if "NEEDED" in line
    }
    assert {"libc.so.6"} <= needed <= {"libc.so.6", "libm.so.6"}


def test_kernels_for_arm_are_right_under_emulation(build):
    if not (shutil.which("aarch64-linux-gnu-gcc") and shutil.which("qemu-aarch64")):
        pytest.skip("needs gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and qemu-user")
    folder, _ = build(
        "-DKERNEL_TARGET=arm64",
        "-DCMAKE_SYSTEM_NAME=Linux",
        "-DCMAKE_SYSTEM_PROCESSOR=aarch64",
        "-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc",
    )
    check("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", folder / "all_three")


def test_kernels_for_cuda_build_and_are_right(build):
    info = run(BUILD / "bin/foveal", "info")
    if "CPU-only" in info:
        pytest.skip("needs nvcc")
    folder, printed = build("-DKERNEL_TARGET=cuda")
    assert "conv.cuda.float32.split_interleaved" in printed
    if "\ncuda (" not in info:
        pytest.skip("built, but there is no CUDA GPU to run it")
    check(folder / "all_three")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("OP conv SHAPE in=3 out=8 kernel=3", "size is missing"),
        ("OP pyramid SHAPE size=8x8", "must be conv, quantile or foveate"),
        ("OP quantile SHAPE length=9 TARGET riscv", "invalid choice: 'riscv'"),
        ("OP quantile SHAPE length=9 TUNED CMakeLists.txt", "CMakeLists.txt:1: a table must start"),
        ("OP quantile SHAPE length=9 DEVICE Unknown", "no table has a row for the device"),
    ],
)
def test_a_bad_request_stops_the_configuration(build, tmp_path, arguments, words):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.24)\nproject(bad C)\nfind_package(foveal REQUIRED)\n"
        f"foveal_add_kernel(kernel {arguments})\n"
    )
    assert words in " ".join(build(source=tmp_path, status=1)[1].split())
