"""C, C++ and Rust programs, built outside the checkout against a prefix that has moved."""

import re
import shutil
import tarfile
from pathlib import Path

import pytest

from commands import BUILD, CMAKE, NINJA, ROOT, run
from installed import (
    STRICT,
    cargo_run,
    install_and_move,
    library_folder,
    needed_libraries,
    pkg_config,
    rust_project,
    user_environment,
)

C_PROGRAM = ROOT / "tests/c99_program.c"
DISCS = "y 20, x 30\ny 48, x 90\ny 75, x 40\n"
FUNCTIONS = {
    "core": ["context_create", "last_error", "allocate"],
    "label": ["label", "remove_small", "keep_largest", "fill_holes"],
    "conv": ["conv", "conv_plan_run", "im2col"],
    "quantile": ["quantile"],
    "gaussian": ["gaussian"],
    "background": ["background"],
    "threshold": ["threshold"],
    "distance": ["distance", "expand"],
    "watershed": ["watershed"],
    "measure": ["measure"],
    "select": ["select"],
    "pyramid": ["pyramid"],
    "foveate": ["foveate", "gaze"],
    "spot": ["spot"],
    "backward": ["pyramid_backward", "foveate_backward_gazes", "foveate_backward_level"],
}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return install_and_move(tmp_path_factory.mktemp("install"))


def build_with_cmake(source: Path, folder: Path, prefix: Path) -> None:
    strict = [f"-DCMAKE_{language}_FLAGS=-Wall -Wextra -Werror" for language in ("C", "CXX")]
    options = (*NINJA, *strict, f"-DCMAKE_PREFIX_PATH={prefix}")
    run(CMAKE, "-S", source, "-B", folder, *options, env=user_environment())
    run(CMAKE, "--build", folder, env=user_environment())


def c_project(folder: Path, *lines: str) -> Path:
    start = (
        "cmake_minimum_required(VERSION 3.18)",
        "project(user C)",
        "find_package(foveal REQUIRED)",
    )
    (folder / "CMakeLists.txt").write_text("\n".join([*start, *lines, ""]))
    return folder


def defined_symbols(path: Path) -> set[str]:
    return set(run("nm", "--extern-only", "--defined-only", "--format=just-symbols", path).split())


