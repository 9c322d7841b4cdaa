"""Gradients, beside autograd through float64 transcriptions, and the operators in PyTorch."""

import io
import math
import subprocess
import sys

import pytest

import foveal
from conftest import need_gpu

torch = pytest.importorskip("torch")
F = torch.nn.functional


@pytest.fixture(params=["cpu", "cuda"])
def draw(request):
    if request.param == "cuda":
        need_gpu()
    torch.compiler.reset()
    seeded = torch.Generator().manual_seed(0)
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield lambda *shape: torch.randn(shape, generator=seeded).to(request.param)


def check_gradients(ours, reference, *inputs):
    narrow = [one.clone().requires_grad_() for one in inputs]
    wide = [one.double().cpu().requires_grad_() for one in inputs]
    found, wanted = ours(*narrow), reference(*wide)
    weights = torch.randn(wanted.shape, generator=torch.Generator().manual_seed(1))
    pairs = zip(
        (found, *torch.autograd.grad(found, narrow, weights.to(found))),
        (wanted, *torch.autograd.grad(wanted, wide, weights.double())),
        strict=True,
    )
    for one, other in pairs:
        bound = 1e-3 * other.nan_to_num().abs().max().item()
        torch.testing.assert_close(one.double().cpu(), other, rtol=0, atol=bound, equal_nan=True)


def blur(image, sigmas):
    for axis, sigma in enumerate(sigmas, -len(sigmas)):
        if sigma:
            reach = math.ceil(3 * sigma) if sigma <= 8 else math.ceil(6 * sigma)
            offsets, length = torch.arange(-reach, reach + 1), image.shape[axis]
            taps = torch.exp(-0.5 * (offsets.double() / sigma) ** 2)
            places = (torch.arange(length)[:, None] + offsets).clamp(0, length - 1)
            image = (image.movedim(axis, -1)[..., places] @ (taps / taps.sum())).movedim(-1, axis)
    return image


@pytest.mark.parametrize(
    ("shape", "sigmas"),
    [
        ((2, 19, 23), (1.5, 1.5)),
        ((30, 40), (0, 3)),
        ((1, 9), (2, 2)),
        ((2, 3), (2, 5)),
        ((90, 70), (12, 12)),
        ((20, 30), (200, 200)),
        ((2, 6, 7, 8), (1, 2, 0.5)),
    ],
)
def test_gaussian(draw, shape, sigmas):
    check_gradients(
        lambda image: foveal.gaussian(image, sigmas, ndim=len(sigmas)),
        lambda image: blur(image, sigmas),
        draw(*shape) + 3,
    )


def test_gaussian_gives_missing_pixels_no_gradient(draw):
    def reference(image):
        present = image.isfinite()
        weight = blur(present.double(), (2, 2))
        mean = blur(torch.where(present, image, 0), (2, 2)) / weight
        return torch.where(present | (weight >= 0.5), mean, math.nan)

    image = draw(30, 40)
    image[5:14, 8:19], image[20, 0] = math.nan, math.inf
    check_gradients(lambda image: foveal.gaussian(image, 2), reference, image)


def test_gaussian_passes_an_overflow_back(draw):
    image, gradient = draw(9, 9).requires_grad_(), draw(9, 9)
    gradient[4, 4] = math.inf
    foveal.gaussian(image, 1).backward(gradient)
    assert not image.grad.isfinite().all()


@pytest.mark.parametrize("method", ["linear", "lower", "higher", "nearest", "midpoint"])
@pytest.mark.parametrize("policy", ["propagate", "omit", "sanitize"])
def test_quantile(draw, method, policy):
    q = [0, 0.27, 0.5, 0.83, 1]

    def reference(x):
        rows = x.permute(1, 2, 0).flatten(1)
        function = torch.nanquantile if policy == "omit" else torch.quantile
        rows = rows.nan_to_num() if policy == "sanitize" else rows
        return function(rows, torch.tensor(q, dtype=torch.float64), -1, interpolation=method)

    x = draw(5, 4, 7)
    x[2, 1, 3] = math.nan
    options = {"axis": (2, 0), "method": method, "nan_policy": policy}
    check_gradients(lambda x: foveal.quantile(x, q, **options), reference, x)


def padded(x, pads, mode):
    flat = [pad for pair in reversed(pads) for pad in pair]
    return F.pad(x, flat, "constant" if mode == "zeros" else mode)


