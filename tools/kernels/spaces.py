"""The values that each schedule's knobs may take. schedules/ says what they mean."""

import math
import re
from collections.abc import Mapping

from .conv import FLAT_FAMILIES, LONGEST_STAGED, window_of
from .operations import LARGEST_RADIUS
from .quantile import LONGEST_SORTED
from .targets import VECTOR_REGISTERS
from .variants import Variant, default_of_family

_THREADS = (1, 2, 4, 8, 16, 32, 64, 128)
_MOST_THREADS = 1024
REGISTERS_PER_BLOCK = 65536
_SHARED_BYTES = 48 * 1024

# Values are in order: the tuner's second round steps between neighbours.
SPACES: Mapping[tuple[str, str], Mapping[str, tuple[int, ...]]] = {
    ("conv", "cpu"): {
        "tile_x": (1, 2, 3, 4, 5, 6, 7, 8, 12, 14),
        "tile_y": (1, 2, 3, 4, 6, 7, 8),
        "tile_c": (1, 2, 3, 4, 6, 8),
        "tile_g": (1, 2, 4),
        "span": (2, 4, 8, 16, 32, 64),
        "rows": (1, 2, 4, 8, 16, 32),
        "slab": (1, 2, 4, 8, 16, 32),
        "unroll": (1, 2, 4),
    },
    ("conv", "cuda"): {
        "tile_x": (1, 2, 4, 7, 8, 12, 16),
        "tile_y": (1, 2, 4, 7, 8, 14, 16, 32),
        "tile_c": (1, 2, 4, 8, 16),
        "tile_g": (1, 4),
        "threads_x": (1, 2, 4, 7, 8, 14, 16, 28, 32, 56, 64, 128, 256),
        "threads_y": _THREADS[:5],
        "threads_c": _THREADS[:6],
        "threads_g": _THREADS[:7],
        "depth": (1, 2, 3, 4, 8, 16, 32),
        "unroll": (1, 2),
        "blocks": (1, 2, 3, 4, 6, 8, 12),
        "registers": (40, 48, 64, 80, 96, 128, 168, 255),
    },
    ("foveate", "cpu"): {"rows": (1, 2, 4, 8, 16, 32, 64)},
    ("foveate", "cuda"): {
        "threads_x": _THREADS[2:7],
        "threads_y": _THREADS[:6],
        "rows": (1, 2, 4, 8),
        "registers": (48, 64, 80, 96, 128, 168),
    },
    ("pyramid", "cpu"): {"rows": (2, 4, 8, 16, 32, 64, 128)},
    ("pyramid", "cuda"): {
        "threads_x": (14, 16, 30, 32, 62, 64, 126, 128),
        "threads_y": _THREADS[:3],
        "rows": (1, 2, 4, 8),
    },
    ("quantile", "cpu"): {
        "span": (1, 2, 4, 8, 16, 32, 64, 128, 256),
        "vectors": (2, 4, 8),
        "together": (1, 2, 4, 8),
        "passes": (1, 2, 3, 4),
        "first": (8, 10, 11, 12, 16),
        "ways": (1, 2, 4, 8),
        "pieces": (1, 2, 4, 8),
        "step": (64, 128, 256, 512, 1024),
    },
    ("quantile", "cuda"): {
        "passes": (1, 2, 3, 4, 5, 6, 7, 8),
        "first": (4, 6, 7, 8, 9, 10, 11, 12),
        "threads": (4, 8, 16, 32, 64, 128, 256, 512, 1024),
        "threads_y": _THREADS[:6],
        "loads": (2, 4, 8, 16, 32),
        "pieces": (1, 2, 3, 4, 6, 8),
    },
    ("score", "cpu"): {
        "span": (128, 256, 512, 1024, 2048, 4096),
        "rows": (16, 32, 64, 128),
        "vectors": (2, 4, 8),
    },
    ("score", "cuda"): {
        "threads": (64, 128, 256, 512),
        "rows": (4, 8, 12, 16, 24, 32),
        "registers": (48, 64, 80, 96, 128),
    },
}

AUTOSCHEDULERS = {"cpu": ("Adams2019", "Mullapudi2016"), "cuda": ("Anderson2021",)}


def block_threads(variant: Variant) -> int:
    """The threads in a block of a GPU variant."""
    return math.prod(value for name, value in variant.knobs if name.startswith("threads"))


def accumulators(variant: Variant) -> int:
    """The registers that hold a convolution's sums."""
    return math.prod(value for name, value in variant.knobs if name.startswith("tile_"))


