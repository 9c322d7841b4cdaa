"""Times foveate's forward and backward passes from PyTorch beside grid_sample's, with their memory.

Usage: foveate_training.py [cuda|cpu] [IMAGES] [SIDE] [GAZES] [PATCH] [CHANNELS]
"""

import sys
import time
from collections.abc import Callable
from functools import partial

import torch

import foveal
from peers.foveate_torch import Sampler
from peers.spot_common import Array


def megabytes_in_use(device: str) -> float:
    """Of a GPU, by its driver's count, which has foveal's scratch and PyTorch's cache."""
    free, total = torch.cuda.mem_get_info() if device == "cuda" else (0, 0)
    return float(total - free) / 1e6


def measure(step: Callable[[], object], device: str) -> tuple[float, float]:
    """The least milliseconds of seven runs, and the megabytes in use after them."""
    torch.cuda.empty_cache()
    times = []
    for _ in range(7):
        start = time.perf_counter()
        step()
        torch.get_device_module(device).synchronize()
        times.append(time.perf_counter() - start)
    return 1e3 * min(times), megabytes_in_use(device)


def main(
    device: str,
    images: int = 512,
    side: int = 160,
    count: int = 16,
    patch: int = 32,
    channels: int = 3,
) -> None:
    torch.manual_seed(0)
    pixels = torch.rand(images, channels, side, side, device=device)
    levels = foveal.pyramid(pixels, levels=3, kind="laplacian", layout="channels_first")
    shape = [0, 0, 0.75 * patch, 1.125 * patch, 0.5]
    gazes = torch.tensor(shape, device=device).repeat(images, count, 1)
    gazes[..., :2] = torch.rand(images, count, 2, device=device) * side
    gradient = torch.randn(images, count, channels, patch, patch, device=device)
    peer = Sampler(levels, gazes, (patch, patch))
    peers = [partial(peer.run, chunk) for chunk in {min(images, size) for size in (64, 512)}]
    ours = partial(foveal.foveate, levels, gazes, patch_size=patch)

    def step(forward: Callable[[], Array], wanted: list[Array]) -> object:
        patches = forward()
        return torch.autograd.grad(patches, wanted, gradient) if wanted else patches

    cases = {"forward": [], "to the gazes": [gazes], "to the planes too": [gazes, *levels.levels]}
    inputs = megabytes_in_use(device)
    for name, wanted in cases.items():
        for tensor in wanted:
            tensor.requires_grad_()
        milliseconds, megabytes = measure(partial(step, ours, wanted), device)
        theirs = min(measure(partial(step, one, wanted), device) for one in peers)
        print(
            f"{name}: {milliseconds:.2f} ms, {megabytes - inputs:.0f} MB; "
            f"grid_sample {theirs[0]:.1f} ms, {theirs[1] - inputs:.0f} MB",
            flush=True,
        )


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "cuda", *map(int, sys.argv[2:]))
