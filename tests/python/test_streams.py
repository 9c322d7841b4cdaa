"""Each framework's arrays on a stream of their own, in graphs, and in memory."""

import ctypes
import gc
import time
import weakref

import numpy as np
import pytest

import foveal
from calls import IMAGE, ONES, OPERATIONS
from conftest import BUSY_CYCLES, Unknown, keep_busy, need_gpu

each_operation = pytest.mark.parametrize("operation", OPERATIONS.values(), ids=OPERATIONS)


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
            operation(*arrays)
        cupy.empty(1 << 24, cupy.uint8)  # CuPy's pool for this stream cannot grow in a capture.
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            result = operation(*arrays)
    frame.copy_(torch.tensor(IMAGE))
    graph.replay()
    torch.cuda.synchronize()
    assert_as_on_the_cpu(operation, torch.from_dlpack(result).cpu())


def soon(is_so):
    """foveal lets go of memory on a thread of its own."""
    deadline = time.monotonic() + 10
    while not is_so() and time.monotonic() < deadline:
        time.sleep(0.01)
    return is_so()


def driver(name, *arguments):
    assert getattr(ctypes.CDLL("libcuda.so.1"), name)(*arguments) == 0, name


def made_by(name, *arguments):
    handle = ctypes.c_void_p()
    driver(name, ctypes.byref(handle), *arguments)
    return handle


def nested_clone(graph):
    """An executable that is all that is left of a clone of the graph, inside another."""
    clone, parent = made_by("cuGraphClone", ctypes.c_void_p(graph)), made_by("cuGraphCreate", 0)
    made_by("cuGraphAddChildGraphNode", parent, None, ctypes.c_size_t(0), clone)
    executable = made_by("cuGraphInstantiateWithFlags", parent, ctypes.c_uint64(0))
    driver("cuGraphDestroy", clone)
    driver("cuGraphDestroy", parent)
    return executable


@each_operation
def test_a_torch_graph_can_be_cloned_and_nested(operation):
    torch = need_gpu("torch")
    frame, ones = torch.zeros(IMAGE.shape, device="cuda"), torch.tensor(ONES, device="cuda")
    operation(frame, ones)
    graph = torch.cuda.CUDAGraph(keep_graph=True)
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):
        result = operation(frame, ones)
    executable = nested_clone(graph.raw_cuda_graph())
    frame.copy_(torch.tensor(IMAGE))
    driver("cuGraphLaunch", executable, None)
    assert_as_on_the_cpu(operation, result.cpu())
    driver("cuGraphExecDestroy", executable)


