"""The search space of foveate. cpu.cpp and gpu.cpp explain the knobs."""

from typing import ClassVar

from schedules.common.space import THREADS, Schedule


class Foveate(Schedule):
    kernel = "foveate"
    options = ("laplacian", "blank_unused")
    values: ClassVar = {
        "cpu": {"rows": (1, 2, 4, 8, 16, 32, 64)},
        "cuda": {
            "threads_x": THREADS[2:7],
            "threads_y": THREADS[:6],
            "rows": (1, 2, 4, 8),
            "registers": (48, 64, 80, 96, 128, 168),
        },
    }

    def shared_bytes(self) -> int:
        """Its tables at eight levels."""
        sides = 2 if "mirrored" in self.tags else 1
        rows = self.knobs["threads_y"] * self.knobs["rows"]
        per_pixel, per_row = 8 * 2 * 8, 0
        if self.tags[0] == "warped":
            per_pixel, per_row = (8 * sides + 1) * 5 * 8, sides * 8 * 8 * 32
        return (self.knobs["threads_x"] + rows) * per_pixel + rows * per_row + 16
