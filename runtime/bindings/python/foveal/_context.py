"""A C context per thread and device, since each serves one thread at a time."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from . import _core
from ._core import CPU, CUDA, MAX_THREADS
from ._options import integer

__all__ = ["set_num_threads"]

_ByDevice = dict[tuple[int, int, bool], _core.Context]


class _Contexts(threading.local):
    def __init__(self) -> None:
        self.for_calls: _ByDevice = {}
        self.for_waits: _ByDevice = {}
        self.on_cpu: tuple[_core.Context, int] | None = None  # With the threads it is set to.
        self.is_alone = False


class _Settings:
    threads = 0


_contexts = _Contexts()


def set_num_threads(n: int) -> None:
    """Limits each call on the CPU, from any thread, to `n` threads. 0, the default, means all."""
    n = integer("n", n)
    if not 0 <= n <= MAX_THREADS:
        raise ValueError(f"n is {n}, but must be from 0 to {MAX_THREADS}")
    _Settings.threads = n


@contextmanager
def one_thread() -> Iterator[None]:
    """Keeps this thread's calls on it, whatever `set_num_threads` says."""
    before, _contexts.is_alone = _contexts.is_alone, True
    try:
        yield
    finally:
        _contexts.is_alone = before


def _context(contexts: _ByDevice, kind: tuple[int, int, bool]) -> _core.Context:
    return contexts.get(kind) or contexts.setdefault(kind, _core.Context(*kind))


def cpu_context() -> _core.Context:
    """This thread's context on the CPU."""
    threads = 1 if _contexts.is_alone else _Settings.threads
    if (known := _contexts.on_cpu) is not None and known[1] == threads:
        return known[0]
    context = _context(_contexts.for_calls, (CPU, 0, False))
    context.set_threads(threads)
    _contexts.on_cpu = context, threads
    return context


def cuda_context(device: int, stream: int, borrows: bool) -> _core.Context:
    """This thread's context on a GPU, set to `stream`. It `borrows` a framework's scratch."""
    context = _context(_contexts.for_calls, (CUDA, device, borrows))
    context.set_stream(stream)
    return context


def waiting_context(device: int, stream: int) -> _core.Context:
    """One of its own, so that a call that is being set up keeps its stream."""
    context = _context(_contexts.for_waits, (CUDA, device, False))
    context.set_stream(stream)
    return context


def free_caches(device: int) -> None:
    """Makes PyTorch and CuPy give their idle memory back to the driver. It may wait for the GPU."""
    if (torch := sys.modules.get("torch")) is not None:
        torch.cuda.empty_cache()
    if (cupy := sys.modules.get("cupy")) is not None:
        with cupy.cuda.Device(device):
            cupy.get_default_memory_pool().free_all_blocks()
