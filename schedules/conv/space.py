"""The search space of conv. cpu.cpp and gpu.cpp explain the knobs."""

import math
import re
from collections.abc import Sequence
from typing import ClassVar

from schedules.common.space import THREADS, Schedule, Target

_FAMILIES = ("tensor", "taps", "groups", "rows", "channels", "gemm", "split")
_PACKED_TILES = {"packed3": 1, "packed4": 4}  # The most that 16 pixels hold. They are not searched.
_FLAT_FAMILIES = ("gemm", "split")
# The traits that a generator can use, apart from the family and the window.
_FACTS = ("planar", "interleaved", "depthwise", "load4", "store4", "groups4", "pixels4")
_WINDOW = re.compile(r"(?:(\d+)x)?(\d+)x(\d+)(?:s(\d+))?")
# A kernel's side.
_LONGEST_STAGED = 33
_LONGEST_UNROLLED = 31
_MOST_TAPS = 4096  # Of the family "taps".
_MOST_GPU_SUMS = 128
_LONGEST_PLAIN_SUM = 512  # As in runtime/ops/conv/conv_shapes.h.


def _is_unrolled(window: re.Match[str]) -> bool:
    return all(int(side or 1) <= _LONGEST_UNROLLED for side in window.groups()[:3])


def _steps(tags: Sequence[str]) -> list[str]:
    """The tags that make the stride and dilation constants, best first."""
    windows = [found[0] for found in map(_WINDOW.fullmatch, tags) if found and _is_unrolled(found)]
    return windows + [tag for tag in tags if tag.startswith("step")]


