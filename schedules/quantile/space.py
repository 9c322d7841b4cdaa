"""The search space of quantile. cpu.cpp and gpu.cpp explain the knobs."""

import re
from collections.abc import Sequence
from typing import ClassVar

from schedules.common.space import THREADS, Schedule

_FAMILIES = {"network", "bisect", "block", "radix", "sliced", "bracketed"}
_LONGEST_SORTED = 128


class Quantile(Schedule):
    kernel = "quantile"
    options = ("method", "nan_policy", "offset")
    values: ClassVar = {
        "cpu": {
            "span": (1, 2, 4, 8, 16, 32, 64, 128, 256),
            "vectors": (2, 4, 8),
            "together": (1, 2, 4, 8),
            "passes": (1, 2, 3, 4, 5, 6, 7, 8),
            "first": (8, 10, 11, 12, 14, 16),
            "ways": (1, 2, 4, 8),
            "pieces": (1, 2, 4, 8),
            "step": (64, 128, 256, 512, 1024),
        },
        "cuda": {
            "passes": (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11),
            "first": (4, 6, 7, 8, 9, 10, 11, 12),
            "full": (2, 3, 4),
            "threads": (4, 8, 16, 32, 64, 128, 256, 512, 1024),
            "threads_y": THREADS[:6],
            "loads": (2, 4, 8, 16, 32),
            "pieces": (1, 2, 3, 4, 6, 8),
        },
    }

    @classmethod
    def forms(
        cls, device: str, traits: Sequence[str], listed: Sequence[str], signature: Sequence[int]
    ) -> list[str]:
        """Of each family, the first."""
        forms: dict[str, str] = {}
        for form in listed:
            forms.setdefault(form.partition("_")[0], form)
        return list(forms.values())

    def is_whole(self) -> bool:
        return {self.tags[0]} == _FAMILIES & {*self.tags}

    def _bits(self) -> int:
        return int(re.sub(r"\D", "", self.type))

    def _digit_bits(self) -> tuple[int, int]:
        """Of the first pass of a radix selection, and of each later one."""
        bits, passes = self._bits(), self.knobs["passes"]
        first = min(max(self.knobs["first"], -(-bits // passes)), bits)
        return first, -(-(bits - first) // max(passes - 1, 1))

    def shared_bytes(self) -> int:
        if not self.knobs:
            return 0
        if "passes" not in self.knobs:
            lengths = map(int, re.findall(r"(?:upto|full)(\d+)", "_".join(self.tags)))
            wires = min([_LONGEST_SORTED, *lengths])  # As the generator counts them.
            key = max(self._bits() // 8, 4)
            return key * self.knobs["threads"] * (wires + 1) * (1 + ("staged" in self.tags))
        first, later = self._digit_bits()
        targets = 2 * (8 if "q8" in self.tags else 4 if "q4" in self.tags else 1)
        counters: int = max(2**first, targets * 2**later) + targets * 2 ** -(
            -max(first, later) // 2
        )
        marks = self.knobs["threads"] if "full" in self.knobs else 0
        return 4 * (counters + marks + 64) * self.knobs.get("threads_y", 1)

    def fault(self) -> str | None:
        if "passes" in self.knobs and max(self._digit_bits()) > 16:
            return "a pass would count more than 16 bits"
        return super().fault()
