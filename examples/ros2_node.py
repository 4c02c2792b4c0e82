"""A ROS 2 node that turns a pan-tilt head. Set the joints' names and limits, and remap the topics.

ROS's yaw is positive to the left and its pitch downwards, in radians: both signs are the
opposite of pan and tilt.
"""

from collections import deque

import numpy as np
import rclpy
from cv_bridge import CvBridge
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import Float64MultiArray, Header

import gazeforage as gf

JOINTS = ("head_yaw", "head_pitch")
LIMITS = gf.Limits(pan_deg=(-150, 150), tilt_deg=(-30, 45), speed_deg_s=90)
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)  # drop stale frames


def seconds(header: Header) -> float:
    return header.stamp.sec + header.stamp.nanosec * 1e-9


class GazeNode(Node):
    def __init__(self) -> None:
        super().__init__("gaze")
        self.eye: gf.Observer | None = None
        self.bridge, self.poses = CvBridge(), deque[tuple[float, ...]](maxlen=200)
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
        gaze = self.eye.step(self.bridge.imgmsg_to_cv2(image, "rgb8"), taken, pose)
        radians = -np.radians([gaze.pan_deg, gaze.tilt_deg])
        self.commands.publish(Float64MultiArray(data=radians.tolist()))


if __name__ == "__main__":
    rclpy.init()
    rclpy.spin(GazeNode())
