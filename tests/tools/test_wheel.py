"""A wheel, built from the source archive and installed in a fresh environment.

This needs pip's index.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from skimage import io

from commands import CMAKE, NINJA, ROOT, like_the_checkout, run
from installed import needed_libraries, user_environment
from kernels.halide_wheel import halide_folder

# The cheapest build: every variant once.
SETTINGS = ("-Ccmake.define.FOVEAL_CUDA=OFF", "-Ccmake.define.FOVEAL_INSTRUCTION_SETS=baseline")


def environment_with(folder: Path, package: str | Path) -> Path:
    run(sys.executable, "-m", "venv", folder, env=user_environment())
    run(folder / "bin/pip", "install", package, env=user_environment())
    return folder


@pytest.fixture(scope="module")
def venv(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("wheel")
    python = environment_with(folder / "builder", "build") / "bin/python"
    environment = user_environment(TMPDIR=str(folder))
    cached = [f"-Ccmake.define.{setting}" for setting in like_the_checkout(folder)]
    arguments = (ROOT, "-o", folder, *SETTINGS, *cached, "-Cbuild-dir=build/wheel")
    run(python, "-m", "build", *arguments, cwd=folder, env=environment)
    (wheel,) = folder.glob("*.whl")
    return environment_with(folder / "user", wheel)


@pytest.fixture
def package(venv: Path) -> Path:
    return next(venv.glob("lib/*/site-packages/foveal"))


def test_it_brings_only_numpy(venv: Path) -> None:
    listing = run(venv / "bin/pip", "list", "--format=json", "--disable-pip-version-check", env={})
    names = {entry["name"] for entry in json.loads(listing)}
    assert names - {"pip", "setuptools"} == {"foveal", "numpy"}


def test_the_package_runs_and_is_typed(venv: Path, package: Path) -> None:
    program = "import foveal; print(foveal.__file__, foveal.label([[1, 0, 1]]).count)"
    assert run(venv / "bin/python", "-c", program, cwd=venv, env={}) == f"{package}/__init__.py 2\n"
    assert (package / "py.typed").is_file()
    assert (package / "_core.pyi").is_file()


def test_the_dask_module_names_its_extra(venv: Path) -> None:
    message = run(venv / "bin/python", "-c", "import foveal.dask", status=1, cwd=venv, env={})
    assert "pip install 'foveal[dask]'" in message


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif"])
def test_the_command_reads_pictures(venv: Path, tmp_path: Path, suffix: str) -> None:
    picture = np.zeros((64, 64), np.uint8)
    picture[8:16, 8:16] = picture[40:48, 40:48] = 200
    io.imsave(tmp_path / f"two.{suffix}", picture)
    run(venv / "bin/foveal", "spot", f"two.{suffix}", "-o", ".", cwd=tmp_path, env={})
    assert tifffile.imread(tmp_path / "two.labels.tif").max() == 2


def test_the_command_passes_on_a_failure(venv: Path) -> None:
    arguments = ("spot", "absent.png", "-o", ".")
    assert "absent.png" in run(venv / "bin/foveal", *arguments, status=1, cwd=venv, env={})


def test_the_extension_and_the_command_share_the_kernels_and_need_nothing_else(
    package: Path,
) -> None:
    (extension,) = package.glob("_core.*.so")
    assert needed_libraries(extension) == {"libfoveal_python"}
    assert needed_libraries(package / "foveal") == {"libfoveal_python"}
    assert needed_libraries(package / "libfoveal_python.so") == set()
    with_kernels = [
        file.name
        for file in package.glob("*")
        if file.is_file() and b"quantile.cpu." in file.read_bytes()
    ]
    assert with_kernels == ["libfoveal_python.so"]


def test_the_tuner_names_its_extra_and_then_works_outside_a_checkout(
    venv: Path, tmp_path: Path
) -> None:
    shape = "pyramid size=64x64"
    assert "foveal[tune]" in run(venv / "bin/foveal-tune", "which", shape, status=1, env={})
    (wheel,) = venv.parent.glob("*.whl")
    tuner = environment_with(tmp_path / "venv", f"{wheel}[tune]") / "bin/foveal-tune"
    place = {"cwd": tmp_path, "env": user_environment(XDG_CACHE_HOME=str(tmp_path))}
    assert "pyramid.cpu.float32" in run(tuner, "which", shape, **place)
    run(tuner, "generate", "work", shape, "--candidates", "2", "--no-autoschedulers", **place)
    assert "3 timed, 0 rejected" in run(tmp_path / "work/measure", **place)
    run(tuner, "apply", "work", **place)
    (table,) = tmp_path.glob("*.txt")
    assert f"\n{shape} | " in table.read_text()


def test_a_python_without_a_wheel_of_halide_downloads_one(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(sys, "version_info", (3, 14))
    monkeypatch.setattr("importlib.util.find_spec", lambda _: None)
    folder = halide_folder()
    assert folder.is_relative_to(tmp_path)
    assert (folder / "lib64/libHalide.so").is_file()


def test_it_has_the_notices(package: Path) -> None:
    (folder,) = package.parent.glob("foveal-*.dist-info/licenses")
    assert (folder / "LICENSE").is_file()
    names = {file.stem for file in (folder / "third-party").iterdir()}
    assert {"Halide", "nanobind", "robin-map", "libcli11", "libpng", "libtiff"} <= names


@pytest.mark.parametrize(("static", "missing"), [("ON", "libtiff-4"), ("OFF", "JPEG")])
def test_a_build_without_the_codecs_names_the_packages(
    tmp_path: Path, static: str, missing: str
) -> None:
    hidden = (f"-DCMAKE_FIND_ROOT_PATH={tmp_path}", "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY")
    settings = (*NINJA, *hidden, "-DSKBUILD=2", f"-DFOVEAL_STATIC_CODECS={static}")
    environment = user_environment(PKG_CONFIG_LIBDIR=str(tmp_path), PKG_CONFIG_PATH="")
    printed = run(CMAKE, "-S", ROOT, "-B", tmp_path, *settings, status=1, env=environment)
    assert missing in printed.partition("CMake Error")[2]
    assert "libpng-dev" in next(line for line in printed.splitlines() if "apt-get install" in line)
    assert "-C cmake.define.FOVEAL_COMMAND=OFF" in printed


@pytest.mark.parametrize(("required", "status"), [("ON", 1), ("OFF", 0)])
def test_a_missing_licence_is_loud(tmp_path: Path, required: str, status: int) -> None:
    settings = (f"-DHalide_DIR={tmp_path}", f"-DPROJECT_BINARY_DIR={tmp_path}")
    script = (f"-DFOVEAL_WERROR={required}", "-P", ROOT / "cmake/Notices.cmake")
    assert "the licence of Halide is not at" in run(CMAKE, *settings, *script, status=status)
