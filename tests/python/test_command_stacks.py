"""A TIFF that tifffile, ImageJ or OME describes is an array, on the axes that it names."""

import re
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage

import foveal
from shell import random_array, run, run_json, uses_of, values_of, with_little_memory, written

pytestmark = pytest.mark.filterwarnings("ignore:.*stored as RGB:DeprecationWarning")

STACK = np.random.default_rng(1).integers(0, 256, (2, 5, 3, 9, 11), np.uint8)  # TZCYX
PLANE = STACK[0, 0, 0]
TYPES = ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]
WRITERS = {
    "plain": ({}, TYPES),
    "big-endian": ({"byteorder": ">", "rowsperstrip": 2}, TYPES),
    "tiled": ({"tile": (16, 16)}, TYPES),
    "compressed": ({"compression": "zlib"}, TYPES),
    "BigTIFF": ({"bigtiff": True}, TYPES),
    "one directory": ({"truncate": True}, TYPES[1:]),
    "ImageJ": ({"imagej": True}, ["u1", "u2", "i2", "f4"]),
    "OME": ({"ome": True}, ["?", "u1", "i1", "u2", "i2", "u4", "i4", "f4", "f8"]),
}


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(pixels, axes, kind="imagej", path="a.tif", metadata=None, **options):
    options |= {} if kind == "tifffile" else {kind: True}
    options.setdefault("photometric", "rgb" if "S" in axes else "minisblack")
    tifffile.imwrite(path, pixels, metadata={"axes": axes, **(metadata or {})}, **options)


def refusal(options=""):
    message = run(f"spot a.tif -o out {options}", status=1).stderr
    assert written() == []
    return message


def redescribe(old, new, path="a.tif"):
    text = tifffile.tiffcomment(path)
    assert re.search(old, text)
    tifffile.tiffcomment(path, re.sub(old, new, text).encode())


def each_file(line, names):
    return run_json(f"{line} -o out --device cpu", *names)["files"]


@pytest.mark.parametrize("writer", WRITERS)
def test_arrays_give_what_their_npy_gives(writer):
    options, types = WRITERS[writer]
    rng = np.random.default_rng(list(WRITERS).index(writer))
    arrays = {}
    for dtype in types:
        for rank in range(2, 6):
            shape = [*rng.integers(2, 6, rank - 2), *rng.integers(5, 20, 2)]
            name = f"{np.dtype(dtype)}-{rank}"
            arrays[name] = random_array(rng, dtype, shape)
            named = {"metadata": {"axes": "TZYX"[-rank:] if rank < 5 else "TZCYX"}}
            tifffile.imwrite(
                f"{name}.tif",
                arrays[name],
                **options,
                **(named if writer in ("ImageJ", "OME") else {}),
            )
            np.save(f"{name}.twin.npy", arrays[name])

    np.save("kernel.npy", [[1]])
    lines = {"conv -w kernel.npy": list(arrays), "quantile --q 0.3 --axis 0": list(arrays)}
    lines["label --connectivity 4 --threshold 0"] = [name for name in arrays if name[-1] < "5"]
    lines["label --connectivity 26 --threshold 0"] = [name for name in arrays if name[-1] in "34"]
    if writer not in ("ImageJ", "OME"):
        lines["spot --min-area 1 --top-k 1 --layout channels_first"] = [
            name for name in arrays if "int16" in name
        ]
    for line, names in lines.items():
        files = each_file(line, [f"{name}{end}" for name in names for end in (".tif", ".twin.npy")])
        for ours, twin in zip(files[::2], files[1::2], strict=True):
            for path, twins in zip(ours["outputs"], twin["outputs"], strict=True):
                if path.endswith(".tif"):
                    np.testing.assert_array_equal(
                        tifffile.imread(path), tifffile.imread(twins), strict=True
                    )
                else:
                    assert Path(path).read_bytes() == Path(twins).read_bytes(), (line, path)
    for name, array in arrays.items():
        result = np.load(f"out/{name}.conv.npy")
        np.testing.assert_array_equal(result, array.astype(result.dtype), strict=True)


