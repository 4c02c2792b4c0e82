import io
import itertools

import cv2
import numpy as np
import pytest

import gazeforage as gf
from gazeforage.guidance.parameters import WalkParameters
from gazeforage.robot.log_file import LogWriter

CAMERA = gf.Camera.from_fov(96, 72, 40)
LIMITS = gf.Limits(None, (-10, 10), 300)
STREET = cv2.resize(gf.sample_image(), (720, 360))
FRAME = STREET[150:222, 200:296]
VALUES = {"all.value": 1, "all.inhibition": -2, "all.duration": np.log(150), "all.to_value": 1}
MODEL = gf.Model("plain", walk=WalkParameters(VALUES))
SPOT = np.ones((6, 8))
SPOT[1, 6] = 60


def session(eye, turning, steps=14, after_step=lambda: None):
    """A run with every kind of call."""
    head, gazes = gf.SimulatedHead(STREET, CAMERA, limits=LIMITS), []
    calls = {
        3: lambda: eye.set_priority(np.arange(1, 13).reshape(3, 4)),
        5: lambda: eye.set_task(MODEL.with_parameters({"flight_alpha": 1.5}), value=SPOT),
        6: eye.interrupt,
        7: lambda: eye.set_reachable(np.ones((2, 2), bool)),
        8: eye.forget_detections,
        10: lambda: eye.reset(seed=4),
    }
    for n in range(steps):
        calls.get(n, lambda: None)()
        extras = {"detections": [gf.Detection((5, 20, 30, 40), "cup")]} if n % 4 == 1 else {}
        extras |= {"priority": SPOT[::-1], "saliency": SPOT} if n == 2 else {}
        gazes.append(
            eye.step(head.view(), 50 + head.time, head.pose if turning else None, **extras)
        )
        after_step()
        head.command(gazes[-1].pan_deg, gazes[-1].tilt_deg)
        head.advance(0.13)
    return gazes


def observer(**settings):
    return gf.Observer(MODEL, camera=CAMERA, limits=LIMITS, **settings)


@pytest.mark.parametrize("turning", [False, True])
def test_looking_into_an_observer_changes_nothing(turning):
    watched, plain = observer(), observer()
    assert session(watched, turning, after_step=watched.picture) == session(plain, turning)
    assert watched.state() == plain.state()


@pytest.mark.parametrize("pose", [None, (175, 0)])
def test_next_gaze_is_the_density_of_the_next_target(pose):
    limits = gf.Limits(None, (-4, 4)) if pose else None
    eye, points = gf.Observer(MODEL, camera=CAMERA, limits=limits, value=SPOT, exploration=0.2), []
    for seed in range(150):
        eye.reset(seed)
        eye.step(FRAME, 0, pose)
        maps = eye.maps() if seed == 0 else maps  # noqa: F821
        eye.interrupt()
        gaze = eye.step(FRAME, 0, pose)
        points.append((gaze.target_pan_deg, gaze.target_tilt_deg) if pose else (gaze.x, gaze.y))
    left, right, bottom, top = maps.extent
    for values, chances, (first, last) in zip(
        np.transpose(points),
        (maps.next_gaze.sum(axis=0), maps.next_gaze.sum(axis=1)),
        ((left, right), (top, bottom)),
        strict=True,
    ):
        cells = ((values - first) / (last - first) * len(chances)).astype(int)
        drawn = np.bincount(cells, minlength=len(chances)) / len(cells)
        assert np.abs(np.cumsum(drawn - chances)).max() < 1.63 / np.sqrt(len(cells))  # KS at 1%
    assert maps.next_gaze.sum() == pytest.approx(1, abs=1e-4)


def test_a_heads_maps_lie_over_pan_and_tilt():
    eye = gf.Observer(MODEL, camera=CAMERA, limits=gf.Limits(None, (-30, 30)), value=SPOT)
    eye.step(FRAME, 0, (100, 5))
    maps = eye.maps()
    assert maps.extent == pytest.approx((-180, 180, -30, 30))

    def angles_of(layer):
        rows, columns = np.nonzero(layer > 0.9 * layer.max())
        return (
            (columns.mean() + 0.5) * 360 / layer.shape[1] - 180,
            30 - (rows.mean() + 0.5) * 60 / len(layer),
        )

    assert angles_of(maps.memory) == pytest.approx((100, 5), abs=1)
    assert angles_of(maps.depletion) == pytest.approx((100, 5), abs=1)
    assert angles_of(maps.value) == pytest.approx((113, 12.5), abs=1)


