"""How each framework's arrays are read, converted and allocated, and on which stream."""

import importlib
import sys
from abc import ABC, abstractmethod
from collections.abc import Container, Hashable
from contextlib import AbstractContextManager, nullcontext
from functools import cache, lru_cache
from operator import methodcaller
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._context import cpu_context, cuda_context, free_caches
from ._core import CUDA
from ._device_array import LEGACY_STREAM, NO_ORDERING, DeviceArray, Origin
from ._options import integer

# No framework but NumPy is required, so none can be named here.
Array: TypeAlias = Any

_REAL_TYPES = ("bool", "int", "uint", "float", "bfloat")
_CUDA_MANAGED = 13


@lru_cache
def _name_of(dtype: Hashable) -> str:
    return str(dtype).rpartition(".")[2]  # NumPy takes microseconds to print one.


def type_name(array: Array) -> str:
    """Such as "float32", in any framework."""
    return _name_of(array.dtype)


class Framework(ABC):
    """The framework of a call's first array. Its other arrays are brought to the same one.

    The extension uses `context`, `view`, `empty` and `output`.
    """

    context: _core.Context

    @abstractmethod
    def adopt(self, value: object) -> Array:
        """`value` as an array of this framework. Arrays are not copied."""

    @abstractmethod
    def convert(self, array: Array, dtype: str) -> Array:
        """A copy in another type."""

    @abstractmethod
    def tensor(self, array: Array) -> _core.Tensor:
        """A view for the C interface."""

    @abstractmethod
    def empty(self, shape: tuple[int, ...], dtype: str) -> Array:
        """An output on the call's device."""

    def output(self, array: Array) -> _core.Tensor | int:
        """A view of what `empty` gave, or else its address."""
        return self.tensor(array)

    def plain_view(self, value: Any, types: Container[str]) -> _core.Tensor | None:
        """Of the framework's own array, if that has one of `types` and needs no other care."""
        return None

    def real(self, name: str, value: object) -> Array:
        """`value` as an array of real numbers."""
        array = self.adopt(value)
        if not type_name(array).startswith(_REAL_TYPES):
            raise TypeError(f"{name} has type {type_name(array)}, but must hold real numbers")
        return array

    def typed(self, name: str, value: object, types: Container[str] = ("float32",)) -> Array:
        """`value` as it is if it has one of `types`, and otherwise as a float type."""
        array = self.adopt(value)
        if type_name(array) in types:
            return array
        if type_name(array) == "float128" and "float64" in types:
            narrow = self.convert(array, "float64")
            if ((narrow != array) & (array == array)).any():
                raise TypeError(f"{name} has values of type float128 that float64 does not hold")
            return narrow
        return self.convert(self.real(name, array), "float32")

    def view(self, name: str, value: object, types: Container[str] = ("float32",)) -> _core.Tensor:
        """`typed`, for the C interface."""
        return self.plain_view(value, types) or self.tensor(self.typed(name, value, types))


class _NumPy(Framework):
    # Methods would add a Python frame each to every output.
    tensor: Any = staticmethod(_core.Tensor)
    output: Any = staticmethod(_core.Tensor)
    empty: Any = staticmethod(np.empty)
    context: Any = property(lambda _: cpu_context())  # One instance serves every thread.

    def adopt(self, value: object) -> Array:
        array = value if type(value) is np.ndarray else self._as_array(value)
        if array.dtype.isbuiltin == 2 and type_name(array) == "bfloat16":  # NumPy exports none.
            return array.astype(np.float32)
        if array.dtype.isnative and array.flags.aligned:
            return array
        return array.astype(array.dtype.newbyteorder("="))

    @staticmethod
    def _as_array(value: Any) -> Array:
        if _gpu_of(value) is not None:
            raise ValueError("an argument is on a GPU, but the first array is on the CPU")
        if isinstance(value, np.ma.MaskedArray):
            raise TypeError("a masked array is not supported: fill its masked values first")
        if _is_from(value, "torch", "Tensor"):
            return np.from_dlpack(value.detach())
        shared = hasattr(value, "__dlpack__") and not hasattr(value, "__array__")
        return np.from_dlpack(value) if shared else np.asarray(value)

    def convert(self, array: Array, dtype: str) -> Array:
        return array.astype(dtype, order="C")

    def plain_view(self, value: Any, types: Container[str]) -> _core.Tensor | None:
        # A swapped byte order shows in the name.
        is_plain = (
            type(value) is np.ndarray
            and _name_of(value.dtype) in types
            and value.dtype.isbuiltin == 1
            and value.flags.aligned
        )
        return _core.Tensor(value) if is_plain else None