@pytest.mark.parametrize("planes", [3, 4])
def test_planes_that_tifffile_stores_as_colour_are_an_array(planes):
    volume = STACK[0, :planes, 0] > 150
    tifffile.imwrite("a.tif", np.uint8(volume))
    run("label a.tif --connectivity 6")
    np.testing.assert_array_equal(tifffile.imread("a.labels.tif"), ndimage.label(volume)[0])
    assert uses_of("spot a.tif --layout channels_first") == "Q:channels Y:y X:x"
    assert uses_of("foveate a.tif") == "Q:channels Y:y X:x"


def test_more_planes_than_channels_are_a_batch_and_interleaved_samples_are_channels():
    tifffile.imwrite("a.tif", STACK[0, :, 0])
    assert uses_of("spot a.tif") == "Q:batch Y:y X:x"
    colour = np.moveaxis(STACK[0, :4, 0], 0, -1)
    tifffile.imwrite("a.tif", colour)
    assert uses_of("spot a.tif") == "Y:y X:x C:channels"
    np.testing.assert_array_equal(values_of("a.tif"), colour)


def test_an_opaque_colour_mask_is_one_channel():
    mask = np.uint8([[1, 0, 1], [0, 0, 1]])
    tifffile.imwrite("a.tif", np.dstack([mask] * 3 + [np.full_like(mask, 255)]))
    run("label a.tif")
    assert tifffile.imread("a.labels.tif").tolist() == [[1, 0, 2], [0, 0, 2]]


ORDERS = [("imagej", "TZCYX"), ("tifffile", "CTYXZ")]
ORDERS += [("ome", f"{order}YX") for order in ("TZC", "TCZ", "ZTC", "ZCT", "CTZ", "CZT")]


def in_order(array, axes, given="TZCYX"):
    return array.transpose([given.index(name) for name in axes if name in given])


@pytest.mark.parametrize(("kind", "axes"), ORDERS)
def test_time_is_the_batch_and_depth_a_volume_or_a_batch(kind, axes):
    save(in_order(STACK, axes), axes, kind)
    np.testing.assert_array_equal(values_of("a.tif"), in_order(STACK, axes))
    assert "pass --connectivity" in run("label a.tif --channel 1", status=1).stderr
    assert "pick it with --channel" in run("label a.tif --connectivity 6", status=1).stderr

    masks = STACK[:, :, 1] > 150
    volumes = np.stack([ndimage.label(volume)[0] for volume in masks])
    images = np.array([[ndimage.label(image)[0] for image in volume] for volume in masks])
    for connectivity, labels, depth in ((6, volumes, "z"), (4, images, "batch")):
        uses = uses_of(f"label a.tif --channel 1 --threshold 150 --connectivity {connectivity}")
        assert set(uses.split()) == {"T:batch", f"Z:{depth}", "C:picked", "Y:y", "X:x"}
        with tifffile.TiffFile("a.labels.tif") as file:
            assert file.series[0].axes == axes.replace("C", "")
            np.testing.assert_array_equal(file.asarray(), in_order(labels, axes, "TZYX"))

    run("spot a.tif --min-area 1 --top-k 0 --device cpu")
    found = foveal.spot(STACK.reshape(10, 3, 9, 11), min_area=1).labels.reshape(masks.shape)
    np.testing.assert_array_equal(tifffile.imread("a.labels.tif"), in_order(found, axes, "TZYX"))


def test_a_kernel_of_three_axes_runs_along_depth():
    save(STACK, "TZCYX")
    np.save("weight.npy", np.ones((1, 3, 5, 1, 1)))
    run("conv a.tif -w weight.npy")
    np.testing.assert_array_equal(np.load("a.conv.npy"), STACK.sum((1, 2), keepdims=True))


