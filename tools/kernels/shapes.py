"""Reads the words that describe a shape, like `in=64 size=56x56 layout=channels_last`."""

import re
from collections.abc import Sequence

_LARGEST = 2**31 - 1
LONGEST_SIDE = 2**30


class Words:
    """Hands out each word once, and remembers those that differ from their default.

    Every method raises ValueError with a message for the user.
    """

    def __init__(self, words: Sequence[str]) -> None:
        self._given: dict[str, str] = {}
        self._known: list[str] = []
        self._kept: list[str] = []
        for word in words:
            name, equals, value = word.partition("=")
            if not equals:
                raise ValueError(f"expected name=value, not {word!r}")
            if name in self._given:
                raise ValueError(f"{name} is set twice")
            self._given[name] = value

    def text(self, name: str, default: str | None = None) -> str:
        """The value as it was written. Without a default it must be there."""
        self._known.append(name)
        value = self._given.pop(name, default)
        if value is None:
            raise ValueError(f"{name} is missing")
        if value != default:
            self._kept.append(f"{name}={value}")
        return value

    def choice(self, name: str, choices: Sequence[str]) -> str:
        """One of `choices`, of which the first is the default."""
        value = self.text(name, choices[0])
        if value not in choices:
            raise ValueError(f"{name} is {value!r}, but must be one of {', '.join(choices)}")
        return value

    def number(
        self, name: str, default: int | None = None, lowest: int = 1, highest: int = _LARGEST
    ) -> int:
        """A whole number."""
        return self.numbers(name, 1, default, lowest, highest)[0]

    def numbers(
        self,
        name: str,
        axes: int | None,
        default: int | None = None,
        lowest: int = 1,
        highest: int = _LARGEST,
    ) -> tuple[int, ...]:
        """Numbers joined by x: one for all axes, or one for each. With None, any count."""
        text = self.text(name, None if default is None else str(default))
        return parse_numbers(name, text, axes, lowest, highest)

    def finish(self) -> str:
        """The same shape in its shortest words, once all that are known were taken."""
        for name in self._given:
            raise ValueError(f"{name} is unknown; the words are {', '.join(self._known)}")
        return " ".join(self._kept)


def parse_numbers(
    name: str, text: str, axes: int | None, lowest: int, highest: int = _LARGEST
) -> tuple[int, ...]:
    """See `Words.numbers`."""
    if not re.fullmatch(r"[0-9]{1,10}(x[0-9]{1,10})*", text):
        raise ValueError(f"{name} is {text!r}, but must be like 3 or 3x3")
    values = tuple(int(part) for part in text.split("x"))
    if not all(lowest <= value <= highest for value in values):
        raise ValueError(f"{name} is {text}, but must be from {lowest} to {highest}")
    if axes is not None and len(values) not in (1, axes):
        raise ValueError(f"{name} is {text}, but must be one number" + f" or {axes}" * (axes > 1))
    return values * axes if axes is not None and len(values) == 1 else values
