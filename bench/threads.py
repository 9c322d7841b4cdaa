"""Times large calls on 1 to 16 threads, beside what the machine gives to calls that share nothing.

Those take a thread each. On large images they share only the memory, and on small ones not that.
"""

import argparse
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import foveal

_SIDE, _CACHED_SIDE = 4096, 512


def _least(call: Callable[[], object], runs: int = 4) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def _workloads(side: int) -> dict[str, Callable[[], object]]:
    random = np.random.default_rng(1)
    noise = random.standard_normal((side, side), np.float32)
    hills = foveal.gaussian(noise, 6)
    mask = hills > 0.03
    image = np.asarray(mask * np.float32(100) + 50 + 5 * noise, np.uint8)
    labels = foveal.label(mask).labels
    layer = foveal.Conv(
        random.standard_normal((128, 128, 3, 3), np.float32), padding=1, layout="channels_last"
    )
    batch = noise.reshape(-1, 32, 64, 128)[:16]
    kernel = noise[None, None, :63, :63]
    return {
        "spot": lambda: foveal.spot(image),
        "spot, split": lambda: foveal.spot(image, split="shape"),
        "label, statistics": lambda: foveal.label(mask, stats=True),
        "distance": lambda: foveal.distance(mask),
        "measure": lambda: foveal.measure(labels, noise),
        "gaussian": lambda: foveal.gaussian(noise, 4),
        "quantile": lambda: foveal.quantile(noise, 0.95),
        "pyramid": lambda: foveal.pyramid(noise, levels=6),
        "conv, dense": lambda: layer(batch),
        "conv, 63 by 63": lambda: foveal.conv(noise[None], kernel, padding=31),
    }


def _copy_time(threads: int) -> float:
    source, target = np.ones((2, threads, 4 * _SIDE**2 // threads), np.float32)
    with ThreadPoolExecutor(threads) as pool:
        return _least(lambda: list(pool.map(np.copyto, target, source)))


def _gain_apart(call: Callable[[], object], threads: int, repeats: int) -> float:
    foveal.set_num_threads(1)

    def repeat(_: int) -> None:
        for _ in range(repeats):
            call()

    with ThreadPoolExecutor(threads) as pool:
        together = _least(lambda: list(pool.map(repeat, range(threads))), 3)
    return threads * _least(lambda: repeat(0), 2) / together


def main() -> None:
    """Prints the milliseconds on one thread, each gain over that, and the gains apart."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("threads", nargs="*", type=int, default=[2, 4, 8, 16])
    counts = [1, *parser.parse_args().threads]

    def show(title: str, times: list[float], *apart: float) -> None:
        gains = "".join(f"{gain:7.1f}x" for gain in (*(times[0] / t for t in times[1:]), *apart))
        print(f"{title:20}{times[0] * 1e3:8.1f} ms{gains}", flush=True)

    show("copy of 256 MB", [_copy_time(count) for count in counts])
    cached = _workloads(_CACHED_SIDE)
    for title, call in _workloads(_SIDE).items():
        times = []
        for count in counts:
            foveal.set_num_threads(count)
            times.append(_least(call))
        most = max(counts)
        show(title, times, _gain_apart(call, most, 1), _gain_apart(cached[title], most, 16))


if __name__ == "__main__":
    main()
