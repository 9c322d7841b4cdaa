"""Progress on the terminal, with nothing but the standard library: `measure` runs anywhere."""

import sys
import time


class Progress:
    """Keeps a step's deadline, and shows one line that a terminal rewrites and a log repeats."""

    _SECONDS_BETWEEN_LOG_LINES = 10

    def __init__(self, step: str, budget: float) -> None:
        self._step = step
        self._start = self._shown = time.monotonic()
        self._budget = budget

    def left(self) -> float:
        """Seconds until the deadline."""
        return self._start + self._budget - time.monotonic()

    def show(self, text: str, last: bool = False) -> None:
        """With `last`, the line stays."""
        now = time.monotonic()
        line = f"{self._step}: {text} ({now - self._start:.0f} of {self._budget:.0f} s)"
        if sys.stderr.isatty():
            print(f"\r{line}\033[K", end="\n" * last, file=sys.stderr, flush=True)
        elif last or now - self._shown >= self._SECONDS_BETWEEN_LOG_LINES:
            print(line, file=sys.stderr, flush=True)
            self._shown = now
