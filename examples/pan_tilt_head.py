"""A simulated head looks round a street for its one word, and a video shows why it turns.

python examples/pan_tilt_head.py [PAN_AT_THE_START]
"""

import sys

import numpy as np

import gazeforage as gf
from gazeforage.perception.video import VideoWriter
from gazeforage.robot.hunt import street_hunt

hunt = street_hunt(np.random.default_rng(1))  # its word is 10 degrees to the right
hunt.reset((float(sys.argv[1]) if sys.argv[1:] else 0, 0))
head = hunt.head  # or your own: gf.SimulatedHead("panorama.jpg")
eye = gf.Observer("text", camera=head.camera, limits=head.limits)

with VideoWriter("head.mp4") as video:
    while not hunt.found and head.time < 15:
        gaze = eye.step(head.view(), head.time, head.pose)
        video.write(eye.picture(), head.time)
        if gaze.shifted:
            print(
                f"{head.time:4.1f} s: to {gaze.target_pan_deg:4.0f} degrees. The best known place "
                f"is worth {gaze.known_worth:.1f}, and a new view {gaze.new_view_worth:.1f}"
            )
        hunt.step(gaze.pan_deg, gaze.tilt_deg)

print(f"{'Found' if hunt.found else 'Gave up'} after {head.time:.1f} s; see head.mp4")