def test_patches_keep_the_axes_of_the_batch():
    save(STACK, "TZCYX")
    assert run_json("foveate a.tif --patch-size 4")["files"][0]["shape"] == [2, 5, 1, 3, 4, 4]


def test_time_alone_needs_no_connectivity_and_is_no_volume():
    save(STACK[0, :, 0], "TYX")
    assert uses_of("label a.tif") == "T:batch Y:y X:x"
    assert "are TYX" in run("label a.tif --connectivity 26", status=1).stderr
    assert uses_of("label a.tif --connectivity 26 --axes ZYX") == "Z:z Y:y X:x"
    assert "--axes names 4 axes" in refusal("--axes TZYX")


def test_verbose_names_the_axes():
    save(STACK[:, 0], "TCYX")
    said = run("quantile a.tif --q 1 --channel 2 --axis 0 -v").stderr
    assert "a.tif: ImageJ TIFF; axes T 2 (reduced), C 3 (picked), Y 9 (kept), X 11 (kept)\n" in said
    np.testing.assert_array_equal(np.load("a.quantile.npy"), STACK[:, 0, 2].max(0))


def test_a_channel_is_picked_from_any_file():
    planes = STACK[0, 0]
    Image.fromarray(np.moveaxis(planes, 0, -1)).save("a.png")
    np.save("first.npy", planes)
    tifffile.imwrite("a.tif", planes)
    np.save("last.npy", np.moveaxis(planes, 0, -1))
    for path in ("a.png", "first.npy", "last.npy", "a.tif"):
        np.testing.assert_array_equal(values_of(path, "--channel 2"), planes[2])
    run("label last.npy --channel 1 --threshold 99 --connectivity 4")
    np.testing.assert_array_equal(
        tifffile.imread("last.labels.tif"), ndimage.label(planes[1] > 99)[0]
    )
    assert "3 channels, from 0, so no channel 3" in refusal("--channel 3")

    np.save("unclear.npy", STACK[0, :4])
    line = "label unclear.npy --channel 1 --connectivity 26"
    assert "pass --axes" in run(line, status=1).stderr
    assert uses_of(f"{line} --axes ZCYX") == "Z:z C:picked Y:y X:x"


@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_colour_channels_count_after_each_other(kind):
    pixels = np.moveaxis(STACK[:, 0], 1, -1)
    save(pixels, "CYXS", kind)
    np.testing.assert_array_equal(values_of("a.tif"), pixels)
    np.testing.assert_array_equal(values_of("a.tif", "--channel 4"), pixels[1, ..., 1])
    assert uses_of("spot a.tif") == "C:channels Y:y X:x C:channels"


def test_intensity_may_be_another_channel():
    save(STACK[0], "ZCYX")
    labels, count = ndimage.label(STACK[0, :, 1] > 200)
    line = "label a.tif --channel 1 --threshold 200 --connectivity 6 --intensity a.tif"
    for option, channel in (("", 1), ("--intensity-channel 2", 2)):
        run(f"{line} {option}")
        table = np.genfromtxt("a.objects.csv", delimiter=",", names=True)
        highest = ndimage.maximum(STACK[0, :, channel], labels, np.arange(count) + 1)
        np.testing.assert_array_equal(table["intensity_max"], highest)


@pytest.mark.parametrize("byteorder", "<>")
def test_an_imagej_stack_with_one_directory_has_all_its_planes(byteorder):
    deep = STACK * np.uint16(250)
    save(deep, "TZCYX", truncate=True, byteorder=byteorder)
    np.testing.assert_array_equal(values_of("a.tif"), deep)
    Path("a.tif").write_bytes(Path("a.tif").read_bytes()[:-1])
    assert "describes 30 planes, but it has 1 page" in refusal()


