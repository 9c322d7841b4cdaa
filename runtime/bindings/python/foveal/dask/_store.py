"""Keeps a score in Zarr, so that the later passes read it and do not compute it again."""

import os
from functools import partial
from typing import Any

from .._frameworks import Array
from ._graphs import Graph, like, to_host
from ._reading import Read, Source
from ._tiles import Box, Tiles

_MARK = "foveal_score"  # An attribute, whose value tells one score from another.


def _mark_in(store: Any) -> str | None:
    """None for an empty store. Only a score may be replaced, so anything else is an error."""
    import zarr
    from zarr.core.sync import sync
    from zarr.storage._common import make_store_path

    path = sync(make_store_path(store))
    if sync(path.is_empty()):
        return None
    try:
        mark: str = zarr.open_array(path, mode="r").attrs[_MARK]
    except (FileNotFoundError, KeyError, ValueError):
        raise FileExistsError(
            f"score_store is {store}, which holds something else than a score"
        ) from None
    return mark


def _create(store: Any, mark: str, tiles: Tiles, dtype: Any) -> None:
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
        )


def _opened(store: Any, mark: str) -> Any:
    import zarr

    array = zarr.open_array(store, mode="r+")
    if array.attrs.get(_MARK) != mark:
        raise RuntimeError(f"another score has replaced that in {store}: give each its own store")
    return array.with_config({"write_empty_chunks": True})


def _write(store: Any, mark: str, box: Box, read: Read, _: None) -> None:
    score = to_host(read())
    _opened(store, mark)[box] = score


def _read(store: Any, mark: str, box: Box, meta: Array, _: int) -> Array:
    score = _opened(store, mark)[box]
    _opened(store, mark)  # It may have been replaced meanwhile.
    return like(meta, score)


def kept_in(store: Any, score: Array, tiles: Tiles) -> Array:
    """The same array, written once and then read. Its chunks are the tiles."""
    if isinstance(store, (str, os.PathLike)) and "://" not in (store := os.fspath(store)):
        store = os.path.abspath(store)  # noqa: PTH100  Workers may start in another folder.
    _mark_in(store)
    graph, source, mark = Graph([score], str(store)), Source(score), score.name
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
