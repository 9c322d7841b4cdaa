"""foveal.dask against the in-memory functions."""

import inspect
import itertools
import threading

import numpy as np
import pytest

import dask_support
import foveal
from dask_support import assert_same, da, dask

lazy = pytest.importorskip("foveal.dask")
chunked = dask_support.chunked


def check_label(chunked, image, chunks=None, **options):
    expected = foveal.label(image, **options)
    given = {n: chunked(v) if isinstance(v, np.ndarray) else v for n, v in options.items()}
    found = vars(lazy.label(chunked(image, chunks), **given))
    (computed,) = dask.compute(found)
    for name, value in vars(expected).items():
        if value is None:
            assert found[name] is None
            continue
        is_rounded = name == "intensity_mean" and options["intensity"].dtype.kind == "f"
        assert_same(found[name], computed[name], value, rtol=1e-9 * is_rounded)
    return expected


def shape_for(connectivity):
    return (23, 29) if connectivity in (4, 8) else (7, 9, 11)


@pytest.mark.parametrize("connectivity", [4, 8, 6, 18, 26])
def test_labels_and_tables_do_not_depend_on_the_chunks(chunked, rng, connectivity):
    shape = shape_for(connectivity)
    for density in (0.08, 0.25, 0.45, 0.7):
        for _ in range(3):
            check_label(chunked, rng.random(shape) < density, connectivity=connectivity, stats=True)


@pytest.mark.parametrize("connectivity", [4, 8, 6, 18, 26])
def test_chunks_may_be_one_pixel_thin(chunked, rng, connectivity):
    shape = (7, 6) if connectivity in (4, 8) else (4, 3, 4)
    for chunks in itertools.product((1, -1), repeat=len(shape)):
        mask = rng.random(shape) < (0.2 if connectivity > 8 else 0.45)
        check_label(chunked, mask, chunks, connectivity=connectivity, stats=True)


@pytest.mark.parametrize("connectivity", [6, 18, 26])
def test_each_step_across_a_corner_joins_as_in_memory(chunked, connectivity):
    corners = list(itertools.product((1, 2), repeat=3))
    volumes = np.zeros((28, 4, 4, 4), bool)
    for volume, pair in zip(volumes, itertools.combinations(corners, 2), strict=True):
        volume[tuple(np.transpose(pair))] = True
    found = check_label(chunked, volumes, 2, connectivity=connectivity)
    assert (found.count == 1).sum() == {6: 12, 18: 24, 26: 28}[connectivity]


@pytest.mark.parametrize("connectivity", [8, 6])
@pytest.mark.parametrize(
    "options",
    [
        {"min_area": 4, "max_area": 30},
        {"clear_border": True, "compact": False},
        {"compact": False, "min_area": 2},
        {"max_components": 3},
        {"max_components": 500},
    ],
    ids=str,
)
def test_filters_and_tables_are_global(chunked, rng, connectivity, options):
    images = rng.random((2, *shape_for(connectivity)), np.float32)
    found = check_label(
        chunked, images, connectivity=connectivity, threshold=0.72, stats=True, **options
    )
    assert found.count.min() > 0


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint64"])
def test_only_equal_values_join_across_chunks(chunked, rng, dtype):
    values = np.array([0, 1, np.iinfo(dtype).max, np.iinfo(dtype).max - 1], dtype)
    for connectivity in (4, 26):
        image = values[rng.integers(0, 4, shape_for(connectivity))]
        check_label(chunked, image, connectivity=connectivity, multivalue=True, stats=True)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_intensities_and_a_threshold_per_image(chunked, rng, dtype):
    images = (250 * rng.random((2, 2, 15, 17))).astype(dtype)
    shades = images.copy()
    if dtype == "float32":
        shades[0, 0, 7] = np.nan
    thresholds = np.array([[100, 150], [200, 255]], np.float32)
    check_label(chunked, images, connectivity=8, threshold=thresholds, intensity=shades)