@pytest.mark.parametrize("images", ["", "images=3\n"])
def test_an_imagej_composite_may_be_one_colour_page(images):
    pixels = np.moveaxis(STACK[0, 0], 0, -1) * np.uint16(250)
    tifffile.imwrite(
        "a.tif", pixels, description=f"ImageJ=1.54\n{images}channels=3\n", metadata=None
    )
    np.testing.assert_array_equal(values_of("a.tif"), pixels)


GREEN = np.outer([0, 257, 0], np.arange(256)).astype(np.uint16)


@pytest.mark.parametrize(
    ("pixels", "options"),
    [
        (PLANE, {"imagej": True, "colormap": GREEN}),
        (PLANE, {"imagej": True, "colormap": GREEN[[1, 1, 1], ::-1]}),
        (PLANE, {"photometric": "miniswhite", "description": "ImageJ=1.54\n", "metadata": None}),
        (PLANE, {"photometric": "miniswhite"}),
        (PLANE, {"extratags": [(274, "H", 1, 6)]}),
        (PLANE > 99, {}),
        (STACK[0, :4, 0], {"description": "My own words"}),
        (STACK, {"description": "My own words", "bigtiff": True, "byteorder": ">"}),
        (PLANE, {"metadata": {"gain": np.nan, "least": -np.inf}}),
        (STACK[0, :, 0], {"description": "shape=(5, 9, 11)", "metadata": None}),
        (PLANE, {"description": '{"camera": {"shape": [1, 2]}}', "metadata": None}),
    ],
)
def test_an_array_has_its_stored_values(pixels, options):
    tifffile.imwrite("a.tif", pixels, **options)
    np.testing.assert_array_equal(values_of("a.tif"), pixels)


def no_data(text):
    return {"extratags": [(42113, "s", 0, text)], "metadata": None}


@pytest.mark.parametrize(
    ("dtype", "marker", "text"),
    [
        ("u1", 255, "255"),
        ("i2", -9999, "-9999"),
        ("u4", 2**32 - 1, "4294967295"),
        ("i8", -(2**63), str(-(2**63))),
        ("f4", -9999.9, "-9999,9"),
        ("f4", np.finfo("f4").min, "-3.4028234663852886e+38"),
        ("f4", np.finfo("f4").min, "-3.40282e+38"),
        ("f8", np.nan, "nan"),
    ],
)
def test_no_data_is_missing(dtype, marker, text):
    pixels = np.array([[5, marker, 7], [0, marker, 9]], dtype)
    tifffile.imwrite("a.tif", pixels, **no_data(text))
    np.testing.assert_array_equal(values_of("a.tif"), [[5, np.nan, 7], [0, np.nan, 9]])
    assert run_json("quantile a.tif --q 0,1 --nan-policy omit")["files"][0]["quantiles"] == [0, 9]
    run("label a.tif")
    assert tifffile.imread("a.labels.tif").tolist() == [[1, 0, 2], [0, 0, 2]]


def test_no_data_in_a_class_map_is_background():
    tifffile.imwrite("a.tif", np.uint8([[1, 2, 255, 2]]), colormap=GREEN, **no_data("255"))
    run("label a.tif --multivalue")
    assert tifffile.imread("a.labels.tif").tolist() == [[1, 2, 0, 3]]


def test_no_data_that_no_pixel_can_hold_changes_none():
    tifffile.imwrite("a.tif", np.uint8([[241, 0, 255]]), **no_data("-9999"))
    assert values_of("a.tif").tolist() == [[241, 0, 255]]
    tifffile.imwrite("a.tif", PLANE, **no_data("none"))
    assert 'GDAL_NODATA, "none", is not a number' in refusal()


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("dtype", ["i2", "f2", "f4"])
@pytest.mark.parametrize(("options", "absent"), [({}, 0), (no_data("-7"), np.nan)])
def test_sparse_tiles_are_missing_or_zero(compression, dtype, options, absent):
    tifffile.imwrite(
        "a.tif", np.full((20, 30), 3, dtype), tile=(16, 16), compression=compression, **options
    )
    with tifffile.TiffFile("a.tif", mode="r+") as file:
        for tag in map(file.pages[0].tags.get, ("TileOffsets", "TileByteCounts")):
            tag.overwrite((0, *tag.value[1:3], 0))
    expected = np.kron([[absent, 3], [3, absent]], np.ones((16, 16)))[:20, :30]
    np.testing.assert_array_equal(values_of("a.tif"), expected)