class Conv(Schedule):
    kernel = "conv"
    options = ("padding_mode", "activation")
    values: ClassVar = {
        "cpu": {
            "tile_x": (1, 2, 3, 4, 5, 6, 7, 8, 12, 14),
            "tile_y": (1, 2, 3, 4, 6, 7, 8),
            "tile_c": (1, 2, 3, 4, 6, 8),
            "tile_g": (1, 2, 4),
            "span": (2, 4, 8, 16, 32, 64, 256),
            "rows": (1, 2, 4, 8, 16, 32, 64),
            "slab": (1, 2, 4, 8, 16, 32),
            "unroll": (1, 2, 4),
        },
        "cuda": {
            "tile_x": (1, 2, 4, 7, 8, 12, 15, 16),
            "tile_y": (1, 2, 4, 7, 8, 14, 16, 32),
            "tile_c": (1, 2, 4, 8, 16),
            "tile_g": (1, 4),
            "threads_x": (1, 2, 4, 7, 8, 14, 16, 28, 32, 56, 64, 128, 256),
            "threads_y": THREADS[:5],
            "threads_c": THREADS[:6],
            "threads_g": THREADS[:7],
            "depth": (1, 2, 3, 4, 8, 16, 32),
            "unroll": (1, 2),
            "blocks": (1, 2, 3, 4, 6, 8, 12),
            "pixels": (0, 64, 128, 192, 256, 384),
            "channels": (0, 32, 64, 128),
            "parts": (0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32),
            "registers": (40, 48, 64, 80, 96, 128, 168, 255),
        },
    }

    @classmethod
    def forms(
        cls, device: str, traits: Sequence[str], listed: Sequence[str], signature: Sequence[int]
    ) -> list[str]:
        on_gpu, interleaved, window = device == "cuda", "interleaved" in traits, _steps(traits)[:1]
        inputs, outputs = signature[2:4]  # Of one group.
        forms = []
        # No other family's result is near that of TF32.
        for family in ["tensor"] if "tf32" in traits else (f for f in _FAMILIES if f in traits):
            flat = family in _FLAT_FAMILIES
            unused = {"depthwise"} if flat else {"load4", "pixels4"}
            if not on_gpu:
                unused |= {"load4", "store4", "groups4", "pixels4"}
            tags = [family, *(tag for tag in _FACTS if tag in traits and tag not in unused)]
            if not on_gpu and family == "channels" and interleaved:
                tags += ["shallow"] * ("shallow" in traits)
            if family == "tensor":
                forms.append([family, *["tf32"] * ("tf32" in traits)])
            elif family == "taps":
                forms.append([family, "planar", "depthwise"])
            elif flat:
                is_wide = min(inputs, outputs) >= 4
                forms += [tags] * (is_wide and (on_gpu or (interleaved and family == "gemm")))
            elif family != "channels" or (outputs >= 4 and (interleaved or not on_gpu)):
                forms.append(tags + window)
                if on_gpu and window and family != "groups":
                    forms.append([*tags, "staged", *window])
        return ["_".join(tags + ["blocked"] * ("long" in traits)) for tags in forms]

    @classmethod
    def demanded_tags(cls, words: Sequence[str]) -> list[str]:
        shape = {name: value.split("x") for name, _, value in (w.partition("=") for w in words)}
        try:
            kernel = [int(side) for side in shape["kernel"]]
            taps = math.prod(kernel * len(shape["size"]) if len(kernel) == 1 else kernel)
            terms = taps * int(shape["in"][0]) // int(shape.get("groups", "1")[0])
        except (KeyError, ValueError, ZeroDivisionError):
            return []  # The front will say what is wrong.
        return ["blocked"] * (terms > _LONGEST_PLAIN_SUM)

    def _window(self) -> re.Match[str] | None:
        return next(filter(None, map(_WINDOW.fullmatch, self.tags)), None)

    def is_whole(self) -> bool:
        window = self._window()
        return (
            {self.tags[0]} == {*_FAMILIES, *_PACKED_TILES} & {*self.tags}
            and bool({"tensor", "planar", "interleaved"} & {*self.tags})
            and (self.tags[0] != "taps" or {"planar", "depthwise"} <= {*self.tags})
            and ("staged" not in self.tags or bool(_steps(self.tags)))
            and (window is None or _is_unrolled(window))
        )

    def _block(self, axis: str) -> int:
        return self.knobs.get(f"tile_{axis}", 1) * self.knobs.get(f"threads_{axis}", 1)

    def shared_bytes(self) -> int:
        knobs = self.knobs
        x, y, c, g = map(self._block, "xycg")
        if self.tags[0] in _FLAT_FAMILIES:
            return 4 * (x + 4 + c) * knobs["depth"]
        if self.tags[0] == "taps":
            return 4 * (2 * _MOST_TAPS + 3 * x + 2 * knobs["threads_x"])
        if "staged" not in self.tags:
            return 0
        if window := self._window():
            high, wide, stride = int(window[2]), int(window[3]), int(window[4] or 1)
            spare_rows = spare_columns = 0
        else:  # The copy rounds the tile up to whole strips, and to two rows for each thread.
            high = wide = 15 if "upto15" in self.tags else _LONGEST_STAGED
            stride = 1 + ("step2" in self.tags)
            lanes = 32 if "interleaved" in self.tags and knobs["depth"] > 1 else 16
            spare_rows = 2 * self.product("threads") // lanes + 4 * knobs["unroll"]
            spare_columns = _LONGEST_STAGED - wide + -x * stride % 16 + stride - 1
        pixels = ((x - 1) * stride + wide + spare_columns) * ((y - 1) * stride + high + spare_rows)
        return 4 * (pixels + high * wide * c) * g * knobs["depth"]

    def fault(self) -> str | None:
        if (most := _PACKED_TILES.get(self.tags[0])) and self.knobs["tile_x"] > most:
            return f"tile_x must be at most {most}"
        if self.device == "cpu":
            return None
        if self.tags[0] == "tensor":
            is_vast = self.knobs["pixels"] > 192 and self.knobs["channels"] > 64
            return "with 128 channels, pixels must be at most 192" if is_vast else None
        if self.tags[0] in _FLAT_FAMILIES and (
            any(self.knobs[name] % 4 for name in ("tile_x", "tile_c", "depth"))
            or any(self.knobs[name] % 2 for name in ("threads_x", "threads_c"))
        ):
            return "tiles and depth must be multiples of 4, and threads of 2"
        if "staged" in self.tags and (
            self.tags[0] not in ("rows", "channels") or self.product("threads") < 32
        ):
            return "staged needs the family rows or channels, and 32 threads or more"
        return super().fault()

    def _useful_share(self, target: Target) -> float:
        """How much of the work of its tiles falls inside the output."""
        width, height, _, outputs, groups, _ = target.extents["output"]
        dense = {"rows": "x", "groups": "g"}.get(self.tags[0], "c")
        share = 1.0
        for axis, size in {"x": width, "y": height, "c": outputs, "g": groups}.items():
            if self.device == "cpu" and axis == dense:
                size = math.ceil(size / target.float_lanes)
            share *= size / (math.ceil(size / self._block(axis)) * self._block(axis))
        return share

    def _suits_gpu(self, inputs: int) -> bool:
        along = {"rows": "x", "channels": "c", "groups": "g"}.get(self.tags[0])
        sums = self.product("tile_")
        return (
            # A warp's stores should fill whole sectors of 32 bytes.
            (along is None or self._block(along) >= 7)
            and 32 <= self.product("threads") <= 512
            and 4 * (-inputs % self.knobs["depth"]) <= inputs  # Idle channels.
            and sums <= min(self.knobs["registers"] - 24, _MOST_GPU_SUMS)
        )

    def is_promising(self, target: Target) -> bool:
        if self.tags[0] == "tensor":
            return True
        if self.tags[0] == "taps":
            return self.knobs["threads_x"] % 32 == 0
        if self.device == "cuda":
            fits = self._suits_gpu(target.extents["input"][3])
        else:  # Enough sums in flight to hide the latency of adding, with registers for operands.
            fits = 6 <= self.product("tile_") <= target.vector_registers - 2
        return fits and self._useful_share(target) >= 0.7
