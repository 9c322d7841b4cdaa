"""Times calls from Python beside their peers, and lists the ten worst.

With no option it draws the shapes, types, layouts and contents of every operation from a seed.
"""

import argparse
import os
import re
import warnings
from collections.abc import Iterator
from operator import itemgetter

import cv2

import foveal
from peers.timing import least_time, timer

from . import draws, known
from .cases import Case

_ROUNDS = 3


def _race(case: Case) -> tuple[float, float, str]:
    """Our seconds, and the seconds and name of the fastest peer. They take turns."""
    ours = case.ours()
    for peer in case.peers.values():
        case.check(ours, peer())
    calls = {"": case.ours, **case.peers}
    times = dict.fromkeys(calls, float("inf"))
    for turn in range(_ROUNDS):
        for name, call in calls.items():
            if turn == 0 or times[name] < 1:
                times[name] = min(times[name], least_time(timer(call, wait=lambda: None)))
    own = times.pop("")
    best = min(times, key=times.__getitem__)
    return own, times[best], best


def _chosen(arguments: argparse.Namespace) -> Iterator[tuple[str, Case]]:
    makers = known.CASES if arguments.known else draws.drawn(arguments.seed, arguments.each)
    return ((name, make()) for name, make in makers.items() if re.search(arguments.only, name))


def main() -> None:
    """Prints a line for each case as it goes."""
    parser = argparse.ArgumentParser(prog="cliffs", description=__doc__)
    parser.add_argument("--known", action="store_true", help="time the fixed workloads instead")
    parser.add_argument("--seed", type=int, default=0, help="of each operation's first case")
    parser.add_argument("--each", type=int, default=10, help="cases for each operation")
    parser.add_argument("--only", default="", help="a regular expression for the names")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()
    foveal.set_num_threads(arguments.threads)
    cv2.setNumThreads(arguments.threads)
    warnings.simplefilter("ignore")
    lines = []
    for name, case in _chosen(arguments):
        own, theirs, peer = _race(case)
        line = f"{theirs / own:6.2f}x {own * 1e3:9.3f} ms  {name}: {case.title}; beside {peer}"
        print(line, flush=True)
        lines.append((theirs / own, line))
    print("\nThe worst:", *map(itemgetter(1), sorted(lines)[:10]), sep="\n")


if __name__ == "__main__":
    main()
