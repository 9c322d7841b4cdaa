"""Trains a small model to move its gaze onto a target, and plots the loss and the gazes.

The model sees only patches, and is never told where the target is. Its loss is how dark the middle
of its last patch is, so all that it learns comes through the gradient of `foveate`.

    python examples/learn_to_look.py plot.png
"""

import argparse
from pathlib import Path
from typing import Any

import torch
from matplotlib.figure import Figure

import foveal

SIDE, PATCH, MOVES = 96, 8, 2


def make_scenes(count: int) -> tuple[Any, Any]:
    """Images [N, H, W] of a soft spot in noise, and its (x, y)."""
    targets = 12 + torch.rand(count, 2) * (SIDE - 24)
    across, down = (torch.arange(SIDE) + 0.5 - targets[..., None]).square().unbind(1)
    spots = torch.exp(-(across[:, None] + down[:, :, None]) / (2 * 7**2))
    return spots + 0.1 * torch.randn(count, SIDE, SIDE), targets


def look(model: Any, images: Any) -> tuple[Any, Any]:
    """The places [N, MOVES + 1, 2] that the gaze visits, and a close view of the last."""
    levels = foveal.pyramid(images, levels=4, layout="grey")

    def view(places: Any, radius: float) -> Any:
        shape = torch.tensor([radius / 1.5, radius, 0.5]).expand(len(places), 3)
        return foveal.foveate(levels, torch.cat([places, shape], 1), patch_size=PATCH)

    path = [torch.full((len(images), 2), SIDE / 2)]
    for _ in range(MOVES):
        path.append(path[-1] + SIDE / 4 * model(view(path[-1], SIDE / 2).flatten(1)))
    return torch.stack(path, 1), view(path[-1], 14)


def plot(file: Path, losses: list[float], images: Any, paths: Any) -> None:
    figure = Figure(figsize=(13, 2.6), layout="constrained")
    curve, *scenes = figure.subplots(1, 5)
    curve.plot(losses)
    curve.set(xlabel="Step", ylabel="Loss")
    for axes, image, path in zip(scenes, images, paths, strict=False):
        axes.imshow(image, cmap="gray", extent=(0, SIDE, SIDE, 0))
        axes.plot(*path.T, "o-", color="tab:red")
        axes.set_axis_off()
    figure.savefig(file)


def run(file: Path, steps: int) -> tuple[float, float]:
    """The gaze's mean distance from new targets in pixels, before and after training."""
    torch.manual_seed(0)
    model = torch.nn.Sequential(
        torch.nn.Linear(PATCH**2, 64), torch.nn.ReLU(), torch.nn.Linear(64, 2)
    )
    optimiser = torch.optim.Adam(model.parameters(), 5e-3)
    images, targets = make_scenes(256)
    before = look(model, images)[0].detach()
    losses = []
    for _ in range(steps):
        loss = 1 - look(model, make_scenes(32)[0])[1].mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    after = look(model, images)[0].detach()
    plot(file, losses, images, after)
    first, last = ((paths[:, -1] - targets).norm(dim=1).mean().item() for paths in (before, after))
    return first, last


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("plot", type=Path, nargs="?", default=Path("learn_to_look.png"))
    parser.add_argument("--steps", type=int, default=600)
    arguments = parser.parse_args()
    distances = run(arguments.plot, arguments.steps)
    print(
        "The gaze missed by {:.1f} pixels before training, and by {:.1f} after.".format(*distances)
    )
