import struct
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from gazeforage.perception.video import VideoReader, VideoWriter, read_still


def picture(level, width=64, height=48):
    image = np.zeros((height, width, 3), np.uint8)
    image[:, : width // 2, 0], image[:, width // 2 :, 2] = 220, level
    return image


def encode(path, codec, count=40, options=None, prepare=lambda stream: None, first=0):
    rng = np.random.default_rng(0)
    with av.open(str(path), "w", options=options or {}) as container:
        stream = container.add_stream(codec, rate=10)
        stream.codec_context.width, stream.codec_context.height = 64, 48
        prepare(stream)
        for number in range(count):
            noisy = picture(200) | rng.integers(0, 32, (48, 64, 3), np.uint8)
            frame = av.VideoFrame.from_ndarray(noisy, format="rgb24")
            frame.pts = first + number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_uneven_times_and_colours_survive_a_round_trip(tmp_path, suffix):
    times = [0, 0.04, 0.05, 0.4, 0.43, 1.5]
    with VideoWriter(path := tmp_path / f"a{suffix}") as writer:
        for number, time in enumerate(times):
            writer.write(picture(40 * number), time)
    frames = list((reader := VideoReader(path)).frames())
    assert [frame.time_s for frame in frames] == pytest.approx(times, abs=1e-3)
    assert [frame.image[24, 50, 2] for frame in frames] == pytest.approx(range(0, 240, 40), abs=8)
    assert frames[0].image[24, 10] == pytest.approx([220, 0, 0], abs=8)
    assert (reader.width, reader.height, reader.damage) == (64, 48, None)


def test_an_odd_size_is_written(tmp_path):
    with VideoWriter(path := tmp_path / "odd.mp4") as writer:
        writer.write(picture(0, 65, 47), 0)
    assert read_still(path).shape == (48, 66, 3)


def test_time_starts_at_the_first_frame(tmp_path):
    reader = VideoReader(encode(tmp_path / "late.mp4", "libx264", 5, first=30))
    assert [frame.time_s for frame in reader.frames()] == pytest.approx(np.arange(5) / 10)
    assert (reader.end_s, reader.damage) == (pytest.approx(0.5), None)


def test_stamps_in_the_order_of_decoding_do_not_stretch_the_video(tmp_path):
    def with_b_frames(stream):
        stream.codec_context.options = {"x264-params": "bframes=3:b-adapt=0:scenecut=0"}

    with (
        av.open(str(encode(tmp_path / "a.mp4", "libx264", prepare=with_b_frames))) as source,
        av.open(str(path := tmp_path / "b.mp4"), "w") as copy,
    ):
        stream = copy.add_stream_from_template(source.streams.video[0])
        for number, packet in enumerate(p for p in source.demux() if p.size):
            packet.pts = packet.dts = number * packet.duration
            packet.stream = stream
            copy.mux(packet)
    with av.open(str(path)) as container:
        assert np.diff([frame.pts for frame in container.decode()]).min() < 0
    assert [f.time_s for f in VideoReader(path).frames()] == pytest.approx(np.arange(40) / 10)


def test_time_goes_on_where_two_recordings_were_joined(tmp_path):
    (path := tmp_path / "b.ts").write_bytes(2 * encode(tmp_path / "a.ts", "libx264").read_bytes())
    assert [f.time_s for f in VideoReader(path).frames()] == pytest.approx(np.arange(80) / 10)


def with_display_matrix(path, a, b, c, d):
    """Rewrite the matrix in the track header of an MP4 file."""
    content = path.read_bytes()
    start = content.index(b"tkhd") + 44
    matrix = struct.pack(">9i", a << 16, b << 16, 0, c << 16, d << 16, 0, 0, 0, 1 << 30)
    path.write_bytes(content[:start] + matrix + content[start + 36 :])
    return path


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("signs", [(1, 1), (1, -1), (-1, 1), (-1, -1)])
def test_each_pixel_goes_where_the_display_matrix_puts_it(tmp_path, transposed, signs):
    stored = read_still(path := encode(tmp_path / "a.mp4", "libx264", 2))
    a, b, c, d = (0, *signs, 0) if transposed else (signs[0], 0, 0, signs[1])
    reader = VideoReader(with_display_matrix(path, a, b, c, d))
    shown = next(reader.frames()).image
    y, x = np.indices(stored.shape[:2])
    shown_x, shown_y = a * x + c * y, b * x + d * y
    np.testing.assert_array_equal(shown[shown_y - shown_y.min(), shown_x - shown_x.min()], stored)
    assert (reader.height, reader.width) == shown.shape[:2]


def test_a_phones_portrait_video_is_turned_as_opencv_turns_it(tmp_path):
    path = with_display_matrix(encode(tmp_path / "a.mp4", "libx264", 2), 0, 1, -1, 0)
    capture = cv2.VideoCapture(str(path))
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    assert np.abs(read_still(path).astype(int) - capture.read()[1][..., ::-1]).mean() < 5


def test_a_long_gap_is_kept_and_one_of_days_is_damage(tmp_path):
    times = [0, 0.1, 7200, 7200.1]
    with VideoWriter(path := tmp_path / "a.mkv") as writer:
        for time in [*times, 7200 + 48 * 3600]:
            writer.write(picture(0), time)
    reader = VideoReader(path)
    assert [frame.time_s for frame in reader.frames()] == pytest.approx(times)
    assert "48 hours later" in reader.damage


def test_a_title_that_is_not_utf_8_does_no_harm(tmp_path):
    path = encode(tmp_path / "a.avi", "mpeg4", 2)
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"Caf\xe9"))
    assert read_still(path).shape == (48, 64, 3)


