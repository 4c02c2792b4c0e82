"""Gaze on video, time by time: is the model looking where people are at that moment?"""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazeforage.evaluation.metrics.fixation_maps import MAP_SIGMA_DEG
from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.io.names import match_names
from gazeforage.perception.video import is_video

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PEOPLE, CENTRE = "people", "centre bias"
MOMENT_MS, MOST_MOMENTS = 100.0, 3000
MOST_OBSERVERS = 200
CENTRE_SIGMA = 0.2  # of each side
SAMPLES = 128  # along each side, for a map's mean and spread
SHOWN_CLIPS = 4
LINES = {
    "nss": "NSS at the same moment",
    "nss_other_moment": "NSS half a clip apart",
    "shifts_per_s": "Shifts per second",
    "median_amplitude_deg": "Median amplitude, deg",
}
METHOD = (
    f"On videos, the fixations under way every {MOMENT_MS:g} ms (less often beyond "
    f"{MOST_MOMENTS * MOMENT_MS / 1000:g} s) were blurred by {MAP_SIGMA_DEG:g} degree, and that "
    "map was scored by NSS under the human fixations of the same moment, each person being left "
    "out of the map for people. Means are over moments, then over clips. The centre bias is a "
    f"Gaussian with a standard deviation of {CENTRE_SIGMA:g} of each side."
)

Doubles = NDArray[np.float64]


class NssOverTime(NamedTuple):
    """One clip: each column's NSS at each moment."""

    times_ms: Doubles
    nss: dict[str, Doubles]


@dataclass(frozen=True)
class VideoScores:
    """`overall[column][statistic]`, and the same for each of the `clips`."""

    overall: dict[str, dict[str, float]]
    clips: dict[str, dict[str, dict[str, float]]]
    courses: dict[str, NssOverTime]

    def to_dict(self) -> dict[str, Any]:
        return {"overall": self.overall, "clips": self.clips}

    def table(self) -> pd.DataFrame:
        numbers = pd.DataFrame(self.overall).reindex(list(LINES)).rename(LINES)
        return numbers.map(lambda value: "n/a" if math.isnan(value) else f"{value:.2f}")

    def draw(
        self,
        figure: "Figure",
        styles: Sequence[Mapping[str, Any]],
        labels: Callable[[str], str] = str,
    ) -> None:
        """NSS over time on the first few clips, with a style for each column."""
        shown = list(self.courses.items())[:SHOWN_CLIPS]
        figure.set_size_inches(7.2, 0.7 + 1.4 * len(shown))
        for panel, (clip, course) in zip(
            figure.subplots(len(shown), squeeze=False)[:, 0], shown, strict=True
        ):
            lines = [
                panel.plot(course.times_ms / 1000, nss, **style)[0]
                for nss, style in zip(course.nss.values(), styles, strict=True)
            ]
            panel.set_title(labels(clip), loc="left", parse_math=False)
            panel.set(ylabel="NSS", xlim=(0, None))
        panel.set_xlabel("Time (s)")
        names = list(map(labels, self.overall))
        figure.legend(lines, names, loc="outside upper center", ncols=3, frameon=False)


def video_names(human: Dataset, others: Iterable[Dataset]) -> set[str]:
    """The human data's stimuli that either side names as a video's file."""
    pairs = [(name, name) for name in human.images.index]
    for other in others:
        pairs += match_names(other.images.index, human.images.index).items()
    return {ours for name, ours in pairs if is_video(name)}


