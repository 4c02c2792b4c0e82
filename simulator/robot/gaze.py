"""What `Observer.step` returns."""

from dataclasses import dataclass

from gazeforage.guidance.proto_objects import ProtoObject


@dataclass(frozen=True, slots=True)
class Gaze:
    """Where to look now. The last five fields need a camera, and are None without one."""

    x: float  # the target in this frame's pixels; if it is out of view, the edge towards it
    y: float
    action: str  # what led here: "onset", "feed" or "fly"
    dwell_ms: float  # how long this fixation is planned to last
    remaining_ms: float
    fixation: int  # 0 at onset
    shifted: bool  # whether this step chose a new target
    proto_objects: tuple[ProtoObject, ...]  # as last perceived, where they are now
    cut: bool = False  # whether this frame began a new shot
    in_view: bool = True
    arrived: bool = True  # false while a moving camera is on its way; the dwell waits for it
    exploring: bool = False  # whether the target was chosen for being unseen
    ray: tuple[float, float, float] | None = None  # to the target: x right, y down, z forward
    pan_deg: float | None = None  # the pose to command now, within the joint and speed limits
    tilt_deg: float | None = None
    target_pan_deg: float | None = None  # the pose at which those commands will end
    target_tilt_deg: float | None = None
