"""cuDNN, through PyTorch, after its own search for the fastest algorithm."""

import torch
from torch.nn import functional

from .conv import Layer, Way
from .timing import graph_timer


def _way(layer: Layer, dtype: torch.dtype, channels_last: bool) -> Way:
    def on_gpu(array: object) -> torch.Tensor:
        tensor = torch.as_tensor(array, device="cuda").to(dtype)
        tensor = tensor.unsqueeze(2) if tensor.ndim == 3 else tensor  # For channels_last.
        last = torch.channels_last if tensor.ndim == 4 else torch.channels_last_3d
        return tensor.contiguous(memory_format=last) if channels_last else tensor

    x, weight = on_gpu(layer.x), on_gpu(layer.weight)
    inputs = [x.clone() for _ in range(layer.sets)]
    function = functional.conv2d if x.ndim == 4 else functional.conv3d
    padding = (0, layer.padding) if layer.x.ndim == 3 else layer.padding

    def run() -> list[torch.Tensor]:
        options = (layer.stride, padding, layer.dilation, layer.groups)
        return [function(one, weight, None, *options) for one in inputs]

    return graph_timer(run, layer.sets), run()[0].float().contiguous().cpu().numpy()


def ways(layer: Layer, _threads: int, precision: str) -> list[Way]:
    """`precision` is "tf32", "float16", or empty for strict float32."""
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = precision == "tf32"
    dtype = torch.float16 if precision == "float16" else torch.float32
    return [_way(layer, dtype, channels_last) for channels_last in (False, True)]
