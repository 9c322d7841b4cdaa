import dataclasses
import json
import os
import re
import shutil
from pathlib import Path

import pytest

from commands import BUILD, ROOT, run, tool
from kernels.compiler import CompileError, Toolchain, compile_variant
from kernels.halide_wheel import halide_folder
from kernels.operations import parse_operation, tunable_kernels
from kernels.spaces import fault_in
from kernels.tuned import read_tables, update_table
from kernels.variants import TableError, listed_variants, read_kernels

SHAPE = "conv in=8 out=16 size=12x20 kernel=3 padding=1"
BASELINE = ("--instruction-set", "baseline")  # The one that every machine runs.


def results(folder):
    return [
        json.loads(line) for line in (folder / "results.jsonl").read_text().splitlines() if line
    ]


def candidates(folder):
    return json.loads((folder / "plan.json").read_text())["candidates"][SHAPE]


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuning")
    tool("tuner", "generate", folder, SHAPE, *BASELINE, "--candidates", 5, "--no-autoschedulers")
    return folder


@pytest.fixture
def folder(generated, tmp_path):
    return Path(shutil.copytree(generated, tmp_path / "moved elsewhere"))


def test_the_steps_give_a_table_and_a_report(folder, tmp_path):
    assert "6 timed, 0 rejected" in run(folder / "measure", env={"PATH": os.environ["PATH"]})
    table = tmp_path / "mine.txt"
    table.write_text("format 1\n# A note.\ndevice cuda Other\nquantile length=9 | radix loads=4\n")
    for _ in range(2):
        printed = tool("tuner", "apply", folder, "--table", table)
    other, row = read_tables([table])
    assert "# A note." in table.read_text()
    assert (other.machine.name, str(row.operation)) == ("Other", SHAPE)
    assert row.variant.name in printed
    assert row.variant.name in {name for _, name, _ in results(folder)}
    assert (folder / "report.png").read_bytes().startswith(b"\x89PNG")


def test_a_second_round_searches_around_the_winners(folder):
    run(folder / "measure")
    tool("tuner", "generate", folder, "--candidates", 2, "--no-autoschedulers")
    *_, first, second = (dict(map(tuple, variant["knobs"])) for variant in candidates(folder))
    measured = [
        dict(k.split("=") for k in name.split(".")[-1].split(",")) for _, name, _ in results(folder)
    ]
    for new in (first, second):
        assert min(sum(str(new[k]) != old[k] for k in new) for old in measured) in (1, 2)


def test_measuring_resumes_after_an_interruption(folder):
    run(folder / "measure")
    whole = results(folder)
    lines = (folder / "results.jsonl").read_text().splitlines()
    (folder / "results.jsonl").write_text("\n".join([*lines[:4], lines[4][:20]]))
    assert "run it again" in run(folder / "measure", "--budget", "0")
    run(folder / "measure")
    kept = (folder / "results.jsonl").read_text().splitlines()
    assert kept[:4] == lines[:4]
    assert [json.loads(line)[1] for line in kept[5:8]] == [name for _, name, _ in whole[3:6]]
    assert "would not compare" in run(folder / "measure", "--threads", "1", status=1)


# Each takes the place of a candidate. The output is the kernel's last argument.
FAULTS = {
    "wrong result: element 3839": "real(ARGUMENTS); ((float*)output[2])[3839] += 0.01f; return 0;",
    "wrong result: element 0 is -nan": "return 0;",
    "crashed: Segmentation fault": "return *(volatile int*)0;",
    "hung": "for (;;) pause();",
}


