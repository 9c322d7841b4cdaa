"""Times a peer, and picks its best routine for a step."""

import importlib
import sys
import time
from collections.abc import Callable
from typing import Any

Timer = Callable[[], float]
Routine = Callable[..., Any]


def timer(run: Callable[[], object], wait: Callable[[], object]) -> Timer:
    """`wait` returns when the device is idle."""

    def seconds() -> float:
        start = time.perf_counter()
        run()
        wait()
        return time.perf_counter() - start

    return seconds


def least_time(seconds: Timer) -> float:
    """Of up to 20 runs, within about a fifth of a second."""
    times = [seconds()]
    while len(times) < 20 and sum(times) < 0.2:
        times.append(seconds())
    return min(times)


def graph_timer(run: Callable[[], object], calls: int) -> Timer:
    """Replays PyTorch's capture of `run`, which makes this many calls, between two events."""
    torch = importlib.import_module("torch")
    run()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        run()
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))

    def seconds(_keeps_its_tensors_alive: object = run) -> float:
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end)) / 1e3 / calls

    return seconds


class Steps:
    """Runs each step with whichever of its routines was fastest the first time it was met."""

    def __init__(self, wait: Callable[[], object]) -> None:
        self._wait = wait
        self._best: dict[tuple[Routine, ...], Routine] = {}

    def run(self, routines: tuple[Routine, ...], *arguments: object) -> Any:
        """The result of the fastest routine."""
        if routines not in self._best:
            times = {routine: self._least_time(routine, arguments) for routine in routines}
            self._best[routines] = min(times, key=times.__getitem__)
            report = (f"{routine.__name__} {1e6 * t:.0f} µs" for routine, t in times.items())
            print("peer step:", ", ".join(report), file=sys.stderr)
        return self._best[routines](*arguments)

    def _least_time(self, routine: Routine, arguments: tuple[object, ...]) -> float:
        seconds = timer(lambda: routine(*arguments), self._wait)
        return min(seconds() for _ in range(5))