def test_empty_and_full_images(chunked):
    for shape in [(0, 5), (0, 4, 5), (6, 7)]:
        for image in (np.zeros(shape, bool), np.ones(shape, bool)):
            check_label(chunked, image, connectivity=8, stats=True)
    check_label(chunked, np.eye(5), ((2, 0, 3), (0, 5)))


def test_a_lazy_quantile_serves_as_the_threshold(chunked, rng):
    image = rng.random((40, 50), np.float32)
    x = chunked(image)
    labels = lazy.label(x, threshold=lazy.quantile(x, 0.7, axis=None)).labels
    expected = foveal.label(image, threshold=foveal.quantile(image, 0.7, axis=None)).labels
    assert_same(labels, labels.compute(), expected)


def test_integers_widen_where_they_may_not_fit():
    for side, dtype in [(2**16 - 1, np.int32), (2**16, np.int64)]:
        found = lazy.label(da.zeros((2**15, side), dtype=bool, chunks=2**13), stats=True)
        assert {a.dtype for a in (found.labels, found.count, found.area, found.first)} == {
            np.dtype(dtype)
        }
        assert found.bbox.dtype == np.int32


@pytest.mark.parametrize(
    "call",
    [lambda x: lazy.label(x).labels, lambda x: lazy.quantile(x, 0.5, axis=None)],
    ids=["label", "quantile"],
)
def test_nothing_is_read_until_asked_and_few_chunks_are_held(call):
    lock, alive, most = threading.Lock(), set(), []

    class Counted(np.ndarray):
        def __del__(self):
            alive.discard(id(self))

    def read():
        chunk = Counted((8, 8), np.float32)
        chunk[...] = np.eye(8)
        with lock:
            alive.add(id(chunk))
            most.append(len(alive))
        return np.asarray(chunk)

    x = da.map_blocks(read, chunks=((8,) * 12,) * 2, meta=np.zeros((0, 0), np.float32))
    result = call(x).max()
    assert not most
    assert (
        result.compute(scheduler="threads", num_workers=2)
        == call(np.tile(np.eye(8), (12, 12))).max().compute()
    )
    assert len(most) == 2 * 144
    assert max(most) < 30


def test_a_cluster_gives_the_same_results(rng):
    distributed = pytest.importorskip("distributed")
    volume = rng.random((20, 21, 22), np.float32)
    options = {"connectivity": 18, "threshold": 0.85, "stats": True}
    with distributed.Client(n_workers=2, threads_per_worker=1, dashboard_address=None):
        x = da.from_array(volume, 8).persist()
        found, median = dask.compute(
            vars(lazy.label(x, **options)), lazy.quantile(x, 0.5, axis=None)
        )
    for name, value in vars(foveal.label(volume, **options)).items():
        np.testing.assert_array_equal(found[name], value)
    assert median == foveal.quantile(volume, 0.5, axis=None)


def check_quantile(chunked, x, q, **options):
    result = lazy.quantile(chunked(x), q, **options)
    expected = foveal.quantile(x, q, **options)
    computed = result.compute()
    assert_same(result, computed, expected)
    bits = computed.get() if hasattr(computed, "get") else computed
    np.testing.assert_array_equal(np.signbit(bits), np.signbit(expected))


@pytest.mark.parametrize("method", ["linear", "lower", "higher", "nearest", "midpoint"])
@pytest.mark.parametrize("nan_policy", ["propagate", "omit", "sanitize"])
def test_quantiles_of_everything_are_exact(chunked, rng, method, nan_policy):
    special = np.float32([0, -0.0, 1e-45, -1e-45, 3e38, np.inf, -np.inf, 1, 1.0000001])
    low_nan = np.uint32([0x7F800001, 0xFFC00000]).view(np.float32)
    arrays = [
        rng.standard_normal((31, 33)),
        rng.integers(-300, 300, (9, 5, 9)).astype(np.int16),
        rng.integers(0, 2**16, 101).astype(np.uint16),
        rng.choice(special, (5, 9)),
        rng.choice(np.concatenate([special, low_nan]), (5, 9)),
        np.full((2, 2), np.nan),
    ]
    q = [0, 0.125, 0.3, 0.5, 0.625, 0.77, 0.999, 1]
    for x in arrays:
        check_quantile(chunked, x, q, axis=None, method=method, nan_policy=nan_policy)


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("axis", [None, -1, 0, (2, 0), (0, 1, 2)], ids=str)
def test_quantiles_have_numpys_shapes(chunked, rng, axis, keepdims):
    for q in (0.3, [0.3, 0.9]):
        check_quantile(chunked, rng.random((5, 6, 7)), q, axis=axis, keepdims=keepdims)


