"""The command reads pictures and .npy as other programs write them, or says why it cannot."""

import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps
from skimage import data

from shell import run, run_json, with_little_memory, written

CAT = data.chelsea()[100:137, 150:203]
GREY = CAT[..., 1]
DEEP = CAT * np.uint16(251)
PAGES = np.stack([GREY, GREY[::-1], 255 - GREY, GREY // 2, GREY[:, ::-1]])
ORIENTATION = 0x112


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def encoded(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def pillow(image, kind, **options):
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    return encoded(lambda file: image.save(file, kind, **options))


def tiff(pixels, **options):
    """With no description, and so a picture."""
    return encoded(lambda file: tifffile.imwrite(file, pixels, metadata=None, **options))


def npy(array, version=None):
    return encoded(lambda file: np.lib.format.write_array(file, array, version))


def npy_by_hand(descr="|u1", fortran_order="False", shape="(1, 2)", version=1):
    header = f"{{'descr': '{descr}', 'fortran_order': {fortran_order}, 'shape': {shape}}}"
    return b"\x93NUMPY" + struct.pack("<2BH", version, 0, len(header)) + header.encode() + b"\7\5"


def with_tags(contents, **values):
    file = io.BytesIO(contents)
    with tifffile.TiffFile(file) as opened:
        for name, value in values.items():
            opened.pages[0].tags[name].overwrite(value)
    return file.getvalue()


def packed(pixels, bits):
    """Each row's samples, highest bit first."""
    digits = pixels.reshape(len(pixels), -1, 1).astype(int) >> np.arange(bits)[::-1] & 1
    return np.packbits(digits.reshape(len(pixels), -1), axis=1)


def png(pixels, bits, interlaced=False, size=None):
    """Pillow writes neither interlaced files nor every depth."""
    passes = [(0, 0, 1, 1)]
    if interlaced:
        passes = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2)]
        passes += [(0, 1, 2, 2), (1, 0, 2, 1)]
    rows = [row for y, x, dy, dx in passes for row in packed(pixels[y::dy, x::dx], bits)]
    height, width = size or pixels.shape[:2]
    colour = {(): 0, (2,): 4, (3,): 2, (4,): 6}[pixels.shape[2:]]
    chunks = [
        b"IHDR" + struct.pack(">2I5B", width, height, bits, colour, 0, 0, interlaced),
        b"IDAT" + zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows)),
        b"IEND",
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def decoded(contents, mode):
    return np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(contents))).convert(mode))


def pixels_of(contents):
    """What the command reads, under a name that misleads."""
    Path("ïmage one.gif").write_bytes(contents)
    np.save("identity.npy", [[1]])
    run("conv 'ïmage one.gif' -w identity.npy -o 'résult one' --device cpu")
    return np.load("résult one/ïmage one.conv.npy")


def assert_reads(contents, expected):
    real = np.promote_types(expected.dtype, np.float32)
    np.testing.assert_array_equal(pixels_of(contents), expected.astype(real), strict=True)