def _shared_floats(variant: Variant) -> int:
    """What a block of a GPU convolution stages."""
    knobs = dict(variant.knobs)
    x, y, c, g = (knobs.get(f"tile_{a}", 1) * knobs.get(f"threads_{a}", 1) for a in "xycg")
    if variant.family in FLAT_FAMILIES:
        return (x + 4 + c) * knobs["depth"]
    if "staged" not in variant.tags:
        return 0
    if window := window_of(variant):
        high, wide, stride = window
        spare_rows = spare_columns = 0
    else:  # The copy rounds the tile up to whole strips, and to two rows for each thread.
        high = wide = 15 if "upto15" in variant.tags else LONGEST_STAGED
        stride = 1 + ("step2" in variant.tags)
        lanes = 32 if "interleaved" in variant.tags and knobs["depth"] > 1 else 16
        spare_rows = 2 * block_threads(variant) // lanes + 4 * knobs["unroll"]
        spare_columns = LONGEST_STAGED - wide + -x * stride % 16 + stride - 1
    pixels = ((x - 1) * stride + wide + spare_columns) * ((y - 1) * stride + high + spare_rows)
    return (pixels + high * wide * c) * g * knobs["depth"]


def _fault_in_gpu_conv(variant: Variant) -> str | None:
    knobs = dict(variant.knobs)
    if variant.family in FLAT_FAMILIES and (
        any(knobs[name] % 4 for name in ("tile_x", "tile_c", "depth"))
        or any(knobs[name] % 2 for name in ("threads_x", "threads_c"))
    ):
        return "tiles and depth must be multiples of 4, and threads of 2"
    if "staged" in variant.tags and (
        variant.family not in ("rows", "channels") or block_threads(variant) < 32
    ):
        return "staged needs the family rows or channels, and 32 threads or more"
    if 4 * _shared_floats(variant) > _SHARED_BYTES:
        return "the block's tile does not fit shared memory"
    return _fault_in_registers(variant)


def _fault_in_registers(variant: Variant) -> str | None:
    warps = -(-block_threads(variant) // 32)
    if dict(variant.knobs)["registers"] * warps * 32 > REGISTERS_PER_BLOCK:
        return "the threads may take more registers than a block has"
    return None


def _fault_in_gpu_foveate(variant: Variant) -> str | None:
    """Its tables must fit at eight levels."""
    knobs = dict(variant.knobs)
    rows = knobs["threads_y"] * knobs["rows"]
    per_pixel, per_row = (9 * 5 * 8, 8 * 8 * 32) if variant.family == "warped" else (8 * 2 * 8, 0)
    if (knobs["threads_x"] + rows) * per_pixel + rows * per_row + 64 > _SHARED_BYTES:
        return "the block's tables do not fit shared memory"
    return _fault_in_registers(variant)


def _fault_in_quantile(variant: Variant) -> str | None:
    knobs = dict(variant.knobs)
    if "passes" in knobs:
        bits = {"uint8": 8, "uint16": 16}.get(variant.type, 32)
        first = min(max(knobs["first"], -(-bits // knobs["passes"])), bits)
        later = -(-(bits - first) // max(knobs["passes"] - 1, 1))
        targets = 2 * (8 if "q8" in variant.tags else 4 if "q4" in variant.tags else 1)
        counters = (
            max(2**first, targets * 2**later) + targets * 2 ** -(-max(first, later) // 2) + 64
        )
        if max(first, later) > 16:
            return "a pass would count more than 16 bits"
        words = counters * knobs.get("threads_y", 1)
    else:
        lengths = map(int, re.findall(r"(?:upto|full)(\d+)", variant.form))
        wires = min([LONGEST_SORTED, *lengths])  # As the generator counts them.
        words = knobs.get("threads", 1) * (wires + 1) * (1 + ("staged" in variant.tags))
    if variant.device == "cuda" and 4 * words > _SHARED_BYTES:
        return "the block's counters or rows do not fit shared memory"
    return None


def fault_in(variant: Variant) -> str | None:
    """Why these knobs cannot be built or launched, if so."""
    names = dict(default_of_family(variant).knobs)
    space = {name: SPACES[variant.kernel, variant.device][name] for name in names}
    for name, value in variant.knobs:
        if name not in space:
            return f"the knob {name} is unknown; the knobs are {', '.join(space)}"
        if value not in space[name]:
            return f"{name} is {value}, but must be one of {', '.join(map(str, space[name]))}"
    if variant.device == "cuda" and block_threads(variant) > _MOST_THREADS:
        return f"a block has {block_threads(variant)} threads, but may have {_MOST_THREADS}"
    if (variant.kernel, variant.device) == ("conv", "cuda"):
        return _fault_in_gpu_conv(variant)
    if variant.kernel == "quantile":
        return _fault_in_quantile(variant)
    if (variant.kernel, variant.device) == ("foveate", "cuda"):
        return _fault_in_gpu_foveate(variant)
    if (variant.kernel, variant.device) == ("score", "cuda"):
        knobs = dict(variant.knobs)
        radius = 5 if "5" in variant.tags else LARGEST_RADIUS
        if (knobs["threads"] + 2 * radius) * knobs["rows"] * 4 > _SHARED_BYTES:
            return "the block's tile does not fit shared memory"
    return None


def spills_on_cpu(variant: Variant, instruction_set: str) -> bool:
    """Whether a convolution's sums leave too few registers for its operands."""
    return variant.device == "cpu" and accumulators(variant) > VECTOR_REGISTERS[instruction_set] - 2
