from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

def version() -> str: ...

class Tensor:
    def __init__(self, source: object, /) -> None: ...
    @property
    def shape(self) -> list[int]: ...

class Spec:
    @property
    def shape(self) -> list[int]: ...
    @property
    def dtype(self) -> str: ...
    def reshaped(self, shape: Sequence[int], /) -> Spec: ...

class DeviceMemory:
    def __init__(self, device: int, spec: Spec, /) -> None: ...
    def capsule(self) -> object: ...

class Context:
    def __init__(self, device_type: int, device_id: int, /) -> None: ...
    def set_threads(self, threads: int, /) -> None: ...
    def set_stream(self, stream: int, /) -> None: ...
    def synchronize(self) -> None: ...
    def largest(self, counts: Tensor, /) -> int: ...

# Their fields are those of the C structs, and are set through _options.fill.
class CleanupOptions: ...
class FoveateOptions: ...
class PyramidOptions: ...
class QuantileOptions: ...

class ConvOptions:
    stride: list[int]
    dilation: list[int]
    padding_before: list[int]
    padding_after: list[int]

class LabelOptions:
    max_components: int

class SpotOptions:
    max_components: int

def label_query(
    image: Tensor, intensity: Tensor | None, options: LabelOptions, output: int, /
) -> Spec: ...
def label(
    context: Context,
    image: Tensor,
    thresholds: Tensor | None,
    intensity: Tensor | None,
    outputs: Mapping[int, Tensor],
    options: LabelOptions,
    /,
) -> None: ...
def cleanup_query(image: Tensor, options: CleanupOptions, /) -> Spec: ...

_Cleanup: TypeAlias = Callable[[Context, Tensor, Tensor | None, int, Tensor, CleanupOptions], None]
remove_small: _Cleanup
keep_largest: _Cleanup
fill_holes: _Cleanup

class ConvPlan:
    def __init__(
        self, context: Context, weight: Tensor, bias: Tensor | None, options: ConvOptions, /
    ) -> None: ...
    def query(self, x: Tensor, /) -> Spec: ...
    def run(self, context: Context, x: Tensor, output: Tensor, /) -> None: ...

def im2col_query(x: Tensor, kernel: list[int], options: ConvOptions, /) -> Spec: ...
def im2col(
    context: Context, x: Tensor, kernel: list[int], output: Tensor, options: ConvOptions, /
) -> None: ...
def conv_query(x: Tensor, weight: Tensor, options: ConvOptions, /) -> Spec: ...
def conv(
    context: Context,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    output: Tensor,
    options: ConvOptions,
    /,
) -> None: ...
def quantile_query(
    x: Tensor, q_count: int, axes: Sequence[int], options: QuantileOptions, /
) -> Spec: ...
def quantile(
    context: Context,
    x: Tensor,
    q: Sequence[float],
    axes: Sequence[int],
    output: Tensor,
    options: QuantileOptions,
    /,
) -> None: ...
def pyramid_query(images: Tensor, options: PyramidOptions, level: int, /) -> Spec: ...
def pyramid(
    context: Context, images: Tensor, levels: Sequence[Tensor], options: PyramidOptions, /
) -> None: ...
def foveate_query(levels: Sequence[Tensor], gazes: Tensor, options: FoveateOptions, /) -> Spec: ...
def foveate(
    context: Context,
    levels: Sequence[Tensor],
    gazes: Tensor,
    patches: Tensor,
    options: FoveateOptions,
    /,
) -> None: ...
def gaze(
    height: int, width: int, x: float, y: float, sigma: float, radius: float, /
) -> list[float]: ...
def spot_query(images: Tensor, options: SpotOptions, output: int, /) -> Spec: ...
def spot(
    context: Context,
    images: Tensor,
    channel_weights: Tensor | None,
    weight: Tensor | None,
    thresholds: Tensor | None,
    outputs: Mapping[int, Tensor],
    options: SpotOptions,
    /,
) -> None: ...
