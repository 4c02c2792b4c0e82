"""`compare`, and the `Comparison` that it returns."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from gazeforage.evaluation import alignment, sets
from gazeforage.evaluation.assessment import assess
from gazeforage.evaluation.recordings.formats.recording import ReadOptions
from gazeforage.evaluation.recordings.geometry import Geometry
from gazeforage.evaluation.recordings.reading import Source, files_read, read_recordings
from gazeforage.evaluation.regions.reading import RegionSource, read_regions
from gazeforage.evaluation.report import plain_data, terminal, tidy, verdict
from gazeforage.evaluation.results import Results
from gazeforage.io.csv_writer import csv_bytes
from gazeforage.io.outputs import OutputGuard, PathLike

if TYPE_CHECKING:
    from gazeforage.model import ModelLike

REPORT, FIGURE, TABLE = "report", "figure", "table of scores"  # the kinds of output
FIGURE_FORMATS = ("svg", "pdf", "png")


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `compare` found. Print it, index it like `to_dict()`, or save it.

    Saving never replaces an input. It replaces another file only if gazeforage wrote it as the
    same kind of result, or with `force=True`.
    """

    results: Results
    inputs: list[Path]

    @property
    def verdict(self) -> str:
        """The findings in sentences, for every model."""
        return verdict.whole(self.results)

    @property
    def notes(self) -> list[str]:
        """What may bias the comparison."""
        return self.results.notes

    def __getitem__(self, key: str) -> Any:
        return self.to_dict()[key]

    def __repr__(self) -> str:
        return terminal.summary(self.results)

    def to_dict(self) -> dict[str, Any]:
        """Plain data with None for what is undefined. The first set's scores are at the top."""
        return plain_data.to_dict(self.results)

    def to_frame(self) -> pd.DataFrame:
        """Every statistic, with a column for each set."""
        flat = pd.json_normalize([plain_data.nested(one.scores) for one in self.results.sets])
        return flat.set_axis([one.name for one in self.results.sets]).T

    def tables(self) -> dict[str, pd.DataFrame]:
        """Tidy tables by name: `scores`, `differences`, `by_image`, `by_observer`, `by_trial`, and
        those of levels and regions. Tables that would be empty are left out."""
        return tidy.tables(self.results)

    def save_tables(self, folder: PathLike, *, force: bool = False) -> list[Path]:
        """Write `tables()` into `folder` as CSV, and return the files."""
        files = {Path(folder, f"{name}.csv"): csv_bytes(t) for name, t in self.tables().items()}
        return self._save(files, TABLE, force)

    def save_report(self, path: PathLike, *, force: bool = False) -> None:
        """Write one HTML page that needs no other file."""
        from gazeforage.evaluation.report.page import render_page

        self._save({Path(path): render_page(self.results)}, REPORT, force)

    def save_figures(
        self, folder: PathLike, format: str = "svg", *, force: bool = False
    ) -> list[Path]:
        """Write the report's figures into `folder` as svg, pdf or png, and return the files."""
        from gazeforage.evaluation.report.figures.rendering import render_figures

        format = figure_format(format)
        figures = render_figures(self.results, format)
        files = {Path(folder, f"{name}.{format}"): data for name, data in figures.items()}
        return self._save(files, FIGURE, force)

    def _save(self, files: dict[Path, bytes], kind: str, force: bool) -> list[Path]:
        guard = OutputGuard(self.inputs, force)
        for path in files:
            guard.check(path, kind)
        for path, data in files.items():
            with guard.writing(path, kind) as scratch:
                scratch.write_bytes(data)
        return list(files)


