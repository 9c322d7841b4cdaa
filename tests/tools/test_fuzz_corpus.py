"""The seeds of every fuzz target, and all that one ever found, still pass."""

import pytest

from commands import BUILD, ROOT, run

FOLDERS = sorted((ROOT / "tests/fuzz/corpus").iterdir())


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_corpus_replays(folder):
    files = sorted(folder.iterdir())
    printed = run(BUILD / f"bin/{folder.name}_fuzzer", *files, timeout=120)
    assert files
    assert [file for file in files if str(file) not in printed] == []
