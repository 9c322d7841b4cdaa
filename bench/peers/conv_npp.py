"""NPP's filter for one channel, from the CUDA toolkit. It has only replicated borders."""

import ctypes
import os
from ctypes import c_int, c_size_t, c_void_p
from pathlib import Path

import torch

from .conv import Layer, Way
from .timing import graph_timer

_REPLICATE = 2


class _Pair(ctypes.Structure):
    _fields_ = (("x", c_int), ("y", c_int))


class _StreamContext(ctypes.Structure):
    _fields_ = (
        ("stream", c_void_p),
        *((name, c_int) for name in ("device", "multiprocessors", "threads", "block_threads")),
        ("shared_bytes", c_size_t),
        *((name, c_int) for name in ("major", "minor", "flags", "reserved")),
    )


def _context() -> _StreamContext:
    gpu = torch.cuda.get_device_properties(0)
    return _StreamContext(
        *(torch.cuda.current_stream().cuda_stream, 0, gpu.multi_processor_count),
        *(gpu.max_threads_per_multi_processor, 1024, gpu.shared_memory_per_block),
        *(gpu.major, gpu.minor, 1, 0),
    )


def ways(layer: Layer, _threads: int, _precision: str) -> list[Way]:
    """It has one."""
    folder = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "lib64"
    ctypes.CDLL(str(min(folder.glob("libnppc.so*"))), ctypes.RTLD_GLOBAL)
    function = ctypes.CDLL(str(min(folder.glob("libnppif.so*")))).nppiFilterBorder_32f_C1R_Ctx
    images = [torch.as_tensor(layer.x[0, 0], device="cuda") for _ in range(layer.sets)]
    outputs = [torch.empty_like(image) for image in images]
    kernel = torch.as_tensor(layer.weight[0, 0], device="cuda").flip(0, 1).contiguous()
    (height, width), side = images[0].shape, len(kernel)

    def run() -> None:
        size, anchor = _Pair(width, height), _Pair(side // 2, side // 2)
        for image, output in zip(images, outputs, strict=True):
            status = function(
                *(c_void_p(image.data_ptr()), 4 * width, size, _Pair(0, 0)),
                *(c_void_p(output.data_ptr()), 4 * width, size),
                *(c_void_p(kernel.data_ptr()), _Pair(side, side), anchor, _REPLICATE, _context()),
            )
            if status != 0:
                raise RuntimeError(f"NPP gave the status {status}")

    timer = graph_timer(run, layer.sets)
    return [(timer, outputs[0].cpu().numpy())]
