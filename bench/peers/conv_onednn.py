"""oneDNN 3 through its C interface, with the weights packed and the output allocated beforehand.

The loader must find a libdnnl.so.3 that uses OpenMP.
"""

import ctypes
import weakref
from collections.abc import Sequence
from ctypes import byref, c_int, c_int64, c_void_p
from typing import Any

import numpy as np

from .conv import Layer, Way
from .timing import timer
from .workloads import Array

_dnnl = ctypes.CDLL("libdnnl.so.3")
_dnnl.dnnl_primitive_desc_query_md.restype = c_void_p

# From dnnl_types.h.
_CPU, _IN_ORDER, _FLOAT32, _ANY_FORMAT, _INFERENCE, _ANY_ALGORITHM = 1, 1, 3, 1, 96, 3
_SOURCE, _TARGET, _WEIGHTS, _BIAS = 1, 17, 33, 41
_QUERIES = {_SOURCE: 129, _WEIGHTS: 131, _TARGET: 133}
_ROUTINE_NAME = 8
_ALLOCATE = c_void_p(-1)


class _Argument(ctypes.Structure):
    _fields_ = (("role", c_int), ("memory", c_void_p))


def _call(name: str, *arguments: object) -> None:
    if status := getattr(_dnnl, f"dnnl_{name}")(*arguments):
        raise RuntimeError(f"dnnl_{name} gave the status {status}")


def _make(name: str, *arguments: object) -> c_void_p:
    handle = c_void_p()
    _call(name, byref(handle), *arguments)
    return handle


_engine = _make("engine_create", _CPU, 0)
_stream = _make("stream_create", _engine, _IN_ORDER)


def _dims(values: Sequence[int]) -> Any:
    return (c_int64 * 12)(*values)


def _format_of(array: Array) -> c_void_p:
    strides = _dims([stride // array.itemsize for stride in array.strides])
    return _make(
        "memory_desc_create_with_strides", array.ndim, _dims(array.shape), _FLOAT32, strides
    )


def _any_format(array: Array) -> c_void_p:
    return _make(
        "memory_desc_create_with_tag", array.ndim, _dims(array.shape), _FLOAT32, _ANY_FORMAT
    )


def _borrow(array: Array) -> c_void_p:
    return _make("memory_create", _format_of(array), _engine, c_void_p(array.ctypes.data))


def _execute(primitive: c_void_p, arguments: Any) -> None:
    _call("primitive_execute", primitive, _stream, len(arguments), arguments)
    _call("stream_wait", _stream)


def _arguments(memories: dict[int, c_void_p]) -> Any:
    return (_Argument * len(memories))(*(_Argument(*item) for item in memories.items()))


def _reorder(source: c_void_p, target: c_void_p) -> None:
    formats = [c_void_p(), c_void_p()]
    for memory, found in zip((source, target), formats, strict=True):
        _call("memory_get_memory_desc", memory, byref(found))
    plan = _make("reorder_primitive_desc_create", formats[0], _engine, formats[1], _engine, None)
    _execute(_make("primitive_create", plan), _arguments({_SOURCE: source, _TARGET: target}))


def _way(layer: Layer, layout: str) -> Way | None:
    def format_for(array: Array) -> c_void_p:
        if layout == "last":
            array = np.moveaxis(np.empty(np.moveaxis(array, 1, -1).shape, np.float32), -1, 1)
        return _any_format(array) if layout == "any" else _format_of(array)

    weight = layer.weight
    if layer.groups > 1:
        weight = weight.reshape(layer.groups, -1, *weight.shape[1:])
    size = [(side - 1) // layer.stride + 1 for side in layer.x.shape[2:]]
    result = np.empty([len(layer.x), len(layer.weight), *size], np.float32)
    stride, gaps, padding = (
        _dims([n] * len(size)) for n in (layer.stride, layer.dilation - 1, layer.padding)
    )
    plan = _make(
        "convolution_forward_primitive_desc_create",
        *(_engine, _INFERENCE, _ANY_ALGORITHM, format_for(layer.x), _any_format(weight)),
        *(_format_of(layer.bias), format_for(result), stride, gaps, padding, padding, None),
    )
    routine = ctypes.c_char_p()
    _call("primitive_desc_query", plan, _ROUTINE_NAME, 0, byref(routine))
    if (routine.value or b"").startswith(b"ref"):
        return None  # Its plain reference loops, which take minutes.
    memories = {
        role: _make(
            "memory_create",
            c_void_p(_dnnl.dnnl_primitive_desc_query_md(plan, query, 0)),
            _engine,
            _ALLOCATE,
        )
        for role, query in _QUERIES.items()
    }
    _reorder(_borrow(layer.x), memories[_SOURCE])
    _reorder(_borrow(weight), memories[_WEIGHTS])
    primitive = _make("primitive_create", plan)
    arguments = _arguments({**memories, _BIAS: _borrow(layer.bias)})

    def run(_keeps_the_bias_alive: Layer = layer) -> None:
        _execute(primitive, arguments)

    for memory in memories.values():
        weakref.finalize(run, _dnnl.dnnl_memory_destroy, memory)
    weakref.finalize(run, _dnnl.dnnl_primitive_destroy, primitive)
    run()
    _reorder(memories[_TARGET], _borrow(result))
    return timer(run, wait=lambda: None), result


def ways(layer: Layer, threads: int, _precision: str) -> list[Way]:
    """Channels first, channels last, and its own blocked layout."""
    _dnnl.omp_set_num_threads(threads)
    return [way for layout in ("first", "last", "any") if (way := _way(layer, layout))]
