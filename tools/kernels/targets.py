"""Halide's targets for each device and instruction set."""

import platform

# In the order of runtime/core/instruction_set.h.
INSTRUCTION_SETS = ("baseline", "avx2", "avx512")
ARM64 = "arm64"  # Only for a kernel that is cross-compiled.

FLOAT_LANES = {"baseline": 4, "avx2": 8, "avx512": 16, ARM64: 4}
VECTOR_REGISTERS = {"baseline": 16, "avx2": 16, "avx512": 32, ARM64: 32}

HOST_IS_ARM = platform.machine() == "aarch64"

_AVX2 = "-sse41-avx-avx2-f16c-fma"
_FEATURES = {"avx2": _AVX2, "avx512": f"{_AVX2}-avx512-avx512_skylake"}


def halide_target(device: str, instruction_set: str, machine: str) -> str:
    """The target of a kernel that runs on foveal's own runtime hooks."""
    host = "arm-64-linux" if machine == "aarch64" or instruction_set == ARM64 else "x86-64-linux"
    features = (
        "-cuda-cuda_capability_75" if device == "cuda" else _FEATURES.get(instruction_set, "")
    )
    return f"{host}{features}-no_runtime-user_context-no_bounds_query"
