"""Real results of functions that are no operators, marked so that `backward` raises."""

from typing import Any, NoReturn

import torch


class WithoutGradient(torch.autograd.Function):  # type: ignore[misc]
    """`apply(make, *inputs)` is `make()`, as a result of those inputs."""

    @staticmethod
    def forward(ctx: Any, make: Any, *inputs: Any) -> Any:
        return make()

    @staticmethod
    def backward(ctx: Any, gradient: Any) -> NoReturn:
        raise RuntimeError("this result of foveal has no gradient: detach it, or its input")
