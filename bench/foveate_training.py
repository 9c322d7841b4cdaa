"""Times foveate's forward and backward passes from PyTorch on a GPU, and their peak memory."""

from collections.abc import Callable

import torch

import foveal


def report(name: str, step: Callable[[], object]) -> None:
    """Prints the least of five runs."""
    held = torch.cuda.memory_allocated()
    torch.cuda.reset_peak_memory_stats()
    times = []
    for _ in range(5):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        step()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end))
    peak = (torch.cuda.max_memory_allocated() - held) / 1e6
    print(f"{name}: {min(times):.2f} ms, {peak:.0f} MB")


def main() -> None:
    torch.manual_seed(0)
    levels = foveal.pyramid(torch.rand(512, 3, 160, 160, device="cuda"), levels=3, kind="laplacian")
    gazes = torch.tensor([0, 0, 24, 36, 0.5], device="cuda").repeat(512, 16, 1)
    gazes[..., :2] = torch.rand(512, 16, 2, device="cuda") * 160
    gradient = torch.randn(512, 16, 3, 32, 32, device="cuda")

    def forward() -> object:
        return foveal.foveate(levels, gazes, patch_size=32)

    report("forward", forward)
    wanted = [gazes.requires_grad_()]
    report("and to the gazes", lambda: torch.autograd.grad(forward(), wanted, gradient))
    wanted += [level.requires_grad_() for level in levels.levels]
    report("and to the planes", lambda: torch.autograd.grad(forward(), wanted, gradient))


if __name__ == "__main__":
    main()