class _WithGpu(Framework):
    """One whose calls can be queued on a GPU. Other frameworks' GPU arrays stay their own.

    The extension also uses `foreign`, `guards_graphs` and `free_caches`, and `scratch` if the
    context borrows.

    Attributes:
        foreign: Inputs whose framework does not know that our stream reads them, and might reuse
            their memory. They are held until it has.
        guards_graphs: Whether memory that is freed during a capture stays the graph's.
    """

    foreign: tuple[_core.Tensor, ...] = ()
    guards_graphs = False
    _gpu: int
    _stream: int = 0

    def convert(self, array: Array, dtype: str) -> Array:
        if _is_from(array, "torch", "Tensor"):
            torch = sys.modules["torch"]
            dense = torch.contiguous_format
            return array.detach().to(getattr(torch, dtype), copy=True, memory_format=dense)
        if not hasattr(array, "astype"):
            raise TypeError(f"an array has type {type_name(array)}; convert it to {dtype}")
        options = {"order": "C"} if _is_from(array, "cupy", "ndarray") else {}
        with _at_home(array):
            return array.astype(dtype, **options)

    def free_caches(self) -> None:
        free_caches(self._gpu)

    def _foreign_tensor(self, array: Array) -> _core.Tensor:
        stream = self._stream or LEGACY_STREAM
        if isinstance(array, DeviceArray):  # Freeing one waits for the GPU.
            return _core.Tensor(array.__dlpack__(stream=stream))
        with _at_home(array):
            if _is_from(array, "torch", "Tensor"):
                array = array.detach().resolve_neg()
            elif _is_from(array, "jax", "Array"):
                # JAX refuses to donate an array while it is exported, so the call reads its own.
                jax = sys.modules["jax"]
                with jax.ensure_compile_time_eval():
                    array = jax.device_put(array, array.sharding, may_alias=False)
            tensor = _core.Tensor(array.__dlpack__(stream=stream))
        self.foreign += (tensor,)
        return tensor


class _Torch(_WithGpu):
    guards_graphs = True
    output: Any = staticmethod(methodcaller("data_ptr"))
    _tracked: tuple[Array, ...] = ()  # The inputs that ask for a gradient.

    def __init__(self, like: Array) -> None:
        self._torch = sys.modules["torch"]
        self._device = like.device
        if like.is_cuda:
            self._gpu = self._device.index
            self._stream = _torch_stream_reader()(self._gpu)
            self.context = cuda_context(self._gpu, self._stream, True)
        elif like.is_cpu:
            self.context = cpu_context()
        else:
            raise ValueError(f"the array is on {like.device}, but must be on the CPU or a CUDA GPU")

    def adopt(self, value: object) -> Array:
        if isinstance(value, self._torch.Tensor):
            if value.requires_grad:
                self._tracked += (value,)
            return value.detach().resolve_neg()
        if _gpu_of(value) is not None:
            return value  # PyTorch aborts on one with a negative stride.
        return self._torch.tensor(np.array(value), device=self._device)

    def plain_view(self, value: Any, types: Container[str]) -> _core.Tensor | None:
        if type(value) is not self._torch.Tensor or _name_of(value.dtype) not in types:
            return None
        needs_care = value.is_neg() or value.requires_grad
        return None if needs_care else _core.Tensor(self._torch.to_dlpack(value))

    def tensor(self, array: Array) -> _core.Tensor:
        if isinstance(array, self._torch.Tensor):
            return _core.Tensor(self._torch.to_dlpack(array))
        return self._foreign_tensor(array)

    def empty(self, shape: tuple[int, ...], dtype: str) -> Array:
        torch = self._torch  # It is slow to read a tuple.
        array = torch.empty(*shape or [()], dtype=getattr(torch, dtype), device=self._device)
        if self._tracked and array.is_floating_point() and torch.is_grad_enabled():
            from ._torch_refusal import WithoutGradient

            return WithoutGradient.apply(lambda: array, *self._tracked)
        return array

    def scratch(self, size: int) -> tuple[object, int]:
        """Bytes for work on the call's stream: their owner, and their address."""
        try:
            memory = self._torch.empty(size, dtype=self._torch.uint8, device=self._device)
        except self._torch.cuda.OutOfMemoryError as error:
            raise MemoryError from error
        return memory, memory.data_ptr()


