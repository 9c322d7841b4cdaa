"""Registers `torch.ops.foveal`. Import it before loading an exported program that calls foveal."""

from . import _conv, _filters, _foveation, _masks, _objects, _quantile  # noqa: F401
