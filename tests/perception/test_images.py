import struct
import warnings
import zlib
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from gazeforage.perception.images import (
    IMAGE_SUFFIXES,
    MAX_PIXELS,
    read_grey_map,
    read_image,
    resize,
)

RGB = cv2.resize(np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8), (40, 30))
GREY = np.repeat(RGB[..., :1], 3, axis=2)


@pytest.mark.parametrize("name", ["a.png", "B.PNG", "straße 写真.bmp", "a.tif", "a.ppm", "a.webp"])
def test_lossless_formats_give_the_same_pixels(tmp_path, name):
    Image.fromarray(RGB).save(tmp_path / name, lossless=True)
    pixels = read_image(tmp_path / name)
    assert (tmp_path / name).suffix.lower() in IMAGE_SUFFIXES
    assert pixels.flags.c_contiguous and pixels.dtype == np.uint8
    np.testing.assert_array_equal(pixels, RGB)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".pnm"])
@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_any_depth_in_sixteen_bits_equals_eight(tmp_path, suffix, colour, bits):
    deep = np.uint16((RGB if colour else RGB[..., 0]) / 255 * (2**bits - 1) + 0.5)
    cv2.imwrite(str(path := tmp_path / f"deep{suffix}"), deep[..., ::-1] if colour else deep)
    np.testing.assert_array_equal(read_image(path), RGB if colour else GREY)
    np.testing.assert_array_equal(read_image(deep), RGB if colour else GREY)


def test_a_dark_picture_widened_to_sixteen_bits_stays_dark():
    np.testing.assert_array_equal(read_image(np.uint16(RGB // 8) * 257), RGB // 8)


def test_full_opacity_does_not_hide_a_twelve_bit_range(tmp_path):
    opaque = np.full(RGB.shape[:2], 65535, np.uint16)
    cv2.imwrite(str(tmp_path / "a.png"), np.dstack([np.uint16(RGB[..., ::-1]) << 4, opaque]))
    np.testing.assert_array_equal(read_image(tmp_path / "a.png"), RGB)


def write_tiff(path, pixels):
    cv2.imwrite(str(path), pixels, [cv2.IMWRITE_TIFF_COMPRESSION, 1])
    return path


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize("white", [1, 254.9, 4080])
def test_float_tiffs_hold_fractions_or_counts(tmp_path, dtype, colour, white):
    stored = dtype((RGB[..., ::-1] if colour else RGB[..., 0]) / 255 * white)
    pixels = read_image(write_tiff(tmp_path / "a.tif", stored))
    np.testing.assert_array_equal(pixels, RGB if colour else GREY)


@pytest.mark.parametrize(("white", "cause"), [(1e-4, "black"), (3.3, "0 to 1"), (np.nan, "nan")])
def test_a_float_tiff_without_a_clear_white_is_refused(tmp_path, white, cause):
    with pytest.raises(ValueError, match=rf"a\.tif.*{cause}"):
        read_image(write_tiff(tmp_path / "a.tif", np.float32(RGB / 255 * white)))


@pytest.mark.parametrize(
    ("name", "dtype", "unit"),
    [("a.png", np.uint8, 1), ("a.png", np.uint16, 1), ("a.tif", np.uint16, 3),
     ("a.tif", np.float32, 1e-9), ("a.tif", np.float64, -1e5)],
)  # fmt: skip
@pytest.mark.parametrize("channels", [1, 3])
def test_a_map_keeps_its_values(tmp_path, name, dtype, unit, channels):
    stored = GREY[..., :channels].astype(dtype) * dtype(unit)
    np.testing.assert_array_equal(
        read_grey_map(write_tiff(tmp_path / name, stored)), stored[..., 0]
    )


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [(RGB, "colour"), (np.uint16(RGB), "colour"), (np.dstack([GREY, RGB[..., 1]]), "transparent")],
)
def test_a_map_that_is_not_plain_grey_is_refused(tmp_path, pixels, cause):
    cv2.imwrite(str(tmp_path / "a.png"), pixels)
    with pytest.raises(ValueError, match=cause):
        read_grey_map(tmp_path / "a.png")


@pytest.mark.parametrize(("tag", "value"), [(284, 2), (262, 0)], ids=["planes", "inverted"])
def test_deep_tiffs_that_would_be_misread_are_refused(tmp_path, tag, value):
    content = write_tiff(path := tmp_path / "a.tif", np.uint16(RGB)).read_bytes()
    start = content.rindex(struct.pack("<HHI", tag, 3, 1)) + 8
    path.write_bytes(content[:start] + bytes([value]) + content[start + 1 :])
    with pytest.raises(ValueError, match=r"a\.tif is a 16-bit TIFF.*save it as PNG"):
        read_image(path)


def test_a_stereo_photograph_gives_its_first_view(tmp_path):
    left, right = Image.fromarray(RGB), Image.fromarray(~RGB)
    left.save(tmp_path / "a.mpo", save_all=True, append_images=[right])
    left.save(tmp_path / "a.jpg")
    np.testing.assert_array_equal(read_image(tmp_path / "a.mpo"), read_image(tmp_path / "a.jpg"))
    assert ".mpo" in IMAGE_SUFFIXES


def test_a_photoshop_file_gives_its_merged_picture(tmp_path):
    header = struct.pack(">4sH6xHIIHH14x", b"8BPS", 1, 3, *RGB.shape[:2], 8, 3)
    (tmp_path / "a.psd").write_bytes(header + RGB.transpose(2, 0, 1).tobytes())
    np.testing.assert_array_equal(read_image(tmp_path / "a.psd"), RGB)
    assert ".psd" in IMAGE_SUFFIXES


def test_threads_get_no_warning_and_leave_the_filters_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)  # so that Pillow warns of the size
    Image.fromarray(RGB).save(tmp_path / "a.png")
    before = list(warnings.filters)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(read_image, [tmp_path / "a.png"] * 200))
    assert warnings.filters == before


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [("L", ".png"), ("LA", ".png"), ("RGBA", ".png"), ("P", ".gif"), ("1", ".png"),
     ("CMYK", ".tif"), ("CMYK", ".jpg"), ("L", ".jpg"), ("RGB", ".jpg")],
)  # fmt: skip
def test_modes_look_as_in_pillow(tmp_path, mode, suffix):
    path = tmp_path / f"a{suffix}"
    Image.fromarray(RGB).convert(mode).save(path)
    with Image.open(path) as picture:
        np.testing.assert_array_equal(read_image(path), picture.convert("RGB"))
        np.testing.assert_array_equal(read_image(picture), picture.convert("RGB"))


