"""Where to look in a webcam's picture, as it happens. Stop it with Ctrl-C.

    python examples/live_camera.py [DEVICE_NUMBER] [CALIBRATION.yaml]

For ROS 2, see ros2_node.py: the same call, in an image subscription's callback.
"""

import sys
import time

import cv2

import gazeforage as gf

capture = cv2.VideoCapture(int(sys.argv[1]) if len(sys.argv) > 1 else 0)
working, frame = capture.read()
if not working:
    sys.exit("The camera gave no frame; check its number, and that nothing else has it open.")
height, width = frame.shape[:2]
if len(sys.argv) > 2:
    camera = gf.Camera.from_file(sys.argv[2])
else:
    camera = gf.Camera.from_fov(width, height, horizontal_deg=65)  # a usual webcam
eye = gf.Observer("human", camera=camera, color="bgr")  # OpenCV's order of channels

try:
    while working:
        gaze = eye.step(frame, time.monotonic())
        if gaze.shifted:
            print(
                f"{gaze.action:4} to pixel ({gaze.x:4.0f}, {gaze.y:4.0f}): "
                f"pan {gaze.pan_deg:+5.1f}, tilt {gaze.tilt_deg:+5.1f}, for {gaze.dwell_ms:.0f} ms"
            )
        working, frame = capture.read()
except KeyboardInterrupt:
    pass
finally:
    capture.release()
