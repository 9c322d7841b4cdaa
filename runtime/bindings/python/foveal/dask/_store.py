"""Keeps a score in Zarr, so that the later passes read it and do not compute it again."""

import os
from functools import partial
from pathlib import Path
from typing import Any

import fsspec

from .._frameworks import Array
from ._graphs import Graph, like, to_host
from ._reading import Read, Source
from ._tiles import Box, Tiles

_MARK = "foveal_score"  # An attribute, whose value tells one score from another.


def _mark_in(store: str) -> str | None:
    """None for an empty store. Only a score may be replaced, so anything else is an error."""
    import zarr

    files, path = fsspec.url_to_fs(store)
    if not (names := files.ls(path, detail=False) if files.exists(path) else []):
        return None
    inside = {name.removeprefix(path).strip("/") for name in names}
    if {"zarr.json"} <= inside <= {"zarr.json", "c"} and (
        mark := zarr.open(store, mode="r").attrs.get(_MARK)
    ):
        return str(mark)
    raise FileExistsError(f"score_store is {store}, which holds something other than a score")


def _create(store: str, mark: str, tiles: Tiles, dtype: Any) -> None:
    import zarr

    # After a worker's death this may run again, and must then leave the finished tiles.
    if _mark_in(store) != mark:
        zarr.create_array(
            store,
            shape=tiles.batch + tiles.shape,
            chunks=tuple(map(max, tiles.chunks)),
            dtype=dtype,
            compressors=None,  # Noise hardly shrinks.
            attributes={_MARK: mark},
            overwrite=True,
            zarr_format=3,
        )


def _opened(store: str, mark: str) -> Any:
    import zarr

    array = zarr.open_array(store, mode="r+")
    if array.attrs.get(_MARK) != mark:
        raise RuntimeError(f"another score has replaced that in {store}: give each its own store")
    return array.with_config({"write_empty_chunks": True})


def _write(store: str, mark: str, box: Box, read: Read, _: None) -> None:
    score = to_host(read())
    _opened(store, mark)[box] = score


def _read(store: str, mark: str, box: Box, meta: Array, _: int) -> Array:
    score = _opened(store, mark)[box]
    _opened(store, mark)  # It may have been replaced meanwhile.
    return like(meta, score)


def kept_in(store: Any, score: Array, tiles: Tiles) -> Array:
    """The same array, written once and then read. Its chunks are the tiles."""
    if not isinstance(store, (str, os.PathLike)):
        raise TypeError(f"score_store is {store!r}, but must be a path or a URL")
    if "://" not in (store := os.fspath(store)):
        store = str(Path(store).expanduser().absolute())  # Workers may start in another folder.
    _mark_in(store)
    graph, source, mark = Graph([score], store), Source(score), score.name
    created = graph.add("create", [0], partial(_create, store, mark, tiles, score.dtype))
    writes = [
        graph.add(
            "write",
            at,
            partial(_write, store, mark, images + box),
            source.reader(graph, images + box),
            created,
        )
        for at, images, box in tiles.boxes()
    ]
    written = graph.add("written", [0], len, writes)
    graph.close(written)
    for at, images, box in tiles.boxes():
        graph.add("stored", at, partial(_read, store, mark, images + box, score._meta), written)
    return graph.array("stored", tiles.chunks, score._meta)