def test_the_colours_of_high_definition_video_are_decoded_as_bt_709(tmp_path):
    with av.open(str(path := tmp_path / "a.mp4"), "w") as container:
        options = {"x264-params": "colormatrix=bt709", "qp": "0"}
        stream = container.add_stream("libx264", options=options)
        stream.codec_context.width = stream.codec_context.height = 64
        red = np.repeat(np.uint8([63, 102, 240]), [4096, 1024, 1024]).reshape(96, 64)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(red, format="yuv420p")))
        container.mux(stream.encode())
    assert read_still(path)[32, 32] == pytest.approx([255, 0, 0], abs=3)


def test_wide_pixels_are_made_square_and_large_frames_shrunk(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    reader = VideoReader(encode(tmp_path / "a.mp4", "libx264", 2, prepare=widen), longer_side=64)
    assert next(reader.frames()).image.shape == (24, 64, 3)
    assert (reader.width, reader.height) == (128, 48)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", {"movflags": "faststart"}),
        ("a.mkv", "libx264", {}),
        ("a.avi", "mpeg4", {}),
    ],
)
def test_a_file_cut_short_gives_its_first_frames_and_says_so(tmp_path, name, codec, options):
    reader = VideoReader(path := encode(tmp_path / name, codec, 100, options))
    assert len(list(reader.frames())) == 100 and reader.damage is None
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert 10 < len(list(reader.frames())) < 90
    assert f"{name} is damaged after {reader.end_s:.2f} s" in reader.damage


@pytest.mark.parametrize("content", [b"", b"not a video" * 99])
def test_a_file_without_frames_is_refused(tmp_path, content):
    (path := tmp_path / "bad.mp4").write_bytes(content)
    with pytest.raises(ValueError, match=r"bad\.mp4 holds no video.*export it"):
        read_still(path)


def test_a_playlist_is_not_followed(tmp_path):
    encode(tmp_path / "other.mp4", "libx264", 2)
    (path := tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(ValueError, match="holds no video"):
        read_still(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"gone\.mp4"):
        read_still(tmp_path / "gone.mp4")
