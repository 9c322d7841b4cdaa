"""label, quantile and conv for Dask arrays of NumPy or CuPy chunks. Install foveal[dask].

Each has the arguments and results of its namesake in `foveal`, and computes nothing until asked.
"""

try:
    from ._conv import conv
    from ._label import label
    from ._quantile import quantile
except ModuleNotFoundError as error:
    message = f"foveal.dask needs {error.name}: pip install 'foveal[dask]'"
    raise ModuleNotFoundError(message, name=error.name) from error

__all__ = ["conv", "label", "quantile"]
