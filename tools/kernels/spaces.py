"""The values that each schedule's knobs may take. schedules/ says what they mean."""

import math
from collections.abc import Mapping

from .targets import VECTOR_REGISTERS
from .variants import Variant

_THREADS = (1, 2, 4, 8, 16, 32, 64, 128)
_MOST_THREADS = 1024
_SHARED_BYTES = 48 * 1024

# Values are in order: the tuner's second round steps between neighbours.
SPACES: Mapping[tuple[str, str], Mapping[str, tuple[int, ...]]] = {
    ("conv", "cpu"): {
        "tile_x": (1, 2, 3, 4, 5, 6, 7, 8, 12, 14),
        "tile_y": (1, 2, 4),
        "tile_c": (1, 2, 3, 4, 6, 8),
        "span": (4, 8, 16, 32, 64),
        "rows": (1, 2, 4, 8, 16, 32),
        "unroll": (1, 2, 4),
    },
    ("conv", "cuda"): {
        "tile_x": (1, 2, 4, 7, 8),
        "tile_y": (1, 2, 4, 7, 8),
        "tile_c": (1, 2, 4, 8, 16),
        "threads_x": _THREADS,
        "threads_y": _THREADS[:5],
        "threads_c": _THREADS[:7],
        "unroll": (1, 2, 4, 8),
    },
    ("foveate", "cpu"): {"rows": (1, 2, 4, 8, 16, 32, 64)},
    ("foveate", "cuda"): {"threads_x": _THREADS[2:7], "threads_y": _THREADS[:6]},
    ("pyramid", "cpu"): {"rows": (2, 4, 8, 16, 32, 64, 128)},
    ("pyramid", "cuda"): {
        "threads_x": _THREADS[4:],
        "threads_y": _THREADS[:5],
        "rows": (1, 2, 4, 8),
    },
    ("quantile", "cpu"): {
        "passes": (2, 3),
        "ways": (1, 2, 4, 8),
        "pieces": (1, 2, 4, 8),
        "step": (64, 128, 256, 512, 1024),
    },
    ("quantile", "cuda"): {
        "threads": (128, 256, 512, 1024),
        "loads": (2, 4, 8, 16, 32),
        "pieces": (1, 2, 3, 4, 6, 8),
    },
    ("score", "cpu"): {
        "span": (128, 256, 512, 1024, 2048, 4096),
        "rows": (16, 32, 64, 128),
        "vectors": (2, 4, 8),
    },
    ("score", "cuda"): {"threads": (64, 128, 256, 512), "rows": (4, 8, 12, 16, 24, 32)},
}

AUTOSCHEDULERS = {"cpu": ("Adams2019", "Mullapudi2016"), "cuda": ("Anderson2021",)}


def block_threads(variant: Variant) -> int:
    """The threads in a block of a GPU variant."""
    return math.prod(value for name, value in variant.knobs if name.startswith("threads"))


def accumulators(variant: Variant) -> int:
    """The registers that hold a convolution's sums."""
    return math.prod(value for name, value in variant.knobs if name.startswith("tile_"))


def fault_in(variant: Variant) -> str | None:
    """Why these knobs cannot be built or launched, if so."""
    space = SPACES[variant.kernel, variant.device]
    for name, value in variant.knobs:
        if name not in space:
            return f"the knob {name} is unknown; the knobs are {', '.join(space)}"
        if value not in space[name]:
            return f"{name} is {value}, but must be one of {', '.join(map(str, space[name]))}"
    if variant.device == "cuda" and block_threads(variant) > _MOST_THREADS:
        return f"a block has {block_threads(variant)} threads, but may have {_MOST_THREADS}"
    if (variant.kernel, variant.device) == ("score", "cuda"):
        knobs = dict(variant.knobs)
        radius = 5 if variant.form.endswith("_5") else 384
        if (knobs["threads"] + 2 * radius) * knobs["rows"] * 4 > _SHARED_BYTES:
            return "the block's tile does not fit shared memory"
    return None


def spills_on_cpu(variant: Variant, instruction_set: str) -> bool:
    """Whether a convolution's sums leave too few registers for its operands."""
    return variant.device == "cpu" and accumulators(variant) > VECTOR_REGISTERS[instruction_set] - 2
