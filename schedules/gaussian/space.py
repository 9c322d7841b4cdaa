"""The search space of score. cpu.cpp and gpu.cpp explain the knobs."""

from collections.abc import Sequence
from typing import ClassVar

from schedules.common.space import Schedule

_LARGEST_RADIUS = 32
_RETIRED_RADII = range(25, 385)  # A blur this wide runs on a coarse grid.


class Score(Schedule):
    kernel = "score"
    can_be_autoscheduled = False
    values: ClassVar = {
        "cpu": {
            "span": (128, 256, 512, 1024, 2048, 4096),
            "rows": (16, 32, 64, 128),
            "vectors": (2, 4, 8),
        },
        "cuda": {
            "threads": (64, 128, 256, 512),
            "rows": (4, 8, 12, 16, 24, 32),
            "registers": (48, 64, 80, 96, 128),
        },
    }

    @classmethod
    def is_retired(cls, words: Sequence[str]) -> bool:
        radii = (word.removeprefix("radius=") for word in words if word.startswith("radius="))
        return any(radius.isdecimal() and int(radius) in _RETIRED_RADII for radius in radii)

    def _goes_in_runs(self) -> bool:
        return any(tag.startswith("upto") for tag in self.tags)

    def fault(self) -> str | None:
        if (
            self.device == "cuda"
            and self._goes_in_runs()
            and self.knobs["threads"] % self.knobs["rows"]
        ):
            return "rows must divide threads"
        return super().fault()

    def shared_bytes(self) -> int:
        radius = 5 if "5" in self.tags else _LARGEST_RADIUS
        size = 8 if self.type == "float64" else 4
        tiles = 2 if self._goes_in_runs() else 1
        return (tiles * self.knobs["threads"] + 2 * radius + 2) * self.knobs["rows"] * size
