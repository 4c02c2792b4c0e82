"""A simulated head looks round a street for its one word, and a video records what it saw."""

import numpy as np

import gazeforage as gf
from gazeforage.perception.video import VideoWriter
from gazeforage.robot.hunt import street_hunt
from gazeforage.video.overlay import Overlay

hunt = street_hunt(np.random.default_rng(1))
head = hunt.head  # or your own: gf.SimulatedHead("panorama.jpg")
eye = gf.Observer("text", camera=head.camera, limits=head.limits)

with VideoWriter("head.mp4") as video:
    overlay = Overlay()
    while not hunt.found and head.time < 15:
        frame = head.view()
        gaze = eye.step(frame, head.time, head.pose)
        video.write(overlay.draw(frame, head.time, np.array([[gaze.x, gaze.y]])), head.time)
        if gaze.shifted:
            reason = "unseen" if gaze.exploring else "promising"
            print(f"{head.time:4.1f} s: to {gaze.target_pan_deg:4.0f} degrees, {reason}")
        hunt.step(gaze.pan_deg, gaze.tilt_deg)

print(f"{'Found' if hunt.found else 'Gave up'} after {head.time:.1f} s; see head.mp4")
