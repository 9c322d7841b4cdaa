"""Each framework's arrays on a stream of their own, and PyTorch's inside a graph."""

import numpy as np
import pytest

import foveal
from conftest import need_gpu

# Each takes an image and a small array of ones, and gives one array.
OPERATIONS = {
    "label": lambda x, _, **on: (
        foveal.label(x, threshold=0.5, stats=True, max_components=99, **on).area
    ),
    "fill_holes": lambda x, _, **on: foveal.fill_holes(x, threshold=0.3, **on),
    "conv": lambda x, ones, **on: foveal.conv(x[None], ones[None, None], **on),
    "im2col": lambda x, _, **on: foveal.im2col(x, 3, **on),
    "quantile": lambda x, _, **on: foveal.quantile(x, [0.2, 0.9], axis=None, **on),
    "foveate": lambda x, ones, **on: foveal.foveate(
        foveal.pyramid(x, levels=3, kind="laplacian", **on), ones, patch_size=8, **on
    ),
    "spot": lambda x, _, **on: (
        foveal.spot(x, sigma=0, threshold="otsu", max_components=9, **on).patches
    ),
    "spot_fixed": lambda x, _, **on: (
        foveal.spot(x, sigma=0, threshold=0.75, max_components=9, **on).labels
    ),
}
each_operation = pytest.mark.parametrize("operation", OPERATIONS.values(), ids=OPERATIONS)

IMAGE = np.random.default_rng(0).random((300, 400), np.float32)
ONES = np.ones((3, 5), np.float32)
BUSY_CYCLES = 100_000_000  # Some 50 ms, in which work on any other stream would run too early.


def assert_as_on_the_cpu(operation, actual):
    np.testing.assert_allclose(actual, operation(IMAGE, ONES), rtol=1e-5, atol=1e-5)


@each_operation
def test_torch_arrays_follow_the_current_stream(operation):
    torch = need_gpu("torch")
    image, ones = (torch.tensor(array, device="cuda") for array in (IMAGE, ONES))
    late = torch.zeros_like(image)
    operation(late, ones)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(BUSY_CYCLES)
        late.copy_(image)
        assert_as_on_the_cpu(operation, operation(late, ones).cpu())


def keep_busy(cupy):
    spin = "long long start = clock64(); while (clock64() - start < cycles) {} done = cycles;"
    cupy.ElementwiseKernel("int64 cycles", "int64 done", spin)(cupy.full(1, BUSY_CYCLES))


@each_operation
def test_cupy_arrays_follow_the_current_stream(operation):
    cupy = need_gpu("cupy")
    image, ones, late = (cupy.asarray(array) for array in (IMAGE, ONES, 0 * IMAGE))
    operation(late, ones)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True):
        keep_busy(cupy)
        late[...] = image
        assert_as_on_the_cpu(operation, operation(late, ones).get())


@each_operation
def test_jax_arrays_take_the_given_stream(operation):
    cupy, jnp = need_gpu("cupy"), need_gpu("jax.numpy")
    image, ones = jnp.asarray(IMAGE), jnp.asarray(ONES)
    stream = cupy.cuda.Stream(non_blocking=True)
    operation(0 * image, ones, stream=stream.ptr)
    with stream:
        keep_busy(cupy)
    result = operation(image, ones, stream=stream.ptr)
    assert_as_on_the_cpu(operation, np.asarray(jnp.from_dlpack(result)))


@each_operation
@pytest.mark.parametrize("owner", ["torch", "cupy"])
def test_a_torch_graph_replays_on_new_pixels(operation, owner):
    torch, cupy = need_gpu("torch"), need_gpu("cupy")
    frame, ones = torch.zeros(IMAGE.shape, device="cuda"), torch.tensor(ONES, device="cuda")
    arrays = (frame, ones) if owner == "torch" else tuple(map(cupy.from_dlpack, (frame, ones)))
    stream = torch.cuda.Stream()
    graph = torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with cupy.cuda.Stream.from_external(stream):
        with torch.cuda.stream(stream):
            operation(*arrays)  # Also leaves the outputs' memory in CuPy's pool for this stream.
        with torch.cuda.graph(graph, stream=stream):
            result = operation(*arrays)
    frame.copy_(torch.tensor(IMAGE))
    graph.replay()
    torch.cuda.synchronize()
    assert_as_on_the_cpu(operation, torch.from_dlpack(result).cpu())