@pytest.mark.parametrize("ome", [False, True])
def test_like_series_are_stacked_and_one_can_be_picked(ome):
    def write(*arrays):
        with tifffile.TiffWriter("a.tif", ome=ome) as writer:
            for array in arrays:
                writer.write(array)

    write(*STACK[0, :, 0])
    np.testing.assert_array_equal(values_of("a.tif"), STACK[0, :, 0])
    many = STACK.reshape(2, 15, 9, 11)
    write(*many)
    np.testing.assert_array_equal(values_of("a.tif"), many)
    write(STACK[0, :, 0], PLANE[1:])
    assert "2 series, which differ in shape or type; pick one with --series" in refusal()
    np.testing.assert_array_equal(values_of("a.tif", "--series 1"), PLANE[1:])
    assert "but --series is 2" in refusal("--series 2")


def ome(body, sizes='SizeZ="2" SizeC="2"', root=""):
    return (
        f'<ome:OME xmlns:ome="http://www.openmicroscopy.org/Schemas/OME/2016-06" {root}><ome:Image>'
        f'<ome:Pixels DimensionOrder="XYCZT" Type="uint8" SizeX="11" SizeY="9" SizeT="1" {sizes}>'
        f"{body}</ome:Pixels></ome:Image></ome:OME>"
    )


def test_ome_planes_go_where_their_entries_say():
    places = [(1, 1), (0, 0), (1, 0), (0, 1)]
    body = "".join(
        f'<ome:TiffData IFD="{i}" FirstZ="{z}" FirstC="{c}"/>' for i, (z, c) in enumerate(places)
    )
    pages = np.stack([STACK[0][place] for place in places])
    tifffile.imwrite("a.tif", pages, photometric="minisblack", description=ome(body), metadata=None)
    np.testing.assert_array_equal(values_of("a.tif"), STACK[0, :2, :2])


@pytest.mark.parametrize("root", ["", 'UUID="urn:uuid:1"'])
def test_a_file_of_an_ome_set_gives_its_own_planes(root):
    body = "".join(
        f'<ome:TiffData IFD="{z}" FirstZ="{z}" FirstC="{c}">'
        f'<ome:UUID FileName="{"ba"[c]}.tif">urn:uuid:{c}</ome:UUID></ome:TiffData>'
        for z in range(2)
        for c in range(2)
    )
    tifffile.imwrite("a.tif", STACK[0, :2, 1], description=ome(body, root=root), metadata=None)
    assert uses_of("label a.tif --connectivity 6") == "Z:z Y:y X:x"