def test_wrong_crashing_and_hanging_candidates_are_rejected(folder, tmp_path):
    scalars = [f"s{i}" for i in range(20)]
    parameters = f"void* c, void* x, void* w, int {', int '.join(scalars)}, void** output"
    libraries = sorted((folder / "candidates").glob("*.so"))
    for library, body in zip(libraries, FAULTS.values(), strict=False):
        function = f"{library.stem}_baseline"
        original = library.rename(tmp_path / library.name)
        source = f"""
            #include <dlfcn.h>
            #include <unistd.h>
            #define ARGUMENTS c, x, w, {", ".join(scalars)}, output
            int {function}({parameters}) {{
              int (*real)({parameters}) = dlsym(dlopen("{original}", RTLD_NOW), "{function}");
              {body}
            }}"""
        run("cc", "-shared", "-fPIC", "-xc", "-", "-o", library, input=source)
    assert "2 timed, 4 rejected" in run(folder / "measure", "--patience", "3")
    rejected = {name: reason for _, name, reason in results(folder) if isinstance(reason, str)}
    for fault in FAULTS:
        assert any(reason.startswith(fault) for reason in rejected.values()), rejected
    tool("tuner", "apply", folder, "--table", tmp_path / "table.txt")
    assert read_tables([tmp_path / "table.txt"])[0].variant.name not in rejected


@pytest.mark.parametrize(
    "shape",
    [
        "foveate channels=3 size=50x60 type=uint8 layout=channels_last levels=3 gazes=2 patch=8x12",
        "foveate size=50x60 type=uint8 levels=2 patch=8 kind=laplacian",
        "conv in=3 out=3 size=20x40 kernel=3 groups=3 layout=channels_last",
        "conv in=1 out=1 size=40x40 kernel=21x1",
        "conv in=1 out=1 size=480x480 kernel=31",
        "pyramid batch=2 size=64x100",
        "pyramid size=300x5",
        "quantile rows=2 length=50000 method=lower nan_policy=omit",
        "quantile rows=40 length=8 type=float64",
        "score size=40x90 type=uint8",
    ],
)
def test_one_command_tunes_each_operation(shape, tmp_path):
    options = (
        "--candidates",
        1,
        "--no-autoschedulers",
        "--folder",
        tmp_path / "work",
        "--table",
        tmp_path / "t.txt",
    )
    tool("tuner", "run", shape, *BASELINE, *options)
    assert [str(row.operation) for row in read_tables([tmp_path / "t.txt"])] == [shape]
    assert all(isinstance(result, float) for _, _, result in results(tmp_path / "work"))


@pytest.mark.parametrize("half", ["float16", "bfloat16"])
def test_halves_are_tuned_for_a_gpu_alone(half, tmp_path):
    printed = tool("tuner", "generate", tmp_path, f"{SHAPE} type={half}", status=1)
    assert f"the CPU runs float32's variants for {half}" in printed


HEAD = "format 1\ndevice avx2 Some CPU\n"
GPU_HEAD = "format 1\ndevice cuda Some GPU\n"


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("", 1, "must start with `format 1`"),
        ("# Mine\nformat 2\n", 2, "has format 2"),
        (f"format 1\n{SHAPE} | rows_planar\n", 2, "expected `device KIND NAME`"),
        ("format 1\ndevice gpu H100\n", 2, "KIND is one of"),
        (f"{HEAD}\n{SHAPE} rows_planar\n", 4, "SHAPE | FORM KNOBS"),
        (f"{HEAD}blur size=3 | rows_planar\n", 3, "the operation is 'blur'"),
        (f"{HEAD}conv in=8 out=8 kernel=3 | rows_planar\n", 3, "size is missing"),
        (f"{HEAD}{SHAPE} strides=2 | rows_planar\n", 3, "strides is unknown"),
        (f"{HEAD}{SHAPE} | rows_interleaved\n", 3, "cannot serve this shape"),
        (f"{HEAD}{SHAPE} | rows_planar_5x5\n", 3, "cannot serve this shape"),
        (f"{HEAD}{SHAPE} | rows\n", 3, "cannot serve this shape"),
        (f"{HEAD}{SHAPE} | rows_planar tile_z=2\n", 3, "the knob tile_z is unknown"),
        (f"{HEAD}{SHAPE} | rows_planar tile_x=999\n", 3, "tile_x is 999"),
        (f"{HEAD}{SHAPE} | rows_planar tile_x=two\n", 3, "not 'tile_x=two'"),
        (f"{HEAD}{SHAPE} | rows_plannar\n", 3, "the tag 'plannar' is unknown"),
        (f"{HEAD}{SHAPE} padding_mode=wrap | rows_planar\n", 3, "one of zeros, replicate, reflect"),
        (f"{HEAD}{SHAPE} | rows_planar_planar\n", 3, "has a tag twice"),
        (
            f"{HEAD}conv in=4 out=6 size=5 kernel=3128 dilation=1073741825 padding=same | rows\n",
            3,
            "x with its padding has a side of",
        ),
        (f"{GPU_HEAD}quantile length=9 | network threads=128\n", 3, "do not fit shared memory"),
        ("format 1\ndevice avx2 CPU \U0001f600\n", 2, "must be ASCII"),
        ("format 1\n# Page\fbreak\nnonsense\n", 3, "expected `device KIND NAME`"),
        ("format 1\n".encode("utf-16-le").decode(), 1, "not UTF-8 text"),
        (
            f"{HEAD}{SHAPE} | rows_planar\n{SHAPE} stride=1x1 | rows_planar\n",
            4,
            "line 3 has the same",
        ),
    ],
)
def test_a_malformed_table_is_refused_with_its_line(tmp_path, text, line, words):
    table = tmp_path / "table.txt"
    table.write_text(text)
    plan = ("dispatch", "--tables", table, "--devices", "cpu", "--instruction-sets", "baseline")
    message = tool("kernels", "--output", tmp_path, *plan, status=1)
    assert message.startswith(f"{table}:{line}: ")
    assert words in message


