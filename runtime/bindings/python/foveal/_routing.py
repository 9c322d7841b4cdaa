"""Which calls go through PyTorch's operators. The rest skip their cost, and never load them."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _torch_of(array: object) -> Any:
    """The module, if this is its tensor."""
    torch = sys.modules.get("torch")
    return torch if isinstance(array, getattr(torch, "Tensor", ())) else None


def operators_for(stream: int | None, first: object, *others: object) -> Any:
    """`foveal.torch`'s functions if PyTorch must see a call on these arrays, and otherwise None."""
    if stream is not None or (torch := _torch_of(first)) is None:
        return None
    if not torch.compiler.is_dynamo_compiling() and not _is_watched(torch, (first, *others)):
        return None
    from .torch import _functions

    return _functions


def traceable(function: _Function) -> _Function:
    """For one that finds objects. It becomes an operator where its results have fixed shapes."""
    name, code = function.__name__, function.__code__
    positional = code.co_varnames[: code.co_argcount]

    @wraps(function)
    def routed(*given: Any, **options: Any) -> Any:
        torch = _torch_of(given[0] if given else options.get(positional[0]))
        if torch is not None and (
            torch.compiler.is_dynamo_compiling()
            or torch._C._len_torch_dispatch_stack()
            or torch._C._functorch.peek_interpreter_stack() is not None
        ):
            from .torch import _functions

            arguments = dict(zip(positional[: len(given)], given, strict=True)) | options
            if _functions.has_fixed_shapes(name, arguments):
                return _functions.objects(name, arguments)
        return function(*given, **options)

    return cast(_Function, routed)


def _is_watched(torch: Any, arrays: tuple[Any, ...]) -> bool:
    """By a tracer, autograd or vmap. None of them watches inside an operator."""
    forward = torch.autograd.forward_ad
    if forward._current_level >= 0 and any(
        isinstance(array, torch.Tensor) and forward.unpack_dual(array).tangent is not None
        for array in arrays
    ):  # An operator would give zeros.
        raise NotImplementedError("foveal has no forward-mode gradients")
    if torch._C._len_torch_dispatch_stack():
        return True
    for array in arrays:
        if isinstance(array, torch.Tensor) and (
            (array.requires_grad and torch.is_grad_enabled())
            or torch._C._functorch.is_functorch_wrapped_tensor(array)
        ):
            return True
    return False


def autocast(x: Any, *others: Any) -> tuple[Any, ...]:
    """A convolution's arrays, with PyTorch's floats narrowed as for its own."""
    if (torch := _torch_of(x)) is None:
        return x, *others
    device = "cuda" if x.is_cuda else "cpu"
    if not torch.is_autocast_enabled(device) or x.dtype == torch.float64:
        return x, *others
    return tuple(
        array.to(torch.get_autocast_dtype(device))
        if isinstance(array, torch.Tensor) and array.is_floating_point()
        else array
        for array in (x, *others)
    )