@pytest.mark.parametrize("axes", [1, 2, 3])
@pytest.mark.parametrize("mode", ["zeros", "replicate", "reflect"])
@pytest.mark.parametrize("layout", ["channels_first", "channels_last"])
@pytest.mark.parametrize(("padding", "pads"), [(1, (1, 1)), ("same", (1, 2)), ([(2, 0)], (2, 0))])
def test_conv(draw, axes, mode, layout, padding, pads):
    steps = {"stride": 2, "dilation": 2, "groups": 2}
    padding = padding * axes if isinstance(padding, list) else padding
    channels = -1 if layout == "channels_last" else 1

    def ours(x, weight, bias):
        options = {"padding": padding, "padding_mode": mode, "layout": layout, **steps}
        result = foveal.conv(x.movedim(1, channels), weight, bias, activation="relu6", **options)
        return result.movedim(channels, 1)

    def reference(x, weight, bias):
        conv = getattr(F, f"conv{axes}d")
        return F.relu6(conv(padded(x, [pads] * axes, mode), weight, bias, **steps))

    check_gradients(ours, reference, draw(2, 4, *[8] * axes), draw(6, 2, *[3] * axes), draw(6))


def test_conv_of_one_uint8_image_trains_its_weight(draw):
    image = (draw(3, 9, 9).abs() * 50).byte()
    check_gradients(
        lambda weight: foveal.conv(image, weight, activation="relu"),
        lambda weight: F.conv2d(image.double().cpu(), weight).relu(),
        draw(4, 3, 3, 3),
    )


def test_a_plan_gives_a_gradient_to_its_input_only(draw):
    weight, bias = draw(4, 3, 3, 3).requires_grad_(), draw(4)
    plan = foveal.Conv(weight, bias, padding="same")
    wide = [one.detach().double().cpu() for one in (weight, bias)]
    check_gradients(plan, lambda x: F.conv2d(x, *wide, padding=1), draw(2, 3, 8, 9))
    assert not plan(draw(3, 8, 9)).requires_grad


@pytest.mark.parametrize("mode", ["zeros", "replicate", "reflect"])
def test_im2col(draw, mode):
    steps = {"stride": (1, 2), "dilation": (2, 1)}
    options = {"padding": [(1, 2), (0, 1)], "padding_mode": mode, "layout": "channels_last"}
    check_gradients(
        lambda x: foveal.im2col(x.movedim(0, -1), (3, 2), **options, **steps),
        lambda x: F.unfold(padded(x, options["padding"], mode), (3, 2), **steps),
        draw(3, 8, 9),
    )


def glance(x, kind="gaussian", layout="channels_first"):
    levels = foveal.pyramid(x, levels=4, kind=kind, layout=layout)
    return foveal.foveate(levels, x.flatten()[:20].view(2, 2, 5).abs() * 5, patch_size=(4, 6))


# Each takes [2, 3, 12, 14].
WITH_GRADIENT = {
    "gaussian": lambda x: foveal.gaussian(x, (1, 2), ndim=2),
    "quantile": lambda x: foveal.quantile(x, [0.2, 0.7], axis=(1, 3), keepdims=True),
    "conv": lambda x: foveal.conv(x, x[..., :3, :2], x[:, 0, 0, 0], padding="same", stride=2),
    "im2col": lambda x: foveal.im2col(x, 3, padding=1, padding_mode="reflect"),
    "pyramid": lambda x: foveal.pyramid(x, levels=6).levels[-1],
    "foveate": glance,
    "foveate_last": lambda x: glance(x.movedim(1, -1), "laplacian", "channels_last"),
    "foveate_grey": lambda x: glance(x[:, 0], layout="grey"),
}
WITHOUT_GRADIENT = {
    "background": lambda x: foveal.background(x, 4, ndim=2),
    "threshold": lambda x: foveal.threshold(x, "noise", ndim=3),
    "distance": lambda x: foveal.distance(x.relu(), spacing=(1, 2), ndim=2),
}
CALLS = {
    **WITH_GRADIENT,
    **WITHOUT_GRADIENT,
    "expand": lambda x: foveal.expand(x.int(), 2, ndim=2),
    "squares": lambda x: foveal.distance(x > 0, squared=True, ndim=3),
    "integers": lambda x: foveal.quantile((x * 9).int(), 0.3, method="lower"),
    "remove_small": lambda x: foveal.remove_small(x, 3, threshold=0.5, connectivity=4),
    "keep_largest": lambda x: foveal.keep_largest(x.int(), connectivity=6, multivalue=True),
    "fill_holes": lambda x: foveal.fill_holes(x, threshold=x[..., 0, 0], connectivity=4),
    "label": lambda x: foveal.label(x, threshold=x[..., 0, 0], connectivity=4).labels,
    "table": lambda x: (
        foveal.label(x > 0, connectivity=6, intensity=x, max_components=5).intensity_max
    ),
    "watershed": lambda x: foveal.watershed(x, mask=x < 1, depth=0.5, connectivity=8).count,
    "select": lambda x: foveal.select(x.int(), x[..., 0, :3] > 0, ndim=2).labels,
    "measure": lambda x: foveal.measure(x.int(), x, max_label=2, ndim=2)["centroid_weighted"],
    "spot": lambda x: foveal.spot(x, sigma=(1, 0.5), q=0.7, patch_size=4, max_components=6).patches,
    "properties": lambda x: foveal.spot(
        x, q=0.7, max_components=3, properties=["extent"]
    ).properties["extent"],
}
each_call = pytest.mark.parametrize("name", CALLS)


