"""The command reads FITS with the values that astropy gives."""

import gzip
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scipy import ndimage

from shell import random_array, run, run_json, uses_of, values_of, with_little_memory

fits = pytest.importorskip("astropy.io.fits")

SKY = np.random.default_rng(2).normal(900, 40, (24, 36))
COUNTS = SKY.astype(np.int16)


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(*extensions, path="a.fits"):
    fits.HDUList([fits.PrimaryHDU(), *extensions]).writeto(path, overwrite=True)


def assert_as_astropy(path="a.fits"):
    np.testing.assert_array_equal(values_of(path), fits.getdata(path))


def refusal(options="", **how):
    return run(f"quantile a.fits --q 1 {options}", status=1, **how).stderr


def with_card(key, value):
    """Changes the last card of that name."""
    contents = Path("a.fits").read_bytes()
    at = contents.rindex(f"{key:8}=".encode())
    Path("a.fits").write_bytes(
        contents[:at] + f"{key:8}= {value:>20}".ljust(80).encode() + contents[at + 80 :]
    )


@pytest.mark.parametrize("compression", [None, "RICE_1", "GZIP_2"])
def test_arrays_give_what_their_npy_gives(compression, rng):
    types = ["u1", "i1", "u2", "i2", "u4", "i4"]
    types += {None: ["u8", "i8", "f4", "f8"], "RICE_1": [], "GZIP_2": ["f4", "f8"]}[compression]
    names = []
    for dtype in types:
        for rank in range(2, 6):
            array = random_array(
                rng, dtype, [*rng.integers(1, 6, rank - 2), *rng.integers(5, 20, 2)]
            )
            names += [f"{dtype}-{rank}.fits", f"{dtype}-{rank}.twin.npy"]
            np.save(names[-1], array)
            if compression:
                save(
                    fits.CompImageHDU(array, compression_type=compression, quantize_level=0),
                    path=names[-2],
                )
            else:
                fits.writeto(names[-2], array)
    np.save("identity.npy", [[1]])
    for line in (
        "conv -w identity.npy",
        "quantile --q 0.3 --axis 0",
        "label --connectivity 8 --threshold 0",
    ):
        files = run_json(f"{line} -o out --device cpu", *names)["files"]
        for ours, twin in zip(files[::2], files[1::2], strict=True):
            for path, twins in zip(ours["outputs"], twin["outputs"], strict=True):
                assert Path(path).read_bytes() == Path(twins).read_bytes(), (line, path)


@pytest.mark.parametrize("kind", ["ImageHDU", "CompImageHDU"])
@pytest.mark.parametrize(
    ("dtype", "cards"),
    [
        ("u1", {"BSCALE": 0.1, "BZERO": -3.3, "BLANK": 7}),
        ("i2", {"BSCALE": 0.0123, "BZERO": 1234.567}),
        ("i2", {"BLANK": 7}),
        ("i2", {"BLANK": 0}),
        ("i2", {"BZERO": 32768, "BLANK": 7}),
        ("i4", {"BSCALE": 1e-3, "BZERO": 1e9, "BLANK": 7}),
    ],
)
def test_scaled_and_blank_values(kind, dtype, cards):
    if "BLANK" in cards:  # Earlier ones pass over some.
        pytest.importorskip("astropy", minversion="7")
    hdu = getattr(fits, kind)((COUNTS % 100).astype(dtype))
    hdu.header.update(cards)
    save(hdu)
    assert np.isnan(fits.getdata("a.fits")).any() == ("BLANK" in cards)
    assert_as_astropy()


def test_floats_may_be_scaled_too():
    hdu = fits.ImageHDU(np.float32(SKY))
    hdu.header.update(BSCALE=0.3, BZERO=7.7)
    save(hdu)
    assert_as_astropy()


@pytest.mark.parametrize("tile", [None, (16, 16)])
@pytest.mark.parametrize("compression", ["RICE_1", "GZIP_1", "GZIP_2", "HCOMPRESS_1", "PLIO_1"])
def test_every_compression_of_integers(compression, tile):
    save(fits.CompImageHDU(COUNTS, compression_type=compression, tile_shape=tile))
    np.testing.assert_array_equal(values_of("a.fits"), COUNTS)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("dither", [-1, 1, 2])
@pytest.mark.parametrize("tile", [None, (24, 18), (8, 8)])
def test_quantised_floats(dtype, dither, tile):
    sky = SKY.astype(dtype)
    sky[3, 4], sky[5, 6], sky[7] = np.nan, 0, 1.5  # A flat row cannot be quantised.
    sky[20, 30] = np.inf
    save(fits.CompImageHDU(sky, tile_shape=tile, quantize_method=dither, dither_seed=5))
    assert np.isnan(fits.getdata("a.fits")[3, 4])
    assert_as_astropy()


@pytest.mark.parametrize("is_compressed", [False, True])
def test_floats_that_are_not_finite_stay(is_compressed):
    ends = np.float32([[np.nan, np.inf, -np.inf, 1e-40]])
    options = {"compression_type": "GZIP_1", "quantize_level": 0}
    save(fits.CompImageHDU(ends, **options) if is_compressed else fits.ImageHDU(ends))
    run("quantile a.fits --q 0 --axis 0")
    np.testing.assert_array_equal(np.load("a.quantile.npy"), ends[0])


