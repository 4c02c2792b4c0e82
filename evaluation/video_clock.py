"""Times of fixations on video, counted from the clip's first frame."""

from collections.abc import Collection
from dataclasses import replace

from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.evaluation.recordings.formats.recording import SCANPATH

LATEST_START_MS = 700.0  # by then nearly everyone has made a fixation on the clip
OFF_CLOCK_SHARE = 1 / 3


def on_clip_clock(dataset: Dataset, clips: Collection[str]) -> Dataset:
    """The data set with onsets that count from each clip's first frame, and a note if they did not.

    Many tables keep the tracker's clock or the trial's. A clip's onsets are taken for such if a
    third of its scanpaths have their first fixation long after time 0, or wholly before it. Each
    of its scanpaths then begins at 0. One that lacks its first fixations is no evidence.
    """
    if not clips:
        return dataset
    rows = dataset.fixations
    scanpaths = rows.groupby(SCANPATH, sort=False)
    first = scanpaths.head(1)
    first = first[first["image"].isin(clips)]
    is_off = (first["onset_ms"] > LATEST_START_MS) & (first["index"] <= 1)
    is_off |= first["onset_ms"] + first["duration_ms"] < 0
    share = is_off.groupby(first["image"]).mean()
    if not len(late := share.index[share > OFF_CLOCK_SHARE]):
        return dataset
    start_ms = scanpaths["onset_ms"].transform("first").where(rows["image"].isin(late), 0)
    note = (
        f"The onsets in {dataset.name} do not start at 0 on {len(late)} of {len(share)} clips, "
        "so each scanpath there was taken to begin with its clip."
    )
    rows = rows.assign(onset_ms=rows["onset_ms"] - start_ms)
    return replace(dataset, fixations=rows, notes=(*dataset.notes, note))
