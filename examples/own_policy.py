"""A policy of your own, which turns to the most colourful thing that it has not visited.

gazeforage reproduce robot --policy examples/own_policy.py:Colourful --scenes 5
"""

from collections.abc import Callable

import cv2
import numpy as np

import gazeforage as gf
from gazeforage.camera.joints import direction, pan_and_tilt, rotation
from gazeforage.robot.hunt import HuntRules, Pose


class Colourful:
    """It is made anew for each search, and may use the head's camera and limits."""

    def __init__(self, head: gf.SimulatedHead, rules: HuntRules, seed: int) -> None:
        self.limits, self.rules, self.rays = head.limits, rules, head.camera.lattice(20, 15)
        self.goal, self.leave_at, self.visited = np.array(head.pose), 0.0, []

    def __call__(self, view: Callable[[], np.ndarray], time: float, pose: Pose) -> Pose:
        """Called for every frame. `view()` gives the frame, and the result is the command."""
        if np.abs(self.limits.gap(np.array(pose), self.goal)).max() > 1:
            self.leave_at = time + self.rules.hold_s
        elif time >= self.leave_at:
            self.visited.append(direction(*pose))
            colour = np.ptp(cv2.resize(view(), (20, 15), interpolation=cv2.INTER_AREA), axis=2)
            rays = self.rays @ rotation(*pose).T
            nearest = (rays @ np.transpose(self.visited)).max(axis=2)
            fresh = nearest < np.cos(np.radians(self.rules.window_deg))
            best = rays.reshape(-1, 3)[(fresh * (colour + 1.0)).argmax()]
            self.goal = self.limits.nearest(pan_and_tilt(best), pose)
        return float(self.goal[0]), float(self.goal[1])