@pytest.mark.parametrize(
    ("kind", "old", "new", "words"),
    [
        ("imagej", "slices=5", "slices=4", "has images=30, but 24 channels x slices x frames"),
        ("imagej", r"(?s)images=30(.*)frames=2", r"images=45\1frames=3", "the file has 30 pages"),
        ("imagej", "slices=5", "slices=many", "has slices=many"),
        ("ome", 'SizeX="11"', 'SizeX="12"', "planes of [9, 12], but a page is [9, 11]"),
        ("ome", 'SizeT="2"', 'SizeT="3"', "describes 45 planes, but the file has 30"),
        ("ome", 'SizeT="2"', 'SizeT="1"', "describes 15 planes, but gives them 30 pages"),
        ("ome", 'PlaneCount="30"', 'PlaneCount="31"', "more than the file's 30 pages"),
        ("ome", "uint8", "float", "has the type float, but a page holds uint8"),
        ("ome", "XYCZT", "XYZ", 'DimensionOrder "XYZ"'),
        ("ome", "</Pixels>", "", "is not XML"),
        ("ome", "<Image.*</Image>", '<BinaryOnly MetadataFile="b.ome"/>', "in another file, b.ome"),
        ("tifffile", "9, 11", "11, 9", "but a page is [9, 11]"),
        ("tifffile", "2, 5", "3, 5", "the file has only 30 pages"),
        ("tifffile", "2, 5", "1, 5", "describes only 15 of the file's 30 pages"),
        ("tifffile", "TZCYX", "ZYX", "names the axes ZYX, but has the shape"),
        ("tifffile", "}", "", "is not JSON"),
    ],
)
def test_metadata_that_contradicts_the_pixels_is_named(kind, old, new, words):
    save(STACK, "TZCYX", kind)
    redescribe(old, new)
    message = refusal()
    assert words in message
    assert "--ignore-metadata" in message
    np.testing.assert_array_equal(values_of("a.tif", "--ignore-metadata"), STACK.reshape(-1, 9, 11))


@pytest.mark.parametrize("kind", ["imagej", "ome", "tifffile"])
def test_the_limit_counts_every_plane(kind):
    save(STACK, "TZCYX", kind)
    assert "claims the shape [2, 5, 3, 9, 11]" in refusal(f"--max-elements {STACK.size - 1}")
    run(f"quantile a.tif --q 1 --max-elements {STACK.size}")


def test_a_huge_stack_is_refused_before_memory_is_taken():
    tifffile.imwrite("a.tif", PLANE, description="ImageJ=1.54\nimages=9000000\n", metadata=None)
    done = run("quantile a.tif --q 1 --threads 1", status=1, preexec_fn=with_little_memory)
    assert "over the 500000000 elements that --max-elements allows" in done.stderr


@pytest.mark.parametrize("line", ["label --connectivity 26 --channel 0", "spot --top-k 0"])
@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_labels_keep_the_pixel_size(line, kind):
    if kind == "imagej":
        sizes = {"unit": "micron", "spacing": 1.5, "finterval": 30}
        save(STACK, "TZCYX", metadata=sizes, resolution=(4, 2))
    else:
        sizes = {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.5, "PhysicalSizeZ": 1.5}
        save(STACK, "TZCYX", kind, metadata=sizes | {"TimeIncrement": 30})
    run(f"{line} a.tif")
    with tifffile.TiffFile("a.labels.tif") as file:
        expected = {"images": 10, "slices": 5, "frames": 2, "hyperstack": True}
        expected |= {"unit": "micron", "spacing": 1.5, "finterval": 30}
        assert expected.items() <= file.imagej_metadata.items()
        assert (file.pages[0].resolution, file.pages[0].resolutionunit) == ((4, 2), 1)
    assert uses_of("label a.labels.tif --connectivity 6") == "T:batch Z:z Y:y X:x"


def test_labels_keep_their_place_on_a_map():
    tags = [
        (33550, "d", 3, (30.0, 30.0, 0.0)),
        (33922, "d", 6, (0, 0, 0, 512345.678, 4123456.789, 0)),
        (34735, "H", 12, (1, 1, 0, 2, 1026, 34737, 8, 0, 3072, 0, 1, 32633)),
        (34737, "s", 0, "UTM 33N|"),
    ]
    tifffile.imwrite("a.tif", PLANE, extratags=tags, metadata=None)
    run("label a.tif")
    with tifffile.TiffFile("a.tif") as image, tifffile.TiffFile("a.labels.tif") as labels:
        assert labels.geotiff_metadata == image.geotiff_metadata
        assert labels.geotiff_metadata["ModelPixelScale"] == [30, 30, 0]
