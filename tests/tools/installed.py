"""An installed foveal, and the tools that a user builds against it with."""

import os
import re
import shlex
import shutil
from pathlib import Path

from commands import BUILD, CMAKE, run

STRICT = ("-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-pedantic-errors", "-Werror")


def install_and_move(folder: Path) -> Path:
    """A prefix that is no longer where it was installed."""
    run(CMAKE, "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved prefix")


def user_environment(**more: str) -> dict[str, str]:
    """Without what tools/test sets, which leads to the checkout and to Halide."""
    ours = ("FOVEAL_PREFIX", "PYTHONPATH", "CARGO_TARGET_DIR")
    return {name: value for name, value in os.environ.items() if name not in ours} | more


def library_folder(prefix: Path) -> Path:
    return next(prefix.glob("lib*/**/libfoveal.a")).parent


def pkg_config(prefix: Path, *arguments: str) -> list[str]:
    environment = user_environment(PKG_CONFIG_PATH=str(library_folder(prefix) / "pkgconfig"))
    return shlex.split(run("pkg-config", "--cflags", "--libs", *arguments, env=environment))


def needed_libraries(binary: Path) -> set[str]:
    """Without their versions, and without the C and C++ runtimes."""
    names = set(re.findall(r"NEEDED\s+(\S+)\.so", run("objdump", "-p", binary)))
    runtimes = {"libc", "libm", "libdl", "libpthread", "libstdc++", "libgcc_s"}
    return {name for name in names - runtimes if not name.startswith("ld-linux")}


def rust_project(folder: Path, source: Path, crate: Path) -> Path:
    """A user's crate with one program."""
    (folder / "src").mkdir(parents=True)
    shutil.copy(source, folder / "src/main.rs")
    (folder / "Cargo.toml").write_text(
        '[package]\nname = "user"\nversion = "0.1.0"\nedition = "2021"\n'
        f'[dependencies]\nfoveal = {{ path = "{crate}" }}\n'
    )
    return folder


def cargo_run(project: Path, *arguments: str, status: int = 0, **environment: str) -> str:
    command = ("cargo", "run", "--quiet", "--offline", "--", *arguments)
    return str(run(*command, status=status, cwd=project, env=user_environment(**environment)))
