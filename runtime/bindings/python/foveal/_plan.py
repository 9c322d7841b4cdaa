"""A convolution's plan, with what it takes to make it again in another process."""

import itertools
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from . import _core
from ._device_array import restored
from ._frameworks import Array, Framework, framework_of

_OPTIONS = [name for name in vars(_core.conv_options) if not name.startswith("_")]
_serials = itertools.count()

# By `key`: torch.compile can hold a string as a constant, but not a plan.
PLANS: "WeakValueDictionary[str, Plan]" = WeakValueDictionary()


@dataclass(frozen=True)
class _Values:
    """A copy on the host, which needs no framework and none of a GPU's memory."""

    elements: bytes
    shape: tuple[int, ...]
    dtype: str
    gpu: int | None

    def array(self) -> Array:
        if self.gpu is not None:
            return restored(self.elements, self.shape, self.dtype, self.gpu)
        if self.dtype == "bfloat16":  # NumPy has none. It is the upper half of a float32.
            bits = np.frombuffer(self.elements, np.uint16).astype(np.uint32) << 16
            return bits.view(np.float32).reshape(self.shape)
        return np.frombuffer(self.elements, self.dtype).reshape(self.shape)


class Plan:
    """Takes the arguments of the C function by name. `arguments` may hold more."""

    def __init__(self, framework: Framework, arguments: dict[str, Any]) -> None:
        tensors = {
            name: value if isinstance(value, _core.Tensor) else framework.view(name, value)
            for name in ("weight", "bias")
            if (value := arguments[name]) is not None
        }
        self.options = {name: arguments[name] for name in _OPTIONS if name in arguments}
        self._create(framework, tensors)
        context = framework.context
        self.values = {
            name: _Values(context.read(tensor), tensor.shape, tensor.dtype, context.gpu)
            for name, tensor in tensors.items()
        }

    def _create(self, framework: Framework, tensors: dict[str, _core.Tensor]) -> None:
        self.handle = _core.conv_plan_create(framework, self.options | tensors).create()
        self.key = str(next(_serials))
        self.tensors: Any = None  # `values` for PyTorch's operator, once it needs them.
        PLANS[self.key] = self

    def __getstate__(self) -> tuple[dict[str, Any], dict[str, _Values]]:
        return self.options, self.values

    def __setstate__(self, state: tuple[dict[str, Any], dict[str, _Values]]) -> None:
        self.options, self.values = state
        arrays = {name: values.array() for name, values in self.values.items()}
        framework = framework_of(arrays["weight"], None)
        tensors = {name: framework.tensor(framework.adopt(one)) for name, one in arrays.items()}
        self._create(framework, tensors)

    def __deepcopy__(self, memo: object) -> "Plan":
        return self  # It never changes.