class Module(torch.nn.Module):
    def __init__(self, call):
        super().__init__()
        self.call = call

    def forward(self, x):
        return self.call(x)


class Recorder(torch.utils._python_dispatch.TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        if operator.namespace == "foveal":
            self.calls.append((operator, args))
        return operator(*args, **kwargs or {})


@each_call
def test_opcheck(draw, name):
    with Recorder() as recorder:
        CALLS[name](draw(2, 3, 12, 14))
    operator, args = recorder.calls[-1]
    if name in WITH_GRADIENT:
        args = torch.utils._pytree.tree_map_only(
            torch.Tensor, lambda one: one.clone().requires_grad_(), args
        )
    assert set(torch.library.opcheck(operator, tuple(args)).values()) == {"SUCCESS"}


def test_opcheck_of_the_backward_operators(draw):
    with Recorder() as recorder:
        foveal.quantile(glance(draw(2, 3, 12, 14).requires_grad_()), 0.3).sum().backward()
    calls = {operator: args for operator, args in recorder.calls if "backward" in str(operator)}
    assert len(calls) == 4
    for operator, args in calls.items():
        args = torch.utils._pytree.tree_map_only(torch.Tensor, torch.detach, args)
        assert set(torch.library.opcheck(operator, args).values()) == {"SUCCESS"}


@each_call
def test_compile_export_and_vmap_change_no_result(draw, name):
    call, inputs = CALLS[name], draw(3, 2, 3, 12, 14)
    wanted = torch.stack([call(x) for x in inputs])
    compiled = torch.compile(call, fullgraph=True, backend="aot_eager")
    torch.testing.assert_close(compiled(inputs[0]), wanted[0], rtol=0, atol=0)
    exported = torch.export.export(Module(call), (inputs[0],)).module()
    torch.testing.assert_close(exported(inputs[1]), wanted[1], rtol=0, atol=0)
    torch.testing.assert_close(torch.vmap(call, 1)(inputs.movedim(0, 1)), wanted)


def test_a_compiled_model_trains_at_any_size(draw):
    plan = foveal.Conv(draw(3, 3, 3, 3), draw(3), padding=1)

    def loss(x, weight):
        features = foveal.conv(plan(foveal.gaussian(x, 1.5, ndim=2)), weight, padding="same")
        return foveal.quantile(foveal.im2col(features, 2), 0.4).square().sum() + glance(x).sum()

    compiled = torch.compile(loss, fullgraph=True)
    for side in (9, 12):
        inputs = draw(2, 3, side, 10).requires_grad_(), draw(4, 3, 3, 3).requires_grad_()
        found, wanted = (torch.autograd.grad(one(*inputs), inputs) for one in (compiled, loss))
        torch.testing.assert_close(found, wanted, rtol=1e-4, atol=1e-4)


def test_compiled_objects_follow_their_options_and_sizes(draw):
    def find(x, least):
        found = foveal.label(x > 0, min_area=least)
        assert found.area is None
        return foveal.measure(found.labels, max_label=9, properties=("extent", "area"))

    compiled = torch.compile(find, fullgraph=True, backend="aot_eager")
    for side in (9, 12, 14):
        x = draw(side, 20)
        assert list(compiled(x, side // 3)) == ["extent", "area"]
        torch.testing.assert_close(compiled(x, side // 3), find(x, side // 3), rtol=0, atol=0)


def test_a_table_that_fits_the_count_breaks_the_graph_and_still_works(draw):
    def areas(x):
        return foveal.label(x > 0, stats=True).area + 1

    x = draw(9, 20)
    torch.testing.assert_close(torch.compile(areas, backend="aot_eager")(x), areas(x))


def test_a_compiled_function_tells_plans_apart(draw):
    def both(first, second, x):
        return second(first(x))

    plans, x = [foveal.Conv(draw(3, 3, 1, 1), draw(3)) for _ in range(3)], draw(3, 4, 5)
    compiled = torch.compile(both, fullgraph=True, backend="aot_eager")
    for pair in (plans[:2], plans[1:], plans[:2]):
        torch.testing.assert_close(compiled(*pair, x), both(*pair, x))


def test_a_plan_is_exported_and_mapped(draw):
    plan, inputs = foveal.Conv(draw(4, 3, 3, 3)), draw(2, 5, 3, 8, 9)
    exported = torch.export.export(Module(plan), (inputs[0],)).module()
    torch.testing.assert_close(exported(inputs[1]), plan(inputs[1]))
    torch.testing.assert_close(torch.vmap(plan)(inputs), torch.stack([plan(x) for x in inputs]))


@pytest.mark.parametrize("half", [torch.float16, torch.bfloat16])
def test_autocast_narrows_conv_alone(draw, half):
    x, weight = draw(2, 16, 8, 9), draw(16, 16, 3, 3).requires_grad_()
    compiled = torch.compile(lambda: foveal.conv(x, weight), fullgraph=True, backend="aot_eager")
    with torch.autocast(x.device.type, half):
        results = [foveal.conv(x, weight.detach()), foveal.conv(x, weight), compiled()]
        assert foveal.gaussian(x, 1, ndim=2).dtype == torch.float32
    for result in results:
        torch.testing.assert_close(result, foveal.conv(x.to(half), weight.to(half)), rtol=0, atol=0)
    assert torch.autograd.grad(results[1].sum(), weight)[0].dtype == torch.float32


def test_a_padded_layer_trains_wholly_under_autocast(draw):
    x, weight = draw(2, 3, 8, 9).requires_grad_(), draw(4, 3, 3, 3)
    wanted = torch.autograd.grad(F.conv2d(padded(x, [(1, 1)] * 2, "reflect"), weight).sum(), x)
    with torch.autocast(x.device.type, torch.bfloat16):
        found = torch.autograd.grad(
            foveal.conv(x, weight, padding=1, padding_mode="reflect").sum(), x
        )
    torch.testing.assert_close(found, wanted, rtol=0, atol=2**-6 * wanted[0].abs().max().item())


@pytest.mark.parametrize("name", WITH_GRADIENT)
def test_a_result_may_be_changed_in_place(draw, name):
    call, x = WITH_GRADIENT[name], draw(2, 3, 12, 14).requires_grad_()
    found, wanted = (torch.autograd.grad(one(call(x)).sum(), x) for one in (F.relu_, F.relu))
    torch.testing.assert_close(found, wanted)


@pytest.mark.parametrize("name", WITH_GRADIENT)
def test_forward_mode_is_refused(draw, name):
    x = draw(2, 3, 12, 14)
    with pytest.raises(NotImplementedError, match="forward-mode"):
        torch.func.jvp(WITH_GRADIENT[name], (x,), (x,))


def test_a_sigma_that_asks_for_a_gradient_is_refused(draw):
    sigma = torch.tensor(1.5, requires_grad=True)
    for given in (sigma, (1, sigma), sigma.repeat(2)):
        with pytest.raises(RuntimeError, match=r"sigma .* has no gradient"):
            foveal.gaussian(draw(5, 6), given)


OTHERS = {
    "label": lambda x: foveal.label(x[0, 0] > 0, intensity=x[0, 0]).intensity_mean,
    "spot": lambda x: foveal.spot(x, q=0.5, min_area=1).score,
    "spot_table": lambda x: foveal.spot(x, q=0.5, min_area=1).centroid,
    "spot_split": lambda x: foveal.spot(x, q=0.5, min_area=1, split="shape").patches,
    "measure": lambda x: foveal.measure((x[0, 0] > 0).int(), x[0, 0])["intensity_mean"],
}


@pytest.mark.parametrize("name", WITHOUT_GRADIENT | OTHERS)
def test_backward_raises_where_there_is_no_gradient(draw, name):
    call, x = (WITHOUT_GRADIENT | OTHERS)[name], draw(2, 3, 12, 14).requires_grad_()
    result = call(x)
    torch.testing.assert_close(result, call(x.detach()), rtol=0, atol=0)
    with pytest.raises(RuntimeError, match="has no gradient"):
        (result.sum() + x.sum()).backward()
    with torch.no_grad():
        assert not call(x).requires_grad


def run_python(code, given=b""):
    return subprocess.check_output([sys.executable, "-c", code], input=given).decode()


def test_foveal_alone_imports_no_torch():
    code = "import sys, foveal; foveal.gaussian([[1.0]], 1); print('torch' in sys.modules)"
    assert run_python(code) == "False\n"


def test_the_first_call_may_be_a_compiled_one():
    code = """
import torch, foveal
blur = torch.compile(lambda x: foveal.gaussian(x, 1), fullgraph=True, backend="eager")
print(round(blur(torch.ones(3, 4)).sum().item()))"""
    assert run_python(code) == "12\n"


def test_an_exported_program_loads_in_another_process():
    saved = io.BytesIO()
    program = torch.export.export(Module(lambda x: foveal.gaussian(x, 1)), (torch.ones(3, 4),))
    torch.export.save(program, saved)
    code = """
import io, sys, torch, foveal.torch
blur = torch.export.load(io.BytesIO(sys.stdin.buffer.read())).module()
print(round(blur(torch.ones(3, 4) * 2).sum().item()))"""
    assert run_python(code, saved.getvalue()) == "24\n"
