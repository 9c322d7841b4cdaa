"""The extension picks options from a function's variables by name, and ignores the others."""

import inspect

import pytest

import foveal
from foveal import _core


@pytest.mark.parametrize(
    ("function", "table", "others"),
    [
        (foveal.label, _core.label_options, "stats"),
        (foveal.remove_small, _core.cleanup_options, ""),
        (foveal.keep_largest, _core.cleanup_options, ""),
        (foveal.fill_holes, _core.cleanup_options, ""),
        (foveal.conv, _core.conv_options, ""),
        (foveal.Conv, _core.conv_options, ""),
        (foveal.im2col, _core.conv_options, ""),
        (foveal.quantile, _core.quantile_options, "axis keepdims"),
        (foveal.threshold, _core.threshold_options, ""),
        (foveal.pyramid, _core.pyramid_options, "levels"),
        (foveal.foveate, _core.foveate_options, "patch_size"),
        (foveal.distance, _core.distance_options, ""),
        (foveal.expand, _core.expand_options, ""),
        (foveal.watershed, _core.watershed_options, ""),
        (foveal.measure, _core.measure_options, "properties"),
        (foveal.spot, _core.spot_options, "properties"),
    ],
)
def test_no_keyword_is_misspelt(function, table, others):
    parameters = inspect.signature(function).parameters.values()
    keywords = {one.name for one in parameters if one.kind is one.KEYWORD_ONLY}
    assert keywords - set(vars(table)) == {"stream", *others.split()}