@each_operation
@pytest.mark.parametrize("wrap", [lambda array: array, Unknown], ids=["cupy", "unknown"])
def test_a_nested_clone_owns_the_memory_that_it_writes(operation, wrap):
    cupy = need_gpu("cupy")
    pool, stream = cupy.cuda.MemoryPool(), cupy.cuda.Stream(non_blocking=True)
    with stream:
        frame, ones = cupy.zeros(IMAGE.shape, "float32"), cupy.asarray(ONES)
        on = {"stream": stream.ptr} if wrap is Unknown else {}
        operation(wrap(frame), wrap(ones), **on)
        stream.synchronize()
        with cupy.cuda.using_allocator(pool.malloc):
            stream.begin_capture()
            result = operation(wrap(frame), wrap(ones), **on)
            graph = stream.end_capture()
            executable = nested_clone(graph.graph)
            del graph
            time.sleep(0.05)
            # All that the pool thinks is free.
            others = [cupy.full(512, 7, "uint8") for _ in range(pool.free_bytes() // 512)]
        frame[...] = cupy.asarray(IMAGE)
        driver("cuGraphLaunch", executable, ctypes.c_void_p(stream.ptr))
        assert_as_on_the_cpu(operation, cupy.from_dlpack(result).get())
        assert not others or (cupy.concatenate(others) == 7).all()
        driver("cuGraphExecDestroy", executable)
        del result, others
        stream.synchronize()
        assert soon(lambda: pool.used_bytes() == 0)


def test_a_graph_keeps_its_conv_alive():
    torch = need_gpu("torch")
    image, ones = (torch.tensor(array, device="cuda") for array in (IMAGE, ONES))
    layer, graph = foveal.Conv(ones[None, None]), torch.cuda.CUDAGraph()
    layer(image[None])
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):
        result = layer(image[None])
    del layer
    others = [foveal.Conv(0 * ones[None, None]) for _ in range(4)]
    graph.replay()
    assert_as_on_the_cpu(OPERATIONS["conv"], result.cpu())
    del others


def test_a_result_does_not_keep_its_inputs_alive():
    cupy, jax = need_gpu("cupy"), need_gpu("jax")

    def in_use():
        return jax.devices()[0].memory_stats()["bytes_in_use"]

    gc.collect()
    time.sleep(0.05)
    before = in_use()
    image = jax.device_put(np.ones((2048, 2048), np.float32))
    watched, result = weakref.ref(image), foveal.quantile(image, 0.5)
    del image
    assert (cupy.from_dlpack(result) == 1).all()
    assert soon(lambda: watched() is None and in_use() <= before)


def test_a_jax_array_of_a_new_shape_makes_no_call_wait():
    cupy, jax = need_gpu("cupy"), need_gpu("jax")
    first, second = (jax.device_put(np.ones((rows, 37), np.float32)) for rows in (11, 13))
    stream = cupy.cuda.Stream(non_blocking=True)
    with stream:
        results = [foveal.quantile(first, 0.5, stream=stream.ptr)]
        keep_busy(cupy, 40)
        results.append(foveal.quantile(second, 0.5, stream=stream.ptr))
        assert not stream.done
        assert cupy.from_dlpack(results[1]).tolist() == [1] * 13


def test_numbers_from_the_host_reach_a_jax_call_at_their_own_value():
    jnp = need_gpu("jax.numpy")
    framework = foveal._frameworks.framework_of(jnp.ones(1), None)
    for value in (np.array([2**53 + 1]), np.array([0.1])):
        assert framework.context.read(framework.tensor(framework.adopt(value))) == value.tobytes()


def test_scratch_is_torchs_and_goes_back_within_the_call():
    torch = need_gpu("torch")
    image = torch.rand((2048, 2048), device="cuda")
    for _ in range(3):
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        foveal.fill_holes(image, threshold=0.5)
        assert torch.cuda.max_memory_allocated() > before + 1.1 * image.numel()
        assert torch.cuda.memory_allocated() <= before


def test_cupy_is_asked_for_scratch_once_a_call_and_may_refuse():
    cupy = need_gpu("cupy")
    image, asked = cupy.asarray(IMAGE), []

    def call(most, error):
        def allocate(size):
            asked.append(size)
            if len(asked) > most:
                raise error
            return cupy.get_default_memory_pool().malloc(size)

        asked.clear()
        with cupy.cuda.using_allocator(allocate):
            return foveal.fill_holes(image, threshold=0.3)

    for error in (MemoryError, KeyboardInterrupt):
        with pytest.raises(error):
            call(1, error)  # Only the output.
    call(99, AssertionError)
    assert_as_on_the_cpu(OPERATIONS["fill_holes"], call(2, AssertionError).get())
    assert len(asked) == 2


@each_operation
def test_cupy_arrays_need_not_be_on_the_current_device(operation):
    cupy = need_gpu("cupy")
    if cupy.cuda.runtime.getDeviceCount() < 2:
        pytest.skip("one GPU")
    with cupy.cuda.Device(1):
        image = cupy.asarray(IMAGE)
    result = operation(image, ONES)
    assert (result.device.id, cupy.cuda.Device().id) == (1, 0)
    assert_as_on_the_cpu(operation, result.get())
