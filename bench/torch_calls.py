"""Times calls on a GPU from PyTorch, in a loop with no graph. The host's work is most of it."""

import time
from collections.abc import Callable

import torch

import foveal
from peers.workloads import make

FRAME = torch.from_numpy(make("frame")).cuda()
MASK = (FRAME[:1080, :1920] > 60).contiguous()
SMALL_MASK = MASK[:256, :256].contiguous()
ROWS = torch.randn(256, 256, device="cuda")
PLANES, WEIGHT = torch.randn(1, 16, 32, 32, device="cuda"), torch.randn(16, 16, 3, 3, device="cuda")
LAYER = foveal.Conv(WEIGHT, padding=1)

CALLS: dict[str, Callable[[], object]] = {
    "F.conv2d": lambda: torch.nn.functional.conv2d(PLANES, WEIGHT, padding=1),
    "Conv": lambda: LAYER(PLANES),
    "quantile, 256x256": lambda: foveal.quantile(ROWS, 0.5),
    "label, 256x256": lambda: foveal.label(SMALL_MASK),
    "fill_holes, 256x256": lambda: foveal.fill_holes(SMALL_MASK),
    "label, 1080p, with statistics": lambda: foveal.label(MASK, stats=True),
    "spot, 4K": lambda: foveal.spot(FRAME),
}


def seconds_of(call: Callable[[], object], count: int = 40) -> float:
    """Of one call, among too few to fill the GPU's queue."""
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(count):
        call()
    return (time.perf_counter() - start) / count


if __name__ == "__main__":
    rounds = [[seconds_of(call) for call in CALLS.values()] for _ in range(51)]
    for name, times in zip(CALLS, zip(*rounds, strict=True), strict=True):
        print(f"{name}: {sorted(times)[len(times) // 2] * 1e6:.1f} µs")
