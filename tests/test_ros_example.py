"""examples/ros2_node.py, with stand-ins for ROS and messages laid out as sensor_msgs has them."""

import array
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest

import gazeforage as gf

RED, GREEN, BLUE = COLOUR = (200, 120, 40)


class Node:
    def __init__(self, name):
        self.create_publisher, self.create_subscription = Mock(), Mock()


@pytest.fixture
def example(monkeypatch):
    for name in ["rclpy", "rclpy.node", "rclpy.qos", "sensor_msgs.msg", "std_msgs.msg"]:
        monkeypatch.setitem(sys.modules, name, Mock(Node=Node, Float64MultiArray=SimpleNamespace))
    return SimpleNamespace(**runpy.run_path(Path(__file__).parent.parent / "examples/ros2_node.py"))


def header(seconds):
    return SimpleNamespace(stamp=SimpleNamespace(sec=int(seconds), nanosec=seconds % 1 * 1e9))


def message(stored, encoding, padding=0, seconds=0):
    data = b"".join(row.tobytes() + b"\xff" * padding for row in stored)
    return SimpleNamespace(
        header=header(seconds),
        height=stored.shape[0],
        width=stored.shape[1],
        encoding=encoding,
        is_bigendian=stored.dtype.byteorder == ">",
        step=len(data) // len(stored),
        data=array.array("B", data),
    )


@pytest.mark.parametrize("padding", [0, 3])
@pytest.mark.parametrize(("bits", "dtype"), [(8, "u1"), (16, "<u2"), (16, ">u2")])
@pytest.mark.parametrize(
    ("layout", "order"),
    [("rgb", [0, 1, 2]), ("bgr", [2, 1, 0]), ("rgba", [0, 1, 2, 3]), ("bgra", [2, 1, 0, 3])],
)
def test_colour_images(example, layout, order, bits, dtype, padding):
    rgba = np.random.default_rng(0).integers(2**bits, size=(4, 6, 4))
    image = message(rgba[..., order].astype(dtype), f"{layout}{bits}", padding)
    np.testing.assert_array_equal(example.pixels(image), rgba[..., :3])


@pytest.mark.parametrize(
    ("encoding", "tile", "colour"),
    [
        ("mono8", [[77, 77]], (77, 77, 77)),
        ("bayer_rggb8", [[RED, GREEN], [GREEN, BLUE]], COLOUR),
        ("bayer_bggr8", [[BLUE, GREEN], [GREEN, RED]], COLOUR),
        ("bayer_gbrg8", [[GREEN, BLUE], [RED, GREEN]], COLOUR),
        ("bayer_grbg8", [[GREEN, RED], [BLUE, GREEN]], COLOUR),
        ("yuv422", [[(90, 81), (240, 81)]], (255, 0, 0)),
        ("yuv422_yuy2", [[(81, 90), (81, 240)]], (255, 0, 0)),
    ],
)
def test_raw_images(example, encoding, tile, colour):
    stored = np.tile(np.atleast_3d(np.uint8(tile)), (4, 4, 1))
    assert example.pixels(message(stored, encoding))[2, 2] == pytest.approx(colour, abs=2)


def test_depth_is_refused(example):
    with pytest.raises(ValueError, match="16UC1"):
        example.pixels(message(np.zeros((2, 2), np.uint16), "16UC1"))


def test_the_node_publishes_the_gaze_in_the_signs_and_units_of_ros(example):
    node, frame = example.GazeNode(), gf.sample_image()[::4, ::4]
    camera = gf.Camera.from_fov(200, 150, horizontal_deg=60)
    node.eye, twin = (gf.Observer(camera=camera, limits=example.LIMITS, seed=0) for _ in range(2))
    for seconds, yaw in ((0, 0), (2, 1)):
        node.on_joints(
            SimpleNamespace(header=header(seconds), name=example.JOINTS, position=(yaw, 0.1))
        )
    node.on_image(message(frame[..., ::-1], "bgr8", seconds=1))
    gaze = twin.step(frame, 1.0, -np.degrees([0.5, 0.1]))
    sent = node.commands.publish.call_args.args[0].data
    assert sent == pytest.approx(-np.radians([gaze.pan_deg, gaze.tilt_deg]))
    assert sent[0] > 0  # the head has turned to the left
