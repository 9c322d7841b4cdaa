"""The 0.95 quantile of each row by other libraries."""

import importlib
import math
from functools import partial
from typing import Any

import numpy as np

import foveal

from .timing import Timer, graph_timer, least_time, timer
from .workloads import Array

_Q = 0.95
_LONGEST_FOR_TORCH = 2**24


def _gpu(rows: Array) -> tuple[Timer, Any]:
    """The fastest of four routines. Those that can be are replayed as a graph."""
    torch, cupy = importlib.import_module("torch"), importlib.import_module("cupy")
    x = torch.as_tensor(rows, device="cuda")
    length = rows.shape[1]
    share, rank = math.modf(_Q * (length - 1))
    low = int(rank)

    def sort() -> Any:
        ordered = x.sort().values
        return ordered[:, low].lerp(ordered[:, low + 1], share)

    def top_k() -> Any:
        pair = x.topk(length - low, sorted=False).values.topk(2, largest=False).values
        return pair[:, 0].lerp(pair[:, 1], share)

    waiting = [partial(cupy.quantile, cupy.asarray(x), _Q, axis=1)]
    waiting += [partial(torch.quantile, x, _Q, dim=1)] * (length <= _LONGEST_FOR_TORCH)
    ways = [(graph_timer(run, 1), run) for run in (sort, top_k)]
    ways += [(timer(run, torch.cuda.synchronize), run) for run in waiting]
    best, run = min(ways, key=lambda way: least_time(way[0]))
    return best, torch.as_tensor(run()).cpu().numpy()


def prepare(rows: Array, _threads: int, library: str) -> Timer:
    """Checks the peer's result against foveal's. NumPy has one thread."""
    if library == "gpu":
        seconds, result = _gpu(rows)
    else:
        run = partial(np.quantile, rows, _Q, axis=1)
        seconds, result = timer(run, wait=lambda: None), run()
    # The peers work out the rank in float32.
    np.testing.assert_allclose(result, foveal.quantile(rows, _Q), atol=1e-4)
    return seconds
