import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from gazeforage.perception.images import IMAGE_SUFFIXES, MAX_PIXELS, read_image, resize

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
def test_sixteen_bits_equal_eight(tmp_path, suffix, colour):
    deep = (RGB[..., ::-1] if colour else RGB[..., 0]).astype(np.uint16) * 257
    cv2.imwrite(str(tmp_path / f"deep{suffix}"), deep)
    np.testing.assert_array_equal(read_image(tmp_path / f"deep{suffix}"), RGB if colour else GREY)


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
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, -1), (8, 1)])
def test_exif_rotation_is_applied(tmp_path, suffix, orientation, turns):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(RGB).save(tmp_path / f"turned{suffix}", exif=exif)
    Image.fromarray(RGB).save(tmp_path / f"plain{suffix}")
    expected = np.rot90(read_image(tmp_path / f"plain{suffix}"), turns)
    np.testing.assert_array_equal(read_image(tmp_path / f"turned{suffix}"), expected)


def test_arrays_of_every_kind():
    assert read_image(RGB) is RGB
    for same in (RGB / 255, np.float32(RGB), np.int64(RGB), np.asfortranarray(RGB)):
        np.testing.assert_array_equal(read_image(same), RGB)
        assert read_image(same).flags.c_contiguous
    np.testing.assert_array_equal(read_image(RGB[..., :1]), GREY)
    np.testing.assert_array_equal(read_image(RGB[..., 0] > 99), (GREY > 99) * 255)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((3, 20, 30)), "shape"),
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