@pytest.mark.parametrize(
    ("shape", "most", "words"),
    [
        ("conv in=1 out=1 size={} kernel=1 padding=1", 2**30 - 2, "with its padding has a side"),
        ("conv in=1 out=1 size=9999999 kernel=1 stride={}", 2**20, "stride is"),
        ("pyramid size=1x{}", 2**30, "has a side of"),
        ("quantile rows=2 length={}", 2**30 - 1, "a tensor has"),
        ("quantile length=9 quantiles={}", 4, "quantiles is"),
        ("foveate size=9 levels={} patch=4", 8, "levels is"),
        ("foveate size=9 levels=1 patch={}", 16384, "patch_height is"),
        ("score size=9 radius={}", 24, "radius is"),
    ],
)
def test_a_shape_is_refused_just_past_its_limit(shape, most, words):
    assert str(parse_operation(shape.format(most))) == shape.format(most)
    with pytest.raises(ValueError, match=words):
        parse_operation(shape.format(most + 1))


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--candidates=-1", "-1 is not from 0 to 1000000"),
        ("--threads=1000001", "1000001 is not from 0 to 1000000"),
        ("--budget=nan", "nan is not from 0"),
        ("--patience=0", "0 is not from 1"),
        ("--bud=1", "unrecognized arguments"),
    ],
)
def test_a_bad_option_is_named(option, words):
    assert words in tool("tuner", "run", SHAPE, option, status=2)


@pytest.mark.parametrize("plan", ['{"device": "c', "[]", "{}"])
def test_a_damaged_folder_is_named(tmp_path, plan):
    (tmp_path / "plan.json").write_text(plan)
    assert "plan.json is damaged" in tool("tuner", "apply", tmp_path, status=1)


def test_a_table_of_format_1_is_read_whole():
    """Users keep their tables, so the sample must never change."""
    path = ROOT / "tests/tools/golden/format-1.txt"
    expected, device = [], None
    for line in path.read_text().splitlines():
        if line.startswith("device"):
            device = line
        elif "|" in line:
            shape, schedule = line.partition("#")[0].split(" | ")
            expected.append((device, {*shape.split()}, {*schedule.split()}))
    rows = read_tables([path])
    assert len(rows) > 20
    for row, (device, shape, schedule) in zip(rows, expected, strict=True):
        assert (str(row.machine), {*str(row.operation).split()}) == (device, shape)
        assert {*str(row).partition("|")[2].split()} >= schedule