def refusal(contents, options="", **how):
    Path("image").write_bytes(contents)
    message = run(f"spot image -o out --device cpu {options}", status=1, **how).stderr
    assert written() == []
    assert message.startswith("foveal: image: ")
    return message


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize("bits", [1, 2, 4, 8])
def test_grey_png_fills_the_range_of_a_byte(bits, interlaced):
    levels = (GREY * np.uint8(3)) >> (8 - bits)
    contents = png(levels, bits, interlaced)
    np.testing.assert_array_equal(decoded(contents, "L"), levels * (255 // (2**bits - 1)))
    assert_reads(contents, decoded(contents, "L"))


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize("alpha", [False, True])
@pytest.mark.parametrize(
    "pixels", [GREY, CAT, DEEP[..., 0], DEEP], ids=["L", "RGB", "L16", "RGB16"]
)
def test_png_gives_its_values_without_alpha(pixels, alpha, interlaced):
    stored = np.dstack([pixels, GREY]) if alpha else pixels
    assert_reads(png(stored, 8 * pixels.itemsize, interlaced), pixels)


def picture(mode):
    return Image.fromarray(CAT).convert(mode)


@pytest.mark.parametrize(
    ("image", "kind", "options", "mode"),
    [
        (picture("RGB").quantize(200), "PNG", {}, "RGB"),
        (picture("RGB").quantize(2), "PNG", {"bits": 1}, "RGB"),
        (picture("RGB").quantize(13), "PNG", {"bits": 4, "transparency": 3}, "RGB"),
        (picture("L").quantize(50), "PNG", {}, "L"),
        (picture("L"), "PNG", {"transparency": 100}, "L"),
        (picture("RGB"), "PNG", {"transparency": (1, 2, 3)}, "RGB"),
        (picture("RGB"), "JPEG", {}, "RGB"),
        (picture("RGB"), "JPEG", {"progressive": True}, "RGB"),
        (picture("L"), "JPEG", {"progressive": True}, "L"),
        (picture("RGB"), "TIFF", {"compression": "tiff_lzw"}, "RGB"),
        (picture("RGBA"), "TIFF", {"compression": "packbits"}, "RGB"),
        (picture("RGB"), "TIFF", {"compression": "jpeg"}, "RGB"),
        (picture("LA"), "TIFF", {}, "L"),
        (picture("1"), "TIFF", {}, "L"),
        (picture("1"), "TIFF", {"compression": "group4"}, "L"),
        (picture("RGB").quantize(200), "TIFF", {}, "RGB"),
    ],
)
def test_pictures_read_as_pillow_reads_them(image, kind, options, mode):
    contents = pillow(image, kind, **options)
    assert_reads(contents, decoded(contents, mode))


def test_jpeg_in_tiff_is_converted_from_ycbcr():
    contents = pillow(picture("YCbCr"), "TIFF", compression="jpeg", quality=100)
    np.testing.assert_allclose(pixels_of(contents), CAT, atol=6)


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_cmyk_becomes_rgb(kind):
    inks = Image.frombytes("CMYK", GREY.shape[::-1], np.dstack([CAT, GREY[::-1]]).tobytes())
    contents = pillow(inks, kind)
    assert_reads(contents, decoded(contents, "RGB"))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    ("kind", "mode", "endian"), [("JPEG", "RGB", "<"), ("JPEG", "L", ">"), ("PNG", "RGB", ">")]
)
def test_exif_turns_a_picture_upright(kind, mode, endian, orientation):
    exif = Image.Exif()
    exif.endian = endian
    exif[0x10F], exif[ORIENTATION] = "A maker, whose tag comes first", orientation
    contents = pillow(picture(mode), kind, exif=exif)
    expected = decoded(contents, mode)
    assert (expected.shape[:2] == GREY.shape) == (orientation < 5)
    assert_reads(contents, expected)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_tiff_is_turned_as_exif_is(orientation):
    twin = picture("RGB")
    twin.getexif()[ORIENTATION] = orientation
    contents = tiff(CAT, extratags=[(ORIENTATION, "H", 1, orientation)])
    assert_reads(contents, np.asarray(ImageOps.exif_transpose(twin)))


def test_a_jpeg_with_harmless_faults_is_read():
    plain = pillow(CAT, "JPEG")
    broken_exif = pillow(CAT, "JPEG", exif=b"Exif\0\0II*\0\x08\0\0\0\xff\xff\x12\x01\x03")
    padded = plain.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1)
    for contents in (broken_exif, padded):
        assert_reads(contents, decoded(plain, "RGB"))


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
@pytest.mark.parametrize("padding", [b"\0", b"\0" * 9, b"\0" * 9000, b" " * 30, b"\xff" * 30])
def test_padding_before_the_end_of_a_jpeg_is_passed_over(options, padding):
    plain = pillow(CAT, "JPEG", **options)
    assert_reads(plain[:-2] + padding + plain[-2:], decoded(plain, "RGB"))


def test_pixels_that_a_jpeg_leaves_over_are_not_padding():
    halved = SAMPLES["JPEG"].replace(struct.pack(">2H", *GREY.shape), struct.pack(">2H", 16, 53), 1)
    assert "extraneous bytes" in refusal(halved)


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "f2", "f4", "f8"])
@pytest.mark.parametrize(
    "options",
    [
        {"byteorder": ">", "rowsperstrip": 10},
        {"tile": (16, 32), "compression": "zlib", "bigtiff": True},
    ],
    ids=["big-endian strips", "compressed tiles"],
)
def test_tiff_of_every_type(dtype, options):
    pixels = (GREY / 2 - (0 if dtype[0] == "u" else 60)).astype(dtype)
    assert_reads(tiff(pixels, **options), pixels)


FIVE_BANDS = np.moveaxis(PAGES, 0, -1)


