"""What all operators share."""

from collections.abc import Callable
from typing import Any, NoReturn

import torch
from torch.utils._pytree import tree_flatten, tree_unflatten

from .._frameworks import Array

# These take an operator's arguments. A `Backward` first takes what was kept of the result, its
# gradient and which gradients are needed, and gives one for each leading tensor.
Function = Callable[..., Any]
Backward = Callable[..., tuple[Array, ...]]
# From the operator, the mapped axis of each argument, and the arguments: the result with that axis
# first, or None to leave it to a loop.
Mapped = Callable[..., Array]

_WIDE = (torch.float64, torch.int32, torch.int64, torch.uint32, torch.uint64)


def real_type(array: Array) -> Any:
    """That of a blur or a sum of its elements."""
    return torch.float64 if array.dtype in _WIDE else torch.float32


def refuse_gradient(name: str) -> NoReturn:
    raise RuntimeError(f"{name} has no gradient: detach it")


def on_leading_axes(operator: Function, dims: tuple[Any, ...], image: Array, *rest: Any) -> Array:
    """A `Mapped` for operators that take any leading axes as a batch."""
    if any(type(dim) is int for dim in dims[1:]):
        return None
    return operator(image.movedim(dims[0], 0), *rest)


def _entry(argument: Any, dim: Any, index: int) -> Any:
    if isinstance(dim, list | tuple):
        return [_entry(one, own, index) for one, own in zip(argument, dim, strict=True)]
    return argument if dim is None else argument.select(dim, index)


def define(
    name: str,
    schema: str,
    run: Function,
    describe: Function,
    backward: Backward | None = None,
    mapped: Mapped | None = None,
    keep: Function = lambda *_: None,
) -> Any:
    """The operator `foveal::name`.

    `describe` gives empty results of the right shapes and types. `keep` makes what `backward` needs
    of the result, which the caller may then change in place.
    """
    operator = torch.library.custom_op(f"foveal::{name}", run, mutates_args=(), schema=schema)
    operator.register_fake(describe)

    def remember(ctx: Any, inputs: tuple[Any, ...], output: Array) -> None:
        if backward is not None:
            flat, ctx.structure = tree_flatten(inputs)
            ctx.options = [None if torch.is_tensor(one) else one for one in flat]
            tensors = [one if torch.is_tensor(one) else None for one in flat]
            ctx.save_for_backward(keep(output, *inputs), *tensors)

    def differentiate(ctx: Any, gradient: Any) -> tuple[Any, ...]:
        if backward is None:
            refuse_gradient(f"the result of foveal.{name}")
        kept, *tensors = ctx.saved_tensors
        pairs = zip(tensors, ctx.options, strict=True)
        flat = [option if tensor is None else tensor for tensor, option in pairs]
        inputs = tree_unflatten(flat, ctx.structure)
        gradients = backward(kept, gradient, ctx.needs_input_grad, *inputs)
        return *gradients, *[None] * (len(inputs) - len(gradients))

    def vectorise(info: Any, dims: tuple[Any, ...], *inputs: Any) -> tuple[Any, Any]:
        if mapped is not None and (result := mapped(operator, dims, *inputs)) is not None:
            return result, 0
        each = [operator(*_entry(inputs, dims, index)) for index in range(info.batch_size)]
        if isinstance(each[0], list):
            return [torch.stack(same) for same in zip(*each, strict=True)], [0] * len(each[0])
        return torch.stack(each), 0

    operator.register_autograd(differentiate, setup_context=remember)
    operator.register_vmap(vectorise)
    return operator
