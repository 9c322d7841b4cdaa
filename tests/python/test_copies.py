"""Pickles and deep copies, as data loaders and Dask make them."""

import copy
import multiprocessing
import pickle
import sys
import types
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

import foveal
from calls import IMAGE, ONES
from conftest import need_gpu

each_way = pytest.mark.parametrize(
    "again", [lambda x: pickle.loads(pickle.dumps(x)), copy.deepcopy], ids=["pickle", "deepcopy"]
)

X = np.arange(4 * 9 * 11, dtype=np.float32).reshape(9, 11, 4) % 7
WEIGHT = np.arange(6 * 2 * 2 * 3, dtype=np.float32).reshape(6, 2, 2, 3) % 5 - 2
BIAS = np.arange(6, dtype=np.float32)
OPTIONS = {
    "stride": (2, 1),
    "padding": ((1, 0), (2, 1)),
    "dilation": (1, 2),
    "groups": 2,
    "padding_mode": "reflect",
    "activation": "relu",
    "layout": "channels_last",
}


@each_way
@pytest.mark.parametrize("options", [OPTIONS, OPTIONS | {"padding": "same"}])
@pytest.mark.parametrize("bias", [None, BIAS])
def test_a_conv_comes_back_with_its_options(arrays, again, options, bias):
    layer = again(again(foveal.Conv(arrays.put(WEIGHT), bias, **options)))
    expected = foveal.conv(X, WEIGHT, bias, **options)
    np.testing.assert_array_equal(arrays.get(layer(arrays.put(X))), expected)


@each_way
def test_a_conv_comes_back_with_the_weights_that_it_was_made_from(again):
    weight, bias = WEIGHT.copy().T.copy().T[::-1], BIAS.copy()[::-1]
    layer, expected = foveal.Conv(weight, bias, **OPTIONS), foveal.conv(X, weight, bias, **OPTIONS)
    weight[...], bias[...] = 0, 0
    np.testing.assert_array_equal(again(layer)(X), expected)


def test_a_conv_goes_to_another_process():
    layer = foveal.Conv(WEIGHT, BIAS, **OPTIONS)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        np.testing.assert_array_equal(pool.submit(layer, X).result(), layer(X))


@each_way
@pytest.mark.parametrize("kind", ["gaussian", "laplacian"])
def test_a_pyramid_comes_back(arrays, again, kind):
    pyramid = foveal.pyramid(arrays.put(IMAGE), levels=3, kind=kind)
    patches = [foveal.foveate(one, 9 * ONES, patch_size=8) for one in (pyramid, again(pyramid))]
    np.testing.assert_array_equal(*map(arrays.get, patches))


@each_way
def test_results_come_back(arrays, again):
    image = arrays.put(IMAGE)
    empty = foveal.label(image, threshold=2, intensity=image)
    spots = foveal.spot(image, properties=["extent"])

    def columns(result):
        fields = dict(vars(result))
        return [*fields.pop("properties", {}).values(), *fields.values()]

    for found in (spots, foveal.label(image, threshold=0.5, intensity=image), empty):
        for before, after in zip(columns(found), columns(again(found)), strict=True):
            assert type(after) is type(before)
            np.testing.assert_array_equal(arrays.get(after), arrays.get(before), strict=True)


@each_way
def test_a_copy_of_a_device_array_has_its_own_memory(again):
    cupy, jnp = need_gpu("cupy"), need_gpu("jax.numpy")
    result = foveal.quantile(jnp.asarray(ONES), 0.5)
    twin = again(result)
    cupy.from_dlpack(result)[...] = 0
    assert cupy.from_dlpack(twin).tolist() == [1, 1, 1]


def test_dask_brings_each_chunk_to_the_current_device_before_it_computes(monkeypatch):
    """With a stand-in for CuPy, whose own arrays all lie on another device."""
    da, lazy = pytest.importorskip("dask.array"), pytest.importorskip("foveal.dask")

    class Elsewhere(np.ndarray):
        def __array_ufunc__(self, *_, **__):
            raise ValueError("peer access is unavailable")

    cupy = types.SimpleNamespace(ndarray=Elsewhere, asarray=np.asarray, empty=np.empty)
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    image = da.from_array(IMAGE.view(Elsewhere), 128, asarray=False, meta=Elsewhere((0, 0), "f"))
    for call in (
        lambda module, x: module.quantile(x, 0.5, axis=None),
        lambda module, x: module.label(x, threshold=0.5).labels,
        lambda module, x: module.conv(x[None], ONES[None, None], padding=1),
    ):
        actual = call(lazy, image).compute(scheduler="synchronous")
        np.testing.assert_allclose(actual, call(foveal, IMAGE), rtol=1e-6)
