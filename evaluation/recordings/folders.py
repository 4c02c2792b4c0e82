"""Reading a data set's folder."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from gazeforage.evaluation.recordings.assembly import assemble
from gazeforage.evaluation.recordings.conversion import name_trials, to_fixations
from gazeforage.evaluation.recordings.formats.cells import labels, trial_values
from gazeforage.evaluation.recordings.formats.layouts import PLAIN
from gazeforage.evaluation.recordings.formats.recording import (
    IMAGE_COLUMNS,
    SCANPATH,
    ReadOptions,
    Recording,
)
from gazeforage.evaluation.recordings.formats.tables import read_delimited
from gazeforage.evaluation.recordings.gathering import join
from gazeforage.evaluation.recordings.geometry import Geometry
from gazeforage.evaluation.recordings.stimuli import Stimuli, onto_images
from gazeforage.evaluation.recordings.targets import read_targets
from gazeforage.io.delimited import read_header, read_rows
from gazeforage.io.image_table import read_image_table
from gazeforage.io.inputs import image_files
from gazeforage.io.names import match_names


def read_folder(
    folder: Path, geometry: Geometry, options: ReadOptions, pictures: Path | None = None
) -> dict[str, Any]:
    """The fields of a `Dataset`, with every fixation that has a position."""
    for name in ("images.csv", "fixations.csv"):
        if not (folder / name).is_file():
            raise FileNotFoundError(
                f"{folder} has no {name}; a data set is a folder with images/, images.csv and "
                "fixations.csv, as `gazeforage convert --images` writes it"
            )
    images, path = read_image_table(folder / "images.csv"), folder / "fixations.csv"
    if geometry.screen_px and not (geometry.sets_scale or geometry.placement):
        raise ValueError(f"{folder} is in its images' pixels; give --placement with --screen-px")
    if not geometry.placement:  # then the screen only gives the scale
        geometry = Geometry(geometry.over(Geometry()).scale)
    recording = read_delimited(path, options)
    if recording.samples or recording.on_screen:
        raise ValueError(f"{path} is a tracker's export; pass it through `gazeforage convert`")
    recording.account.files += [str(path), str(folder / "images.csv")]
    name_trials(recording, options)
    trials = recording.trials
    listed = match_names(trials["image"].unique(), images.index)
    if unknown := set(trials["image"].unique()) - set(listed):
        raise ValueError(f"{path} has the image {min(unknown)}; add it to {folder / 'images.csv'}")
    trials = trials.assign(
        image=trials["image"].map(listed), observer=trials["observer"].replace("", "1")
    )
    recording.trials = trials[SCANPATH].join(images.astype(float), on="image")
    if (folder / "trials.csv").is_file():
        _add_trials(recording, folder / "trials.csv", images.index)

    stimuli = Stimuli(sizes=images)
    to_fixations(recording, geometry, options, stimuli, alone=True)
    recording = join([recording])
    onto_images(recording, stimuli, geometry.placement)
    files = image_files(pictures or folder / "images", images.index)
    if pictures and not files:
        raise ValueError(f"{pictures} has none of the images of {folder}; leave out --images")
    fields = assemble(recording, options, files)
    if geometry.sets_scale:
        scales = fields["images"][IMAGE_COLUMNS[2]].reindex(images.index)
        images = images.assign(pixels_per_degree=scales.fillna(geometry.scale))
    name = "/".join(folder.resolve().parts[-2:]).lstrip("/")
    fields["targets"] = read_targets(folder, images.index)
    return fields | {"images": images, "image_files": files, "name": name, "folder": folder}


def _add_trials(recording: Recording, path: Path, images: pd.Index) -> None:
    """Add the columns of trials.csv. One without images or observers holds for all of them."""
    header = read_header(path, [key for role in SCANPATH for key in PLAIN.keys(role)])
    found = {role: [key for key in PLAIN.keys(role) if key in header] for role in SCANPATH}
    keys = {role: columns[0] for role, columns in found.items() if columns}
    table = read_rows(header, [key for key in header.cells if key], verbatim=["image"])
    named = pd.DataFrame({role: labels(table, key).astype(str) for role, key in keys.items()})
    if "image" in named:
        matches = match_names(named["image"].unique(), images)
        named["image"] = named["image"].map(matches).fillna(named["image"]).astype(str)
    table.refuse(named.duplicated().to_numpy(), [*keys.values()][-1], "is listed twice")
    values = trial_values(replace(table, cells=table.cells.drop(columns=list(keys.values()))))
    wanted = pd.MultiIndex.from_frame(recording.trials[list(keys)].astype(str))
    values = values.set_axis(pd.MultiIndex.from_frame(named)).reindex(wanted)
    if missing := (~wanted.isin(pd.MultiIndex.from_frame(named))).sum():
        recording.notes.append(f"{path} has no row for {missing:,} of the scanpaths.")
    own = recording.values.reindex(recording.trials.index)
    recording.values = own.assign(**values.set_axis(own.index))
    recording.account.files.append(str(path))
