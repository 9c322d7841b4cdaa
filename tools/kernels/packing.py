"""Packs fat binaries into one archive, as runtime/cuda/packing.h reads it.

Usage: packing.py ARCHIVE FATBIN...    where @FILE stands for the lines of that file
"""

import argparse
import lzma
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

_MARK = b"fvl.lzma"
_MEMBER = struct.Struct("<QQQQ")
_ALIGNMENT = 16
# Neighbours share much. But to load one, all before it in its stream must be unpacked.
_LONGEST_STREAM = 6_000_000
# A GPU's instruction has 16 bytes.
_SETTINGS = {"id": lzma.FILTER_LZMA1, "preset": 9, "lc": 1, "lp": 3, "pb": 4}


def _streams(images: Sequence[bytes]) -> Iterator[list[bytes]]:
    stream: list[bytes] = []
    for image in images:
        if stream and sum(map(len, stream)) + len(image) > _LONGEST_STREAM:
            yield stream
            stream = []
        stream.append(image + bytes(-len(image) % _ALIGNMENT))
    yield stream


def pack(images: Sequence[bytes]) -> bytes:
    """Their parts must not be compressed, so that what they share is stored once."""
    table, packed = _MARK, b""
    for stream in _streams(images):
        plain = b"".join(stream)
        settings = _SETTINGS | {"dict_size": len(plain) + 4096}
        compressed = lzma.compress(plain, lzma.FORMAT_ALONE, filters=[settings])
        start, before = len(_MARK) + len(images) * _MEMBER.size + len(packed), 0
        for image in stream:
            table += _MEMBER.pack(start, len(compressed), before, len(image))
            before += len(image)
        packed += compressed
    return table + packed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(fromfile_prefix_chars="@")
    parser.add_argument("archive", type=Path)
    parser.add_argument("fatbins", type=Path, nargs="+")
    arguments = parser.parse_args()
    arguments.archive.write_bytes(pack([path.read_bytes() for path in arguments.fatbins]))
