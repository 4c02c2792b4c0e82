"""Boxes get their share of looks. The models need no network, and value nothing in a box."""

import cv2
import numpy as np
import pytest

import gazeforage as gf
from gazeforage.camera import joints
from gazeforage.guidance.parameters import WalkParameters

CAMERA = gf.Camera.from_fov(160, 120, 50)
LIMITS = gf.Limits(None, (-20, 20), 400)
WANDERER = gf.Model("wanderer", walk=WalkParameters({"all.duration": np.log(170)}))
NOISE = cv2.GaussianBlur(np.random.default_rng(0).random((360, 720, 3)), (0, 0), 2)
WORLD = cv2.normalize(NOISE, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
FRAME = WORLD[:120, :160]


def holds(box, x, y):
    return box[0] <= x <= box[2] and box[1] <= y <= box[3]


def looks(eye, detections, steps=100, start=0):
    """The shifts in a still scene, with a detector that reports at every step, 5 times a second."""
    gazes = (eye.step(FRAME, start + n / 5, detections=detections) for n in range(steps))
    return [gaze for gaze in gazes if gaze.shifted]


@pytest.mark.parametrize(
    ("boxes", "expected"),
    [
        ({(5, 5, 30, 40): 0.3}, [0.3]),
        (
            {(5, 5, 30, 40): 0.5, (150, 110, 150.5, 110.5): 0.2, (60, 50, 90, 70): 0.1},
            [0.5, 0.2, 0.1],
        ),
        ({(20, 10, 140, 110): 0.1}, [0.1]),  # far less than it would get by itself
        ({(20, 10, 140, 110): 0}, [0]),
        ({(5, 5, 30, 40): 1, (100, 60, 130, 90): 0.5}, [2 / 3, 1 / 3]),
        ({(60, 10, 100, 110): 0.6, (70, 15, 90, 35): 0.2}, [0.6, 0.2]),  # a face in a person
    ],
)
def test_each_box_gets_its_share(boxes, expected):
    detections = [gf.Detection(box, "thing", share) for box, share in boxes.items()]
    shifts = looks(gf.Observer(WANDERER, ppd=5), detections)
    shares = [np.mean([holds(box, gaze.x, gaze.y) for gaze in shifts]) for box in boxes]
    assert shares == pytest.approx(expected, abs=0.03)
    for gaze in shifts:
        assert (gaze.detection == "thing") == any(holds(box, gaze.x, gaze.y) for box in boxes)


def test_boxes_that_last_for_one_look_get_their_share_on_average():
    eye = gf.Observer(WANDERER, ppd=5)
    brief = ([gf.Detection((5, 5, 30, 40), n, 0.25, lifetime_s=0)] for n in range(300))
    gazes = [eye.step(FRAME, n / 5, detections=found) for n, found in enumerate(brief)]
    assert np.mean([g.detection is not None for g in gazes if g.shifted]) == pytest.approx(
        0.25, abs=0.07
    )


def test_a_box_ends_with_its_lifetime_a_cut_or_when_it_is_forgotten():
    eye, box = gf.Observer(WANDERER, ppd=5), (5, 5, 20, 20)
    eye.step(FRAME, 0, detections=[gf.Detection(box, "cup", 1, lifetime_s=2)])
    labels = [eye.step(FRAME, n / 4).detection for n in range(1, 12)]
    assert labels == ["cup"] * 8 + [None] * 3
    assert eye.step(FRAME, 3, detections=[gf.Detection(box, "cup", 1, 99)]).detection == "cup"
    eye.forget_detections("plate")
    assert eye.step(FRAME, 3.3).detection == "cup"
    assert eye.step(WORLD[200:320, 400:560], 3.6).detection is None
    eye.step(FRAME, 4, detections=[gf.Detection(box, "cup", 1, 99)])
    eye.forget_detections("cup")
    assert eye.step(FRAME, 4.3).detection is None


def test_a_report_replaces_the_nearest_box_with_its_label():
    eye, left, right = gf.Observer(WANDERER, ppd=5), (5, 5, 20, 20), (130, 5, 150, 20)
    eye.step(FRAME, 0, detections=[gf.Detection(box, "cup", 0.5, 99) for box in (left, right)])
    moved = (120, 60, 140, 80)
    shifts = looks(eye, [gf.Detection(moved, "cup", 0.5)], 30, start=0.2)
    shares = [np.mean([holds(b, g.x, g.y) for g in shifts]) for b in (left, right, moved)]
    assert shares == pytest.approx([0.5, 0, 0.5], abs=0.08)


def test_a_box_moves_with_the_scene():
    eye = gf.Observer(WANDERER, ppd=5)
    for n in range(40):
        found = [gf.Detection((130, 40, 150, 60), "cup", 1, 99)] if n == 1 else None
        gaze = eye.step(WORLD[:120, 3 * n :][:, :160], n / 20, detections=found)
        assert n < 6 or holds((133 - 3 * n, 40, 153 - 3 * n, 60), gaze.x, gaze.y)
    assert gaze.fixation > 5


def test_a_box_out_of_bounds_takes_no_looks():
    eye = gf.Observer(WANDERER, ppd=5)
    eye.set_reachable([[0, 1]])
    detections = [
        gf.Detection((5, 5, 30, 40), "far", 0.9),
        gf.Detection((70, 5, 95, 40), "near", 0.5),
    ]
    shifts = looks(eye, detections, 50)
    assert min(gaze.x for gaze in shifts) >= 80
    assert np.mean([gaze.detection == "near" for gaze in shifts]) == pytest.approx(0.5, abs=0.05)


def box_around(place, pose):
    """Where a frame at that pose shows a square of 6 degrees, if it does."""
    corners = joints.direction(place[0] + np.array([-3, 3]), place[1] + np.array([3, -3]))
    pixels = CAMERA.pixels(corners @ joints.rotation(*pose))
    return tuple(pixels.ravel()) if CAMERA.holds(pixels).all() else None


@pytest.mark.parametrize(("lag", "lifetime_s"), [(0, 30), (2, 30), (0, 0.7)])
def test_boxes_stay_on_the_world_and_get_their_shares_while_the_head_turns(lag, lifetime_s):
    things = {"a": ((172, 8), 0.4), "b": ((-170, -5), 0.2)}  # on either side of the seam
    head = gf.SimulatedHead(WORLD, CAMERA, limits=LIMITS, latency_s=0)
    head.reset((180, 0))
    eye, past, targets = gf.Observer(WANDERER, camera=CAMERA, limits=LIMITS), [], []
    for n in range(200):
        past.append((head.time, head.pose))
        then, pose = past[max(n - lag, 0)]
        found = [
            gf.Detection(box, label, share, lifetime_s, seen_at=then)
            for label, (place, share) in things.items()
            if n % 2 == 0 and (box := box_around(place, pose))
        ]
        gaze = eye.step(head.view(), head.time, head.pose, detections=found)
        targets += [(gaze.target_pan_deg, gaze.target_tilt_deg)] * gaze.shifted
        head.command(gaze.pan_deg, gaze.tilt_deg)
        head.advance(0.1)
    # The head turns away from them only if they will still be there when it comes back.
    assert (np.abs(np.array(targets)[:, 0]).min() < 120) == (lifetime_s > 10)
    for place, share in things.values():
        on_it = np.abs(joints.wrapped(np.subtract(targets, place))).max(axis=1) < 3
        assert on_it.mean() == pytest.approx(share, abs=0.05)


def test_a_box_follows_a_thing_that_moves_before_a_head():
    eye = gf.Observer(WANDERER, camera=CAMERA, limits=gf.Limits((0, 0), (0, 0)))
    for n in range(40):
        frame, left = FRAME.copy(), 20 + 2 * n
        frame[40:70, left : left + 30] = 255 - WORLD[200:230, :30]
        found = [] if n else [gf.Detection((20, 40, 50, 70), "cat", 1, 99)]
        gaze = eye.step(frame, n / 20, (0, 0), detections=found)
    assert holds((left, 40, left + 30, 70), gaze.x, gaze.y) and gaze.fixation > 3


@pytest.mark.parametrize("pose", [None, (170, 5)])
def test_a_saved_state_keeps_its_boxes(pose):
    eye = gf.Observer(
        WANDERER, camera=CAMERA, limits=gf.Limits((160, 190), (0, 9)) if pose else None
    )
    for n in range(5):
        eye.step(FRAME, n / 2, pose, detections=[gf.Detection((70, 50, 90, 60), "cup", 0.4, 99)])
    eyes = eye, gf.Observer.from_state(eye.state())
    first, second = ([one.step(FRAME, n / 2, pose) for n in range(5, 25)] for one in eyes)
    assert first == second and {gaze.detection for gaze in first} == {"cup", None}


@pytest.mark.parametrize(
    ("detection", "cause"),
    [
        (lambda: gf.Detection((100, 50, 20, 30)), "x \\+ width"),
        (lambda: gf.Detection((1, 2, 30, 40, 0.9)), "four numbers"),
        (lambda: gf.Detection((1, 2, np.nan, 40)), "a box is"),
        (lambda: gf.Detection((1, 2, 30, 40), share=50), "from 0 to 1"),
        (lambda: gf.Detection((1, 2, 30, 40), lifetime_s=-1), "seconds"),
        (lambda: gf.Detection((0.1, 0.2, 0.3, 0.4)), "fractions"),
        (lambda: gf.Detection((500, 2, 530, 40)), "off the 160x120 frame"),
        (lambda: gf.Detection((1, 2, 30, 40), seen_at=1.7e9), "earlier step"),
        (lambda: (1, 2, 30, 40), "gazeforage.Detection"),
    ],
)
def test_a_bad_detection_says_why_and_changes_nothing(detection, cause):
    (eye := gf.Observer(WANDERER)).step(FRAME, 0)
    before = eye.state()
    with pytest.raises((ValueError, TypeError), match=cause):
        eye.step(FRAME, 1, detections=[gf.Detection((1, 2, 30, 40)), detection()])
    assert eye.state() == before
