"""Whether a table's first fixations are those at stimulus onset, which are stored as index 0.

The fixation at onset is chosen by the experimenter and not by the picture. So first fixations that
lie together whatever the picture are at onset, and those that follow the picture are not.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazeforage.evaluation.medians import known_median
from gazeforage.evaluation.recordings.formats.recording import VIDEO_FILE
from gazeforage.evaluation.recordings.geometry import MissingSettingError

MIN_SCANPATHS, MIN_IMAGES = 8, 10
# The spread of first fixations over that of second ones. It is 0.65 to 1 in OSIE, MIT1003 and
# FIGRIM, which lack the fixation at onset, and below 0.3 on a fixation cross.
CROSS, DOUBTFUL = 0.35, 0.45
SHORTEST_LATENCY_MS = 80.0


@dataclass(frozen=True)
class OnsetSign:
    """A `reason` to think that first fixations are at onset, which may be `sure`."""

    reason: str
    sure: bool


def number_from_onset(
    fixations: pd.DataFrame, images: pd.DataFrame, first_is: str | None, source: str
) -> tuple[pd.DataFrame, str | None]:
    """The fixations with index 0 for the one at onset, and a note if the data had to show it.

    `first_is` is the user's answer: each scanpath's first fixation is at "onset", or "after" it.
    """
    index = fixations["index"]
    if (index == 0).any():
        return (fixations.assign(index=index + 1) if first_is == "after" else fixations), None
    if first_is == "onset":
        return fixations.assign(index=index - 1), None
    evidence = None if first_is else onset_evidence(fixations, images)
    if evidence is None:
        return fixations, None
    if not evidence.sure:
        raise MissingSettingError(
            f"{source}: the first fixations {evidence.reason}, so they may be where the eye was "
            "when the stimulus appeared. If so, give --first-is onset; if each follows a saccade "
            "on the stimulus, give --first-is after. (A model's table takes it through `convert`.)"
        )
    return fixations.assign(index=index - 1), (
        f"The first fixations {evidence.reason}, so they are read as those at onset (index 0); "
        "--first-is after says otherwise."
    )


def onset_evidence(fixations: pd.DataFrame, images: pd.DataFrame) -> OnsetSign | None:
    """What shows that index 1 is the fixation at onset, in a table without an index 0."""
    if images.index.str.contains(VIDEO_FILE).all():
        return None  # on video, the first fixation counts like any other
    first, second = (fixations[fixations["index"] == index] for index in (1, 2))
    if (first["onset_ms"] < 0).mean() > 0.5:
        return OnsetSign("began before their stimulus appeared", True)
    if min(len(first), len(second)) < MIN_SCANPATHS:
        return None
    if first["duration_ms"].isna().all() and second["duration_ms"].notna().mean() > 0.5:
        return OnsetSign("are the only ones without a duration", True)
    evidence = _from_places(first, second, images)
    if evidence is None or evidence.sure:
        return evidence
    latency = known_median(first["onset_ms"])
    if SHORTEST_LATENCY_MS < latency < 10 * SHORTEST_LATENCY_MS:
        return None
    if latency < SHORTEST_LATENCY_MS:
        return OnsetSign(f"{evidence.reason}, and begin with their trial", True)
    return evidence


def _from_places(
    first: pd.DataFrame, second: pd.DataFrame, images: pd.DataFrame
) -> OnsetSign | None:
    now, then = _spread(first, images), _spread(second, images)
    count = first["image"].nunique()
    # Chance alone draws a few fixations together, and so does a face on one of a few pictures.
    margin = np.exp(1.5 / np.sqrt(len(first)) + 0.5 / count)
    margin_within = np.exp(3 / np.sqrt(max(len(first) - count, 1)) + 1.5 / count)
    if now.across * margin < DOUBTFUL * then.across:
        sure = now.across * margin < CROSS * then.across
        return OnsetSign("lie together whatever the picture", sure)
    if now.within == 0 < then.within:
        return OnsetSign("all lie at one place", True)
    if count < MIN_IMAGES:
        central = now.off_centre * margin < CROSS * then.off_centre
        return OnsetSign("lie in the middle", False) if central else None
    if now.within * margin_within < DOUBTFUL * then.within:
        return OnsetSign("lie together on each picture", now.within < CROSS / 2 * then.within)
    if not (now.across and then.across):
        return None
    if now.closest / now.across > max(0.85, 1.3 * margin_within * then.closest / then.across):
        return OnsetSign("do not depend on the picture, as the next ones do", False)
    if now.closest / now.across * margin_within < 0.6 * then.closest / then.across:
        return OnsetSign("are more alike on each picture than the next ones", False)
    return None


class _Spread(NamedTuple):
    """Distances between fixations; NaN where there are no such pairs.

    Lower quartiles stay small where a study has several crosses, or some careless trials.
    """

    across: float  # lower quartile, on different images
    closest: float  # lower quartile, on one image
    within: float  # median, on one image
    off_centre: float  # median, from the middle of the image


def _spread(fixations: pd.DataFrame, images: pd.DataFrame) -> _Spread:
    middles = images.loc[fixations["image"], ["width", "height"]].to_numpy(float) / 2
    points = fixations[["x", "y"]].to_numpy(float)
    off_centre = float(np.median(np.hypot(*(points - middles).T)))
    points = points if np.isnan(off_centre) else points - middles
    image = pd.factorize(fixations["image"])[0]
    counts = np.bincount(image)
    rng = np.random.default_rng(0)
    one, stranger = rng.integers(len(points), size=(2, 20_000))
    neighbour = (np.cumsum(counts) - counts)[image[one]] + rng.integers(counts[image[one]])

    def distance(other: np.ndarray, usable: np.ndarray, quantile: float) -> float:
        distances = np.hypot(*(points[one] - points[other])[usable].T)
        return float(np.quantile(distances, quantile)) if usable.any() else np.nan

    return _Spread(
        distance(stranger, image[stranger] != image[one], 0.25),
        distance(neighbour, neighbour != one, 0.25),
        distance(neighbour, neighbour != one, 0.5),
        off_centre,
    )