def test_the_archive_holds_what_is_installed(prefix: Path, tmp_path: Path) -> None:
    run(CMAKE.with_name("cpack"), "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (path,) = tmp_path.glob("foveal-*-linux-*.tar.gz")
    with tarfile.open(path) as archive:
        names = {entry.name.split("/", 1)[1] for entry in archive if not entry.isdir()}
    assert names == {str(file.relative_to(prefix)) for file in prefix.rglob("*") if file.is_file()}
    run("tar", "xf", path, "-C", tmp_path)
    unpacked = tmp_path / path.name.removesuffix(".tar.gz")
    run("cc", C_PROGRAM, *pkg_config(unpacked, "foveal-static"), "-o", tmp_path / "program")
    assert run(tmp_path / "program") == "1 2 1\n"


def test_nothing_installed_points_back_to_the_build(prefix: Path) -> None:
    files = [*prefix.rglob("*.cmake"), *prefix.rglob("*.pc")]
    assert len(files) > 5
    texts = [file.read_text() for file in files]
    texts += [
        run("objdump", "-p", file)
        for file in (prefix / "bin/foveal", library_folder(prefix) / "libfoveal.so")
    ]
    for place in (ROOT, prefix.with_name("first")):
        # At a path's start, or after a flag: a checkout may be /foveal.
        start = rf"(?:-[IL]|(?<![\w}}.])){re.escape(str(place))}/"
        assert not any(re.search(start, text) for text in texts)


def test_the_notices_are_installed(prefix: Path) -> None:
    folder = prefix / "share/doc/foveal"
    assert (folder / "LICENSE").read_text() == (ROOT / "LICENSE").read_text()
    notices = {file.stem: file.read_text() for file in (folder / "third-party").iterdir()}
    assert {"Halide", "libcli11", "libpng", "libtiff", "Apache-2.0"} <= notices.keys()
    assert ("CUB" in notices) == ("CPU-only" not in run(prefix / "bin/foveal", "info"))
    assert all("copyright" in text.lower() for text in notices.values())


def test_the_command_needs_no_codec_and_holds_no_jbig(prefix: Path) -> None:
    assert needed_libraries(prefix / "bin/foveal") == set()
    symbols = run("nm", prefix / "bin/foveal")
    assert "TIFFOpen" in symbols
    assert "jbg_" not in symbols


def test_a_c_project_links_with_cmake(prefix: Path, tmp_path: Path) -> None:
    targets = {"foveal": set(), "label": set(), "shared": {"libfoveal"}}
    lines = [
        f"add_executable(with_{name} {C_PROGRAM})\n"
        f"target_link_libraries(with_{name} PRIVATE foveal::{name})"
        for name in targets
    ]
    build_with_cmake(
        c_project(tmp_path, "set(CMAKE_C_STANDARD 99)", *lines), tmp_path / "build", prefix
    )
    for name, needed in targets.items():
        assert run(tmp_path / f"build/with_{name}") == "1 2 1\n"
        assert needed_libraries(tmp_path / f"build/with_{name}") == needed


def test_each_operation_links_from_its_own_library(prefix: Path, tmp_path: Path) -> None:
    (tmp_path / "main.c").write_text("int main(void) { return 0; }\n")
    lines, found = [], set()
    for name, functions in FUNCTIONS.items():
        archive = library_folder(prefix) / f"libfoveal_{name}.a"
        own = {symbol for symbol in defined_symbols(archive) if symbol.startswith("foveal_")}
        assert {f"foveal_{function}" for function in functions} <= own
        assert not own & found
        found |= own
        wanted = " ".join(f"LINKER:--require-defined={symbol}" for symbol in own)
        lines += [
            f"add_executable({name} main.c)",
            f"target_link_libraries({name} PRIVATE foveal::{name})",
            f"target_link_options({name} PRIVATE {wanted})",
        ]
    header = (prefix / "include/foveal/foveal.h").read_text()
    assert found == set(re.findall(r"^FOVEAL_API .*?(foveal_\w+)\(", header, re.MULTILINE))
    build_with_cmake(c_project(tmp_path, *lines), tmp_path / "build", prefix)


@pytest.mark.parametrize(
    ("package", "link", "needed"),
    [
        (["foveal"], [], {"libfoveal"}),
        (["foveal-static"], [], set()),
        (["--static", "foveal"], ["-static"], set()),
    ],
)
def test_a_c_program_links_with_pkg_config(
    prefix: Path, tmp_path: Path, package: list[str], link: list[str], needed: set[str]
) -> None:
    program = tmp_path / "program"
    run("cc", "-std=c99", *STRICT, C_PROGRAM, *link, *pkg_config(prefix, *package), "-o", program)
    environment = user_environment(LD_LIBRARY_PATH=str(library_folder(prefix)))
    assert run(program, env=environment) == "1 2 1\n"
    assert needed_libraries(program) == needed


def test_a_static_program_that_only_labels_is_small(prefix: Path, tmp_path: Path) -> None:
    program = tmp_path / "program"
    run("cc", C_PROGRAM, *pkg_config(prefix, "foveal-static"), "-o", program)
    run("strip", program)
    assert program.stat().st_size < 1_500_000


def test_the_shared_library_is_small_and_runs_without_cuda(prefix: Path, tmp_path: Path) -> None:
    folder = library_folder(prefix)
    assert (folder / "libfoveal.so").stat().st_size < 27_700_000
    assert needed_libraries(folder / "libfoveal.so") == set()
    program = tmp_path / "program"
    source = ROOT / "examples/label_on_device.c"
    run("cc", "-std=c99", *STRICT, source, *pkg_config(prefix, "foveal"), "-o", program)
    environment = user_environment(LD_LIBRARY_PATH=str(folder), CUDA_VISIBLE_DEVICES="")
    assert run(program, "cpu", env=environment) == "0 0 0 1\n2 0 1 0\n"
    loaded = run(program, "cpu", env=environment | {"LD_DEBUG": "libs"})
    assert "find library=libfoveal" in loaded
    assert "find library=libcuda" not in loaded
    assert "CUDA" in run(program, "cuda", status=1, env=environment)


@pytest.fixture(scope="module")
def examples(prefix: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("examples")
    build_with_cmake(shutil.copytree(ROOT / "examples", folder / "source"), folder, prefix)
    return folder


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_the_examples_run(prefix: Path, examples: Path, device: str) -> None:
    if device == "cuda" and "\ncuda (" not in run(prefix / "bin/foveal", "info"):
        pytest.skip("no CUDA GPU")
    assert run(examples / "label_on_device", device) == "0 0 0 1\n2 0 1 0\n"
    assert re.fullmatch(f"3 objects on .+\n{DISCS}", run(examples / "spot_on_device", device))


def test_the_wrapper_shares_no_symbol_with_the_static_library(prefix: Path, tmp_path: Path) -> None:
    source, compiled = tmp_path / "wrapper.cpp", tmp_path / "wrapper.o"
    source.write_text("#include <foveal/foveal.hpp>\nint main() {}\n")
    flags = ("-std=c++17", *STRICT, "-fkeep-inline-functions", f"-I{prefix}/include")
    run("c++", *flags, "-c", source, "-o", compiled)
    # The mangled names of all that is in the namespace foveal, or that involves its types.
    wrapper = {name for name in defined_symbols(compiled) if "6foveal" in name}
    assert any("5Error" in name for name in wrapper)
    assert not wrapper & defined_symbols(library_folder(prefix) / "libfoveal.a")


def test_a_rust_program_finds_the_library_beside_the_crate(prefix: Path, tmp_path: Path) -> None:
    crate = prefix / "share/foveal/rust"
    project = rust_project(tmp_path, crate / "examples/spot.rs", crate)
    assert re.fullmatch(f"3 objects on .+\n{DISCS}", cargo_run(project, "cpu"))
    assert needed_libraries(project / "target/debug/user") == set()


def test_a_copy_of_the_crate_says_how_to_find_the_library(prefix: Path, tmp_path: Path) -> None:
    crate = shutil.copytree(prefix / "share/foveal/rust", tmp_path / "crate")
    project = rust_project(tmp_path / "user", crate / "examples/spot.rs", crate)
    nowhere = {"PKG_CONFIG_PATH": "", "PKG_CONFIG_LIBDIR": str(tmp_path)}
    assert "set FOVEAL_PREFIX" in cargo_run(project, status=101, **nowhere)
    assert "has no lib/libfoveal.a" in cargo_run(project, status=101, FOVEAL_PREFIX=str(tmp_path))
    assert DISCS in cargo_run(project, PKG_CONFIG_PATH=str(library_folder(prefix) / "pkgconfig"))
