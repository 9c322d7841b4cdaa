"""Times each operation's first GPU call, in a fresh process whose driver cache is off."""

import importlib
import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import foveal

CALLS: dict[str, Callable[[Any], object]] = {
    "label": lambda x: foveal.label(x, stats=True, max_components=100),
    "conv": lambda x: foveal.conv(x[None], x[None, None, :5, :5]),
    "quantile": lambda x: foveal.quantile(x, 0.5, axis=None),
    "foveate": lambda x: foveal.foveate(
        foveal.pyramid(x, levels=6, kind="laplacian"), x[:4, :5], patch_size=32
    ),
    "spot": lambda x: foveal.spot(x, max_components=100),
    "spot, Otsu": lambda x: foveal.spot(x, background_sigma=9, threshold="otsu", max_components=9),
}


def milliseconds(name: str) -> float:
    """From before the call until its work has run. CUDA has started by then."""
    torch = importlib.import_module("torch")
    frame = torch.rand((2160, 3840), device="cuda")
    torch.cuda.synchronize()
    start = time.perf_counter()
    CALLS[name](frame)
    torch.cuda.synchronize()
    return 1e3 * (time.perf_counter() - start)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(f"{sys.argv[1]}: {milliseconds(sys.argv[1]):.0f} ms")
    else:
        for operation in CALLS:
            environment = os.environ | {"CUDA_CACHE_DISABLE": "1"}
            subprocess.run([sys.executable, __file__, operation], env=environment, check=True)
