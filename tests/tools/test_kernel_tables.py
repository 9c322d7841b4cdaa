"""What the build's dispatch tables point at."""

import lzma
import re
import struct

import pytest

from commands import BUILD, tool
from kernels.variants import TableError, read_kernels

KERNELS = BUILD / "kernels"


def test_each_gpu_variant_unpacks_to_its_own_code():
    tables = "".join(path.read_text() for path in KERNELS.glob("*_variants.cpp"))
    modules = re.findall(r"Module (\w+)_module\{(\w+)_fatbin, (\d+)\}", tables)
    if "_fatbin" not in tables:
        pytest.skip("the build has no GPU code")
    assert len(modules) > 100
    for variant, kernel, member in modules:
        archive = (KERNELS / f"{kernel}.fatbin").read_bytes()
        at, length, start, size = struct.unpack_from("<4Q", archive, 8 + 32 * int(member))
        plain = lzma.LZMADecompressor().decompress(archive[at : at + length], start + size)
        own = (KERNELS / f"{variant}.fatbin").read_bytes()
        assert plain[start:].rstrip(b"\0") == own.rstrip(b"\0"), variant


@pytest.mark.parametrize(
    ("built", "copying", "labelling"),
    [
        ("baseline avx2 avx512", "baseline", "baseline avx2"),
        ("avx512 baseline", "baseline", "baseline avx512"),
        ("avx512", "avx512", "avx512"),
    ],
)
def test_a_variant_is_compiled_up_to_its_ceiling(tmp_path, built, copying, labelling):
    plan = ("plan", "--devices", "cpu", "--instruction-sets", *built.split())
    tool("kernels", "--output", tmp_path, *plan)

    def sets(stem):
        return re.findall(rf" cpu fvl_{stem}_\w+ (\w+) ", (tmp_path / "variants.cmake").read_text())

    assert sets("repack_cpu_uint8_copy") == copying.split()
    assert sets("label_cpu_uint8_rows") == labelling.split()
    assert sorted(sets("repack_cpu_uint16_single")) == sorted(built.split())


def test_an_unknown_ceiling_is_refused_with_its_line(tmp_path):
    path = tmp_path / "variants.txt"
    path.write_text("kernel blur\ntags planar\nupto avx cpu float32 planar\n")
    with pytest.raises(TableError, match=":3: 'avx' is not one of baseline, avx2, avx512"):
        read_kernels(path)
