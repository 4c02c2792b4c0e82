"""What `Observer.step` returns."""

from dataclasses import dataclass

from gazeforage.guidance.proto_objects import ProtoObject


@dataclass(frozen=True, slots=True)
class Gaze:
    """Where to look now. Rays and angles need a camera, and are None without one.

    Attributes
    ----------
    x, y
        The target in this frame's pixels. If it is out of view, the edge of the frame towards it.
    action
        What led here: "onset", "feed" or "fly".
    dwell_ms, remaining_ms
        How long this fixation is planned to last, and what is left of that.
    fixation, shifted
        The fixation's number, from 0 at onset, and whether this step chose it.
    proto_objects
        Ellipses in pixels, as perceived at the last saccade and moved with the picture since.
    cut
        Whether this frame began a new shot.
    in_view, arrived
        Whether the target is on the frame, and whether the head has reached it. The dwell waits
        for the head.
    exploring
        Whether the target was chosen for being unseen.
    ray
        The target as a unit vector in the optical frame: x right, y down, z forward.
    pan_deg, tilt_deg
        The pose to command now, within the joint and speed limits.
    target_pan_deg, target_tilt_deg
        The pose at which those commands will end.
    detection
        The label of the `Detection` that this fixation is on, or None.
    known_worth, new_view_worth
        What a turning head weighed when it chose this target: the value of the best unvisited
        place that it knew, and the value that it expected of a new view.
    outcome
        In a search: "found" while the gaze is on what it looks for, "gave_up" once its patience
        has run out, and otherwise None. The eye goes on looking until it is given another task.

    Examples
    --------
    >>> import gazeforage as gf
    >>> eye = gf.Observer(camera=gf.Camera.from_fov(800, 600, horizontal_deg=40))
    >>> gaze = eye.step(gf.sample_image(), time=0)
    >>> gaze.action, gaze.x, gaze.y, gaze.pan_deg
    ('onset', 400.0, 300.0, 0.0)
    """

    x: float
    y: float
    action: str
    dwell_ms: float
    remaining_ms: float
    fixation: int
    shifted: bool
    proto_objects: tuple[ProtoObject, ...]
    cut: bool = False
    in_view: bool = True
    arrived: bool = True
    exploring: bool = False
    ray: tuple[float, float, float] | None = None
    pan_deg: float | None = None
    tilt_deg: float | None = None
    target_pan_deg: float | None = None
    target_tilt_deg: float | None = None
    detection: str | None = None
    known_worth: float | None = None
    new_view_worth: float | None = None
    outcome: str | None = None