@pytest.mark.parametrize(
    ("stored", "options", "expected"),
    [
        (DEEP, {"compression": "zlib", "predictor": True, "byteorder": ">"}, DEEP),
        (np.moveaxis(CAT, -1, 0), {"photometric": "rgb", "planarconfig": "separate"}, CAT),
        (
            np.moveaxis(np.dstack([DEEP, GREY]), -1, 0),
            {"photometric": "rgb", "planarconfig": "separate", "tile": (32, 16)},
            DEEP,
        ),
        (FIVE_BANDS, {"photometric": "minisblack", "planarconfig": "contig"}, FIVE_BANDS),
        (255 - GREY, {"photometric": "miniswhite"}, GREY),
        (65535 - DEEP[..., 0], {"photometric": "miniswhite"}, DEEP[..., 0]),
        (GREY > 99, {"photometric": "miniswhite", "tile": (16, 16)}, np.uint8(255) * (GREY <= 99)),
        (PAGES, {"photometric": "minisblack", "compression": "zlib"}, PAGES),
        (FIVE_BANDS, {"photometric": "rgb", "planarconfig": "contig"}, FIVE_BANDS),
        (PAGES[:4], {"photometric": "rgb", "extrasamples": [0]}, FIVE_BANDS[..., :4]),
        (
            FIVE_BANDS,
            {"photometric": "rgb", "planarconfig": "contig", "extrasamples": [2, 0]},
            FIVE_BANDS[..., [0, 1, 2, 4]],
        ),
        (
            PAGES,
            {"photometric": "rgb", "planarconfig": "separate", "extrasamples": [1, 0]},
            FIVE_BANDS[..., [0, 1, 2, 4]],
        ),
        (np.stack([CAT, 255 - CAT]), {"photometric": "rgb"}, np.stack([CAT, 255 - CAT])),
    ],
)
def test_tiff_in_every_arrangement(stored, options, expected):
    assert_reads(tiff(stored, **options), expected)


@pytest.mark.parametrize(("bits", "scale"), [(2, 85), (4, 17), (12, 1)])
@pytest.mark.parametrize("photometric", ["minisblack", "miniswhite"])
def test_tiff_with_packed_samples(bits, scale, photometric):
    levels = DEEP[..., 0] >> (16 - bits)
    contents = tiff(packed(levels, bits), photometric=photometric)
    expected = levels if photometric == "minisblack" else 2**bits - 1 - levels
    assert_reads(
        with_tags(contents, ImageWidth=levels.shape[1], BitsPerSample=bits), expected * scale
    )


def two_pages(second, **options):
    def save(file):
        with tifffile.TiffWriter(file) as writer:
            writer.write(GREY, metadata=None)
            writer.write(second, metadata=None, **options)

    return encoded(save)


def test_pages_that_form_a_loop_are_refused():
    contents = bytearray(tiff(GREY))
    [entries] = struct.unpack_from("<H", contents, 8)
    struct.pack_into("<I", contents, 10 + 12 * entries, 8)
    assert "its pages form a loop" in refusal(contents, timeout=20)


def test_a_thumbnail_is_not_a_page():
    assert_reads(two_pages(GREY[::4, ::4], subfiletype=1), GREY)


@pytest.mark.parametrize("metadata", [None, {}], ids=["picture", "array"])
@pytest.mark.parametrize(
    ("first", "kind", "below", "its_kind"),
    [
        (CAT[::4, ::4], 1, GREY, 0),
        (CAT[::4, ::4], 0, GREY, 0),
        (GREY, 0, GREY[::2, ::2], 1),
        (GREY, 0, GREY[::2, ::2], 0),
    ],
    ids=["thumbnail", "unmarked thumbnail", "pyramid", "unmarked pyramid"],
)
def test_the_image_is_read_above_or_below_its_thumbnail(first, kind, below, its_kind, metadata):
    def save(file):
        with tifffile.TiffWriter(file) as writer:
            writer.write(first, subfiletype=kind, subifds=1, metadata=metadata)
            writer.write(below, subfiletype=its_kind, metadata=metadata)

    assert_reads(encoded(save), GREY)


