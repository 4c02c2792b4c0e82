import av
import cv2
import numpy as np
import pytest

import gazeforage as gf
from gazeforage.perception.video import VideoReader, VideoWriter

TIMES = np.cumsum(np.tile([0.04, 0.09], 20)) - 0.04


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """A pan over the sample street, with a cut at the 25th frame."""
    street = cv2.resize(gf.sample_image(), (320, 240))
    with VideoWriter(path := tmp_path_factory.mktemp("video") / "clip.mkv") as writer:
        for number, time in enumerate(TIMES):
            shot = street if number < 25 else street[::-1]
            writer.write(np.ascontiguousarray(shot[50:194, number:][:, :256]), time)
    return path


@pytest.fixture(scope="module")
def watched(clip):
    return gf.simulate_video(clip, observers=6, ppd=12, seed=2)


def test_fixations_fill_the_video_in_order(watched):
    assert watched.times_ms == pytest.approx(1000 * TIMES, abs=1)
    assert watched.cuts_ms == pytest.approx([1000 * TIMES[25]], abs=1)
    table = watched.to_frame()
    assert list(table)[:4] == ["image", "observer", "index", "x"] and watched.damage is None
    assert table["x"].between(0, 256, "left").all() and table["y"].between(0, 144, "left").all()
    for _, rows in table.groupby("observer"):
        ends = (rows["onset_ms"] + rows["duration_ms"]).to_numpy()
        assert rows["index"].tolist() == list(range(len(rows))) and (rows["duration_ms"] > 0).all()
        assert (rows["onset_ms"][1:] > ends[:-1]).all() and 2300 < ends[-1] < 2700


def test_an_observer_is_the_same_alone_in_a_crowd_and_step_by_step(clip, watched):
    assert np.array_equal(
        gf.simulate_video(clip, observers=2, ppd=12, seed=2).gaze, watched.gaze[:, :2]
    )
    eye = gf.Observer(ppd=12, seed=2, observer=5)
    gazes = [eye.step(image, time) for time, image in VideoReader(clip).frames()]
    assert np.array([(g.x, g.y) for g in gazes]) == pytest.approx(watched.gaze[:, 4], abs=1e-3)


def test_a_users_maps_work_on_video(clip):
    blob, sizes = np.zeros((9, 16)), set()
    blob[5:8, 1:4] = 1

    def value(frame):
        sizes.add(frame.shape)
        return blob

    for maps in ({"value": blob}, {"saliency": blob}, {"value": value}):
        table = gf.simulate_video(clip, observers=9, ppd=12, **maps).to_frame().query("index > 0")
        assert (table.x.between(8, 72) & table.y.between(72, 136)).mean() > 0.8
    assert sizes == {(144, 256, 3)}
    stripes = np.tile([0, 1], (144, 128)) * (np.arange(256) > 150)
    table = gf.simulate_video(clip, observers=9, ppd=12, priority=stripes).to_frame()
    table = table.query("index > 0")
    assert len(table) > 20 and stripes[table.y.astype(int), table.x.astype(int)].all()


def test_limits_of_time_and_of_fixations(clip):
    brief = gf.simulate_video(clip, observers=3, ppd=12, duration=0.5)
    table = brief.to_frame()
    assert brief.times_ms.max() < 500 and (table["onset_ms"] + table["duration_ms"]).max() < 500.1
    few = gf.simulate_video(clip, observers=3, ppd=12, fixations=1)
    assert few.to_frame()["index"].tolist() == [0, 1] * 3
    assert few.gaze_frame()[["x", "y"]].notna().all(axis=None)


def test_a_long_frame_is_looked_at_for_as_long_as_it_is_shown(tmp_path):
    with VideoWriter(path := tmp_path / "slides.mp4") as writer:
        for time in (0, 5):
            writer.write(cv2.resize(gf.sample_image(), (160, 120)), time)
    assert (
        gf.simulate_video(path, observers=4, ppd=12).to_frame()["onset_ms"].between(1, 5000).sum()
        > 16
    )