def score_videos(
    models: Mapping[str, Dataset], human: Dataset, clips: Collection[str]
) -> VideoScores | None:
    """Score sets that are in the human data's names and pixels, over the time that all cover.

    None if no clip has a known size, and onsets and durations in every set.
    """
    if not clips:
        return None
    by_clip = {
        name: dict(iter(data.on_image().fixations.dropna().groupby("image", sort=False)))
        for name, data in {**models, PEOPLE: human}.items()
    }
    scores, courses, shifts = {}, {}, {name: list[pd.DataFrame]() for name in by_clip}
    for clip in sorted(clips):
        width, height, ppd = human.images.loc[clip].to_numpy(float)
        if math.isnan(width + height) or not all(clip in rows for rows in by_clip.values()):
            continue
        sets = {name: rows[clip] for name, rows in by_clip.items()}
        end_ms = min((rows["onset_ms"] + rows["duration_ms"]).max() for rows in sets.values())
        step_ms = max(MOMENT_MS, end_ms / MOST_MOMENTS)
        times_ms, size_deg = (
            np.arange(step_ms / 2, end_ms, step_ms),
            np.array([width, height]) / ppd,
        )
        gaze = {name: gaze_at(rows, times_ms) / ppd for name, rows in sets.items()}
        if not np.isfinite(gaze[PEOPLE]).any():
            continue
        nss, scores[clip] = {}, dict[str, dict[str, float]]()
        for name, points in gaze.items():
            nss[name], apart = (
                nss_by_moment(np.roll(points, lag, 0), gaze[PEOPLE], size_deg, name == PEOPLE)
                for lag in (0, len(times_ms) // 2)
            )
            shifts[name].append(_shifts(sets[name][sets[name]["onset_ms"] < end_ms], ppd, end_ms))
            scores[clip][name] = {"nss": _mean(nss[name]), "nss_other_moment": _mean(apart)}
            scores[clip][name] |= _shift_statistics(shifts[name][-1])
        nss[CENTRE] = _centre_nss(gaze[PEOPLE] / size_deg)
        scores[clip][CENTRE] = dict.fromkeys(("nss", "nss_other_moment"), _mean(nss[CENTRE]))
        courses[clip] = NssOverTime(times_ms, nss)
    if not scores:
        return None
    overall = {
        name: {
            key: _mean(np.array([clip[name][key] for clip in scores.values()]))
            for key in ("nss", "nss_other_moment")
        }
        | (_shift_statistics(pd.concat(shifts[name])) if name in shifts else {})
        for name in (*by_clip, CENTRE)
    }
    return VideoScores(overall, scores, courses)


def gaze_at(fixations: pd.DataFrame, times_ms: Doubles) -> Doubles:
    """(moments, observers, 2): the fixation under way on one clip, or NaN between two."""
    gaze = []
    for _, rows in list(fixations.groupby("observer", sort=False))[:MOST_OBSERVERS]:
        table = rows.sort_values("onset_ms")[["onset_ms", "duration_ms", "x", "y"]].to_numpy(float)
        latest = table[(np.searchsorted(table[:, 0], times_ms, "right") - 1).clip(0)]
        under_way = (latest[:, 0] <= times_ms) & (times_ms < latest[:, 0] + latest[:, 1])
        gaze.append(np.where(under_way[:, None], latest[:, 2:], np.nan))
    return np.stack(gaze, axis=1)


def nss_by_moment(makers: Doubles, judges: Doubles, size_deg: Doubles, same: bool) -> Doubles:
    """The NSS of the makers' map under the judges; both are (moments, observers, 2) in degrees.

    If they are the `same` observers, each judge is left out of the map. A map is a sum of
    Gaussians, so its mean and spread follow from their overlaps, and it is never drawn.
    """
    scores = np.full(len(judges), np.nan)
    samples = (np.arange(SAMPLES)[:, None, None] + 0.5) / SAMPLES * size_deg
    for moment, (made, judged) in enumerate(zip(makers, judges, strict=True)):
        making, judging = (np.flatnonzero(np.isfinite(p[:, 0])) for p in (made, judged))
        counted = (judging[:, None] != making) | (not same)
        if not counted.any():
            continue
        across, down = np.moveaxis(_bell(samples - made[making]), 2, 0)
        overlaps = (across.T @ across) * (down.T @ down) / SAMPLES**2
        mean = counted @ (across.mean(0) * down.mean(0))
        spread = np.sqrt(np.maximum(((counted @ overlaps) * counted).sum(1) - mean**2, 1e-30))
        heights = (_bell(judged[judging, None] - made[making]).prod(2) * counted).sum(1)
        scores[moment] = ((heights - mean) / spread)[counted.any(1)].mean()
    return scores


def _bell(offset_deg: Doubles) -> Doubles:
    return np.exp(-0.5 * np.minimum((offset_deg / MAP_SIGMA_DEG) ** 2, 200))


def _centre_nss(places: Doubles) -> Doubles:
    def bell(share: Doubles) -> Doubles:
        return np.exp(-0.5 * ((share - 0.5) / CENTRE_SIGMA) ** 2)

    profile = bell((np.arange(SAMPLES) + 0.5) / SAMPLES)
    whole = np.outer(profile, profile)
    return np.array([_mean(row) for row in (bell(places).prod(2) - whole.mean()) / whole.std()])


def _shifts(rows: pd.DataFrame, ppd: float, end_ms: float) -> pd.DataFrame:
    """For each fixation: whether a shift led to it, its amplitude, and the time that it adds."""
    before = rows.groupby("observer", sort=False)[["index", "x", "y", "onset_ms"]].shift()
    is_last = ~rows["observer"].duplicated(keep="last")
    lasts_ms = rows["duration_ms"].clip(upper=end_ms - rows["onset_ms"])
    amplitude = np.hypot(rows["x"] - before["x"], rows["y"] - before["y"]) / ppd
    return pd.DataFrame(
        {
            "shifted": before["index"].notna(),
            "amplitude_deg": amplitude.where(rows["index"] - before["index"] == 1),
            "ms": (rows["onset_ms"] - before["onset_ms"]).fillna(0) + lasts_ms * is_last,
        }
    )


def _shift_statistics(shifts: pd.DataFrame) -> dict[str, float]:
    amplitudes, seconds = shifts["amplitude_deg"].dropna(), shifts["ms"].sum() / 1000
    return {
        "shifts_per_s": float(shifts["shifted"].sum() / seconds) if seconds > 0 else math.nan,
        "median_amplitude_deg": float(amplitudes.median()) if len(amplitudes) else math.nan,
    }


def _mean(values: Doubles) -> float:
    known = values[np.isfinite(values)]
    return float(known.mean()) if len(known) else math.nan