def test_the_picture_has_the_frames_order_of_colours():
    pictures = []
    for color, frame in (("rgb", FRAME), ("bgr", FRAME[..., ::-1])):
        eye = gf.Observer(MODEL, color=color)
        with pytest.raises(ValueError, match="step"):
            eye.picture()
        eye.step(frame, 0)
        pictures.append(eye.picture(640))
    assert pictures[0].shape[1] == 640 and np.array_equal(pictures[0], pictures[1][..., ::-1])
    assert np.abs(pictures[0][20:260, :320].mean((0, 1)) - FRAME.mean((0, 1))).max() < 2


@pytest.mark.parametrize("turning", [False, True])
def test_a_log_replays_exactly(tmp_path, turning):
    eye = observer(color="bgr")
    eye.step(FRAME, 49, (0, 0) if turning else None)  # the log begins in the middle of a run
    with eye.start_log(tmp_path / "run.log"):
        gazes = session(eye, turning)
    for model in (None, MODEL):
        steps = list(itertools.islice(gf.replay(tmp_path / "run.log", model), 5 if model else None))
        assert [s.gaze for s in steps] == [s.logged for s in steps] == gazes[: len(steps)]
        assert len(steps) == (5 if model else 14)
    assert steps[0].time == 50 and steps[0].pose == ((0, 0, 0) if turning else None)
    assert np.array_equal(steps[0].frame[..., ::-1], gf.SimulatedHead(STREET, CAMERA).view())


@pytest.mark.parametrize("turning", [False, True])
def test_a_log_replays_under_another_model(tmp_path, turning):
    with (eye := observer()).start_log(tmp_path / "run.log"):
        gazes = session(eye, turning)
    other = MODEL.with_parameters({"all.duration": np.log(90), "exploration.glance_ms": 90})
    steps = list(gf.replay(tmp_path / "run.log", other))
    assert [step.logged for step in steps] == gazes
    assert all(step.gaze.dwell_ms == pytest.approx(90) for step in steps)
    assert not turning or all(step.gaze.shifted for step in steps if step.logged.shifted)


def test_a_log_that_a_crash_cut_off_keeps_its_whole_steps(tmp_path):
    eye, log, sizes = observer(), tmp_path / "run.log", []
    with eye.start_log(log):
        gazes = session(eye, True, 3, lambda: sizes.append(log.stat().st_size))
        content = log.read_bytes()  # while it is still open
    spoilt = content[:-9] + b"\xff" * 9
    for stored in (content[:-1], content[: sizes[1] + 5], content[: sizes[1]] + bytes(999), spoilt):
        log.write_bytes(stored)
        with pytest.warns(UserWarning, match="cut off"):
            assert [step.gaze for step in gf.replay(log)] == gazes[:2]
    with pytest.raises(FileExistsError, match="force"):
        eye.start_log(log)
    assert log.read_bytes() == spoilt


def test_other_files_are_refused(tmp_path):
    log = tmp_path / "run.log"
    for content, cause in [
        (b"", "not an observer's log"),
        (observer().state(), "not an observer's log"),
        (b'{"format": "gazeforage-log", "version": 7}\n', "version 7"),
        (b'{"format": "gazeforage-log", "version": 1}\n', "before its first record"),
    ]:
        log.write_bytes(content)
        with pytest.raises(ValueError, match=cause):
            next(gf.replay(log))
    writer = LogWriter(log, force=True)
    writer.write({"call": "start", "state": np.frombuffer(observer().state(), np.uint8)[None]})
    writer.write({"call": "save", "path": str(tmp_path / "planted")})
    writer.close()
    with pytest.raises(ValueError, match="unknown call"):
        next(gf.replay(log))
    assert not (tmp_path / "planted").exists()


def test_a_function_cannot_be_logged(tmp_path):
    with pytest.raises(ValueError, match="function"):
        observer(value=lambda image: SPOT).start_log(tmp_path / "run.log")
    with (
        (eye := observer()).start_log(tmp_path / "run.log"),
        pytest.raises(ValueError, match="function"),
    ):
        eye.set_task(MODEL, value=lambda image: SPOT)


def test_a_full_disk_ends_the_log_and_not_the_observer(tmp_path):
    def fail(self):
        raise OSError("No space left on device")

    class FullDisk(io.BytesIO):
        name, flush = "run.log", fail

    eye = observer()
    eye.start_log(tmp_path / "run.log")
    eye._log.close()
    eye._log._file = FullDisk()
    with pytest.raises(OSError, match="ends here: No space"):
        eye.step(FRAME, 0)
    assert eye.step(FRAME, 1).fixation == 1