def test_the_overlay_has_the_gaze_at_the_videos_own_times(clip, tmp_path):
    video = gf.simulate_video(clip, observers=1, ppd=12, duration=1, overlay=tmp_path / "gaze.mp4")
    frames = list(VideoReader(tmp_path / "gaze.mp4").frames())
    assert [1000 * frame.time_s for frame in frames] == pytest.approx(video.times_ms, abs=1)
    marked = [
        frame.image[int(y), int(x)] for frame, ((x, y),) in zip(frames, video.gaze, strict=True)
    ]
    assert np.median(marked, axis=0) == pytest.approx([230, 159, 0], abs=60)
    with pytest.raises(ValueError, match="is an input"):
        gf.simulate_video(clip, overlay=clip)


def test_what_came_before_the_damage_is_kept(clip, watched, tmp_path):
    with av.open(str(clip)) as container:
        cut_at = [packet.pos for packet in container.demux(video=0)][20]
    (broken := tmp_path / "broken.mkv").write_bytes(clip.read_bytes()[:cut_at])
    with pytest.raises(ValueError, match=r"broken\.mkv is damaged after 1\.\d\d s"):
        gf.simulate_video(broken, overlay=tmp_path / "gaze.mp4")
    assert list(tmp_path.iterdir()) == [broken]
    kept = gf.simulate_video(broken, observers=6, ppd=12, seed=2, keep_damaged=True)
    assert "damaged" in kept.damage and np.array_equal(kept.gaze, watched.gaze[:20])


def test_a_fit_to_video_is_part_of_the_model_file(tmp_path):
    fitted = gf.load_model("human").watching
    assert fitted.offsets and not gf.load_model("text").watching.offsets
    gf.load_model("text").with_watching(fitted).save(path := tmp_path / "my.model")
    assert gf.load_model(path).watching.to_dict() == fitted.to_dict()
    (path := tmp_path / "watching.json").write_text(
        '{"format": "gazeforage-watching", "version": 1}'
    )
    with pytest.raises(ValueError, match=r"watching\.json.*motion_saliency"):
        gf.Watching.load(path)
    with pytest.raises(ValueError, match="cannot weigh the cue 'sound'"):
        gf.Watching(cues={"sound": 1})


BALL, APPEARS_S = (270, 40), 1.03


@pytest.fixture(scope="module")
def onset(tmp_path_factory):
    """A ball of 1.4 degrees appears in a still street."""
    with VideoWriter(path := tmp_path_factory.mktemp("onset") / "ball.mp4") as writer:
        for time in np.arange(48) / 30:
            frame = cv2.resize(gf.sample_image(), (320, 180))
            writer.write(
                cv2.circle(frame, BALL, 7, (255, 0, 0), -1) if time > APPEARS_S else frame, time
            )
    return path


def share_on_the_ball_in_time(path, model="human", **maps):
    table = gf.simulate_video(path, model, observers=300, ppd=10, **maps).to_frame()
    on_it = np.hypot(table.x - BALL[0], table.y - BALL[1]) < 15
    return (
        table[on_it & (table.onset_ms / 1000 - APPEARS_S).between(0, 0.4)].observer.nunique() / 300
    )


def test_an_abrupt_onset_cuts_fixations_short_and_captures_the_gaze(onset):
    slow = gf.load_model("human").with_parameters({"all.duration": 9})
    assert share_on_the_ball_in_time(onset) > 0.7 and share_on_the_ball_in_time(onset, slow) > 0.4
    assert share_on_the_ball_in_time(onset, slow.with_parameters({"watching.capture_odds": 0})) == 0


@pytest.mark.parametrize("role", ["value", "priority"])
def test_an_onset_does_not_override_a_users_map(onset, role):
    left = np.tile(np.arange(16) < 8, (9, 1)) * 1.0
    assert share_on_the_ball_in_time(onset, **{role: left}) < 0.05