def test_transparent_parts_lie_on_white(tmp_path):
    pixels = np.array([[[9, 9, 9, 0], [0, 100, 255, 128], [1, 2, 3, 255]]], np.uint8)
    Image.fromarray(pixels).save(tmp_path / "a.png")
    expected = [[[255, 255, 255], [127, 177, 255], [1, 2, 3]]]
    assert read_image(pixels).tolist() == read_image(tmp_path / "a.png").tolist() == expected


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied_as_in_pillow(tmp_path, suffix, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(RGB).save(path := tmp_path / f"a{suffix}", exif=exif)
    with Image.open(path) as picture:
        np.testing.assert_array_equal(read_image(path), ImageOps.exif_transpose(picture))


def test_arrays_of_every_kind():
    assert read_image(RGB) is RGB
    for same in (RGB / 255, np.float32(RGB), np.int64(RGB), np.asfortranarray(RGB)):
        np.testing.assert_array_equal(read_image(same), RGB)
        assert read_image(same).flags.c_contiguous
    np.testing.assert_array_equal(read_image(RGB[..., :1]), GREY)
    np.testing.assert_array_equal(read_image(RGB[..., 0] > 99), (GREY > 99) * 255)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_channels_may_come_first(channels):
    pixels = np.random.default_rng(0).integers(0, 256, (6, 9, channels), np.uint8)
    first = read_image(np.moveaxis(pixels, 2, 0) / 255)
    np.testing.assert_array_equal(first, read_image(pixels))
    assert first.flags.c_contiguous
    assert read_image(pixels[:3]).shape == (3, 9, 3)  # where both readings fit


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((5, 20, 30)), "shape"),
        (np.zeros((2, 3, 20, 30)), "list.batch"),
        (np.zeros((0, 4, 3)), "no pixels"),
        (np.full((4, 4), np.nan), "values from nan"),
        (np.full((4, 4), 7.5), "floats from 0 to 1"),
        (np.full((4, 4), 300), "values from 300"),
        (np.full((4, 4), "a"), "dtype"),
        (np.broadcast_to(np.uint8(0), (MAX_PIXELS // 1000 + 1, 1000)), "megapixels"),
    ],
)
def test_bad_arrays_are_refused(array, cause):
    with pytest.raises(ValueError, match=cause):
        read_image(array)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".bmp", ".tif", ".webp", ".gif", ".ppm"])
@pytest.mark.parametrize("share", [0, 0.01, 0.1, 0.5, 0.9])
def test_truncated_files_are_refused_by_name(tmp_path, suffix, share):
    path = tmp_path / f"cut{suffix}"
    Image.fromarray(RGB).save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ValueError, match=f"cut{suffix} is (damaged|not an image)"):
        read_image(path)


@pytest.mark.parametrize("side", [13_000, 60_000])
def test_huge_files_are_refused_from_their_header(tmp_path, side):
    path = tmp_path / "huge.png"
    Image.fromarray(RGB).save(path)
    content = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    path.write_bytes(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])
    with pytest.raises(ValueError, match=r"huge\.png.*160 megapixels"):
        read_image(path)


@given(*[st.integers(20, 900)] * 2, *[st.integers(4, 200)] * 2)
def test_resize_keeps_positions(width, height, new_width, new_height):
    def ramps(columns, rows):
        centres = np.meshgrid((np.arange(columns) + 0.5) / columns, (np.arange(rows) + 0.5) / rows)
        return np.dstack(centres).astype(np.float32)

    error = resize(ramps(width, height), new_width, new_height) - ramps(new_width, new_height)
    pixel = 1 / np.minimum((width, height), (new_width, new_height))
    assert (np.abs(error) <= 0.5 * pixel).all()
    assert (np.abs(error.mean(axis=(0, 1))) <= 0.1 * pixel).all()


@pytest.mark.parametrize("width", [467, 300, 96, 31])
def test_resize_averages_like_exact_areas(width):
    noise = np.random.default_rng(1).random((600, 800), np.float32)
    size = (width, width * 3 // 4)
    exact = cv2.resize(noise, size, interpolation=cv2.INTER_AREA)
    assert resize(noise, *size).std() < 1.15 * exact.std()