def test_a_palette_of_16_bits_gives_its_indices(rng):
    colours = rng.integers(0, 65536, (3, 65536), np.uint16)
    assert_reads(tiff(DEEP[..., 0], colormap=colours), DEEP[..., 0])


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["?", "u1", ">u2", "<i2", ">i4", ">i8", ">f2", "<f4", ">f8"])
def test_npy_in_either_order(dtype, order):
    array = np.asarray((PAGES // 3).astype(dtype), order=order)
    assert_reads(npy(array, (2, 0) if order == "F" else None), array)


def test_npy_as_python_2_wrote_it():
    assert_reads(npy_by_hand(shape="(1L, 2L)"), np.array([[7, 5]], np.uint8))


def test_npy_has_at_most_12_axes():
    Path("image").write_bytes(npy_by_hand(shape=(1,) * 11 + (2,)))
    assert run_json("quantile image --q 0.5")["files"][0]["quantiles"] == [6]
    assert "it has 13 axes, but may have 12" in refusal(npy_by_hand(shape=(1,) * 12 + (2,)))
    # Reordering these would take minutes.
    slow = npy_by_hand(fortran_order=True, shape=(10**7,) + (1,) * 20000) + bytes(10**7)
    assert "it has 20001 axes" in refusal(slow, timeout=20)


def test_every_float16_is_read_exactly():
    values = np.arange(65536, dtype=np.uint16).view(np.float16).reshape(-1, 1)
    np.save("half.npy", values)
    run("quantile half.npy --q 0 --axis 1")
    np.testing.assert_array_equal(np.load("half.quantile.npy"), values[:, 0])


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        (pillow(CAT, "GIF"), "not PNG, JPEG, TIFF, FITS or .npy"),
        (npy(np.ones((9, 9), np.complex64)), "type '<c8' is not supported"),
        (npy(np.zeros((9, 9), "i4,f4")), "structured"),
        (npy(np.array([[None]])), "type '|O' is not supported"),
        (npy_by_hand(descr="?u1"), "type '?u1' is not supported"),
        (npy_by_hand(fortran_order=1), "neither True nor False"),
        (npy_by_hand(version=4), "version 4 is not supported"),
        (tiff(GREY.astype(np.complex64)), "complex samples"),
        (
            tiff(GREY / 2, photometric="miniswhite"),
            "white-is-zero samples that are signed or float",
        ),
        (tiff(CAT, photometric="cielab"), "colour space"),
        (
            with_tags(tiff(GREY, compression="zlib", predictor=True), Compression=32773),
            "a predictor",
        ),
        (with_tags(tiff(GREY), Compression=34712), "compression 34712"),
        (tiff(PAGES, volumetric=True, tile=(2, 16, 16)), "a volume within one page"),
        (with_tags(tiff(GREY, rowsperstrip=8), ImageLength=99), "corrupt"),
        (with_tags(tiff(GREY, rowsperstrip=8, compression="zlib"), ImageLength=99), "corrupt"),
        (with_tags(tiff(GREY, tile=(16, 16)), ImageWidth=99), "corrupt"),
        (
            pillow(CAT, "PNG", save_all=True, append_images=[picture("L")]),
            "animated PNG of 2 frames",
        ),
        (two_pages(GREY[1:]), "page 1 differs"),
        (two_pages(GREY / 2), "page 1 differs"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named(contents, words):
    assert words in refusal(contents)


SAMPLES = {
    "PNG": pillow(CAT, "PNG"),
    "PNG interlaced": png(GREY, 8, interlaced=True),
    "JPEG": pillow(CAT, "JPEG"),
    "JPEG progressive": pillow(CAT, "JPEG", progressive=True),
    "TIFF": tiff(CAT),
    "TIFF palette": pillow(picture("RGB").quantize(200), "TIFF", compression="tiff_lzw"),
    "TIFF JPEG": pillow(CAT, "TIFF", compression="jpeg"),
    "TIFF pages": tiff(PAGES[:, :9], photometric="minisblack"),
    "TIFF compressed pages": tiff(PAGES[:, :9], photometric="minisblack", compression="zlib"),
    ".npy": npy(CAT),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_cut_anywhere_is_refused_or_has_lost_nothing(name):
    whole = SAMPLES[name]
    lengths = [*range(8, len(whole), 7), len(whole)]
    for length in lengths:
        Path(str(length)).write_bytes(whole[:length])
    np.save("identity.npy", [[1]])
    *cuts, last = run_json("conv -w identity.npy -o out", *map(str, lengths), status=1)["files"]
    expected = Path(last["outputs"][0]).read_bytes()
    for cut in cuts:
        if "error" in cut:
            assert "corrupt" in cut["error"], cut
            assert name.split()[0] in cut["error"], cut
        else:
            assert Path(cut["outputs"][0]).read_bytes() == expected, cut


@pytest.mark.parametrize(
    ("contents", "damage"),
    [
        (SAMPLES["PNG"], b"\0" * 40),
        (SAMPLES["JPEG"], b"\xff\xd9" * 20),
        (SAMPLES["TIFF JPEG"], b"\xff\xd9" * 20),
        (tiff(CAT, compression="zlib"), b"\xff" * 40),
        (pillow(picture("1"), "TIFF", compression="group4"), b"\0" * 40),
    ],
    ids=["PNG", "JPEG", "JPEG in TIFF", "deflate", "fax"],
)
def test_damaged_pixels_are_refused(contents, damage):
    at = len(contents) * (2 if contents.startswith(b"\xff") else 1) // 3
    assert "corrupt" in refusal(contents[:at] + damage + contents[at + len(damage) :])


def claiming(kind, side):
    """A small file whose header claims a large square."""
    if kind == "PNG":
        return png(GREY, 8, size=(side, side))
    if kind == "JPEG":
        contents = pillow(GREY, "JPEG", progressive=True)
        return contents.replace(struct.pack(">2H", *GREY.shape), struct.pack(">2H", side, side), 1)
    if kind == "TIFF":
        contents = tiff(GREY, compression="zlib")
        return with_tags(contents, ImageWidth=side, ImageLength=side, RowsPerStrip=side)
    if kind == "TIFF tile":
        contents = tiff(GREY, compression="zlib", tile=(64, 64))
        return with_tags(contents, TileWidth=side, TileLength=side)
    header = {"descr": "<f8", "fortran_order": False, "shape": (side, side)}
    return encoded(lambda file: np.lib.format.write_array_header_1_0(file, header))


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "TIFF tile", "npy"])
@pytest.mark.parametrize(("side", "words"), [(32000, "500000000"), (64000, "2147483647")])
def test_a_huge_header_is_refused_before_memory_is_taken(kind, side, words):
    message = refusal(claiming(kind, side), "--threads 1", preexec_fn=with_little_memory)
    assert f"claims the shape [{side}, {side}" in message
    assert words in message


def test_running_out_of_memory_is_reported():
    contents = claiming("PNG", 32000)
    options = "--threads 1 --max-elements 2000000000"
    assert "out of memory" in refusal(contents, options, preexec_fn=with_little_memory)


@pytest.mark.parametrize("name", SAMPLES)
def test_the_limit_counts_pixels_channels_and_pages(name):
    elements = pixels_of(SAMPLES[name]).size
    assert "--max-elements" in refusal(SAMPLES[name], f"--max-elements {elements - 1}")
    run(f"spot image -o out --max-elements {elements}")


def test_label_takes_pages_as_a_volume_or_a_batch_as_it_is_told():
    rod = np.zeros((5, 6, 7), np.uint8)
    rod[:, 2, 3] = 1
    tifffile.imwrite("rod.tif", rod)
    assert "[5, 6, 7]; pass --connectivity" in run("label rod.tif", status=1).stderr
    for connectivity, counts in ((6, [1]), (4, [1] * 5)):
        [record] = run_json(f"label rod.tif --connectivity {connectivity}")["files"]
        assert [image["count"] for image in record["images"]] == counts
        np.testing.assert_array_equal(tifffile.imread("rod.labels.tif"), rod)


def test_conv_takes_pages_as_its_weight_says():
    tifffile.imwrite("pages.tif", PAGES)
    np.save("volume.npy", np.ones((1, 1, 5, 1, 1)))
    run("conv pages.tif -w volume.npy")
    np.testing.assert_array_equal(np.load("pages.conv.npy"), [[PAGES.sum(0)]])
    np.save("plane.npy", np.reshape([1, 2], (2, 1, 1, 1)))
    run("conv pages.tif -w plane.npy")
    np.testing.assert_array_equal(np.load("pages.conv.npy"), np.stack([PAGES, PAGES * 2.0], 1))
    Image.fromarray(CAT).save("cat.png")
    assert "a volume needs Z" in run("conv cat.png -w volume.npy", status=1).stderr


@pytest.mark.parametrize("mode", ["1", "L", "P", "LA", "RGB", "RGBA"])
def test_label_takes_a_mask_however_it_was_saved(mode):
    Image.fromarray(np.array([[1, 0, 1], [0, 0, 1]], bool)).convert(mode).save("mask.png")
    run("label mask.png")
    assert tifffile.imread("mask.labels.tif").tolist() == [[1, 0, 2], [0, 0, 2]]


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
@pytest.mark.parametrize(
    "palette", [[255, 255, 255, 255, 0, 0, 0, 255, 0], [255] * 3 + [7] * 6], ids=["colour", "grey"]
)
def test_multivalue_takes_the_classes_of_a_palette(kind, palette):
    classes = Image.frombytes("P", (4, 1), bytes([2, 1, 0, 1]))
    classes.putpalette(palette)
    classes.save("classes", kind)
    run("label classes --multivalue")
    assert tifffile.imread("classes.labels.tif").tolist() == [[1, 2, 0, 3]]