class _CuPy(_WithGpu):
    def __init__(self, like: Array) -> None:
        self._cupy = sys.modules["cupy"]
        self._device = like.device
        self._gpu = self._device.id
        self._stream = self._cupy.cuda.get_current_stream(self._gpu).ptr
        self.context = cuda_context(self._gpu, self._stream, True)

    def adopt(self, value: object) -> Array:
        if isinstance(value, self._cupy.ndarray) or _gpu_of(value) is not None:
            return value
        with self._device:
            return self._cupy.asarray(value)

    def tensor(self, array: Array) -> _core.Tensor:
        if isinstance(array, self._cupy.ndarray):
            return _core.Tensor(array.__dlpack__(stream=NO_ORDERING))  # On any current device.
        return self._foreign_tensor(array)

    def empty(self, shape: tuple[int, ...], dtype: str) -> Array:
        with self._device:
            return self._cupy.empty(shape, dtype)

    def scratch(self, size: int) -> tuple[object, int]:
        """Bytes for work on the call's stream: their owner, and their address."""
        with self._device:
            memory = self._cupy.cuda.alloc(size)
        return memory, memory.ptr


class _OtherGpu(_WithGpu):
    def __init__(self, like: Array, device: int, stream: int | None) -> None:
        self._like = like
        self._origin: Origin | None = None
        if isinstance(like, DeviceArray):
            self._origin = like._origin
        elif hasattr(like, "__array_namespace__"):
            self._origin = Origin(like.__array_namespace__().__name__, like.device)
        self._gpu = device
        self._stream = integer("stream", stream or LEGACY_STREAM)
        self.context = cuda_context(device, self._stream, False)

    def adopt(self, value: object) -> Array:
        if _gpu_of(value) is not None:
            return value
        if self._origin is None:
            raise ValueError("an argument is on the CPU, but the first array is on a GPU")
        namespace, device = importlib.import_module(self._origin.namespace), self._origin.device
        if device is None:
            device = namespace.from_dlpack(self._like).device
        with _with_64_bits() if namespace.__name__ == "jax.numpy" else nullcontext():
            return namespace.asarray(value, device=device)

    def tensor(self, array: Array) -> _core.Tensor:
        return self._foreign_tensor(array)

    def empty(self, shape: tuple[int, ...], dtype: str) -> Array:
        return DeviceArray(shape, dtype, self._gpu, self._stream, self._origin)


_NUMPY = _NumPy()


def _is_from(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


@cache
def _torch_stream_reader() -> Any:
    """From a GPU's number to its current stream. The public way takes microseconds."""
    torch = sys.modules["torch"]
    quick = getattr(getattr(torch, "_C", None), "_cuda_getCurrentRawStream", None)
    return quick or (lambda gpu: torch.cuda.current_stream(gpu).cuda_stream)


def _with_64_bits() -> Any:
    """Outside this, JAX narrows them to 32."""
    jax = sys.modules["jax"]
    return (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64(True)


def _at_home(array: Array) -> AbstractContextManager[object]:
    """Where its framework copies or exports an array rightly, whatever the current device."""
    scope: AbstractContextManager[object] = nullcontext()
    if _is_from(array, "cupy", "ndarray"):
        scope = array.device
    elif _is_from(array, "torch", "Tensor"):
        scope = sys.modules["torch"].cuda.device_of(array)
    elif _is_from(array, "jax", "Array"):
        scope = _with_64_bits()
    return scope


def _gpu_of(value: Any) -> int | None:
    if not hasattr(value, "__dlpack_device__"):
        return None
    kind, index = value.__dlpack_device__()
    return int(index) if kind in (CUDA, _CUDA_MANAGED) else None


def framework_of(array: object, stream: int | None) -> Framework:
    """The framework that runs a call on `array`."""
    framework: Framework
    if isinstance(array, np.ndarray):
        framework = _NUMPY
    elif _is_from(array, "torch", "Tensor"):
        framework = _Torch(array)
    elif _is_from(array, "cupy", "ndarray"):
        framework = _CuPy(array)
    elif (device := _gpu_of(array)) is not None:
        return _OtherGpu(array, device, stream)
    else:
        framework = _NUMPY
    if stream is not None:
        raise ValueError(
            "stream is only for GPU arrays of other frameworks than PyTorch and CuPy, "
            "which use their current stream"
        )
    return framework
