"""Each framework's arrays on a stream of their own, and PyTorch's inside a graph."""

import numpy as np
import pytest

import foveal
from calls import IMAGE, ONES, OPERATIONS
from conftest import need_gpu

each_operation = pytest.mark.parametrize("operation", OPERATIONS.values(), ids=OPERATIONS)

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


def test_a_result_from_one_stream_leaves_the_next_call_on_its_own():
    cupy, jnp = need_gpu("cupy"), need_gpu("jax.numpy")
    first, second = (cupy.cuda.Stream(non_blocking=True) for _ in range(2))
    late = foveal.im2col(jnp.asarray(0 * IMAGE), (1,), stream=first.ptr)  # A copy.
    foveal.quantile(late, 0.5, stream=second.ptr)
    image, view = cupy.asarray(IMAGE), cupy.from_dlpack(late)
    cupy.cuda.Device().synchronize()
    with second:
        keep_busy(cupy)
        view[...] = image
    result = foveal.quantile(late, 0.5, stream=second.ptr)
    np.testing.assert_array_equal(cupy.from_dlpack(result).get(), foveal.quantile(IMAGE, 0.5))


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
