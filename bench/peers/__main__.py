"""Serves the benchmark program over standard input, a socket: one line in, one line out.

save WORKLOAD                    writes it to a .npy file, and answers with the path
prepare PEER WORKLOAD THREADS    sets up PEER, which is MODULE[:ARGUMENT...], and checks its result
time                             runs that once, and answers with the seconds
"""

import importlib
import os
import socket
import sys
import tempfile

import numpy as np

from . import workloads
from .timing import Timer


class _Server:
    def __init__(self) -> None:
        self._timer: Timer | None = None

    def save(self, workload: str) -> str:
        with tempfile.NamedTemporaryFile(suffix=".npy", delete=False) as file:
            np.save(file, workloads.make(workload))
        return file.name

    def prepare(self, peer: str, workload: str, threads: str) -> str:
        self._timer = None
        name, *arguments = peer.split(":")
        module = importlib.import_module(f".{name}", __package__)
        count = int(threads) or len(os.sched_getaffinity(0))
        self._timer = module.prepare(workloads.make(workload), count, *arguments)
        return ""

    def time(self) -> str:
        if self._timer is None:
            raise RuntimeError("no peer is prepared")
        return repr(self._timer())


def main() -> None:
    """Answers until the benchmark program ends."""
    server = _Server()
    with socket.socket(fileno=sys.stdin.fileno()) as connection:
        for line in connection.makefile():
            verb, *words = line.split()
            try:
                answer = f"ok {getattr(server, verb)(*words)}"
            except Exception as error:  # noqa: BLE001 - the benchmark's row reports any failure.
                answer = " ".join(f"{type(error).__name__}: {error}".split())
            connection.sendall(answer.encode() + b"\n")


if __name__ == "__main__":
    main()