def test_a_format_1_table_with_wide_blurs_still_opens(tmp_path):
    rows = [f"score size=400x900 radius={n} | grey threads=256 rows=8" for n in (24, 25, 90, 384)]
    (tmp_path / "t.txt").write_text("\n".join(["format 1", "device cuda Any", *rows]))
    kept = read_tables([tmp_path / "t.txt"])
    assert [str(row.operation) for row in kept] == ["score size=400x900 radius=24"]


@pytest.mark.parametrize(
    ("words", "form"),
    [
        ("in=256 kernel=1x2", "channels_planar"),
        ("in=171 kernel=1x3", "channels_planar_blocked"),
        ("in=112 kernel=3 groups=2", "channels_planar"),
        ("in=114 kernel=3 groups=2", "channels_planar_blocked"),
    ],
)
def test_a_row_for_long_sums_is_blocked_without_saying_so(tmp_path, words, form):
    table = tmp_path / "table.txt"
    table.write_text(f"{HEAD}conv out=8 size=9x9 {words} | channels_planar\n")
    [row] = read_tables([table])
    assert row.variant.form == form
    assert ("long" in row.operation.call("cpu").traits) == form.endswith("blocked")
    assert "blocked" not in str(row)


def test_updating_a_table_keeps_its_link_and_its_other_bytes(tmp_path):
    text = f"# Caf\xe9\f notes\n{HEAD}".encode("latin-1")
    table, link = tmp_path / "table.txt", tmp_path / "link.txt"
    table.write_bytes(text + f"{SHAPE} | rows_planar\n".encode())
    link.symlink_to(table)
    [row] = read_tables([link])
    update_table(link, row)
    assert link.is_symlink()
    assert table.read_bytes() == text + f"{row}\n".encode()


def test_every_listed_variant_lies_in_its_knob_space():
    tunable = [v for v in listed_variants() if v.kernel in tunable_kernels()]
    assert {v.name: fault for v in tunable if (fault := fault_in(v))} == {}
    assert len(tunable) > 100


def test_a_misspelt_tag_in_a_list_of_variants_is_refused_with_its_line(tmp_path):
    path = tmp_path / "variants.txt"
    path.write_text("kernel blur\ntags planar NxN\ncpu float32 planar_3x3\ncpu float32 plannar\n")
    with pytest.raises(TableError, match=":4: the tag 'plannar' is unknown"):
        read_kernels(path)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"knobs": [["rows", 16], ["rosw", 2]]}, "rosw"),
        ({"knobs": []}, "rows"),
    ],
)
def test_a_misspelt_or_missing_knob_stops_the_generator(tmp_path, change, words):
    variant = dataclasses.asdict(parse_operation("pyramid size=8").default("cpu")) | change
    (tmp_path / "variant.json").write_text(json.dumps(variant))
    toolchain = ("--toolchain", BUILD / "kernels/toolchain.json")
    compiling = ("compile", tmp_path / "variant.json", "baseline", *toolchain)
    printed = tool("kernels", "--output", tmp_path, *compiling, status=1)
    assert f"the knob '{words}'" in printed


def test_an_edit_of_generated_text_that_matches_nothing_stops_the_build(tmp_path):
    """With a generator whose assembly no longer holds the PTX as the pattern expects."""
    generator = tmp_path / "pyramid_generator"
    generator.write_text('#!/bin/sh\necho nop > "$6/$4.s"\n')
    generator.chmod(0o755)
    tools = Toolchain(str(tmp_path), "cc", "nm", "objcopy", "nvcc", [90])
    variant = parse_operation("pyramid size=8").default("cuda")
    with pytest.raises(CompileError, match="has nothing that matches"):
        compile_variant(tools, variant, "baseline", tmp_path)


def test_a_row_has_the_signature_of_the_calls_that_its_shape_is_split_into(tmp_path):
    table = tmp_path / "table.txt"
    rows = (f"quantile rows={count} length=70000 | radix\n" for count in (600, 1000))
    table.write_text(HEAD + "".join(rows))
    assert [row.offer[1][:3] for row in read_tables([table])] == [(512, 70000, 1)] * 2


