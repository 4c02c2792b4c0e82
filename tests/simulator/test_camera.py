from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from gazeforage import Camera, Limits
from gazeforage.camera import joints

K = np.array([[520.0, 0, 330], [0, 515, 235], [0, 0, 1]])
PLUMB_BOB = (-0.25, 0.08, 0.001, -0.002, -0.005)
RATIONAL = (0.5, -0.1, 0.001, 0.002, 0.01, 0.8, 0.02, 0.01, 0.001, -0.001, 0.002, 0.001)
FISHEYE = (0.03, -0.01, 0.004, -0.001)
CAMERA = Camera.from_matrix(640, 480, K, PLUMB_BOB)
ROS_FILE = f"""image_width: 640
image_height: 480
camera_name: head
camera_matrix:
  rows: 3
  cols: 3
  data: {K.ravel().tolist()}
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: {list(PLUMB_BOB)}
projection_matrix:
  rows: 3
  cols: 4
  data: [450, 0, 328, 0, 0, 470, 233, 0, 0, 0, 1, 0]
"""
pans, tilts = st.floats(-720, 720), st.floats(-89, 89)


@pytest.mark.parametrize("distortion", [(), PLUMB_BOB, RATIONAL, FISHEYE])
def test_rays_agree_with_opencv(distortion):
    camera = Camera.from_matrix(640, 480, K, distortion, fisheye=distortion == FISHEYE)
    pixels = np.random.default_rng(0).uniform(0, (640, 480), (200, 2))
    rays = camera.rays(pixels)
    project = cv2.fisheye.projectPoints if camera.fisheye else cv2.projectPoints
    theirs = project(rays[None], np.zeros(3), np.zeros(3), K, np.array(distortion or [0.0] * 4))[0]
    assert theirs.reshape(-1, 2) == pytest.approx(pixels, abs=1e-6)
    assert camera.pixels(rays) == pytest.approx(pixels, abs=1e-6)
    assert np.linalg.norm(rays, axis=1) == pytest.approx(1)


def test_no_ray_from_outside_folds_back_into_the_frame():
    pixels = CAMERA.pixels(joints.direction(np.arange(45, 316), 0))
    assert not CAMERA.holds(pixels).any()


@pytest.mark.parametrize(("degrees", "fisheye"), [(60, False), (150, False), (220, True)])
def test_a_field_of_view(degrees, fisheye):
    camera = Camera.from_fov(640, 480, degrees, fisheye=fisheye)
    assert joints.pan_and_tilt(camera.rays((640, 240))) == pytest.approx([degrees / 2, 0])
    assert camera.fov_deg[0] == pytest.approx(degrees)
    assert joints.pan_and_tilt(camera.rays((320, 0)))[1] > 0  # up


def test_resizing_keeps_the_rays():
    assert CAMERA.resized(320, 240).rays((50, 20)) == pytest.approx(CAMERA.rays((100.5, 40.5)))


@pytest.mark.parametrize("suffix", [".yml", ".xml", ".json"])
def test_opencv_files(tmp_path, suffix):
    storage = cv2.FileStorage(str(path := tmp_path / f"a{suffix}"), cv2.FILE_STORAGE_WRITE)
    storage.write("calibration_time", "Mon 1 Jan: noon")
    storage.write("image_width", 640)
    storage.write("image_height", 480)
    storage.write("camera_matrix", K)
    storage.write("distortion_coefficients", np.array(PLUMB_BOB)[:, None])
    storage.release()
    assert Camera.from_file(path) == CAMERA


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_ros_files(tmp_path, encoding):
    (path := tmp_path / "ost.yaml").write_text(ROS_FILE, encoding, newline="\r\n")
    assert Camera.from_file(path) == CAMERA
    assert Camera.from_file(path, rectified=True) == Camera(640, 480, 450, 470, 328, 233)


def test_camera_info_live_and_echoed(tmp_path):
    info = {"width": 640, "height": 480, "k": K.ravel().tolist(), "d": list(FISHEYE)}
    info |= {"distortion_model": "equidistant", "binning_x": 2, "binning_y": 2}
    region = {"x_offset": 40, "y_offset": 20, "width": 400, "height": 300}
    camera = Camera.from_camera_info(SimpleNamespace(**info, roi=SimpleNamespace(**region)))
    whole = Camera.from_matrix(640, 480, K, FISHEYE, fisheye=True)
    assert (camera.width, camera.height) == (200, 150)
    assert camera.rays((10, 5)) == pytest.approx(whole.rays((60.5, 30.5)))
    (path := tmp_path / "echo.txt").write_text(yaml.dump(info | {"roi": region}) + "---\n")
    assert Camera.from_file(path) == camera


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no entries"),
        ("a: [1", "not a calibration"),
        ("<opencv_storage>", "not a calibration"),
        (ROS_FILE.replace("image_height", "rows"), "no image_height"),
        (ROS_FILE.replace("520.0", "520,5"), "10 numbers"),
        (ROS_FILE.replace("520.0", "many"), "camera_matrix: an entry is not a number"),
        (ROS_FILE.replace("520.0", "0"), "not calibrated"),
        (ROS_FILE.replace("plumb_bob", "omni"), "distortion_model"),
        (ROS_FILE.replace("640", "320"), "principal point"),
    ],
)
def test_bad_calibrations_name_the_file_and_the_cause(tmp_path, text, cause):
    (path := tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(ValueError, match=rf"bad\.yaml.*{cause}"):
        Camera.from_file(path)


@given(pans, tilts, st.floats(-180, 180))
def test_poses_agree_with_scipy(pan, tilt, roll):
    turn = joints.rotation(pan, tilt, roll)
    assert turn == pytest.approx(Rotation.from_euler("YXZ", [pan, tilt, roll], True).as_matrix())
    assert turn[:, 2] == pytest.approx(joints.direction(pan, tilt))
    assert joints.direction(*joints.pan_and_tilt(turn[:, 2])) == pytest.approx(turn[:, 2], abs=1e-9)


@pytest.mark.parametrize(
    ("stops", "now", "wanted", "result"),
    [
        (None, 170, 190, -170),
        ((-180, 180), 170, 190, -170),
        ((-270, 270), 170, -170, 190),
        ((-170, 170), 0, 175, 170),
        ((-170, 170), 160, 185, -170),
        ((0, 350), 10, -20, 340),
    ],
)
def test_the_nearest_pan_in_range(stops, now, wanted, result):
    assert Limits(stops).nearest((wanted, 0), (now, 0))[0] == pytest.approx(result)


def test_only_an_endless_head_turns_through_the_seam():
    start, goal = np.array([170.0, 0]), np.array([-160.0, 30])
    assert Limits(None, speed_deg_s=(20, 5)).towards(start, goal, 1) == pytest.approx([-170, 5])
    assert Limits((-175, 175), speed_deg_s=20).towards(start, goal, 1) == pytest.approx([150, 20])


@pytest.mark.parametrize(
    "bad", [{"pan_deg": (9, -9)}, {"tilt_deg": (0, 99)}, {"speed_deg_s": 0}, {"pan_deg": 90}]
)
def test_bad_limits(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        Limits(**bad)
