"""A C context per thread and device, since each serves one thread at a time."""

import operator
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from . import _core

CPU = 1
CUDA = 2

_MOST_THREADS = 4096


class _Contexts(threading.local):
    def __init__(self) -> None:
        self.by_device: dict[tuple[int, int], _core.Context] = {}
        self.threads = 0  # What this thread's CPU context is set to.
        self.is_alone = False


class _Settings:
    threads = 0


_contexts = _Contexts()


def set_num_threads(n: int) -> None:
    """Limits each call on the CPU, from any thread, to `n` threads. 0, the default, means all."""
    n = operator.index(n)
    if not 0 <= n <= _MOST_THREADS:
        raise ValueError(f"n is {n}, but must be from 0 to {_MOST_THREADS}")
    _Settings.threads = n


@contextmanager
def one_thread() -> Iterator[None]:
    """Keeps this thread's calls on it, whatever `set_num_threads` says."""
    before, _contexts.is_alone = _contexts.is_alone, True
    try:
        yield
    finally:
        _contexts.is_alone = before


def _context(device: tuple[int, int]) -> _core.Context:
    if device not in _contexts.by_device:
        _contexts.by_device[device] = _core.Context(*device)
    return _contexts.by_device[device]


def cpu_context() -> _core.Context:
    """This thread's context on the CPU."""
    context = _context((CPU, 0))
    if _contexts.threads != (threads := 1 if _contexts.is_alone else _Settings.threads):
        context.set_threads(threads)
        _contexts.threads = threads
    return context


def cuda_context(device: int, stream: int) -> _core.Context:
    """This thread's context on a GPU, set to `stream`."""
    context = _context((CUDA, device))
    context.set_stream(stream)
    return context
