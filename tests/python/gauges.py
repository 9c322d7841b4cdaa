"""What a process holds, and how fast that grows."""

import ctypes
import gc
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np


class _Mallinfo(ctypes.Structure):
    _fields_ = (("counts", ctypes.c_size_t * 10),)


_mallinfo = ctypes.CDLL(None).mallinfo2
_mallinfo.restype = _Mallinfo


def thread_count() -> int:
    return len(list(Path("/proc/self/task").iterdir()))


def python_blocks() -> int:
    """Without the names that Python's attribute cache collects, a few thousand in the end."""
    (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
    return sys.getallocatedblocks()


def heap_bytes() -> int:
    """What malloc has handed out. Unlike the resident size, it shows a single lost block."""

    counts = _mallinfo().counts
    return counts[4] + counts[7]  # hblkhd and uordblks.


def gpu_bytes(framework: str) -> int:
    """What the framework's arrays hold, once all work has run."""
    module = sys.modules[framework]
    if framework == "torch":
        module.cuda.synchronize()
        return module.cuda.memory_allocated()
    if framework == "cupy":
        module.cuda.Device().synchronize()
        return module.get_default_memory_pool().used_bytes()
    return 0


def growth(work: Callable[[], None], rounds: int, **gauges: Callable[[], int]) -> dict[str, float]:
    """Of each gauge, per round, in the median batch: caches fill or empty only in a few."""
    readings = np.zeros((6, len(gauges)))
    for reading in readings:
        for _ in range(rounds):
            work()
        gc.collect()
        reading[:] = [gauge() for gauge in gauges.values()]
    return dict(zip(gauges, np.median(np.diff(readings, axis=0), axis=0) / rounds, strict=True))