def test_the_first_image_is_read_unless_another_is_named():
    table = fits.BinTableHDU.from_columns([fits.Column("flux", "E", array=[1.0])], name="STARS")
    save(table, fits.ImageHDU(COUNTS, name="SCI"), fits.CompImageHDU(COUNTS // 9, name="ERR"))
    assert run_json("quantile a.fits --q 1")["files"][0]["format"] == "FITS, HDU 2"
    for option, expected in (("", COUNTS), ("--hdu 3", COUNTS // 9), ("--hdu err", COUNTS // 9)):
        np.testing.assert_array_equal(values_of("a.fits", option), expected)
    assert "its HDU 0 holds no image" in refusal("--hdu 0")
    assert "its HDU STARS holds no image" in refusal("--hdu STARS")
    assert "no HDU 4; the HDUs of this FITS file are 0 PRIMARY, 1 STARS, 2 SCI" in refusal(
        "--hdu 4"
    )
    save(table)
    assert "it has no image" in refusal()
    np.save("a.npy", COUNTS)
    assert "not FITS" in run("spot a.npy --hdu 1", status=1).stderr


def test_a_cube_is_a_volume_or_a_batch():
    cube = SKY.reshape(6, 12, 12)
    fits.writeto("a.fits", cube)
    assert uses_of("spot a.fits") == "Q:batch Y:y X:x"
    run("label a.fits --threshold 930 --connectivity 6")
    np.testing.assert_array_equal(tifffile.imread("a.labels.tif"), ndimage.label(cube > 930)[0])


@pytest.mark.parametrize(
    "name",
    ["a.fits[1]", "a.fits+1", "a.fits(b.fits)", "mem:/a.fits", "!a.fits", "stdin", " a.fits"],
)
def test_a_name_is_only_the_name_of_a_file(name):
    save(fits.ImageHDU(COUNTS * 0))
    assert "No such file" in run("quantile --q 1", name, status=1).stderr
    fits.writeto("real.fits", COUNTS)
    Path(name).parent.mkdir(exist_ok=True)
    Path("real.fits").rename(name)
    before = set(Path().iterdir())
    assert run_json("quantile --q 1", name)["files"][0]["quantiles"] == [COUNTS.max()]
    assert set(Path().iterdir()) == before


def test_a_gzipped_file_is_read():
    fits.writeto("a.fits.gz", COUNTS)
    assert_as_astropy("a.fits.gz")
    Path("a.fits").write_bytes(Path("a.fits.gz").read_bytes()[:-9])
    assert "truncated" in refusal()
    Path("a.fits").write_bytes(gzip.compress(b"some notes"))
    assert "gzipped, but not FITS" in refusal()


@pytest.mark.parametrize("kind", ["ImageHDU", "CompImageHDU"])
def test_a_file_cut_anywhere_is_refused_or_has_lost_only_padding(kind):
    save(getattr(fits, kind)(COUNTS))
    whole = Path("a.fits").read_bytes()
    end = len(whole.rstrip(b"\0"))
    lengths = [*range(8, end - 1, 211), end - 1, end + 1]
    for length in lengths:
        Path(str(length)).write_bytes(whole[:length])
    *cuts, unpadded = run_json("quantile --q 0.5", *map(str, lengths), status=1)["files"]
    assert all("FITS" in cut["error"] for cut in cuts)
    assert unpadded["quantiles"] == [np.median(COUNTS)]


@pytest.mark.parametrize(
    ("kind", "key", "value", "words"),
    [
        ("ImageHDU", "NAXIS2", 240, "too short for its shape [240, 36]"),
        ("ImageHDU", "BITPIX", 12, "BITPIX"),
        ("CompImageHDU", "ZNAXIS2", 240, "corrupt"),
        ("CompImageHDU", "ZTILE1", 0, "corrupt"),
        ("CompImageHDU", "ZVAL1", 0, "corrupt"),
        ("CompImageHDU", "ZBITPIX", 64, "64-bit integers is not supported"),
    ],
)
def test_a_header_that_contradicts_the_pixels_is_refused(kind, key, value, words):
    save(getattr(fits, kind)(COUNTS))
    with_card(key, value)
    assert words in refusal()


def test_tiles_that_are_not_compressed_are_named():
    save(fits.CompImageHDU(COUNTS, compression_type="NOCOMPRESS"))
    assert "NOCOMPRESS is not supported" in refusal()


def test_a_tile_that_claims_more_bytes_takes_no_memory():
    save(fits.CompImageHDU(COUNTS, compression_type="PLIO_1"))
    contents = bytearray(Path("a.fits").read_bytes())
    contents[2 * 2880] = 0x7F
    Path("a.fits").write_bytes(contents)
    assert "a tile is longer" in refusal("--threads 1", preexec_fn=with_little_memory)


def test_a_tile_that_claims_more_pixels_fails_only_its_file():
    save(fits.CompImageHDU(COUNTS, compression_type="HCOMPRESS_1"))
    fits.writeto("b.fits", COUNTS)
    contents = Path("a.fits").read_bytes()
    at = contents.index(b"\xdd\x99") + 2
    Path("a.fits").write_bytes(contents[:at] + (4000).to_bytes(4, "big") * 2 + contents[at + 8 :])
    damaged, whole = run_json("quantile a.fits b.fits --q 1", status=1)["files"]
    assert "corrupt" in damaged["error"]
    assert whole["quantiles"] == [COUNTS.max()]


@pytest.mark.parametrize("kind", ["ImageHDU", "CompImageHDU"])
def test_the_limit_is_checked_before_memory_is_taken(kind):
    save(getattr(fits, kind)(COUNTS))
    assert "--max-elements" in refusal(f"--max-elements {COUNTS.size - 1}")
    for key in ["NAXIS1"] if kind == "ImageHDU" else ["ZNAXIS1", "ZTILE1"]:
        with_card(key, 30_000_000)
    assert "claims the shape [24, 30000000]" in refusal(
        "--threads 1", preexec_fn=with_little_memory
    )
