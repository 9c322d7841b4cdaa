"""spot and its steps for Dask arrays of NumPy or CuPy chunks. Install foveal[dask].

Each has the arguments and results of its namesake in `foveal`, and computes nothing until asked.
"""

try:
    from ._background import background
    from ._conv import conv
    from ._gaussian import gaussian
    from ._label import label
    from ._measure import measure
    from ._quantile import quantile
    from ._select import select
    from ._spot import spot
    from ._threshold import threshold
except ModuleNotFoundError as error:
    message = f"foveal.dask needs {error.name}: pip install 'foveal[dask]'"
    raise ModuleNotFoundError(message, name=error.name) from error

__all__ = [
    "background",
    "conv",
    "gaussian",
    "label",
    "measure",
    "quantile",
    "select",
    "spot",
    "threshold",
]
