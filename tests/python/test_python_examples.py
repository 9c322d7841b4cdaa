"""Runs the Python in README.md and docs/, and checks the signatures that they print."""

import doctest
import inspect
import operator
import re
from pathlib import Path

import numpy as np
import pytest
import skimage
from scipy import ndimage

import foveal
from conftest import need_gpu

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, kind):
    return re.findall(rf"^```{kind}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with(kind):
    pages = [page for page in PAGES if blocks(page, kind)]
    assert pages
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def run_blocks(page, kind):
    names = {}
    for block in blocks(page, kind):
        exec(compile(block, page.name, "exec"), names)
    return names


@pages_with("python")
def test_examples_run(page):
    if page.stem == "dask":
        pytest.importorskip("dask")
        pytest.importorskip("zarr", minversion="3")
    assert "foveal" in run_blocks(page, "python")


@pages_with("python gpu")
def test_gpu_examples_run(page):
    need_gpu("torch")
    assert "foveal" in run_blocks(page, "python gpu")


@pages_with("python torch")
def test_torch_examples_run(page):
    pytest.importorskip("torch")
    assert "foveal" in run_blocks(page, "python torch")


@pages_with("pycon")
def test_transcripts_print_what_they_show(page):
    results = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert results.attempted > 0
    assert results.failed == 0


def test_the_printed_signatures_are_the_packages():
    text = "".join(blocks(ROOT / "docs/operations.md", "python signature"))
    signatures = re.findall(r"^([\w.]+)\((.*?)\)$", text, re.MULTILINE | re.DOTALL)
    assert len(signatures) >= 10
    for name, arguments in signatures:
        printed = inspect.signature(eval(f"(lambda {arguments}: 0)"))
        actual = inspect.signature(operator.attrgetter(name)(foveal))
        assert list(printed.parameters.values()) == [
            parameter.replace(annotation=parameter.empty)
            for parameter in actual.parameters.values()
            if parameter.name != "stream"
        ], name


def test_everything_public_is_documented():
    reference = (ROOT / "docs/python.md").read_text()
    for name in foveal.__all__:
        assert f"`{name}`" in reference
        assert inspect.getdoc(getattr(foveal, name))


def replacements():
    sections = (ROOT / "docs/replacing.md").read_text().split("\n## ")[1:]
    return [
        pytest.param(section.split("\n")[0], theirs, ours, id=theirs)
        for section in sections
        for theirs, ours in re.findall(r"^\| `(.*)` \| `(.*)` \|$", section, re.MULTILINE)
    ]


@pytest.mark.parametrize(("library", "theirs", "ours"), replacements())
def test_each_replacement_gives_the_peers_result(library, theirs, ours):
    names = run_blocks(ROOT / "docs/replacing.md", "python")
    if "max_size" in theirs:
        pytest.importorskip("skimage", minversion="0.26")
    if library == "PyTorch":
        torch = pytest.importorskip("torch")
        names |= {n: torch.tensor(names[n]) for n in ("image", "x", "weight", "bias")}
        names |= {"torch": torch, "F": torch.nn.functional}
    elif library in ("OpenCV", "cc3d"):
        module = "cv2" if library == "OpenCV" else library
        names[module] = pytest.importorskip(module)
    else:
        names["ndimage"] = ndimage
        for module in ("filters", "measure", "morphology", "segmentation"):
            names[module] = getattr(skimage, module)
    expected, actual = (np.asarray(eval(line, names), float) for line in (theirs, ours))
    assert actual.shape == expected.shape
    assert actual.any()
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-6)