def compare(
    simulated: sets.Sources,
    human: Source,
    *,
    baselines: Sequence["ModelLike"] = (),
    by: str | None = None,
    regions: RegionSource | None = None,
    likelihood: bool | None = None,
    include_learnt: bool = False,
    first_fixation: str = "auto",
    first: int | None = None,
    unpaired: bool = False,
    seed: int = 0,
    ppd: float | None = None,
    geometry: Geometry | None = None,
    options: ReadOptions | None = None,
    images: PathLike | None = None,
    on_progress: sets.Progress = lambda step, done, total: None,
) -> Comparison:
    """Compare sets of scanpaths with human ones, beside people and an image-blind baseline.

    Parameters
    ----------
    simulated : a set, a list of sets, or a dict of named sets
        A set is a path, a DataFrame or anything with `to_frame()`, with positions in pixels and
        times in ms. Give `[]` with `baselines`, or to look at the human data alone with `by` or
        `regions`.
    human : path, list of paths, DataFrame or Dataset
        Recordings, or a data set's folder.
    baselines : list of models, their names or their files
        Each is simulated on the human trials, as a further set. This needs the stimuli.
    by : str, optional
        A column of the trials, such as a group or a condition. Each level gets its own scores,
        and differences between levels are tested by permuting observers.
    regions : path or DataFrame, or a list of them, optional
        Boxes, polygons or masks in the images' pixels. docs/regions.md lists the formats.
    likelihood : bool, optional
        Whether to compute the likelihood of the human fixations under each known model, which
        takes as long as simulating. By default it is computed with baselines or several sets.
    include_learnt : bool
        Also use the images that a model was trained or fitted on. They raise its scores.
    first_fixation : "auto", "keep" or "drop"
        "auto" drops the fixation at onset (index 0), and "drop" each scanpath's earliest.
    first : int, optional
        Use only this many of the fixations that remain.
    unpaired : bool
        The sets need not share images, and only pooled statistics are computed.
    seed : int
        For the bootstrap, the permutations and the baselines.
    ppd : float, optional
        The human data's pixels per degree, if they do not state it.
    geometry, options, images
        The screen, how to read the human data, and the folder of the stimuli, as in
        `read_recordings`.
    on_progress : callable
        Called with the name of a long step, and the counts of its finished and of all parts.

    Returns
    -------
    Comparison
        docs/statistics.md defines every number in it.

    Examples
    --------
    A second simulation stands in for the people.

    >>> import gazeforage as gf
    >>> scene = gf.Scene(gf.sample_image(), ppd=24)
    >>> people = scene.sample(observers=15, fixations=9, seed=1).to_frame()
    >>> result = gf.compare({"mine": scene.sample(observers=15, fixations=9, seed=0)}, people)
    >>> result["maps"]["cc"]["mean"] > result["blind"]["maps"]["cc"]["mean"]
    True
    >>> list(result.to_frame())
    ['mine', 'people', 'image-blind']
    >>> result.save_report("report.html")
    """
    settings = sets.ComparisonSettings(first_fixation, first, unpaired, seed, by)
    geometry, options = geometry or Geometry(), options or ReadOptions()
    if ppd is not None:
        geometry = replace(geometry, ppd=ppd)
    models = sets.load_baselines(baselines)
    candidates, inputs = sets.read_candidates(simulated, options.first_is)
    if not (candidates or models or by is not None or regions is not None):
        raise ValueError(
            "give scanpaths to compare with the human ones, or --baseline MODEL; or look at the "
            "human data alone with --by COLUMN or --regions FILE"
        )
    if unpaired and not candidates:
        raise ValueError("--unpaired is for scanpaths on other images, and none were given")
    sizes = None if unpaired else _image_sizes(candidates)
    people = read_recordings(human, geometry, options, images=images, sizes=sizes)
    if people.name == "table":
        people = replace(people, name="the human data")
    inputs += [*files_read(human, options), *people.image_files.values()]
    inputs += [Path(model) for model in baselines if isinstance(model, str | os.PathLike)]

    matched = sets.match_sets(candidates, people, geometry.ppd, settings)
    if matched.paired and not (options and options.trust_positions):
        for candidate in matched.candidates:
            alignment.refuse_mirrored(matched.human.selected, candidate.selected)
    study_regions = None
    if regions is not None:
        if candidates and not matched.paired:
            raise ValueError("--regions needs sets on the same, named images; leave out --unpaired")
        study_regions = read_regions(regions, people)
        inputs += study_regions.files
    if not include_learnt:
        matched = sets.without_learnt_images(matched, models)
    matched = sets.with_baselines(matched, models, settings, on_progress)
    if likelihood or (likelihood is None and (models or len(candidates) > 1)):
        matched = sets.with_likelihoods(matched, bool(likelihood), on_progress)
    return Comparison(assess(matched, study_regions, settings, on_progress), inputs)


def figure_format(name: str) -> str:
    """One of `FIGURE_FORMATS`, however it is spelled."""
    if (format := name.lower().lstrip(".")) not in FIGURE_FORMATS:
        raise ValueError(f"figures are saved as {', '.join(FIGURE_FORMATS)}, not {name!r}")
    return format


def _image_sizes(candidates: list[sets.CandidateSet]) -> pd.DataFrame | None:
    """A simulation tells how large the images are, where the recordings do not."""
    if not candidates:
        return None
    sizes = pd.concat([one.whole.images[["width", "height"]] for one in candidates]).dropna()
    return sizes[~sizes.index.duplicated()]
