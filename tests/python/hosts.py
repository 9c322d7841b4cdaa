"""Programs that embed foveal, for what needs a process of its own: hosts.py NAME [FRAMEWORK].

Each prints "done" as its last step.
"""

import faulthandler
import json
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

import foveal
import gauges
from calls import IMAGE, ONES, OPERATIONS, REFUSALS
from conftest import arrays_of

PATIENCE = 60  # Seconds, after which a process counts as hung.
NEVER = threading.Event()
kept: list[object] = []  # Alive until the interpreter exits.


def cpu_results() -> list[bytes]:
    return [operation(IMAGE, ONES).tobytes() for operation in OPERATIONS.values()]


def starts_on_a_thread(framework: str) -> None:
    """The thread has made no call of CUDA's either, and ends before its result is read."""
    arrays = arrays_of(framework)
    image = arrays.put(IMAGE)
    with ThreadPoolExecutor(1) as pool:
        found = pool.submit(foveal.label, image, threshold=0.5).result()
    expected = foveal.label(IMAGE, threshold=0.5)
    np.testing.assert_array_equal(arrays.get(found.labels), expected.labels)


def caller_in(framework: str) -> Callable[[], None]:
    """Runs every operation, a plan and a pyramid on that framework's arrays."""
    image, ones = map(arrays_of(framework).put, (IMAGE, ONES))
    plan, pyramid = foveal.Conv(ones[None, None]), foveal.pyramid(image, levels=3)
    kept.extend((plan, pyramid, foveal.spot(image)))

    def call() -> None:
        plan(image[None])
        foveal.foveate(pyramid, ones, patch_size=8)
        for operation in OPERATIONS.values():
            operation(image, ones)

    return call


def start_daemon(call: Callable[[], object], then: Callable[[], object]) -> threading.Thread:
    """Returns once the thread has made the call, and so has its contexts and their workers."""
    has_called = threading.Event()

    def work() -> None:
        call()
        has_called.set()
        then()

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    assert has_called.wait(PATIENCE)
    return thread


def repeat(call: Callable[[], object], until: threading.Event) -> None:
    """While another thread has the GIL, this one is most likely inside a call."""
    while not until.is_set():
        call()


def by_os_fork(child: Callable[[], int]) -> int | None:
    if (process := os.fork()) == 0:
        status = 1
        try:
            status = child()
        finally:
            os._exit(status)
    return os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])


def by_multiprocessing(child: Callable[[], int]) -> int | None:
    process = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(child()))
    process.start()
    process.join()
    return process.exitcode


def forks(framework: str) -> None:
    """CUDA does not survive a fork, so the children use the CPU whatever their parent used."""
    foveal.set_num_threads(3)
    threads = gauges.thread_count()
    expected = cpu_results()
    assert gauges.thread_count() > threads, "no call was parallel"
    plan = foveal.Conv(ONES[None, None])
    filtered = plan(IMAGE[None])

    def child() -> int:
        signal.alarm(PATIENCE)
        is_same = cpu_results() == expected
        foveal.set_num_threads(2)
        return int(not (is_same and np.array_equal(plan(IMAGE[None]), filtered)))

    call = caller_in(framework)
    call()
    assert [by_os_fork(child), by_multiprocessing(child)] == [0, 0]
    forked = threading.Event()
    start_daemon(call, NEVER.wait)
    busy = start_daemon(call, partial(repeat, call, forked))
    assert [fork(child) for fork in (by_os_fork, by_multiprocessing) * 3] == [0] * 6
    forked.set()
    busy.join()
    assert cpu_results() == expected


def exits(framework: str) -> None:
    """The busy threads use NumPy, since one that ends inside PyTorch can abort the process."""
    foveal.set_num_threads(3)
    start_daemon(caller_in(framework), NEVER.wait)
    # The second is so short that it is sure to end while the interpreter shuts down.
    for call in (caller_in("numpy"), partial(foveal.quantile, ONES, 0.5)):
        start_daemon(call, partial(repeat, call, NEVER))


def calls_often(framework: str) -> None:
    """Prints what a round of calls adds."""
    foveal.set_num_threads(1)  # With more, the scratch that is kept depends on a race.
    image, ones = map(arrays_of(framework).put, (IMAGE[:12, :16].copy(), ONES))

    def work() -> None:
        for operation in OPERATIONS.values():
            operation(image, ones)
        foveal.Conv(ones[None, None])(image[None])
        foveal.label(image, threshold=0.5, intensity=image)
        for call in REFUSALS:
            with pytest.raises((TypeError, ValueError)):
                call(image, ones)

    added = gauges.growth(
        work,
        40,
        references=lambda: sys.getrefcount(image) + sys.getrefcount(ones),
        objects=gauges.python_blocks,
        gpu_bytes=partial(gauges.gpu_bytes, framework),
        heap_bytes=gauges.heap_bytes,
    )
    print(json.dumps(added))


def starts_many_threads() -> None:
    """Prints what each leaves behind."""

    def work() -> None:
        with ThreadPoolExecutor(1) as pool:
            pool.submit(foveal.spot, IMAGE).result()

    foveal.set_num_threads(3)
    added = gauges.growth(work, 4, threads=gauges.thread_count, heap_bytes=gauges.heap_bytes)
    print(json.dumps(added))


def bare() -> None:
    """For a process that can find no GPU and no compiler."""

    class OnTheGpu:
        def __dlpack_device__(self) -> tuple[int, int]:
            return 2, 0

    expected = cpu_results()
    try:
        foveal.label(OnTheGpu())
    except RuntimeError as error:
        print(error)
    assert cpu_results() == expected
    assert not {"cupy", "dask", "halide", "jax", "scipy", "torch"} & set(sys.modules)


if __name__ == "__main__":
    faulthandler.enable()
    globals()[sys.argv[1]](*sys.argv[2:])
    print("done")
