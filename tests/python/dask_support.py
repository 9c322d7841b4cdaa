"""What the tests of foveal.dask share: odd chunks, and comparisons with the in-memory results."""

import numpy as np
import pytest

from conftest import need_gpu

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")


class Chunker:
    """Makes Dask arrays of one framework, in uneven chunks unless told otherwise."""

    def __init__(self, put, rng):
        self.put, self.on_gpu, self._rng = put, put is not np.asarray, rng

    def __call__(self, array, chunks=None):
        if chunks is None:
            cuts = [np.unique([0, n, *self._rng.integers(0, n + 1, 2)]) for n in array.shape]
            chunks = tuple(tuple(np.diff(at).tolist()) or (0,) for at in cuts)
        return da.from_array(self.put(array), chunks, asarray=False)


@pytest.fixture(params=["numpy", "cupy"])
def chunked(request, rng):
    """At this chunk size no chunks merge into tiles, so small images have many seams."""
    put = np.asarray if request.param == "numpy" else need_gpu("cupy").asarray
    with dask.config.set({"scheduler": "synchronous", "array.chunk-size": "8B"}):
        yield Chunker(put, rng)


def on_host(array):
    return array.get() if hasattr(array, "get") else array


def assert_same(result, computed, expected, **tolerances):
    """Dask's own account of the result must hold too."""
    assert type(computed) is type(result._meta) or computed.ndim == 0
    computed, expected = on_host(computed), on_host(expected)
    assert result.dtype == computed.dtype == expected.dtype
    assert computed.shape == expected.shape
    assert all(a == b or np.isnan(a) for a, b in zip(result.shape, expected.shape, strict=True))
    if any(tolerances.values()):
        np.testing.assert_allclose(computed, expected, **({"rtol": 0} | tolerances))
    else:
        np.testing.assert_array_equal(computed, expected)


def last_bit(chunked, name):
    """The results whose last bit is the device's own. Dask finishes them on the host."""
    own = ("orientation", "equivalent_diameter_area", "threshold")
    return 1e-15 if chunked.on_gpu and name in own else 0
