"""From a screen's pixels to a stimulus's pixels and to degrees."""

import math
from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd

PLACEMENTS = ("centre", "fit", "image")
MAX_ASPECT_ERROR = 0.02
MISSING_SCALE = (
    "give --ppd (pixels per degree), or all of --screen-px, --screen-cm and --distance-cm"
)


class MissingSettingError(ValueError):
    """A recording cannot be read rightly until the user says something about it."""


@dataclass(frozen=True)
class Geometry:
    """What is known of a set-up. The scale is `ppd`, or follows from the screen and its distance.

    Parameters
    ----------
    ppd
        Pixels per degree, in the pixels in which gaze was recorded.
    screen_px, screen_cm
        The screen's width and height, in pixels and in centimetres.
    distance_cm
        From the eye to the screen.
    placement
        Where the stimuli were on the screen: "centre" (unscaled), "fit" (as large as fits) or
        (left, top, width, height); or "image" if they were shown unscaled and positions are in
        their own pixels already. It overrules what a file states.

    Examples
    --------
    >>> round(Geometry(screen_px=(1920, 1080), screen_cm=(53.1, 29.9), distance_cm=60).scale, 1)
    37.9
    """

    ppd: float | None = None
    screen_px: tuple[float, float] | None = None
    screen_cm: tuple[float, float] | None = None
    distance_cm: float | None = None
    placement: str | tuple[float, float, float, float] | None = None

    def __post_init__(self) -> None:
        for name, size in (("ppd", 1), ("screen_px", 2), ("screen_cm", 2), ("distance_cm", 1)):
            value = getattr(self, name)
            if value is not None and not (np.size(value) == size and _positive(value)):
                kind = "a positive number" if size == 1 else "a positive width and height"
                raise ValueError(f"{name} must be {kind}, not {value}")
        if self.ppd and (self.screen_cm or self.distance_cm):
            raise ValueError("give the scale either by --ppd or by --screen-cm and --distance-cm")
        place = self.placement
        if place is None or place in PLACEMENTS:
            return
        if isinstance(place, str) or len(place) != 4 or not _positive(place[2:]):
            raise ValueError(
                f"placement must be centre, fit, image or LEFT,TOP,WIDTH,HEIGHT, not {place}"
            )

    @property
    def scale(self) -> float | None:
        """Pixels per degree at the centre of the screen, if known."""
        if self.ppd or not (self.screen_px and self.screen_cm and self.distance_cm):
            return self.ppd
        cm_per_degree = 2 * self.distance_cm * math.tan(math.radians(0.5))
        return self.screen_px[0] / self.screen_cm[0] * cm_per_degree

    @property
    def sets_scale(self) -> bool:
        return bool(self.ppd or self.screen_cm or self.distance_cm)

    def over(self, stated: "Geometry") -> "Geometry":
        """This geometry, completed by what a file states."""
        given = {f.name: getattr(self, f.name) for f in fields(self)}
        base = replace(stated, ppd=None) if self.sets_scale else stated
        base = replace(base, screen_cm=None, distance_cm=None) if self.ppd else base
        merged = replace(base, **{name: value for name, value in given.items() if value})
        if self.sets_scale and merged.scale is None:
            missing = [
                n for n in ("screen_px", "screen_cm", "distance_cm") if not getattr(merged, n)
            ]
            options = " and --".join(missing).replace("_", "-")
            raise MissingSettingError(f"the scale also needs --{options}")
        return merged


def size_ratio(
    rows: pd.DataFrame, width: np.ndarray, height: np.ndarray, source: str, other: str
) -> np.ndarray:
    """The factor from the size that each row states for its image to another; 1 where unknown."""
    across, down = width / rows["width"].to_numpy(float), height / rows["height"].to_numpy(float)
    if (stretched := abs(across / down - 1) > MAX_ASPECT_ERROR).any():
        at = int(np.argmax(stretched))
        image, own_width, own_height = rows[["image", "width", "height"]].iloc[at]
        raise ValueError(
            f"{image} is {own_width:g}x{own_height:g} in {source} but {width[at]:g}x{height[at]:g} "
            f"in {other}; use the picture as the observers saw it"
        )
    return np.nan_to_num(across, nan=1.0)


def _positive(value: object) -> bool:
    numbers = np.asarray(value, float)
    return bool((np.isfinite(numbers) & (numbers > 0)).all())
