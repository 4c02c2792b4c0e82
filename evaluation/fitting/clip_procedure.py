"""Fit a model to a data set of videos, and say how much that gained."""

import math
import zlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import pandas as pd
from scipy.special import stdtrit

from gazeforage.evaluation.fitting.clips import KeyFrame, bits_on_frames, clips_in, key_frames
from gazeforage.evaluation.fitting.options import FitOptions
from gazeforage.evaluation.fitting.recorded import by_image, in_threads
from gazeforage.evaluation.fitting.results import Fit
from gazeforage.evaluation.fitting.scores import mean_bits
from gazeforage.evaluation.fitting.video import WatchingFit, fit_watching
from gazeforage.evaluation.holdout import ONE_IN, file_signature
from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.evaluation.video_clock import on_clip_clock
from gazeforage.model import Model
from gazeforage.perception.motion.key_frames import KEY_INTERVAL_S
from gazeforage.perception.signatures import is_among

MOST_KEY_FRAMES = 1000  # longer sets are thinned, which bounds the memory
ALIKE = 22.0  # signatures: a caption moves one by about 19, and another scene by 29 or more


@dataclass(frozen=True)
class PerceivedClips:
    """A data set's key frames under the model to `start` from, and each clip's signature."""

    start: Model
    frames: list[KeyFrame]
    rows: pd.DataFrame
    signatures: dict[str, str]
    notes: tuple[str, ...]

    @classmethod
    def of(cls, data: Dataset, model: Model) -> "PerceivedClips":
        """A model that has learnt any of the clips starts without what it knows of video."""
        data = on_clip_clock(data, clips_in(data))
        clips, notes = by_image(data), list(data.notes)
        signatures = {clip: file_signature(data.image_path(clip)) for clip, _ in clips}
        total_s = data.fixations.groupby("image")["onset_ms"].max().sum() / 1000
        every = math.ceil(max(total_s, 1) / KEY_INTERVAL_S / MOST_KEY_FRAMES)
        if every > 1:
            notes.append(f"The set is long, so one key frame in {every} was used.")
        if is_among(signatures.values(), model.learnt_images).any():
            blank = replace(model.watching.motion_only(), cues={}, capture_odds=0.0)
            model = replace(model, watching=blank)
            notes.append(
                "The starting model has learnt some of these clips, so the fit began without its "
                "fit to video, and 'before' is without it too."
            )
        by_clip = in_threads(lambda clip: list(key_frames(data, *clip, model, every)), clips)
        frames = [frame for of_clip in by_clip for frame in of_clip]
        rows = pd.concat(rows for _, rows in clips).join(data.images, on="image")
        return cls(model, frames, rows, signatures, tuple(notes))

    def folds(self, count: int) -> list[set[str]]:
        """At most that many sets of clips. Those that begin alike stay together, unless all do."""
        if len(self.signatures) < 2:
            raise ValueError("fitting to video takes two clips, to fit on one and test on another")
        groups: list[set[str]] = []
        for clip in sorted(self.signatures, key=lambda clip: zlib.crc32(clip.encode())):
            for group in groups:
                if is_among([self.signatures[clip]], [self.signatures[c] for c in group], ALIKE)[0]:
                    group.add(clip)
                    break
            else:
                groups.append({clip})
        if len(groups) == 1:
            groups = [{clip} for clip in sorted(self.signatures)]
        return [set().union(*groups[start::count]) for start in range(min(count, len(groups)))]

    def fit(self, without: Collection[str] = ()) -> WatchingFit:
        frames = [frame for frame in self.frames if frame.clip not in without]
        return fit_watching(self.start, frames, self.rows[~self.rows["image"].isin(without)])


def fit_clips(
    data: Dataset, start: Model, options: FitOptions, on_status: Callable[[str], None]
) -> Fit:
    """`fit` for videos. It sets the model's `watching`, and leaves its walk on pictures alone."""
    _check(data, options)
    on_status(f"Perceiving {data.fixations['image'].nunique()} clips")
    held = replace(start.walk, fixed=(*start.walk.fixed, *options.hold))
    clips = PerceivedClips.of(data, replace(start, walk=held))
    folds = clips.folds(options.folds) if options.folds else clips.folds(ONE_IN)[:1]
    if len(folds) < (options.folds or 0):
        raise ValueError(f"{options.folds} folds need as many unlike clips; there are {len(folds)}")
    tables = []
    for number, fold in enumerate(folds, 1):
        on_status(f"Fitting without held-out part {number} of {len(folds)}")
        after = replace(clips.start, watching=clips.fit(without=fold).watching)
        frames = [frame for frame in clips.frames if frame.clip in fold]
        bits = {"before": _bits(clips.start, frames), "after": _bits(after, frames)}
        tables.append(pd.DataFrame(bits))
    on_status("Fitting to all clips")
    watching, cues = clips.fit()
    learnt = tuple(dict.fromkeys([*start.learnt_images, *clips.signatures.values()]))
    margin = cues["error"] * stdtrit(len(clips.signatures) - 1, 0.975)
    estimates = cues.assign(low=cues["value"] - margin, high=cues["value"] + margin)
    return Fit(
        replace(start, watching=watching, learnt_images=learnt),
        estimates[["value", "low", "high", "determined"]].rename_axis("parameter"),
        pd.concat(tables).sort_index(),
        len(clips.signatures),
        sum(len(frame.paths) for frame in clips.frames),
        fitted_durations=True,
        notes=clips.notes,
        on_video=True,
    )


def _check(data: Dataset, options: FitOptions) -> None:
    if pictures := sorted(set(data.trials["image"]) - clips_in(data)):
        data.image_path(pictures[0])  # a missing file is the likelier fault
        raise ValueError(
            f"{data.name} has both videos and pictures, such as {pictures[0]}; fit the pictures "
            "first, and then the videos with that model as --model"
        )
    reasons = {
        "--by": (options.by, "groups are compared on pictures only"),
        "--viewing-time": (options.viewing_time, "the onsets give the pace"),
        "--match-statistics": (options.matching, "a fit to video always matches them"),
    }
    for option, (value, reason) in reasons.items():
        if value is not None:
            raise ValueError(f"leave out {option} for videos: {reason}")


def _bits(model: Model, frames: Sequence[KeyFrame]) -> pd.Series:
    return mean_bits(bits_on_frames(model, frames))
