"""Programs that embed foveal, for what needs a process of its own: hosts.py NAME [FRAMEWORK].

Each prints "done" as its last step.
"""

import faulthandler
import gc
import json
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pickle import dumps, loads

import numpy as np
import pytest

import foveal
import gauges
from calls import IMAGE, ONES, OPERATIONS, REFUSALS
from conftest import Unknown, arrays_of, keep_busy, need_gpu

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

    # Python 3.10 gives a function a cache at its 1024th call.
    for _ in range(1024 * (sys.version_info < (3, 11))):
        work()
    added = gauges.growth(
        work,
        40,
        references=lambda: sys.getrefcount(image) + sys.getrefcount(ones),
        objects=gauges.python_blocks,
        gpu_bytes=partial(gauges.gpu_bytes, framework),
        heap_bytes=gauges.heap_bytes,
    )
    print(json.dumps(added))


def frees_while_a_stream_waits_for_python(victim: str) -> None:
    """A thread needs the GIL to open the stream, while this one frees memory."""
    cupy = need_gpu("cupy")
    image = cupy.asarray(IMAGE)
    doomed = (
        foveal.Conv(image[None, None]) if victim == "Conv" else foveal.im2col(Unknown(image), 3)
    )
    if victim == "consumer":
        doomed = cupy.from_dlpack(doomed)
    stream, gate = cupy.cuda.Stream(non_blocking=True), threading.Event()
    faulthandler.dump_traceback_later(PATIENCE / 4, exit=True)
    stream.launch_host_func(gate.wait, None)
    threading.Timer(0.5, gate.set).start()
    del doomed
    stream.synchronize()
    faulthandler.cancel_dump_traceback_later()


def takes_flipped_views(framework: str) -> None:
    cupy, arrays = need_gpu("cupy"), arrays_of(framework)
    image = (100 * IMAGE[None]).astype(np.uint8)
    weight = np.arange(30).reshape(2, 1, 3, 5)
    for dtype in ("float32", "uint8", "int16", "float64"):
        on_host, on_gpu = (put(weight.astype(dtype)) for put in (np.asarray, cupy.asarray))
        for flip in (np.s_[..., ::-1], np.s_[::-1, ::-1, ::-1, ::-2]):
            expected = foveal.conv(image, on_host[flip].copy())
            layer = foveal.Conv(on_gpu[flip])
            for call in (partial(foveal.conv, weight=on_gpu[flip]), layer, loads(dumps(layer))):
                np.testing.assert_array_equal(arrays.get(call(arrays.put(image))), expected)
    flipped, expected = cupy.asarray(IMAGE)[::-1, ::-1], IMAGE[::-1, ::-1].copy()
    for first in (flipped, arrays.put(expected)):
        found = foveal.label(first, threshold=0.5, intensity=flipped).intensity_max
        wanted = foveal.label(expected, threshold=0.5, intensity=expected).intensity_max
        np.testing.assert_array_equal(cupy.from_dlpack(found).get(), wanted)


def loses_a_jax_input(way: str, role: str) -> None:
    """The call is queued behind other work, while JAX fills whatever memory it has."""
    cupy, jax = need_gpu("cupy"), need_gpu("jax")
    stream = cupy.cuda.Stream(non_blocking=True)
    values = np.round(8 * IMAGE[None, None, :64, :64])
    in_cupy, in_jax = cupy.asarray(values), jax.numpy.asarray(values)
    spoil = jax.jit(lambda x: x - 1000)
    spoil_in_place = jax.jit(lambda x: x - 1000, donate_argnums=0)
    for _ in range(3):  # The first turn compiles, which waits.
        given = (in_jax + 0).block_until_ready()
        with stream:
            keep_busy(cupy, 20)
            if role == "image":
                result = cupy.from_dlpack(foveal.conv(given, in_cupy, stream=stream.ptr))
            else:
                result = foveal.conv(in_cupy, given)
        spoilt = [spoil_in_place(given)] if way == "donated" else []
        if way == "deleted":
            given.delete()
        del given
        gc.collect()  # JAX lets go of an export only then.
        spoilt += [spoil(in_jax).block_until_ready() for _ in range(50)]
        was_queued = not stream.done
        stream.synchronize()
        assert result.item() == (values * values).sum()
        del result
    assert was_queued


def fills_the_cache(framework: str) -> None:
    """Leaves the driver less than the scratch needs, and then less than a plan's weights."""
    arrays, module = arrays_of(framework), sys.modules[framework]
    image = arrays.put(np.ones((1, 8192, 8192), np.uint8))  # Its float32 copy takes 256 MiB.
    weight = arrays.put(np.ones((4096, 16384, 1, 1), np.float32))
    ones = arrays.put(ONES)
    gauge = module.cuda.mem_get_info if framework == "torch" else module.cuda.runtime.memGetInfo
    for operation in OPERATIONS.values():
        operation(image[0, :64, :64], ones)
    place = {"device": "cuda"} if framework == "torch" else {}
    blocks = []
    for size in (1 << 30, 1 << 24):
        while gauge()[0] > size + (1 << 25):
            blocks.append(module.empty(size, dtype=module.uint8, **place))
    del blocks
    assert arrays.get(foveal.spot(image[0], threshold=0.5, max_components=1).area) == 8192**2
    assert gauge()[0] < 1 << 28, "the cache was emptied"
    foveal.Conv(weight)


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
