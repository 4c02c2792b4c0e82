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


@dataclass(frozen=True)
class Geometry:
    """What is known of a set-up. The scale is `ppd`, or follows from the screen and its distance.

    `ppd` counts the pixels in which gaze was recorded. `placement` says where a stimulus was on
    the screen: "centre" (unscaled), "fit" (as large as fits) or (left, top, width, height);
    or "image" if it was shown unscaled and positions are in its own pixels already.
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
        merged = replace(base, **{name: value for name, value in given.items() if value})
        if self.sets_scale and merged.scale is None:
            missing = [
                n for n in ("screen_px", "screen_cm", "distance_cm") if not getattr(merged, n)
            ]
            raise ValueError(f"the scale also needs --{' and --'.join(missing).replace('_', '-')}")
        return merged

    def rectangle(self, image: str, width: float, height: float) -> tuple[float, float, float]:
        """The left and top edge of a stimulus on the screen, and its magnification."""
        place, screen = self.placement, self.screen_px
        if place is None and screen and tuple(screen) == (width, height):
            return 0.0, 0.0, 1.0
        if place is None:
            shown = f"a {screen[0]:g}x{screen[1]:g} screen" if screen else "the screen"
            raise ValueError(
                f"gaze was recorded on {shown}, and {image} is {width:g}x{height:g}; say where "
                "it was shown: --placement centre, fit or LEFT,TOP,WIDTH,HEIGHT"
            )
        if not isinstance(place, str):
            if abs(place[2] * height / (place[3] * width) - 1) > MAX_ASPECT_ERROR:
                raise ValueError(
                    f"{image} is {width:g}x{height:g} but was shown stretched to "
                    f"{place[2]:g}x{place[3]:g}; resize the file to what the observers saw"
                )
            return place[0], place[1], place[2] / width
        if screen is None:
            raise ValueError(f"--placement {place} needs the screen's size: give --screen-px")
        zoom = min(screen[0] / width, screen[1] / height) if place == "fit" else 1.0
        return (screen[0] - zoom * width) / 2, (screen[1] - zoom * height) / 2, zoom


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
