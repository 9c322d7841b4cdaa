"""Quantiles at one shape."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from .operation import BYTES, Arguments, Buffer, Operation
from .shapes import Words
from .variants import Variant, listed_variants

_MOST_SHARES = 8
LONGEST_SORTED = 128
_LENGTH_TAGS = (8, 16, 32, 44, 64, 96, 128, 192, 512, 2048, 16384)
_LONGEST_BISECTED = 65536


class Quantile(Operation):
    """quantile, of dense rows."""

    kernel = "quantile"
    options = ("method", "nan_policy")
    _METHODS = ("linear", "lower", "higher", "nearest", "midpoint")
    _POLICIES = ("propagate", "omit", "sanitize")

    def __init__(self, words: Words) -> None:
        self.rows = words.number("rows", 1)
        self.length = words.number("length")
        self.type = words.choice("type", ("float32", "uint8"))
        self.shares = words.number("quantiles", 1, highest=4)
        self.method = self._METHODS.index(words.choice("method", self._METHODS))
        self.nan_policy = self._POLICIES.index(words.choice("nan_policy", self._POLICIES))

    def _families(self) -> list[str]:
        usable = {
            "network": self.length <= LONGEST_SORTED,
            "bisect": self.length <= _LONGEST_BISECTED,
            "block": True,
            "radix": self.rows <= 65535,
        }
        return [family for family, holds in usable.items() if holds]

    def traits(self) -> list[str]:
        is_many = self.length <= 32768 or (self.rows >= 128 and self.length <= self.rows * 1024)
        return [
            *(
                *self._families(),
                "staged",
                "q4",
                "q8",
                *["several"] * (self.shares > 1),
                *["many"] * is_many,
            ),
            *(f"upto{n}" for n in _LENGTH_TAGS if self.length <= n),
            *(f"full{n}" for n in (8, 32) if self.length == n),
        ]

    def is_served_by(self, variant: Variant) -> bool:
        return super().is_served_by(variant) and {variant.family} == variant.tags & {
            *self._families()
        }

    def forms(self, device: str) -> list[str]:
        """Of each family, the first that fits."""
        forms: dict[str, str] = {}
        for variant in listed_variants():
            is_own = (variant.kernel, variant.device, variant.type) == (
                self.kernel,
                device,
                self.type,
            )
            if is_own and self.is_served_by(variant):
                forms.setdefault(variant.family, variant.form)
        return list(forms.values())

    def signature(self) -> list[int]:
        return [self.rows, self.length, self.shares]

    def arguments(self, family: str = "") -> Arguments:
        dense = Buffer.dense(self.type, [self.length, self.rows, 1])
        return {
            "rows": replace(dense, strides=(1, self.length * (self.rows > 1), 0)),
            **{f"q_{index}": "q" for index in range(_MOST_SHARES)},
            "method": self.method,
            "nan_policy": self.nan_policy,
            "offset": 0,
            "opaque_zero": "0",
            "workers": "self->runtime.workers",
            "output": Buffer.dense("float32", [self.rows, 1, self.shares]),
        }

    def description(self) -> Mapping[str, Sequence[int]]:
        return {
            "x": [self.rows, self.length],
            "bytes": [BYTES[self.type]],
            "quantiles": [self.shares],
            "method": [self.method],
            "nan_policy": [self.nan_policy],
        }
