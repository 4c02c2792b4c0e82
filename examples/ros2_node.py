"""A ROS 2 node that turns a pan-tilt head. Set the joints' names and limits, and remap the topics.

ROS's yaw is positive to the left and its pitch downwards, in radians: both signs are the
opposite of pan and tilt.
"""

from collections import deque

import cv2
import numpy as np
import rclpy
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import Float64MultiArray, Header

import gazeforage as gf

JOINTS = ("head_yaw", "head_pitch")
LIMITS = gf.Limits(pan_deg=(-150, 150), tilt_deg=(-30, 45), speed_deg_s=90)
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)  # drop stale frames
# Each encoding's values per pixel and its conversion to RGB. A name may end in 8 or 16 (bits).
ENCODINGS = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    "bayer_rggb": (1, cv2.COLOR_BayerRGGB2RGB),
    "bayer_bggr": (1, cv2.COLOR_BayerBGGR2RGB),
    "bayer_gbrg": (1, cv2.COLOR_BayerGBRG2RGB),
    "bayer_grbg": (1, cv2.COLOR_BayerGRBG2RGB),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUY2),
}


def pixels(image: Image) -> np.ndarray:
    """The message as RGB. ROS's own cv_bridge is built for NumPy 1, so it cannot be used here."""
    layout = image.encoding.removesuffix("8").removesuffix("16")
    if layout not in ENCODINGS:
        raise ValueError(f"the encoding {image.encoding} is not known; set the camera to rgb8")
    channels, conversion = ENCODINGS[layout]
    dtype = np.dtype(np.uint16 if image.encoding.endswith("16") else np.uint8)
    stored = np.ndarray(
        (image.height, image.width, channels),
        dtype.newbyteorder(">" if image.is_bigendian else "<"),
        image.data,
        strides=(image.step, channels * dtype.itemsize, dtype.itemsize),  # rows may be padded
    ).astype(dtype)
    return stored if conversion is None else cv2.cvtColor(stored, conversion)


def seconds(header: Header) -> float:
    return header.stamp.sec + header.stamp.nanosec * 1e-9


class GazeNode(Node):
    def __init__(self) -> None:
        super().__init__("gaze")
        self.eye: gf.Observer | None = None
        self.poses = deque[tuple[float, ...]](maxlen=200)
        self.commands = self.create_publisher(Float64MultiArray, "head_controller/commands", 1)
        self.create_subscription(CameraInfo, "camera_info", self.on_info, NEWEST)
        self.create_subscription(JointState, "joint_states", self.on_joints, NEWEST)
        self.create_subscription(Image, "image_raw", self.on_image, NEWEST)

    def on_info(self, info: CameraInfo) -> None:
        if self.eye is None:
            self.eye = gf.Observer(camera=gf.Camera.from_camera_info(info), limits=LIMITS)

    def on_joints(self, state: JointState) -> None:
        angles = dict(zip(state.name, state.position, strict=False))
        if all(joint in angles for joint in JOINTS):
            self.poses.append((seconds(state.header), *(-np.degrees(angles[j]) for j in JOINTS)))

    def on_image(self, image: Image) -> None:
        if self.eye is None or not self.poses:
            return
        # The pose when the frame was taken, which is not the latest one.
        taken, (times, *angles) = seconds(image.header), np.transpose(self.poses)
        pose = [np.interp(taken, times, joint) for joint in angles]
        gaze = self.eye.step(pixels(image), taken, pose)
        radians = -np.radians([gaze.pan_deg, gaze.tilt_deg])
        self.commands.publish(Float64MultiArray(data=radians.tolist()))


if __name__ == "__main__":
    rclpy.init()
    rclpy.spin(GazeNode())