def test_a_table_saved_on_windows_reads_the_same(tmp_path):
    text = f"{HEAD}{SHAPE} | rows_planar tile_x=3\n"
    (tmp_path / "plain.txt").write_text(text)
    (tmp_path / "windows.txt").write_bytes(
        text.replace(" ", " \t").replace("\n", "\r\n").encode("utf-8-sig")
    )
    plain, windows = (read_tables([tmp_path / name]) for name in ("plain.txt", "windows.txt"))
    assert list(map(str, windows)) == list(map(str, plain)) != []


def test_dispatch_takes_the_nearest_row_of_its_own_device(tmp_path):
    """Relinks the runner as a build with this table would, compiling only what is new."""
    cpu = run(BUILD / "bin/foveal", "info").splitlines()[1].removeprefix("cpu (").removesuffix(")")
    layer = "conv in=8 out=16 kernel=3x1 stride=1x2 padding=1x0"
    images = "batch=2 channels=3 size=20x30 type=uint8"
    table = tmp_path / "table.txt"
    table.write_text(f"""format 1
        device baseline Another CPU
        {layer} size=900x900 | rows_planar rows=32
        device baseline {cpu}
        {layer} size=16x16 | rows_planar rows=1
        {layer} size=64x64 | rows_planar rows=2
        {layer} size=18x17 | Mullapudi2016
        quantile rows=3 length=1000 | radix step=64
        pyramid {images} | strided rows=2
        score {images} radius=2 | strided rows=16
        foveate {images} levels=2 gazes=4 patch=6x9 | warped_singles rows=1
    """)
    wanted = ("--tables", table, "--devices", "cpu", "--instruction-sets", "baseline")
    for step in ("plan", "dispatch"):
        tool("kernels", "--output", tmp_path, step, *wanted)
    toolchain = BUILD / "kernels/toolchain.json"
    for variant in tmp_path.glob("*.json"):
        built = BUILD / f"kernels/{variant.stem}_baseline.o"
        if not built.exists():
            compiling = ("compile", variant, "baseline", "--toolchain", toolchain)
            tool("kernels", "--output", tmp_path, *compiling)
    halide = halide_folder() / "include"
    commands = run(
        ROOT / ".venv/bin/ninja", "-C", BUILD, "-t", "commands", "-s", "bin/foveal_runner"
    )
    sources = " ".join(map(str, [*tmp_path.glob("*.cpp"), *tmp_path.glob("*.o")]))
    includes = " ".join(
        f"-I{p}" for p in (ROOT, ROOT / "runtime/include", BUILD / "kernels", halide)
    )
    (tmp_path / "bin").mkdir()
    shutil.copy(BUILD / "bin/foveal_describe", tmp_path / "bin")
    relink = commands.replace(
        "-o bin/foveal_runner",
        f"-std=c++17 -O0 {includes} {sources} -o {tmp_path}/bin/foveal_runner",
    )
    run("bash", "-c", re.sub(r"-Wl,--dependency-file=\S+", "", relink), cwd=BUILD)

    def taken(shape):
        return run(
            ROOT / ".venv/bin/python",
            "-m",
            "tuner",
            "which",
            shape,
            *BASELINE,
            env={"FOVEAL_PREFIX": str(tmp_path), "PYTHONPATH": str(ROOT / "tools")},
        )

    assert "rows=1," in taken(f"{layer} size=16x16")
    assert "rows=2," in taken(f"{layer} size=50x50")
    assert "Mullapudi2016@" in taken(f"{layer} size=18x17")
    assert "rows=1," in taken(f"{layer} size=19x17")  # That schedule serves its own shape alone.
    assert "rows=4," in taken(f"{layer} size=900x900")  # Too far from this device's rows.
    assert "step=64" in taken("quantile rows=3 length=1000")
    assert "strided.rows=2" in taken(f"pyramid {images}")
    assert "rows=16" in taken(f"score {images} radius=2")
    assert "singles.rows=1" in taken(f"foveate {images} levels=2 gazes=4 patch=6x9")
