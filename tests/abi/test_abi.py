"""The C interface only grows. Each folder here holds a released header, and a program for it."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

HERE = Path(__file__).parent
INCLUDE = HERE.parents[1] / "runtime/include"
LIBRARIES = Path(os.environ["FOVEAL_PREFIX"]) / "lib"
RELEASES = sorted(path.parent for path in HERE.glob("*/program.c"))
SHARED = [f"-L{LIBRARIES}", "-lfoveal", f"-Wl,-rpath,{LIBRARIES}"]
STATIC = [LIBRARIES / "libfoveal.a", "-lstdc++", "-lm", "-ldl", "-pthread"]
INVALID_ARGUMENT, UNSUPPORTED = 1, 2

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


@dataclass
class Header:
    text: str  # Without comments.
    constants: list
    structs: dict  # Each maps its fields' names to their declarations.
    functions: dict  # Names to declarations.


def read_header(folder):
    text = re.sub(r"/\*.*?\*/", "", (folder / "foveal/foveal.h").read_text(), flags=re.S)
    structs = {}
    for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", text, re.S):
        fields = [field.strip() for field in body.split(";")[:-1]]
        structs[name] = {re.search(r"(\w+)(\)\(|\[|$)", field)[1]: field for field in fields}
    functions = re.findall(r"^FOVEAL_API ([^;(]*?(\w+)\([^;]*);", text, re.M)
    constants = re.findall(r"\b(FOVEAL_\w+) =", text)
    return Header(text, constants, structs, {name: whole for whole, name in functions})


def compile_c(source, include, *arguments):
    command = ["cc", "-Wall", "-Werror", f"-I{include}", "-x", "c", "-", "-x", "none", *arguments]
    return subprocess.run(command, input=source, capture_output=True, text=True, check=False)


def run_c(source, include, folder, *arguments):
    built = compile_c(source, include, *arguments, "-o", folder / "program")
    assert built.returncode == 0, built.stderr
    ran = subprocess.run([folder / "program"], capture_output=True, text=True, check=False)
    assert (ran.returncode, ran.stderr) == (0, ""), ran.stdout
    return ran.stdout


def breaches(release, include):
    """The compiler's errors on assertions that `include` keeps all that `release` declared."""
    old = read_header(release)
    lines = ["#include <foveal/foveal.h>", re.sub(r"\b(foveal|FOVEAL)_", r"old_\1_", old.text)]

    def require(condition, subject):
        lines.append(f'_Static_assert({condition}, "{subject}");')

    for name in old.constants:
        require(f"(long){name} == (long)old_{name}", name)
    require("__builtin_types_compatible_p(foveal_status, old_foveal_status)", "foveal_status")
    for struct, fields in old.structs.items():
        relation = ">=" if "struct_size" in fields else "=="
        require(f"sizeof({struct}) {relation} sizeof(old_{struct})", struct)
        for name, declaration in fields.items():
            require(f"offsetof({struct}, {name}) == offsetof(old_{struct}, {name})", name)
            lines.append("extern " + re.sub(rf"\b{name}\b", f"{struct}__{name}", declaration) + ";")
            lines.append(f"extern __typeof__((({struct}*)0)->{name}) {struct}__{name};")
    for name, declaration in old.functions.items():
        lines += [f"extern __typeof__({name}) {name};", declaration + ";"]
    return compile_c("\n".join(lines), include, "-fsyntax-only").stderr


def exported():
    listing = ["nm", "--portability", "--dynamic", "--defined-only", LIBRARIES / "libfoveal.so.0"]
    return {line.split()[0] for line in subprocess.check_output(listing, text=True).splitlines()}


@each_release
def test_constants_layouts_and_signatures_are_kept(release):
    assert breaches(release, INCLUDE) == ""


@pytest.mark.parametrize(
    ("before", "after", "named"),
    [
        ("FOVEAL_METHOD_LOWER = 1", "FOVEAL_METHOD_LOWER = 5", "FOVEAL_METHOD_LOWER"),
        ("int32_t compact;", "int32_t inserted, compact;", "compact"),
        ("double extent;", "int64_t extent;", "extent"),
        ("uint64_t byte_offset;", "uint64_t byte_offset, more;", "foveal_tensor"),
        ("int64_t k,", "int32_t k,", "foveal_keep_largest"),
        ("foveal_synchronize(", "foveal_wait(", "foveal_synchronize"),
    ],
)
def test_the_guard_notices_a_breach(before, after, named, tmp_path):
    (tmp_path / "foveal").mkdir()
    changed = (INCLUDE / "foveal/foveal.h").read_text().replace(before, after)
    (tmp_path / "foveal/foveal.h").write_text(changed)
    assert named in breaches(RELEASES[0], tmp_path)


def test_the_library_exports_just_what_the_header_declares():
    assert exported() == set(read_header(INCLUDE).functions)


def test_all_of_the_header_is_under_guard():
    """When the header grows, add a folder for the new version."""
    today = read_header(INCLUDE)
    guarded = [read_header(release) for release in RELEASES]
    programs = "".join((release / "program.c").read_text() for release in RELEASES)
    programs += "".join(f"foveal_{kind}_init(" for kind in re.findall(r"INIT\((\w+),", programs))
    assert set(today.constants) == {name for old in guarded for name in old.constants}
    assert [name for name in today.functions if name + "(" not in programs] == []
    for struct, fields in today.structs.items():
        assert set(fields) == {name for old in guarded for name in old.structs.get(struct, ())}


@each_release
@pytest.mark.parametrize("library", [SHARED, STATIC], ids=["shared", "static"])
@pytest.mark.parametrize("header", ["its own", "today's"])
def test_a_released_program_still_works(release, library, header, tmp_path):
    source = (release / "program.c").read_text()
    include = release if header == "its own" else INCLUDE
    strictly = ["-std=c99", "-pedantic-errors", "-Wpadded"]
    assert run_c(source, include, tmp_path, *strictly, *library) == "done\n"


def test_a_struct_may_end_after_any_field_and_unknown_fields_must_be_zero(tmp_path):
    structs = {s: f for s, f in read_header(INCLUDE).structs.items() if "struct_size" in f}
    prints = [
        f'printf("{struct} %zu %zu\\n", offsetof({struct}, {name}), '
        f"_Alignof(__typeof__((({struct}*)0)->{name})));"
        for struct, fields in structs.items()
        for name in fields
    ]
    prints += [f'printf("{struct} %zu 0\\n", sizeof({struct}));' for struct in structs]
    source = f"#include <foveal/foveal.h>\n#include <stdio.h>\nint main(void) {{{''.join(prints)}}}"
    starts = {struct: {} for struct in structs}
    for struct, offset, alignment in map(str.split, run_c(source, INCLUDE, tmp_path).splitlines()):
        starts[struct][int(offset)] = int(alignment)

    tried = run_c((HERE / "struct_sizes.c").read_text(), INCLUDE, tmp_path, *SHARED).splitlines()
    assert {line.split()[0] for line in tried} == set(structs)
    for line in tried:
        struct, size, plain, with_more = (int(w) if w[-1].isdigit() else w for w in line.split())
        if size > max(starts[struct]):
            assert (plain, with_more) == (0, UNSUPPORTED), line
        elif size in starts[struct]:
            assert plain == 0, line
        elif starts[struct].get(size - 4) == 8:  # Half a pointer or number.
            assert plain == INVALID_ARGUMENT, line
