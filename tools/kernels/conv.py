"""A convolution at one shape."""

import math
import re
from collections.abc import Mapping, Sequence

from .operation import LAYOUTS, Arguments, Buffer, Operation
from .shapes import LONGEST_SIDE, Words, parse_numbers
from .variants import Variant

WEIGHT_BLOCK = 16
FLAT_FAMILIES = ("gemm", "split")
# A kernel's side.
LONGEST_STAGED = 33
_LONGEST_UNROLLED = 31
_LARGEST_STRIDE = 2**20


def window_of(variant: Variant) -> tuple[int, int, int] | None:
    """The kernel's height and width and the stride, if a tag of `Conv._window_tag` fixes them."""
    for tag in variant.tags:
        if found := re.fullmatch(r"(?:\d+x)?(\d+)x(\d+)(?:s(\d+))?", tag):
            return int(found[1]), int(found[2]), int(found[3] or 1)
    return None


class Conv(Operation):
    """conv, on weights that are already packed."""

    kernel = "conv"
    compared = 16
    options = ("padding_mode", "activation")
    _MODES = ("zeros", "replicate", "reflect")
    _ACTIVATIONS = ("none", "relu", "relu6")

    def __init__(self, words: Words) -> None:
        self.batch = words.number("batch", 1)
        self.inputs = words.number("in")
        self.outputs = words.number("out")
        self.size = words.numbers("size", None)
        axes = len(self.size)
        self.window = words.numbers("kernel", axes)
        self.stride = words.numbers("stride", axes, 1, highest=_LARGEST_STRIDE)
        self.dilation = words.numbers("dilation", axes, 1)
        padding = words.text("padding", "0")
        self.groups = words.number("groups", 1)
        self.channels_last = words.choice("layout", LAYOUTS) == LAYOUTS[1]
        self.padding_mode = self._MODES.index(words.choice("padding_mode", self._MODES))
        self.activation = self._ACTIVATIONS.index(words.choice("activation", self._ACTIVATIONS))
        self.has_bias = words.choice("bias", ("yes", "no")) == "yes"
        if axes > 3:
            raise ValueError(f"size has {axes} axes, but may have 1 to 3")
        if self.inputs % self.groups or self.outputs % self.groups:
            raise ValueError(f"groups is {self.groups}, but must divide in and out")

        reach = [(k - 1) * d + 1 for k, d in zip(self.window, self.dilation, strict=True)]
        spans = list(zip(self.size, self.stride, reach, strict=True))
        if padding == "same":
            total = [max((math.ceil(n / s) - 1) * s + r - n, 0) for n, s, r in spans]
        else:
            total = [2 * pad for pad in parse_numbers("padding", padding, axes, 0)]
        if (side := max(n + pad for n, pad in zip(self.size, total, strict=True))) > LONGEST_SIDE:
            raise ValueError(f"a side with its padding is {side}, but may be {LONGEST_SIDE}")
        self.before = [pad // 2 for pad in total]
        self.after = [pad - pad // 2 for pad in total]
        self.result = [(n + pad - r) // s + 1 for (n, s, r), pad in zip(spans, total, strict=True)]
        if min(self.result) < 1:
            raise ValueError("the kernel reaches further than the input with its padding")
        too_wide = any(pad >= n for pad, n in zip(self.after, self.size, strict=True))
        if too_wide and self._MODES[self.padding_mode] == "reflect":
            raise ValueError("a reflected padding must be smaller than its axis")

        self.inputs_per_group = self.inputs // self.groups
        self.outputs_per_group = self.outputs // self.groups
        self._pixels = math.prod(self.result)
        self._interleaved = self.channels_last and (self.inputs > 1 or self.outputs > 1)
        self._groups_in_lanes = (
            self.channels_last and self.groups >= 8 and self.outputs_per_group <= 4
        )
        # A 1x1 kernel that skips and adds no pixel is a plain matrix product.
        pointwise = math.prod(self.window) == 1 and not any(total) and [*self.size] == self.result
        self.input_xyz = self._xyz([self._pixels] if pointwise else self.size)
        self.output_xyz = self._xyz([self._pixels] if pointwise else self.result)

    @staticmethod
    def _xyz(values: Sequence[int], missing: int = 1) -> list[int]:
        return [*reversed(values), *[missing] * (3 - len(values))]

    def _scalars(self) -> dict[str, list[int]]:
        """A stride or dilation that is never taken counts as 1."""
        stride = [s if n > 1 else 1 for s, n in zip(self.stride, self.result, strict=True)]
        dilation = [d if k > 1 else 1 for d, k in zip(self.dilation, self.window, strict=True)]
        return {
            "kernel": self._xyz(self.window),
            "stride": self._xyz(stride),
            "dilation": self._xyz(dilation),
            "padding": self._xyz(self.before, 0),
        }

    def _window_tag(self) -> list[str]:
        scalars = self._scalars()
        is_volume = (
            self.input_xyz[2],
            self.output_xyz[2],
            scalars["kernel"][2],
            scalars["padding"][2],
        ) != (1, 1, 1, 0)
        axes = 2 + is_volume
        stride, *others = {*scalars["stride"][:axes]}
        if others or math.prod(scalars["dilation"]) > 1 or max(self.window) > _LONGEST_UNROLLED:
            return []
        return [
            "x".join(map(str, reversed(scalars["kernel"][:axes]))) + f"s{stride}" * (stride > 1)
        ]

    def _step_tags(self) -> list[str]:
        """Those that make the stride and dilation constants, best first."""
        scalars = self._scalars()
        kernel, (stride, other), dilation = (
            scalars[name][:2] for name in ("kernel", "stride", "dilation")
        )
        is_even = stride == other <= 2 and max(dilation) == 1 and max(kernel) <= LONGEST_STAGED
        return self._window_tag() + [f"step{stride}"] * is_even

    def _facts(self) -> list[str]:
        """The traits that a generator can use, apart from the family and the window."""
        depthwise = self.inputs_per_group == self.outputs_per_group == 1
        by_channel = self._interleaved and not self._groups_in_lanes
        facts = {
            "planar": not self._interleaved,
            "interleaved": self._interleaved,
            "depthwise": depthwise,
            "load4": by_channel and self.inputs_per_group % 4 == 0,
            "store4": by_channel and self.outputs_per_group % 4 == 0,
            "groups4": self._groups_in_lanes and depthwise and self.groups % 4 == 0,
            "pixels4": not self._interleaved and self._pixels % 4 == 0,
        }
        return [tag for tag, holds in facts.items() if holds]

    def _families(self) -> list[str]:
        if self._groups_in_lanes:
            return ["groups"]
        pixels = self.batch * self._pixels
        return (
            ["rows", "channels"]
            + ["gemm"] * (pixels <= 2**30)
            + ["split"] * (pixels * self.outputs <= 2**22)
        )

    def _is_sparse(self) -> bool:
        scalars = self._scalars()
        task = (min(self.output_xyz[0], 512) + 64, min(self.output_xyz[1], 128) + 8, 1)
        axes = zip(task, scalars["kernel"], scalars["stride"], scalars["dilation"], strict=True)
        spread = math.prod(((n - 1) * s + (k - 1) * d + 1) / (n + k - 1) for n, k, s, d in axes)
        channels = self.inputs_per_group * (self.groups if self._groups_in_lanes else 1)
        return bool(spread >= 64 and channels * task[0] * task[1] * spread**2 >= 2**32)

    def traits(self) -> list[str]:
        hints = {
            "sparse": self._is_sparse(),
            "upto15": max(self._scalars()["kernel"][:2]) <= 15,
            "thin": self.outputs_per_group < 4,
            "narrow": self.outputs_per_group <= 24,
            "wide": self.outputs_per_group > 24,
            "shallow": self.inputs_per_group < 8,
            "deep": self.inputs_per_group >= 32,
            "line": self.output_xyz[1] == 1,
            "short": self.output_xyz[0] <= 16,
            "tiny": self.batch * self._pixels * self.outputs <= 2**19,
        }
        return [
            *(*self._families(), *self._facts(), *self._step_tags(), "staged"),
            *(tag for tag, holds in hints.items() if holds),
        ]

    def is_served_by(self, variant: Variant) -> bool:
        is_whole = variant.family in self._families() and self._facts()[0] in variant.tags
        has_its_window = "staged" not in variant.tags or bool({*self._step_tags()} & variant.tags)
        return (
            super().is_served_by(variant)
            and is_whole
            and has_its_window
            and len(variant.tags & {*self._families()}) == 1
        )

    def forms(self, device: str) -> list[str]:
        on_gpu = device == "cuda"
        window = self._step_tags()[:1]
        forms = []
        for family in self._families():
            flat = family in FLAT_FAMILIES
            unused = {"depthwise"} if flat else {"load4", "pixels4"}
            if not on_gpu:
                unused |= {"load4", "store4", "groups4", "pixels4"}
            tags = [family, *(tag for tag in self._facts() if tag not in unused)]
            if not on_gpu and family == "channels" and self._interleaved:
                tags += ["shallow"] * ("shallow" in self.traits())
            if flat:
                is_wide = min(self.inputs_per_group, self.outputs_per_group) >= 4
                forms += [tags] * (is_wide and (on_gpu or (self._interleaved and family == "gemm")))
            elif family != "channels" or (
                self.outputs_per_group >= 4 and (self._interleaved or not on_gpu)
            ):
                forms.append(tags + window)
                forms += [[*tags, "staged", *window]] * (
                    on_gpu and bool(window) and family != "groups"
                )
        return ["_".join(tags) for tags in forms]

    def signature(self) -> list[int]:
        scalars = self._scalars()
        return [
            *(self.batch, self.groups, self.inputs_per_group, self.outputs_per_group),
            *(*self.output_xyz, *scalars["kernel"], *scalars["stride"], *scalars["dilation"]),
            *(*self.input_xyz, *(pad + 1 for pad in scalars["padding"])),
        ]

    def _tensor(self, xyz: Sequence[int], channels: int, batch: int) -> Buffer:
        extents = [*xyz, channels // self.groups, self.groups, batch]
        dense = Buffer.dense("float32", extents, (3, 4, 0, 1, 2, 5) if self._interleaved else ())
        strides = [stride * (n > 1) for n, stride in zip(extents, dense.strides, strict=True)]
        strides[3 if self._interleaved else 0] = 1
        return Buffer("float32", dense.extents, tuple(strides))

    def packing(self) -> Arguments:
        """The arguments of pack_weights."""
        channels = [self.outputs_per_group, self.groups]
        order = (0, 1)
        if self._groups_in_lanes:
            channels, order = channels[::-1], (1, 0)
        taps = math.prod(self.window)
        blocks = math.ceil(channels[0] / WEIGHT_BLOCK)
        rows = taps * self.inputs_per_group + 1
        return {
            "weight": Buffer.dense(
                "float32", [taps, self.inputs_per_group, *channels], (0, 1, *(2 + i for i in order))
            ),
            "bias": Buffer.dense("float32", channels, order),
            "has_bias": int(self.has_bias),
            "output": Buffer.dense("float32", [WEIGHT_BLOCK, rows, blocks, channels[1]]),
        }

    def arguments(self, family: str = "") -> Arguments:
        xyz, batch = self.output_xyz, self.batch
        if family in FLAT_FAMILIES:
            in_line = self.batch if self._interleaved else 1
            xyz, batch = [self._pixels * in_line, 1, 1], batch // in_line
        scalars = {**self._scalars(), "size": self.output_xyz}
        return {
            "input": self._tensor(self.input_xyz, self.inputs, self.batch),
            "weights": self.packing()["output"],
            **{f"{name}_{i}": v for name, values in scalars.items() for i, v in enumerate(values)},
            "padding_mode": self.padding_mode,
            "activation": self.activation,
            "workers": "self->runtime.workers",
            "output": self._tensor(xyz, self.outputs, batch),
        }

    def in_layout(self, size: Sequence[int], channels: int) -> list[int]:
        """The shape of the input or output, outermost axis first."""
        return (
            [self.batch, *size, channels] if self.channels_last else [self.batch, channels, *size]
        )

    def description(self) -> Mapping[str, Sequence[int]]:
        return {
            "x": self.in_layout(self.size, self.inputs),
            "weight": [self.outputs, self.inputs // self.groups, *self.window],
            "stride": self.stride,
            "dilation": self.dilation,
            "before": self.before,
            "after": self.after,
            "layout": [self.channels_last],
            "groups": [self.groups],
            "padding_mode": [self.padding_mode],
            "activation": [self.activation],
            "bias": [self.has_bias],
        }

    def flops(self) -> int:
        return (
            2
            * self.batch
            * self._pixels
            * self.outputs
            * self.inputs_per_group
            * math.prod(self.window)
        )
