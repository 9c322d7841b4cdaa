"""Gradients of pyramid and foveate, beside autograd through their definition."""

import importlib
import math
import runpy
from pathlib import Path

import pytest

import foveal
from conftest import need_gpu

torch = pytest.importorskip("torch")
definition = importlib.import_module("foveation_in_torch")

each_kind = pytest.mark.parametrize("kind", ["gaussian", "laplacian"])
each_mode = pytest.mark.parametrize("mode", ["warped", "patched"])


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        need_gpu()
    torch.manual_seed(0)
    return request.param


def assert_near(found, wanted):
    bound = 1e-3 * wanted.abs().max().item() + 1e-9
    torch.testing.assert_close(found.cpu().double(), wanted, rtol=0, atol=bound)


def some_gazes(height, width, *count):
    """About half lie outside the image."""
    x, y, sigma, radius, spread = torch.rand(5, *count)
    sigma = (3.5 * sigma).exp()
    place = ((1.4 * x - 0.2) * width, (1.4 * y - 0.2) * height)
    return torch.stack([*place, sigma, sigma * (0.4 + 3.5 * radius), 0.05 + 2 * spread**2], -1)


@each_kind
@pytest.mark.parametrize("size", [(37, 50), (32, 16), (1, 9), (2, 3), (7, 1)])
@pytest.mark.parametrize("count", [1, 2, 8])
def test_pyramid(device, kind, size, count):
    image = torch.rand(2, *size, dtype=torch.float64, requires_grad=True)
    planes = definition.pyramid(image, count, kind)
    weights = [torch.randn_like(plane) for plane in planes]
    ours = image.detach().to(device, torch.float32).movedim(0, -1).requires_grad_()
    levels = foveal.pyramid(ours, levels=count, kind=kind, layout="channels_last").levels
    (found,) = torch.autograd.grad(levels, ours, [one.movedim(0, -1).to(ours) for one in weights])
    assert_near(found.movedim(-1, 0), *torch.autograd.grad(planes, image, weights))


@each_kind
@each_mode
@pytest.mark.parametrize(
    ("shape", "count", "size", "layout"),
    [
        ((3, 45, 61), 3, (12, 12), "channels_first"),
        ((4, 90, 70), 8, (5, 11), "channels_last"),
        ((1, 20, 33), 1, (17, 6), "channels_first"),
        ((2, 30, 30), 5, (1, 1), "channels_last"),
        ((6, 90, 150), 3, (19, 70), "channels_first"),  # Several tiles, strips and chunks.
        ((3, 200, 260), 2, (3, 2), "channels_last"),  # Samples that lie rows apart.
    ],
)
def test_foveate(device, kind, mode, shape, count, size, layout):
    sides = [[max(side >> level, 1) for side in shape[1:]] for level in range(count)]
    inputs = [some_gazes(*shape[1:], 2, 4), *(torch.rand(2, shape[0], *one) for one in sides)]
    gazes, *planes = wide = [one.double().requires_grad_() for one in inputs]
    sample = getattr(definition, mode)
    patches = torch.stack(
        [sample([one[n] for one in planes], kind, gaze, size) for n in (0, 1) for gaze in gazes[n]]
    ).unflatten(0, (2, 4))
    weights = torch.randn_like(patches)
    wanted = torch.autograd.grad(patches, wide, weights)

    gazes, *planes = narrow = [one.to(device).requires_grad_() for one in inputs]
    channels = -1 if layout == "channels_last" else -3
    levels = [one.movedim(-3, channels) for one in planes]
    pyramid = foveal.Pyramid.from_levels(levels, kind=kind, layout=layout)
    ours = foveal.foveate(pyramid, gazes, patch_size=size, mode=mode).movedim(channels, -3)
    assert_near(ours.detach(), patches.detach())
    found, again = (torch.autograd.grad(ours, narrow, weights.to(ours), True) for _ in range(2))
    for field in range(5):
        assert_near(found[0][..., field], wanted[0][..., field])
    for one, other in zip(found[1:], wanted[1:], strict=True):
        assert_near(one, other)
    assert all(map(torch.equal, found, again))


@pytest.mark.parametrize("gaze", [[9, 8, 0, 5, 1], [9, 8, 4, -1, 1], [9, 8, 4, 9, 0]], ids=str)
def test_a_parameter_under_its_least_value_gets_zero(device, gaze):
    gazes = torch.tensor(gaze, dtype=torch.float32, device=device, requires_grad=True)
    levels = foveal.pyramid(torch.rand(20, 20, device=device), levels=3)
    foveal.foveate(levels, gazes, patch_size=6).square().sum().backward()
    assert gazes.grad.isfinite().all()
    assert gazes.grad[gazes <= 0] == 0


@each_mode
@pytest.mark.parametrize("bad", [math.nan, math.inf])
@pytest.mark.parametrize("field", range(5))
def test_a_gaze_that_is_not_finite_spoils_no_other(device, mode, bad, field):
    def gradients(gazes):
        inputs = image.clone().requires_grad_(), gazes.clone().requires_grad_()
        levels = foveal.pyramid(inputs[0], levels=3)
        patches = foveal.foveate(levels, inputs[1], patch_size=6, mode=mode)
        return torch.autograd.grad(patches.square().sum(), inputs)

    image, gazes = torch.rand(3, 20, 24, device=device), some_gazes(20, 24, 3).to(device)
    gazes[1, field] = bad
    (of_image, of_gazes), wanted = gradients(gazes), gradients(gazes[::2])
    assert of_gazes[1].isnan().all()
    torch.testing.assert_close((of_image, of_gazes[::2]), wanted)


def test_more_gazes_than_one_launch_takes(device):
    image = torch.rand(12, 12, device=device, requires_grad=True)
    gazes = some_gazes(12, 12, 3).to(device).requires_grad_()

    def gradients(copies):
        levels = foveal.pyramid(image, levels=2)
        patches = foveal.foveate(levels, gazes.repeat(copies, 1), patch_size=2)
        return torch.autograd.grad(patches.sum() / copies, (image, gazes))

    for found, wanted in zip(gradients(23_000), gradients(1), strict=True):
        assert_near(found, wanted.cpu().double())


def test_bytes_give_the_gazes_the_gradient_of_their_floats(device):
    images = torch.randint(256, (2, 3, 30, 30), dtype=torch.uint8, device=device)
    gazes = some_gazes(30, 30, 2).to(device).requires_grad_()
    found, wanted = (
        torch.autograd.grad(
            foveal.foveate(foveal.pyramid(one, levels=3), gazes, patch_size=8).sum(), gazes
        )
        for one in (images, images.float())
    )
    torch.testing.assert_close(found, wanted, rtol=1e-3, atol=1e-2)


def test_the_example_learns_to_look(tmp_path):
    pytest.importorskip("matplotlib")
    example = runpy.run_path(Path(__file__).parents[2] / "examples/learn_to_look.py")
    before, after = example["run"](tmp_path / "plot.png", 300)
    assert before > 15
    assert after < 5
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
