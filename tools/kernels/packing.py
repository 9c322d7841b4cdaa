"""Packs a fat binary as runtime/cuda/packing.h reads it. As a program, it packs the file named."""

import lzma
import struct
import sys
from pathlib import Path


def pack(path: Path) -> None:
    """In place. Its parts must not be compressed, so that what they share is stored once."""
    plain = path.read_bytes()
    settings = {"id": lzma.FILTER_LZMA1, "preset": 9, "dict_size": len(plain) + 4096}
    packed = lzma.compress(plain, lzma.FORMAT_ALONE, filters=[settings])
    path.write_bytes(struct.pack("<8sQQ", b"fvl.lzma", len(packed), len(plain)) + packed)


if __name__ == "__main__":
    pack(Path(sys.argv[1]))