def test_sanitizing_takes_any_q_and_no_values(chunked, rng):
    for x in (rng.random(9), np.zeros(0)):
        check_quantile(chunked, x, [np.nan, -1, 7], nan_policy="sanitize")


@pytest.mark.parametrize("seed", range(40))
def test_conv_does_not_depend_on_the_chunks(chunked, seed):
    rng = np.random.default_rng(seed)
    axes, groups = 1 + seed % 3, 1 + seed % 2

    def per_axis(low, high):
        return rng.integers(low, high + 1, axes).tolist()

    options = {
        "stride": per_axis(1, 3),
        "dilation": per_axis(1, 2),
        "padding": ["same", "valid", list(zip(per_axis(0, 6), per_axis(0, 6), strict=True))][
            rng.integers(3)
        ],
        "padding_mode": ["zeros", "replicate", "reflect"][rng.integers(3)],
        "activation": [None, "relu"][rng.integers(2)],
        "layout": ["channels_first", "channels_last"][rng.integers(2)],
        "groups": groups,
    }
    x = rng.integers(0, 9, (*[2] * (seed // 3 % 2), 2 * groups, *per_axis(7, 12)), np.uint8)
    if options["layout"] == "channels_last":
        x = np.moveaxis(x, -axes - 1, -1)
    weight, bias = rng.standard_normal((4, 2, *per_axis(1, 4))), rng.standard_normal(4)
    expected = foveal.conv(x, weight, bias, **options)
    result = lazy.conv(chunked(x, 1 if axes == 1 else None), weight, bias, **options)
    assert_same(result, result.compute(), expected, atol=1e-5 * np.abs(expected).max())


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: lazy.label(x), "pass connectivity"),
        (lambda x: lazy.label(x, connectivity=5), "connectivity is 5"),
        (lambda x: lazy.label(x, connectivity=8, threshold=[1, 2]), r"must have shape \(3,\)"),
        (lambda x: lazy.label(x, connectivity=6, intensity=x[1:]), "intensity has shape"),
        (lambda x: lazy.label(x[x[:, 0, 0] > 0], connectivity=6), "compute_chunk_sizes"),
        (lambda x: lazy.quantile(x, 2, axis=None), "q is 2"),
        (lambda x: lazy.quantile(x, 0.5, axis=3), "axis is 3"),
        (lambda x: lazy.conv(x, np.ones((1, 2, 3, 3))), "channels"),
        (lambda x: lazy.conv(x, np.ones((1, 3, 9, 9))), "kernel"),
        (lambda x: lazy.conv(x, np.ones((3, 3))), "weight has shape"),
        (
            lambda x: lazy.conv(x, np.ones((1, 3, 1, 1)), padding=8, padding_mode="reflect"),
            "reflect",
        ),
    ],
)
def test_bad_arguments_are_refused_at_once(call, words):
    with pytest.raises(ValueError, match=words):
        call(da.ones((3, 8, 8), chunks=2))


def test_a_whole_result_can_be_computed():
    (found,) = dask.compute(lazy.label(da.eye(4, chunks=2), connectivity=4, stats=True))
    assert (found.count, found.area.tolist()) == (4, [1, 1, 1, 1])


@pytest.mark.parametrize("name", lazy.__all__)
def test_signatures_are_those_in_memory(name):
    own = ("stream", "score_store")

    def parameters(module):
        found = inspect.signature(getattr(module, name)).parameters.values()
        return [(p.name, p.kind, p.default) for p in found if p.name not in own]

    assert parameters(lazy) == parameters(foveal)
